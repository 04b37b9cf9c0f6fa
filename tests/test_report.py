"""`examine` and its report."""

import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tfforensics
from tfforensics.case.example import write_example
from tfforensics.case.report.methods import NOTES

HOSTILE = "<img src=x onerror=alert(1)>{{ 7*7 }}"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.addresses = "", set(), []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def showcase(tmp_path_factory):
    folder = tmp_path_factory.mktemp("showcase")
    shown, library = write_example(folder), folder / "library"
    for name, references in zip((HOSTILE, "B"), shown.references.values(), strict=True):
        tfforensics.enroll(name, references, library=library)
    tfforensics.calibrate(HOSTILE, shown.calibration, library=library)
    return shown.questioned[0].path, library


@pytest.mark.xdist_group("report")
def test_the_report_tells_the_planted_truth_as_text(showcase, tmp_path):
    photo, library = showcase
    named = shutil.copy(photo, tmp_path / f"{HOSTILE}\u202e.jpg")
    case = tfforensics.examine(
        [named, "missing.jpg"], report=tmp_path / "case.html", library=library
    )
    found, page = case.photos[0], Page(tmp_path / "case.html")
    [region] = found.alterations.regions
    assert (region.x + region.width / 2, region.y + region.height / 2) == pytest.approx(
        (640, 190), abs=25
    )
    assert (found.iso.inferred_iso, found.exif_iso, found.lens.distortion.kind) == (
        100,
        1600,
        "barrel",
    )
    assert np.unravel_index(np.argmax(found.peak), np.shape(found.peak)) == (12, 12)
    assert found.identification == tfforensics.identify(named, library=library)[0]
    assert (
        found.alterations.regions
        == tfforensics.locate(named, out=tmp_path, library=library)[0].regions
    )

    stored = json.loads((tmp_path / "case.json").read_text(), parse_constant=pytest.fail)
    assert f"1 photo carries the fingerprint of {HOSTILE}." in stored["findings"]
    assert [each["tone"] for each in stored["photos"][0]["statements"]] == [
        "found",
        "found",
        "alarm",
        "alarm",
        "found",
    ]
    assert [each["name"] for each in stored["models"]] == ["extractor", "lens-vae", "splicing"]
    for fact in (
        *stored["findings"],
        *(each["text"] for each in stored["photos"][0]["statements"]),
        *(each["sha256"] for each in (stored["photos"][0], *stored["models"])),
        *(each["fingerprints"][0]["sha256"] for each in stored["cameras"]),
        *(each["limits"] for each in stored["methods"]),
        stored["photos"][1]["error"],
        f"{HOSTILE}\\u202e.jpg",
    ):
        assert fact in page.text
    assert not page.tags & {"script", "link", "iframe"}
    assert all(each.startswith(("data:image/", "#")) for each in page.addresses)


@pytest.mark.xdist_group("report")
def test_a_second_run_finds_the_same_and_keeps_the_first(showcase, tmp_path, cli):
    photo, library = showcase
    tfforensics.examine(photo, report=tmp_path / "case.html", library=library)
    done = cli("examine", photo, "--report", tmp_path / "case.html", "--library", library, "--json")
    first, second = (json.loads(each.read_text()) for each in sorted(tmp_path.glob("case*.json")))
    assert first | {"created": ""} == second | {"created": ""}
    assert (done.returncode, done.lines) == (0, second["photos"])
    assert len(list(tmp_path.glob("case*.html"))) == 2


def test_turned_unknown_and_tiny_photos_are_all_reported(lab, tmp_path):
    upright = np.array(Image.open(lab.queries("a")[0]))
    photos = [
        *(np.rot90(upright, turn) for turn in (1, 2, 3)),
        lab.queries("c")[0],
        upright[:1, :1],
    ]
    case = tfforensics.examine(
        photos, report=tmp_path / "a" / "b.HTML", library=lab.library, extractor="wavelet"
    )
    for each in case.photos[:3]:
        assert each.peak[12][12] > 10
    assert np.abs(case.photos[3].peak).max() < 6
    assert [bool(each.alterations.camera) for each in case.photos] == [True] * 3 + [False] * 2
    assert "excludes no camera" in Page(tmp_path / "a" / "b.HTML").text


def test_a_report_never_takes_the_place_of_a_photo(lab):
    with pytest.raises(tfforensics.UsageError, match=r"\.html"):
        tfforensics.examine(lab.queries("a"), report=lab.queries("a")[0])
    with pytest.raises(tfforensics.UsageError, match="up to 1000"):
        tfforensics.examine(["a.jpg"] * 1001)


def test_the_report_quotes_the_documented_figures():
    sections = (Path(__file__).parents[1] / "docs" / "figures.md").read_text().split("\n## ")
    titles = {
        "File": "A file",
        "Camera": "Identification",
        "Alteration": "Locating",
        "ISO speed": "ISO",
        "Lens": "The lens",
    }
    for note in NOTES:
        text = "".join(each for each in sections if each.startswith(titles[note.topic]))
        quoted, known = (set(re.findall(r"\d+(?:\.\d+)?", each)) for each in (note.measured, text))
        assert quoted
        assert quoted <= known, note.topic
