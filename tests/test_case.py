"""The stored case, and its report in each form."""

import csv
import errno
import hashlib
import io
import json
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pypdf
import pytest
from browsers import printed_by_firefox
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import tfforensics
from tfforensics.arrays import oriented, oriented_box
from tfforensics.case.casefile import CaseFile
from tfforensics.case.entries import Finding
from tfforensics.case.storage import Folder
from tfforensics.simulate.forgeries import forge

pytestmark = pytest.mark.xdist_group("case")
HOSTILE = '=1+1 #panic("x") $a$ *b* <i> 写真.png'


@pytest.fixture(scope="module")
def five(lab, tmp_path_factory):
    """A case of five altered photos, stored on their side. Their true masks are as shown."""
    folder = tmp_path_factory.mktemp("private-place")
    (exif := Image.Exif())[274] = 6
    photos, masks = [folder / HOSTILE, *(folder / f"{n}.png" for n in range(4))], []
    for photo, flat in zip(photos, lab.flats("a"), strict=False):
        forged = forge(np.array(Image.open(flat)), 0, size=150)
        Image.fromarray(forged.pixels).save(photo, exif=exif)
        masks.append(np.rot90(forged.mask, -1))
    options = {"case_number": "27/14", "examiner": "E. X.", "library": lab.library}
    tfforensics.examine(photos, case=folder / "case", **options)
    tfforensics.add_note(folder / "case", "@SUM(A1)\nIt came on a card.", exhibit=2)
    return folder / "case", photos, masks


@pytest.fixture
def case(five, tmp_path):
    return shutil.copytree(five[0], tmp_path / "case")


def written(case, out):
    tfforensics.report_case(case, out)
    return out.read_bytes()


def pages(pdf):
    return [each.extract_text() for each in pypdf.PdfReader(io.BytesIO(pdf)).pages]


