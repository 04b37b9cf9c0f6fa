"""The evaluation: its ways to name a data set, its statistics, and a small run."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from rooms import room

from tfforensics import UsageError
from tfforensics.evaluate import running
from tfforensics.evaluate.classifiers import statistics
from tfforensics.evaluate.dataset import read_units
from tfforensics.evaluate.listing import Entry, list_entries
from tfforensics.evaluate.matching import equal_error
from tfforensics.evaluate.results import rate


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            ["x/a/reference/1.jpg", "x/b/Query/2.JPG", "y/a/query/3.jpg", "z/4.jpg"],
            [("a", "reference"), ("b", "query")],
        ),
        (
            [
                "D01_A/flat/D01_I_flat_0001.jpg",
                "D01_A/nat/D01_I_nat_0002.jpg",
                "D01_A/natWA/D01_I_natWA_0002.jpg",
            ],
            [("D01", "reference"), ("D01", "query")],
        ),
        (
            ["Nikon_D70_0_19445.JPG", "Sony_DSC-H50_1_7.JPG"],
            [("Nikon_D70_0", None), ("Sony_DSC-H50_1", None)],
        ),
        (["a/IMG_0001.jpg", "a/._IMG_0001.jpg", "b/x/2.png"], [("a", None), ("b", None)]),
    ],
)
def test_each_layout_is_read(tmp_path, files, expected):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [(each.camera, each.role) for each in list_entries(tmp_path)] == expected


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_spreadsheets_csv_is_read_as_a_clean_one(tmp_path, delimiter):
    text = "\ufeff||||\r\n Camera |PATH|Role|ISO|Mask\r\n"
    text += 'Köln|a\\1.jpg|Reference|100.0|\r\n||||\r\n\r\nKÖLN|"2,;.jpg"|||m.png\r\n'
    (tmp_path / "a.csv").write_bytes(text.replace("|", delimiter).encode())
    assert list_entries(tmp_path / "a.csv") == [
        Entry(tmp_path / "a" / "1.jpg", "Köln", "reference", 100),
        Entry(tmp_path / "2,;.jpg", "Köln", "query", None, tmp_path / "m.png"),
    ]


def test_a_csv_row_may_be_shorter_or_longer_than_its_header(tmp_path):
    (tmp_path / "a.csv").write_text("path,camera,role,iso\n1.jpg,a,query\n2.jpg,a,query,100,\n")
    assert list_entries(tmp_path / "a.csv") == [
        Entry(tmp_path / "1.jpg", "a", "query"),
        Entry(tmp_path / "2.jpg", "a", "query", 100),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "columns"),
        (b"path,camera\na,", "both"),
        (b"path,camera,iso\na,b,1.600", "whole number"),
        (b"path,camera,role\na,b,c", "role"),
        (b"path,camera\n\xe4,b", "UTF-8"),
    ],
)
def test_a_faulty_csv_names_its_fault(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        list_entries(tmp_path / "a.csv")


def test_flats_become_references_and_no_picture_stands_twice(lab, tmp_path):
    copy = shutil.copy(lab.flats("a")[0], tmp_path / "copy.jpg")
    entries = [Entry(path, "a") for path in lab.flats("a") + lab.queries("a")]
    [unit], failures = read_units(
        [*entries, Entry(copy, "a", "query"), Entry(tmp_path / "no.jpg", "a")]
    )
    assert sorted(each.path for each in unit.of("query")) == lab.queries("a")
    assert (len(unit.references), len(failures)) == (8, 1)
    with pytest.raises(UsageError, match="also among"):
        read_units([*entries, Entry(copy, "b")])


def test_the_statistics_of_known_cases():
    hits = pd.DataFrame(
        np.arange(80.0, 95).reshape(5, 3).T, columns=["cae", "vae", "mandelli", "kirchner", "lukas"]
    )
    errors, normality, ranks = (each.content for each in statistics(hits))
    assert errors.loc[0, ["MAE", "RMSE"]].tolist() == [6, 6]
    assert normality["S"].tolist() == pytest.approx([1] * 5)
    assert (ranks["rank sum"].tolist(), ranks["H"][0]) == ([6, 15, 24, 33, 42], pytest.approx(13.5))
    own, others = np.random.default_rng(0).normal(size=(2, 20000))
    assert equal_error(own + 2, others) == pytest.approx(0.1587, abs=0.005)
    assert equal_error(own + 99, others) == 0
    assert list(rate("a", [0, 1] * 50).values()) == pytest.approx([50, 40, 60], abs=1.5)
    assert list(rate("a", [0] * 100).values()) == pytest.approx([0, 0, 3.62], abs=0.01)


@pytest.mark.slow
def test_a_simulated_run_recovers_the_simulator_and_resumes(tmp_path, monkeypatch):
    tiny = replace(running.QUICK, cameras=2, testing=1, training=3, queries=2, scenes=4)
    monkeypatch.setattr(running, "QUICK", tiny)
    monkeypatch.setattr("tfforensics.evaluate.simulated._LADDERS", 1)
    slow = ("classifiers", "matching")
    names = [each for each in running.BY_DEFAULT if each not in slow]
    assert not running.evaluate_all(names, None, tmp_path, quick=True, seed=0)
    [law] = table(tmp_path / "ql-figure-3.csv")
    assert (float(law["slope"]), law["data"]) == (pytest.approx(1, abs=0.02), "simulated")
    assert float(law["gain at ISO 100"]) == pytest.approx(1 / 6000, rel=0.05)
    risks = [float(each["at risk %"]) for each in table(tmp_path / "ql-figure-6.csv")]
    assert risks[-1] > risks[0] + 20
    measured = table(tmp_path / "bs-table-2.csv")[0]
    assert (measured["detector"], float(measured["right %"]) >= 75) == ("measure", True)
    found = {
        each["predictor"]: float(each["found %"]) for each in table(tmp_path / "ql-figure-9.csv")
    }
    assert found["oracle"] > found["ISO 100"]
    assert "Skipped" not in (tmp_path / "index.html").read_text()

    before = {each: each.stat().st_mtime_ns for each in tmp_path.glob("*.png")}
    (tmp_path / "ql-figure-4.png").unlink()
    running.evaluate_all(names, None, tmp_path, quick=True, seed=0)
    assert [each.name for each in before if each.stat().st_mtime_ns != before[each]] == [
        "ql-figure-4.png"
    ]


@pytest.mark.slow
def test_a_run_on_photos_says_so_and_skips_what_they_cannot_show(lab, tmp_path):
    names = {"a": "=1+1 $x^$ <b>", "b": "b"}
    rows = [
        f"{path},{names[unit]}" for unit in names for path in lab.flats(unit) + lab.queries(unit)
    ]
    (data := tmp_path / "a.csv").write_text("\n".join(["path,camera", *rows]))
    out, chosen = tmp_path / "out", ["matching", "autocorrelation", "predictors", "noise"]
    assert not running.evaluate_all(chosen, data, out, quick=True, seed=0)
    for row in table(out / "matching.csv"):
        assert (row["data"], row["photos"], row["falsely matched %"]) == ("real", "6", "0")
    assert table(out / "ql-supplement-2.csv")[0]["camera"] == "'" + names["a"]
    page = (out / "index.html").read_text()
    assert (page.count("Skipped: it needs"), "<b>" in page) == (2, False)
    with pytest.raises(UsageError, match="other data or settings"):
        running.evaluate_all(chosen, data, out, quick=True, seed=1)


@pytest.mark.slow
def test_the_literal_reconstruction_calls_every_photo_aberrated(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "QUICK", replace(running.QUICK, epochs=1, steps=3))
    (tmp_path / "data" / "lens" / "scenes").mkdir(parents=True)
    for seed in range(8):
        Image.fromarray(room(seed, (240, 320))).save(tmp_path / f"data/lens/scenes/{seed}.png")
    name = "literal-reconstruction"
    assert not running.evaluate_all([name], tmp_path / "data", tmp_path / "out", quick=True, seed=0)
    rates = pd.read_csv(tmp_path / "out" / f"{name}.csv")
    assert rates["right %"][rates["threshold"] == 10].tolist() == [50] * 4
