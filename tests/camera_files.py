"""JPEG files that are laid out as a camera's are, with any metadata."""

import io
import struct
from functools import cache

import cv2
import numpy as np
from PIL import ExifTags, Image

from tfforensics.photos.segments import header_segments
from tfforensics.simulate import CameraModel, SimulatedCamera, scene

TAG = ExifTags.Base


@cache
def picture(seed=0):
    return SimulatedCamera(CameraModel(shape=(576, 768))).shoot(scene((576, 768), seed), iso=800)


def saved(pixels, kind="JPEG", **how):
    Image.fromarray(np.ascontiguousarray(pixels)).save(file := io.BytesIO(), kind, **how)
    return file.getvalue()


def exif_with(tags, gps=None):
    usual = {TAG.Make: "Acme", TAG.Model: "One", TAG.DateTimeOriginal: "2020:05:01 10:00:00"}
    usual |= {TAG.LensModel: "Acme 35mm", TAG.BodySerialNumber: "SN 77"}
    exif = Image.Exif()
    for tag, value in (usual | tags).items():
        (exif.get_ifd(ExifTags.IFD.Exif) if tag > 0x9000 else exif)[tag] = value
    if gps:
        exif[ExifTags.IFD.GPSInfo] = gps
    return exif.tobytes()


EXIF = exif_with({})


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def with_segment(jpeg, marker, body):
    """Add a segment after EXIF's, or first if the file does not open with that."""
    first, _, end = next(header_segments(jpeg))
    place = end if first == 0xE1 else 2
    return jpeg[:place] + segment(marker, body) + jpeg[place:]


def xmp(inner):
    spaces = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:m="urn:test"'
    body = f"<rdf:RDF {spaces}><rdf:Description>{inner}</rdf:Description></rdf:RDF>"
    return f'http://ns.adobe.com/xap/1.0/\0<x:xmpmeta xmlns:x="x">{body}</x:xmpmeta>'.encode()


def as_a_camera(pixels, exif=EXIF, thumbnail=None, order="QFH"):
    """Put EXIF first, and all the tables of each kind into one segment."""
    file = saved(pixels, quality=96)
    parts = list(header_segments(file))
    if thumbnail is not None:
        small = cv2.resize(thumbnail, (160, 120), interpolation=cv2.INTER_AREA)
        exif = _with_thumbnail(exif, saved(small))
    markers = [{"Q": 0xDB, "F": 0xC0, "H": 0xC4}[each] for each in order] + [0xDA]
    merged = (segment(m, b"".join(body for each, body, _ in parts if each == m)) for m in markers)
    return b"\xff\xd8" + segment(0xE1, exif) + b"".join(merged) + file[parts[-1][2] :]


def _with_thumbnail(exif, jpeg):
    tiff = bytearray(exif[6:])
    struct.pack_into(">I", tiff, 10 + 12 * int.from_bytes(tiff[8:10]), len(tiff))
    entries = struct.pack(">HHHIIHHIII", 2, 513, 4, 1, len(tiff) + 30, 514, 4, 1, len(jpeg), 0)
    return exif[:6] + tiff + entries + jpeg