def contents(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


@pytest.mark.parametrize("form", ["pdf", "html"])
@pytest.mark.slow
def test_five_altered_photos_print_on_eight_pages(five, lab, tmp_path, form):
    content = written(five[0], out := tmp_path / f"a.{form}")
    texts = pages(content if form == "pdf" else printed_by_firefox(out, tmp_path / "profile"))
    texts = [" ".join(each.replace("ﬁ", "fi").split()) for each in texts]
    for fact in ("27/14", "E. X.", "5 photos have a part with", "These methods can be wrong"):
        assert fact in texts[0]
    assert next(n for n, each in enumerate(texts) if each.startswith("Annex A")) <= 8
    beside = [("Red is altered" in each, "What was seen" in each) for each in texts]
    assert beside.count((True, True)) >= 4
    assert {(True, False), (False, True)}.isdisjoint(beside)
    whole = " ".join(texts)
    for fact in (HOSTILE[:-7], "b (the same model)", "Region 1, tinted", "It came on a card."):
        assert fact in whole
    assert hashlib.sha256(lab.flats("a")[7].read_bytes()).hexdigest() in whole.replace(" ", "")


def test_a_report_gives_places_as_shown_and_no_path_or_formula(five, lab, tmp_path):
    folder, photos, masks = five
    forms = {n: written(folder, tmp_path / f"a.{n}") for n in ("csv", "json", "html")}
    for content in (*forms.values(), *contents(folder).values()):
        assert os.fsencode(lab.folder.parent) not in content
    rows = [*csv.DictReader(io.StringIO(forms["csv"].decode("utf-8-sig")))]
    assert [each["file"] for each in rows] == [f"'{HOSTILE}", *(each.name for each in photos[1:])]
    assert rows[1]["notes"] == "'@SUM(A1) It came on a card."
    for photo, row, mask in zip(json.loads(forms["json"])["photos"], rows, masks, strict=True):
        [(x, y, width, height)] = photo["regions_as_shown"]
        assert mask[y : y + height, x : x + width].sum() > 0.7 * mask.sum()
        assert row["regions"] == f"{width} × {height} at {x}, {y}"
        assert f"px at {x}, {y}<".encode() in forms["html"]


@given(st.integers(1, 8), st.tuples(*[st.integers(1, 9)] * 4))
def test_a_box_turns_with_its_picture(orientation, box):
    x, y, width, height = box
    mask = np.zeros((20, 30), np.uint8)
    mask[y : y + height, x : x + width] = 1
    image = Image.fromarray(mask)
    image.getexif()[274] = orientation
    x, y, width, height = oriented_box(box, mask.shape, orientation)
    assert ImageOps.exif_transpose(image).getbbox() == (x, y, x + width, y + height)
    assert oriented(mask, orientation)[y : y + height, x : x + width].all()


def test_any_change_to_any_file_is_noticed(case, cli, tmp_path):
    seal = cli("case", "verify", case, "--json").lines[0]["seal"]
    for path, content in contents(case).items():
        middle = len(content) // 2
        changes = [content + b" ", content[:middle] + b"7" + content[middle:]]
        for changed in [*changes, *[None] * bool(content)]:
            path.unlink() if changed is None else path.write_bytes(changed)
            assert not tfforensics.verify_case(case).intact, path
        path.write_bytes(content)
    assert tfforensics.verify_case(case, seal=seal).intact
    assert not tfforensics.verify_case(case, seal="0" * 64).intact
    for part in ("log", "exhibits", "findings"):
        (stray := case / part / "000099.json").write_text("{}")
        assert not tfforensics.verify_case(case).intact
        stray.unlink()
    next((case / "exhibits").iterdir()).write_bytes(b"other")
    done = cli("case", "verify", case)
    assert (done.returncode, "has changed. It belongs to exhibit" in done.stdout) == (1, True)
    with pytest.raises(tfforensics.CaseError, match="not as it was written"):
        tfforensics.report_case(case, tmp_path / "a.csv")


def test_a_new_run_adds_and_replaces_nothing(five, case, cli, lab, tmp_path):
    before = contents(case)
    shutil.copy(five[1][1], tmp_path)
    (tmp_path / os.fsdecode(b"\xff.jpg")).write_bytes(b"no photo")
    done = cli("examine", tmp_path, "--case", case, "--json")  # with an empty library
    assert (done.returncode, len(done.lines)) == (1, 2)  # and the case's own photos are passed over
    changed = [path.name for path, content in before.items() if path.read_bytes() != content]
    assert changed == ["tfforensics-case.json"]
    report = written(case, tmp_path / "out" / "a.json")
    assert os.fsencode(tmp_path) not in report
    photos = json.loads(report)["photos"]
    assert (len(photos), "not a photo" in photos[5]["error"]) == (6, True)
    assert [each["identification"]["camera"] for each in (*photos[0:2], *photos[1]["earlier"])] == [
        "a",
        None,
        "a",
    ]
    assert "Earlier run" in "".join(pages(written(case, tmp_path / "out" / "a.pdf")))


@pytest.mark.parametrize("writes", range(1, 9))
def test_a_full_disk_at_any_write_loses_nothing(case, lab, monkeypatch, tmp_path, writes):
    replace, left = Path.replace, iter(range(writes))

    def filling(self, target):
        if Path(target).is_relative_to(case) and next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(self, target)

    tiny = np.random.default_rng(0).integers(255, size=(2, 32, 32), dtype=np.uint8)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", filling)
        with pytest.raises(tfforensics.CaseError, match="No space"):
            tfforensics.examine([*tiny], case=case)
    found = tfforensics.verify_case(case)
    assert (found.intact, found.exhibits) == (True, 5 + (writes >= 5))
    tfforensics.add_note(case, "Afterwards")
    assert tfforensics.verify_case(case).intact


def test_several_writers_keep_one_chain(case):
    with ThreadPoolExecutor(4) as pool:
        [*pool.map(lambda number: tfforensics.add_note(case, str(number)), range(24))]
    assert sorted(int(each.text) for each in CaseFile.open(case).notes) == [*range(24)]
    assert tfforensics.verify_case(case).intact


def test_wrong_calls_are_refused(case, lab, tmp_path):
    for call, cause in (
        (lambda: tfforensics.examine(lab.queries("a"), case=lab.folder), "new or empty folder"),
        (lambda: tfforensics.verify_case(tmp_path), "no case"),
        (lambda: tfforensics.report_case(case, tmp_path / "a.doc"), r"\.pdf"),
        (lambda: tfforensics.report_case(case, case / "log" / "a.json"), "part of a case"),
        (lambda: tfforensics.report_case(case, case / "tfforensics-case.json"), "part of a case"),
        (lambda: tfforensics.add_note(case, "x", exhibit=6), "no exhibit 6"),
        (lambda: tfforensics.label_exhibit(case, 1, "x" * 201), "limit"),
    ):
        with pytest.raises(tfforensics.UsageError, match=cause):
            call()


def test_a_case_of_format_1_opens_whole(tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "data" / "case-format-1.zip") as packed:
        packed.extractall(case := tmp_path / "case")
    assert tfforensics.verify_case(case).intact
    assert sum(isinstance(each, Finding) for each in CaseFile.open(case).entries) == 2
    page = written(case, tmp_path / "a.html").decode()
    for fact in ("Exhibit 1: EX/1", "carries the fingerprint of old", "A note.", "Not examined"):
        assert fact in page


def test_the_first_page_hides_no_clash_caution_examiner_or_unfinished_run(lab, library, tmp_path):
    def interrupt(step, done, total):
        if done:
            raise KeyboardInterrupt

    options = {"case": tmp_path / "case", "library": library}
    tfforensics.examine(lab.flats("a")[0], examiner="One", **options)
    for old, new in ("az", "ba"):
        tfforensics.rename_camera(old, new, library=library)
    with pytest.raises(KeyboardInterrupt):
        tfforensics.examine(lab.queries("b")[:2], examiner="Two", progress=interrupt, **options)
    first = " ".join(pages(written(tmp_path / "case", tmp_path / "a.pdf"))[0].split())
    for fact in (
        "One, Two",
        "of a (camera 2 of that name).",
        "with a caution",
        "1 of their 2 files",
    ):
        assert fact in first


def test_a_long_report_is_set_in_parts_whose_pages_run_on(five, tmp_path, monkeypatch):
    monkeypatch.setattr("tfforensics.case.report.pdf._AT_ONCE", 20)
    texts = pages(written(five[0], tmp_path / "a.pdf"))
    assert [each.split()[-1] for each in texts] == [str(n + 1) for n in range(len(texts))]
    assert all(f"Exhibit {number}:" in "".join(texts) for number in range(1, 6))


def test_a_file_that_is_stored_while_the_case_is_being_kept_goes_with_it(tmp_path):
    case, late = CaseFile.unkept(), []

    class Slow(Folder):
        def write(self, name, content):
            if not late:
                late.append(pool.submit(case.put, "exhibits", b"late", ".jpg"))
                wait(late, timeout=0.2)
            super().write(name, content)

    with ThreadPoolExecutor(1) as pool:
        case.move_to(Slow(tmp_path / "kept"))
        assert case.get(late[0].result()) == b"late"


def test_a_mistyped_name_is_an_error_that_the_case_does_not_keep(case, lab, tmp_path):
    before = len(CaseFile.open(case).exhibits)
    found = tfforensics.examine(tmp_path / "mistyped.jpg", case=case, library=lab.library)
    assert "cannot be opened" in found.photos[0].error
    assert len(CaseFile.open(case).exhibits) == before
