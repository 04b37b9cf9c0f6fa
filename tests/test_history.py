"""`inspect`, on files whose history is planted."""

import io
import json
import struct
import zipfile
from functools import cache

import cv2
import numpy as np
import pandas as pd
import pytest
from camera_files import EXIF, as_a_camera, exif_with, picture, saved, with_segment, xmp
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

import tfforensics
from tfforensics.evaluate.running import evaluate_all
from tfforensics.history.encoder import known_encoders
from tfforensics.simulate.forgeries import resave

TAG = ExifTags.Base


def inspected(file, **options):
    [found] = tfforensics.inspect(file, **options)
    assert not isinstance(found, tfforensics.Failure), found
    return found


def findings(file, **options):
    return {each.code: each for each in inspected(file, **options).findings}


@pytest.fixture(scope="module")
def original():
    return as_a_camera(picture(), thumbnail=picture())


def test_a_cameras_file_shows_no_trace_which_proves_nothing(original):
    found = inspected(original)
    assert (found.verdict, found.code) == ("no-trace", "nothing-found")
    assert "proves nothing" in found.reason
    assert {"camera-encoder", "preview-agrees"} <= {each.code for each in found.findings}
    claims = found.metadata
    assert (claims.make, claims.model, claims.lens, claims.serial_number) == (
        "Acme",
        "One",
        "Acme 35mm",
        "SN 77",
    )


@pytest.mark.parametrize("how", [{}, {"optimize": True}, {"progressive": True}])
@pytest.mark.parametrize("quality", [70, 98])
def test_a_save_with_the_exif_kept_is_processed(quality, how):
    found = inspected(saved(picture(), quality=quality, exif=EXIF, **how))
    assert (found.verdict, found.code) == ("processed", "software-encoder")
    assert found.findings[0].evidence["libjpeg quality"] == quality
    assert "no sign of deceit" in found.reason


@pytest.mark.parametrize(("make", "verdict"), [("Canon", "processed"), ("Google", "inconclusive")])
def test_libjpeg_behind_exif_counts_only_for_makers_that_never_use_it(make, verdict):
    bare = saved(picture(), quality=95)
    file = with_segment(bare[:2] + bare[20:], 0xE1, exif_with({TAG.Make: make}))
    assert inspected(file).verdict == verdict


def test_a_known_models_layout_is_compared():
    known = next(each for each in known_encoders().cameras if each.order == "DHT DQT SOF0")
    exif = exif_with({TAG.Make: known.maker, TAG.Model: known.model})
    assert "encoder-fits" in findings(as_a_camera(picture(), exif=exif, order="HQF"))
    assert inspected(as_a_camera(picture(), exif=exif)).code == "encoder-differs"


@pytest.mark.parametrize("last", ["JPEG", "PNG"])
@pytest.mark.parametrize(
    ("quality", "top", "left"), [(60, 0, 0), (85, 0, 0), (70, 3, 5), (80, 4, 0)]
)
def test_an_earlier_jpeg_is_found_with_its_quality_and_grid(quality, top, left, last):
    pixels = resave(picture(), quality)[top:, left:]
    earlier = findings(saved(pixels, last, quality=95))["earlier-jpeg"].evidence
    assert abs(earlier["quality"] - quality) <= 3
    assert (earlier["top"], earlier["left"]) == (-top % 8, -left % 8)


@given(st.integers(30, 100), st.integers(0, 3))
def test_one_compression_is_never_taken_for_two(quality, seed):
    assert "earlier-jpeg" not in findings(saved(picture(seed), quality=quality))


@pytest.mark.parametrize("quality", [10, 25])
def test_a_coarse_quality_is_not_taken_for_one_with_half_its_steps(quality):
    earlier = findings(saved(resave(picture(), quality), "PNG"))["earlier-jpeg"].evidence
    assert earlier["quality"] == quality


@pytest.mark.parametrize("last", ["JPEG", "PNG"])
def test_tiles_and_squares_were_never_a_jpeg(last):
    random = np.random.default_rng(0)
    tiles = np.tile(random.integers(30, 220, (16, 16), np.uint8), (40, 40))
    squares = np.kron(random.integers(2, size=(160, 160)), np.ones((4, 4))) * 200 + 20
    for drawn in (tiles, squares.astype(np.uint8)):
        assert "earlier-jpeg" not in findings(saved(drawn, last, quality=95))


def test_libjpegs_order_with_a_cameras_tables_is_unclear():
    bare = saved(picture(), qtables=[[3] * 64] * 2)
    assert inspected(with_segment(bare[:2] + bare[20:], 0xE1, EXIF)).code == "encoder-unclear"


