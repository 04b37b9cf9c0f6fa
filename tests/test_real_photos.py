"""Known answers on the photos in ../shared, skipped where they are absent."""

import pytest
from PIL import Image

import tfforensics
from tfforensics import PhotoError, enroll, identify, open_photo
from tfforensics.simulate.copies import saved

pytestmark = pytest.mark.slow

SHAPES = {
    "orientation_3.jpg": (1200, 1800),
    "orientation_6.jpg": (1800, 1200),
    "iphone8_rotated.heic": (3024, 4032),
    "samsung_200mp.heic": (12240, 16320),
    "rotated.avif": (640, 427),
    "stereo.mpo": (480, 640),
    "colorchart.dng": (1156, 1734),
}
ISOS = {
    "iphone8_rotated.heic": 25,
    "samsung_200mp.heic": 200,
    "iso_makernote_nikon_d1x.jpg": 200,
    "iso_makernote_canon_s40.jpg": 100,
    "derived_iso_list.jpg": 400,
    "derived_iso_65535_rei.jpg": 102400,
    "derived_iso_65535_sos.jpg": 80000,
}


def test_every_format_is_read(real):
    for path in sorted((real / "formats").iterdir()):
        photo = open_photo(path)
        luma = photo.luma()
        assert luma.shape == SHAPES.get(path.name, photo.shape), path
        assert photo.metadata.iso == ISOS.get(path.name), path
        assert 10 < luma[::4, ::4].mean() < 245, path


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("name", ["iphone8_rotated.heic", "colorchart.dng"])
def test_truncated_heic_and_raw(name, real, tmp_path):
    data = (real / "formats" / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    with pytest.raises(PhotoError, match="truncated"):
        open_photo(tmp_path / name).luma()


def test_crops(real):
    folders = sorted((real / "crops").iterdir())
    for folder in folders:
        assert {p.status for p in enroll(folder.name, folder / "reference").photos} == {"added"}
    results = [(folder.name, r) for folder in folders for r in identify(folder / "query")]
    assert sum(result.scores[0].camera == name for name, result in results) == 77
    assert sum(result.camera == name for name, result in results) >= 73
    assert all(result.camera in (name, None) for name, result in results)


def test_twin_bodies(real):
    first, second = sorted((real / "full").iterdir())
    for folder in (first, second):
        enroll(folder.name, folder / "reference")
    assert {(r.camera, r.exif_iso) for r in identify(first / "query")} == {(first.name, 200)}
    tfforensics.remove_camera(first.name)
    assert {result.camera for result in identify(first)} == {None}


def test_ordinary_photos_stay_among_flats_and_a_twins_flat_goes(real):
    stranger = real / "crops/Nikon_D70_0/reference/00.jpg"
    first, *own = enroll("D70", [stranger, real / "crops/Nikon_D70_1"]).photos
    assert (first.status, {photo.status for photo in own}) == ("left-out", {"added"})


@pytest.mark.parametrize(
    ("camera", "piece"),
    [("Canon_A3300IS", (0, 424, 600, 1024)), ("Canon_ELPH300HS", (0, 0, 512, 1024))],
)
def test_a_piece_of_a_reference_in_a_busy_stranger_is_no_match(camera, piece, real):
    source, *references = sorted((real / "crops" / camera / "reference").iterdir())
    enroll("a", references)
    montages = []
    for stranger in ("Nikon_D70_0", "Samsung_GT-P5210"):
        montage = Image.open(min((real / "crops" / stranger / "query").iterdir()))
        montage.paste(Image.open(source).crop(piece), piece[:2])
        montages.append(saved(montage, 95))
    assert {result.code for result in identify(montages)} == {"partial"}
