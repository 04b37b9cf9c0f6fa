import hashlib
import io
import os
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from tfforensics import PhotoError, open_photo
from tfforensics.photos import find_photos

RGB = cv2.GaussianBlur(
    np.random.default_rng(0).integers(0, 256, (96, 160, 3), np.uint8), (0, 0), 1.5
)
LOSSLESS = {"png": {}, "tiff": {}, "bmp": {}, "webp": {"lossless": True}}
FORMATS = LOSSLESS | {
    "jpeg": {"quality": 98, "subsampling": 0},
    "avif": {"quality": 98, "subsampling": "4:4:4"},
}


def encoded(kind, pixels=RGB, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **FORMATS[kind], **options)
    return file.getvalue()


@pytest.fixture
def opened(tmp_path):
    def write_and_open(data, name="photo.jpg"):
        (tmp_path / name).write_bytes(data)
        return open_photo(tmp_path / name)

    return write_and_open


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pixels_stay_on_the_stored_grid(kind, orientation, opened):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encoded(kind, exif=exif)
    photo = opened(data)
    assert photo.sha256 == hashlib.sha256(data).hexdigest()
    assert np.abs(photo.rgb() - RGB.astype(int)).mean() <= (0 if kind in LOSSLESS else 2.5)
    assert np.abs(photo.luma() - RGB @ (0.299, 0.587, 0.114)).mean() < 1


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits_are_kept(suffix, channels, opened):
    deep = np.random.default_rng(1).integers(0, 65536, (40, 60, channels), np.uint16)
    photo = opened(cv2.imencode(suffix, deep)[1].tobytes(), "deep" + suffix)
    expected = np.broadcast_to(deep[..., 2::-1] if channels > 1 else deep, (40, 60, 3)) / 257
    np.testing.assert_allclose(photo.rgb(), expected, atol=1e-4)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_tiff_stays_on_its_grid(orientation, opened):
    deep = np.random.default_rng(2).integers(0, 65536, (40, 60), np.uint16)
    photo = opened(encoded("tiff", deep, tiffinfo={ExifTags.Base.Orientation: orientation}))
    np.testing.assert_allclose(photo.luma(), deep / 257, atol=1e-4)


@pytest.mark.parametrize("orientation", [6, 7])
def test_a_ten_bit_heic_keeps_its_depth_and_grid(orientation, opened):
    data = (Path(__file__).parent / f"data/ramp10_orientation{orientation}.heic").read_bytes()
    down, across = np.mgrid[:70, :130]
    np.testing.assert_allclose(opened(data).luma(), (4 * across + 7 * down) * 64 / 257, atol=0.3)
    with pytest.raises(PhotoError, match="truncated"):
        opened(data[:-100]).luma()


@pytest.mark.parametrize("mode", ["RGBA", "CMYK", "LA", "L"])
def test_other_colour_modes_give_the_same_luma(mode, opened):
    file = io.BytesIO()
    Image.fromarray(RGB).convert(mode).save(file, "tiff")
    assert np.abs(opened(file.getvalue()).luma() - RGB @ (0.299, 0.587, 0.114)).max() < 1


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "avif"])
@pytest.mark.parametrize(
    ("tags", "iso"),
    [
        ({0x8827: 400}, 400),
        ({0x8827: 0}, None),
        ({0x8827: 65535}, None),
        ({0x8827: 65535, 0x8832: 102400}, 102400),
        ({0x8827: (0, 800)}, 800),
        ({}, None),
    ],
)
def test_iso(kind, tags, iso, opened):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = tags
    assert opened(encoded(kind, exif=exif.tobytes())).metadata.iso == iso


def test_damaged_exif_does_not_cost_the_pixels(opened):
    photo = opened(encoded("png", exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xff" + b"\x99" * 40))
    assert photo.metadata.iso is None
    np.testing.assert_array_equal(photo.rgb(), RGB)


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.95])
def test_a_truncated_file_is_named_as_such(kind, kept, opened):
    data = encoded(kind)
    with pytest.raises(PhotoError, match="truncated"):
        opened(data[: int(len(data) * kept)]).luma()


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"<html>" * 99, "not a photo")])
def test_other_bad_files(data, cause, opened):
    with pytest.raises(PhotoError, match=cause):
        opened(data)


@pytest.mark.parametrize("side", [16_000, 60_000])
def test_an_oversized_photo_is_refused_from_its_header(side, opened):
    data = bytearray(encoded("png"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(PhotoError, match="250 megapixels"):
        opened(data)


@pytest.mark.filterwarnings("ignore:::PIL")
@given(kind=st.sampled_from(list(FORMATS)), place=st.integers(0, 300), value=st.integers(0, 255))
def test_a_damaged_header_gives_pixels_or_a_photo_error(kind, place, value, tmp_path_factory):
    data = bytearray(encoded(kind))
    data[place] = value
    path = tmp_path_factory.mktemp("damaged") / "photo"
    path.write_bytes(data)
    try:
        photo = open_photo(path)
        luma = photo.luma()
    except PhotoError:
        return
    assert luma.shape == photo.shape


@pytest.mark.parametrize("array", [RGB / 255, RGB * np.nan, RGB - 300.0, RGB.ravel(), RGB > 9])
def test_an_array_on_an_unclear_scale_is_refused(array):
    with pytest.raises(PhotoError):
        open_photo(array)


@pytest.mark.parametrize("array", [RGB, RGB.astype(float), RGB.astype(np.uint16) * 257])
def test_arrays(array):
    np.testing.assert_allclose(open_photo(array).rgb(), RGB)


def test_folders_are_walked_in_order_past_loops_and_other_files(tmp_path, caplog):
    (tmp_path / "a").mkdir()
    for name in ("b.JPG", "a/z.png", "notes.txt", "c.nef"):
        (tmp_path / name).touch()
    os.symlink(tmp_path, tmp_path / "a" / "loop")
    assert find_photos(tmp_path) == [tmp_path / name for name in ("a/z.png", "b.JPG", "c.nef")]
    assert "Passed over 1 file" in caplog.text