@pytest.mark.parametrize(
    ("comment", "verdict"),
    [(b"Created with GIMP", "processed"), (b"Our dog Gimp, and a firefly", "no-trace")],
)
def test_a_comment_counts_only_if_a_program_signed_it(original, comment, verdict):
    assert inspected(with_segment(original, 0xFE, comment)).verdict == verdict


@pytest.mark.parametrize(
    "inner",
    [
        "<m:lat>47.1234</m:lat><m:long>8.1234</m:long>",
        "<m:TargetLat>47.1234</m:TargetLat><m:TargetLon>8.1234</m:TargetLon>",
        "<m:subject>geo:lat=47.1234</m:subject>",
        "<m:shape>POINT(8.123456 47.123456)</m:shape>",
    ],
)
def test_a_position_under_any_name_is_left_out(original, inner):
    found = inspected(with_segment(original, 0xE1, xmp(inner)))
    assert found.metadata.has_gps
    assert ".1234" not in repr(found)


def test_no_claim_clears_what_the_pixels_show():
    found = inspected(as_a_camera(resave(picture(), 70)))
    assert (found.verdict, found.code) == ("processed", "earlier-jpeg")


def test_resizing_leaves_its_scale_and_erases_demosaicing():
    before = findings(saved(picture(), "PNG"))
    after = findings(saved(cv2.resize(picture(), None, fx=1.3, fy=1.3), "PNG"))
    assert "demosaicing-present" in before
    assert "resampled" not in before
    assert "demosaicing-absent" in after
    assert min(abs(np.subtract(after["resampled"].evidence["possible scales"], 1.3))) < 0.01


def test_a_retouched_picture_differs_from_its_thumbnail_there(tmp_path):
    retouched = picture().copy()
    retouched[100:200, 500:620] ^= 128
    found = inspected(as_a_camera(retouched, thumbnail=picture()), out=tmp_path)
    assert (found.verdict, found.code) == ("processed", "preview-differs")
    shown = np.asarray(Image.open(found.previews[0])).astype(int)
    third = shown[:, 2 * shown.shape[1] // 3 :]
    rows, columns = np.nonzero(third[..., 0] - third[..., 1] > 200)
    assert np.median(rows) / len(third) == pytest.approx(150 / 576, abs=0.05)
    assert np.median(columns) / third.shape[1] == pytest.approx(560 / 768, abs=0.05)
    assert tfforensics.inspect(tmp_path)[0].error  # our own picture is no photo to inspect


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda p: p[:, ::-1], "preview-turned"),
        (lambda p: p[54:, 72:], "preview-reframed"),
        (lambda p: p[:288, :384], "preview-differs"),
        (lambda p: p[64:-64], "preview-reframed"),
    ],
)
def test_a_mirrored_or_cropped_picture_is_told_by_its_thumbnail(change, code):
    assert code in findings(as_a_camera(change(picture()), thumbnail=picture()))


def test_a_thumbnail_with_bars_agrees():
    wide = picture()[64:-64]
    barred = np.pad(wide, ((64, 64), (0, 0), (0, 0)))
    assert "preview-agrees" in findings(as_a_camera(wide, thumbnail=barred))


def test_data_after_the_end_is_named(original):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
        files.writestr("note.txt", "hidden")
    assert inspected(original + archive.getvalue()).code == "appended-file"
    for rest, code in (
        (b"\0\0\0\x18ftypmp42" + bytes(99), "motion-photo"),
        (b"?!", "trailing-data"),
    ):
        assert inspected(original + rest).verdict == "no-trace"
        assert findings(original + rest)[code].evidence == {"bytes": len(rest)}
    assert inspected(original + bytes(50)).findings == inspected(original).findings


def test_a_gain_map_is_normal():
    first, second = Image.fromarray(picture()), Image.fromarray(picture(1)[::4, ::4])
    first.save(file := io.BytesIO(), "MPO", save_all=True, append_images=[second])
    found = findings(file.getvalue())
    assert found["companion-picture"].bearing == "note"
    assert not {"trailing-data", "preview-differs"} & set(found)


