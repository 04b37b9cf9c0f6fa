import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st

import tfforensics
from tfforensics import ForensicsError, LibraryError, UsageError, cameras, enroll, identify
from tfforensics.library import Library

NOISE = np.random.default_rng(0).integers(100, 110, (128, 128), np.uint8)
KILLED_AT_A_RENAME = """
import os, pathlib, sys, itertools, tfforensics
calls, replace = itertools.count(), pathlib.Path.replace
def dying(self, target):
    if next(calls) == int(sys.argv[1]):
        os._exit(9)
    return replace(self, target)
pathlib.Path.replace = dying
tfforensics.enroll("a", sys.argv[3:], library=sys.argv[2])
"""


def folder_of(library, name):
    return next(library.glob(f"cameras/{name}-*"))


@given(
    name=st.sampled_from(["../../x", "/", "CON", "[red]", "é" * 400, "a\0\n", "\udcff"])
    | st.text(min_size=1).filter(str.strip)
)
def test_any_name_is_safe(name, tmp_path_factory):
    outer = tmp_path_factory.mktemp("names")
    library = outer / "one" / "two" / "library"
    stored = enroll(name, NOISE, library=library).camera
    assert [camera.camera for camera in cameras(library=library)] == [stored]
    assert all(library in path.parents for path in outer.rglob("*") if path.is_file())
    tfforensics.remove_camera(name, library=library)
    assert list((library / "cameras").iterdir()) == []


def test_names_differ_neither_by_unicode_form_nor_by_case():
    for name in ("Caf\u00e9", "Cafe\u0301"):
        enroll(name, NOISE)
    with pytest.raises(tfforensics.UsageError, match="only in case"):
        enroll("CAFÉ", NOISE[::-1])
    assert [camera.camera for camera in cameras()] == ["Café"]


@pytest.mark.parametrize("rename", [0, 3, 6])
def test_a_kill_loses_nothing(rename, lab, library):
    before = identify(lab.flats("a")[0], library=library)
    command = [sys.executable, "-c", KILLED_AT_A_RENAME, str(rename), library, *lab.queries("a")]
    assert subprocess.run(command).returncode == 9
    assert identify(lab.flats("a")[0], library=library) == before
    assert enroll("a", lab.queries("a"), library=library).fingerprints[0].references == 11
    assert len(list(folder_of(library, "a").iterdir())) == 7


def test_a_full_disk_loses_nothing(lab, library, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = sorted(library.rglob("*"))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LibraryError, match="No space left"):
        enroll("a", lab.queries("a"), library=library)
    assert sorted(library.rglob("*")) == before


def test_two_writers_lose_nothing(lab):
    command = [sys.executable, "-m", "tfforensics", "enroll", "a"]
    writers = [subprocess.Popen([*command, *lab.flats("a")[half::2]]) for half in (0, 1)]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert cameras()[0].fingerprints[0].references == 8


def test_a_reader_follows_a_writer(lab, library):
    store = Library(library)
    stale = store.camera("a")
    enroll("a", lab.queries("a"), library=library)
    samples = store.reading(stale, lambda c: store.array(c, c.fingerprints[0].accumulation.samples))
    assert len(samples) == 11


@pytest.mark.parametrize("damage", ["manifest", "array", "newer"])
def test_a_damaged_camera_is_named_and_the_others_work(damage, lab, library, caplog):
    manifest = folder_of(library, "a") / "camera.json"
    content = json.loads(manifest.read_text())
    victim = manifest
    if damage == "array":
        victim = manifest.with_name(content["fingerprints"][0]["values"] + ".npy")
        victim.write_bytes(victim.read_bytes()[:-4] + bytes(4))
    else:
        manifest.write_text(json.dumps(content | {"format": 99}) if damage == "newer" else "{")
    ours, theirs = identify([lab.queries("a")[0], lab.queries("b")[0]], library=library)
    assert (ours.verdict, theirs.camera) == ("inconclusive", "b")
    assert str(victim) in caplog.text
    assert ("newer release" in caplog.text) == (damage == "newer")
    if damage != "array":
        with pytest.raises(LibraryError):
            enroll("a", lab.queries("a"), library=library)
        assert len(list(manifest.parent.iterdir())) == 7
    tfforensics.remove_camera("a", library=library)
    assert not manifest.parent.exists()