@pytest.mark.parametrize(
    ("tags", "code", "verdict"),
    [
        ({TAG.Software: "Adobe Photoshop 25.0"}, "editor-named", "processed"),
        ({TAG.Software: "Midjourney"}, "generator-named", "processed"),
        ({TAG.Software: "Ver.1.02"}, "nothing-found", "no-trace"),
        ({TAG.ImageDescription: "A firefly, not Photoshop"}, "nothing-found", "no-trace"),
        ({TAG.DateTime: "2029:05:01 10:00:00"}, "modified-later", "inconclusive"),
        ({TAG.DateTime: "2011:05:01 10:00:00"}, "dates-disagree", "inconclusive"),
        ({TAG.DateTime: "0000:00:00 00:00:00"}, "nothing-found", "no-trace"),
        ({TAG.ExifImageWidth: 4000, TAG.ExifImageHeight: 3000}, "size-disagrees", "inconclusive"),
        ({TAG.LensModel: "iPhone 12 back camera"}, "models-disagree", "inconclusive"),
    ],
)
def test_what_exif_declares(tags, code, verdict):
    found = inspected(as_a_camera(picture(), exif=exif_with(tags)))
    assert (found.code, found.verdict) == (code, verdict)


def test_xmp_iptc_and_icc_are_read(original):
    history = '<m:History><rdf:Seq><rdf:li m:action="saved"/></rdf:Seq></m:History>'
    kind = "<m:DigitalSourceType>http://cv.iptc.org/trainedAlgorithmicMedia</m:DigitalSourceType>"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    iptc = b"\x1c\x02\x78\x00\x06" + "Crème".encode()
    file = with_segment(original, 0xE1, xmp(history + kind))
    file = with_segment(file, 0xE2, b"ICC_PROFILE\0\1\1" + profile)
    file = with_segment(file, 0xED, b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", 11) + iptc)
    claims = inspected(file).metadata
    assert claims.xmp["History/1/action"] == "saved"
    assert (claims.iptc, "sRGB" in claims.icc["description"]) == ({"Caption": "Crème"}, True)
    assert {"edit-history", "generator-named"} <= set(findings(file))


def test_a_generators_notes_in_a_png_are_found():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("parameters", "a cat\nSteps: 20, Sampler: Euler")
    assert {"generator-named", "converted"} <= set(findings(saved(picture(), "PNG", pnginfo=notes)))


def test_a_position_is_left_out_unless_it_is_asked_for(tmp_path, cli):
    exif = exif_with({}, gps={1: "N", 2: (47.0, 13.0, 59.0), 29: "2020:05:01"})
    placed = xmp("<m:GPSLatitude>47,13.98N</m:GPSLatitude>")
    (path := tmp_path / "a.jpg").write_bytes(
        with_segment(as_a_camera(picture(), exif=exif), 0xE1, placed)
    )
    case = tfforensics.examine(path, report=tmp_path / "case.html")
    page, done = (tmp_path / "case.html").read_text(), cli("inspect", path, "--json")
    assert "holds a GPS position" in page
    assert page.index('"row">File<') < page.index('"row">Camera<')
    assert done.lines[0]["metadata"]["has_gps"]
    for text in (page, case.json(), done.stdout, cli("inspect", path).stdout):
        assert "47, 13" not in text
        assert "47,13.98" not in text
    assert "47, 13, 59" in cli("inspect", path, "--gps").stdout
    assert "47,13.98N" in tfforensics.examine(path, gps=True).json()


def test_metadata_stays_text(tmp_path, cli):
    exif = exif_with({TAG.Software: "GIMP <script>x</script> [red]\x1b[2J"})
    (path := tmp_path / "a.jpg").write_bytes(as_a_camera(picture(), exif=exif))
    tfforensics.examine(path, report=tmp_path / "case.html")
    assert "<script>" not in (tmp_path / "case.html").read_text()
    shown = cli("inspect", path).stdout
    assert "[red]" in shown
    assert "\x1b[2J" not in shown


@pytest.mark.parametrize(
    "packet",
    [
        xmp("<m:a>" * 4000 + "</m:a>" * 4000),
        xmp("".join(f"<m:a{n}>x</m:a{n}>" for n in range(3000))),
        xmp("&a;").replace(b"<x:", b'<!DOCTYPE x [<!ENTITY a SYSTEM "file:///no-such">]><x:', 1),
    ],
    ids=["deep", "wide", "entity"],
)
def test_xmp_past_the_limits_is_named(original, packet):
    found = inspected(with_segment(original, 0xE1, packet))
    assert (found.code, found.metadata.unreadable) == ("metadata-unreadable", ("XMP",))


def test_exif_whose_entries_all_share_their_bytes_is_given_up():
    entries = (struct.pack(">HHII", 40000 + n, 1, 999, 8) for n in range(5000))
    block = b"Exif\0\0MM\0*\0\0\0\x08" + struct.pack(">H", 5000) + b"".join(entries) + bytes(4)
    assert inspected(as_a_camera(picture(), exif=block)).metadata.unreadable == ("EXIF",)


@cache
def specimens():
    small, packet = picture()[:136, :160], xmp("<m:a>1</m:a>")
    jpeg = with_segment(as_a_camera(small, thumbnail=small), 0xE1, packet)
    jpeg = with_segment(jpeg, 0xEB, b"JP\0\1\0\0\0\1\0\0\0\x26jumb\0\0\0\x1ejumdc2pa" + bytes(18))
    Image.fromarray(small).save(
        pair := io.BytesIO(), "MPO", save_all=True, append_images=[Image.fromarray(small)]
    )
    others = [saved(small, kind, exif=EXIF) for kind in ("PNG", "WEBP", "TIFF", "AVIF")]
    return [jpeg, pair.getvalue(), *others]


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's, on the damage
@pytest.mark.parametrize("kind", range(6))
@given(st.integers(0, 2**32))
def test_no_damage_crashes_it(kind, seed):
    random, file = np.random.default_rng(seed), bytearray(specimens()[kind])
    for _ in range(random.integers(1, 12)):
        place = int(random.integers(min(len(file), random.choice([100, 600, 6000]))))
        place = place if random.random() < 0.8 else len(file) - 1 - place
        size = int(random.choice([1, 1, 2, 4]))
        file[place : place + size] = (
            random.choice([0, 255, random.integers(256)], size).astype("u1").tobytes()
        )
    [found] = tfforensics.inspect(bytes(file))
    fields = json.loads(json.dumps(found, default=vars, allow_nan=False))
    assert fields.get("error") or fields["verdict"] in ("processed", "inconclusive", "no-trace")


@given(st.integers(1, 200), st.integers(1, 200), st.sampled_from([0, 255]))
def test_a_blank_picture_of_any_shape_has_no_earlier_life(height, width, level):
    blank = np.full((height, width, 3), level, np.uint8)
    assert inspected(as_a_camera(blank, thumbnail=blank)).verdict != "processed"


def test_pixels_alone_say_nothing_of_a_file():
    for pixels in (picture(), Image.fromarray(picture())):
        assert (inspected(pixels).verdict, inspected(pixels).code) == ("inconclusive", "no-file")


def test_a_cut_off_file_is_not_taken_for_a_retouched_one(original):
    found = inspected(original[: len(original) * 2 // 3])
    assert (found.verdict, found.code) == ("inconclusive", "file-damaged")


def test_a_file_is_compared_with_the_references_of_its_model(lab):
    query = lab.queries("a")[0]
    assert all(
        findings(query, library=lab.library)["like-references"].evidence["the same"].values()
    )
    image = Image.open(query)
    copy = saved(np.asarray(image)[:300], quality=71, exif=image.info["exif"])
    same = findings(copy, camera="a", library=lab.library)["unlike-references"].evidence["the same"]
    assert {name for name in same if not same[name]} >= {"size", "compression table"}
    assert not {"like-references", "unlike-references"} & set(findings(query))


def test_real_files_of_every_format_are_inspected(real):
    found = inspected(real / "formats" / "iphone8_rotated.heic")
    assert (found.verdict, found.metadata.model) == ("no-trace", "iPhone 8 Plus")
    assert "preview-agrees" in {each.code for each in found.findings}
    small = [each for each in (real / "formats").iterdir() if "200mp" not in each.name]
    assert all(isinstance(each, tfforensics.Inspection) for each in tfforensics.inspect(small))
    some = sorted((real / "full").rglob("*.[jJ][pP][gG]"))[::8]
    assert {each.verdict for each in tfforensics.inspect(some)} == {"no-trace"}


def test_the_experiments_recover_what_was_planted(tmp_path):
    for folder in ("originals", "software/Editor"):
        (tmp_path / "data" / folder).mkdir(parents=True)
    for seed in range(2):
        (tmp_path / f"data/originals/{seed}.jpg").write_bytes(as_a_camera(picture(seed)))
    (tmp_path / "data/software/Editor/a.jpg").write_bytes(saved(picture(2), qtables=[[7] * 64]))
    names, out = ["history", "earlier-lives", "encoders"], tmp_path / "out"
    assert not evaluate_all(names, tmp_path / "data", out, quick=True, seed=0)
    verdicts, lives = (pd.read_csv(out / f"{name}.csv", index_col=0) for name in names[:2])
    assert verdicts["processed"][["all originals", "all saved again"]].tolist() == [0, 2]
    assert lives["within 3"][["original", "compressed twice"]].tolist() == [0, 2]
    known = json.loads((out / "encoders.json").read_bytes())
    assert [(each["model"], each["order"]) for each in known["cameras"]] == [
        ("One", "DQT SOF0 DHT")
    ]
    assert [each["name"] for each in known["software"]] == ["Editor"]