@pytest.mark.parametrize("name", ["k.npy", "k.MAT"])
def test_export_and_import_keep_the_scores(name, lab, tmp_path):
    tfforensics.export_fingerprint("a", tmp_path / name, library=lab.library)
    tfforensics.import_fingerprint("a", tmp_path / name)
    ours, theirs = (
        identify(lab.queries("a")[0], library=place)[0] for place in (lab.library, None)
    )
    assert (theirs.camera, theirs.scores[0].pce) == ("a", ours.scores[0].pce)
    with pytest.raises(UsageError, match="exists"):
        tfforensics.export_fingerprint("a", tmp_path / name)
    with pytest.raises(UsageError, match="already has"):
        tfforensics.import_fingerprint("a", tmp_path / name)
    assert "imported" in enroll("a", lab.flats("a")[0]).photos[0].error


def test_an_uncleaned_import_does_not_match_the_whole_model(lab, tmp_path):
    mean = np.mean([tfforensics.open_photo(path).rgb() for path in lab.flats("a")], axis=0)
    raw = mean - scipy.ndimage.gaussian_filter(mean, (2, 2, 0))
    scipy.io.savemat(tmp_path / "k.mat", {"RP": raw, "other": np.eye(3), "sigma": 2})
    with pytest.raises(UsageError, match="RP, other"):
        tfforensics.import_fingerprint("a", tmp_path / "k.mat")
    tfforensics.import_fingerprint("a", tmp_path / "k.mat", variable="RP")
    assert [r.camera for r in identify([lab.queries("a")[0], lab.flats("b")[0]])] == ["a", None]


@pytest.mark.parametrize(
    "content",
    [NOISE * np.nan, NOISE * 0, NOISE[0], NOISE[:9], np.array([Path()]), b"", b"junk" * 99],
)
@pytest.mark.parametrize("name", ["k.npy", "k.mat"])
def test_bad_imports_are_refused(content, name, tmp_path):
    with (tmp_path / name).open("wb") as file:
        file.write(content) if isinstance(content, bytes) else np.save(file, content)
    with pytest.raises(ForensicsError, match=name):
        tfforensics.import_fingerprint("a", tmp_path / name)
    assert cameras() == []


def test_a_renamed_camera_is_the_same_camera(library, lab, cli):
    before = tfforensics.identify(lab.queries("a")[0], library=library)[0].scores[0]
    assert cli("cameras", "rename", "a", "A", "--library", library).returncode == 0
    after = tfforensics.identify(lab.queries("a")[0], library=library)[0].scores[0]
    assert (after.camera, after.pce, after.fingerprint) == ("A", before.pce, before.fingerprint)
    for old, new, cause in (("A", "b", "already"), ("A", "B", "case"), ("a", "c", "No camera")):
        with pytest.raises(tfforensics.UsageError, match=cause):
            tfforensics.rename_camera(old, new, library=library)
    assert [each.camera for each in tfforensics.cameras(library=library)] == ["A", "b"]


def test_a_dropped_reference_leaves_the_fingerprint_of_the_others(library, lab, cli, tmp_path):
    *kept, first, second = lab.flats("a")
    for photos, cause in (([first, lab.flats("b")[0]], "no reference"), (lab.flats("a"), "Remove")):
        with pytest.raises(tfforensics.UsageError, match=cause):
            tfforensics.drop_references("a", photos, library=library)
    assert cli("cameras", "drop", "a", first, second, "--library", library).returncode == 0
    listed = cli("cameras", "references", "a", "--library", library, "--json").lines
    assert [each["path"] for each in listed] == [*map(str, kept)]
    tfforensics.enroll("a", kept, library=tmp_path / "fresh")
    for place in (library, tmp_path / "fresh"):
        tfforensics.export_fingerprint("a", tmp_path / f"{place.name}.npy", library=place)
    dropped, fresh = (np.load(tmp_path / f"{name}.npy") for name in ("library", "fresh"))
    assert np.abs(dropped - fresh).max() < 1e-3 * fresh.std()
    [found] = tfforensics.identify(first, library=library)
    assert (found.camera, found.reference_of) == ("a", ())
    summary = tfforensics.drop_references("a", kept[1:], library=library)
    assert summary.fingerprints[0].doubt == "references-unconfirmed"
