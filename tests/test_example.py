"""`tfforensics example`: the simulated case, its files, and its exit status."""

import dataclasses
import json
import os

import pytest
from typer.testing import CliRunner

import tfforensics
from tfforensics.case import example
from tfforensics.cli import app

pytestmark = pytest.mark.slow


def test_the_example_agrees_with_its_truth_and_keeps_its_photos(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tfforensics-example").write_text("mine")
    done, out = cli("example"), tmp_path / "tfforensics-example-2"
    assert (done.returncode, "12 of 12 answers" in done.stdout) == (0, True)
    assert os.path.join(out.name, "report.html") in done.stdout
    assert "Simulated case." in (out / "report.html").read_text(encoding="utf-8")
    assert {each.parent.relative_to(out).as_posix() for each in out.rglob("*.*")} == {
        ".",
        "references/camera-a",
        "references/camera-b",
        "calibration",
        "questioned",
    }
    assert (tmp_path / "tfforensics-example").read_text() == "mine"
    assert not (tmp_path / "default-library").exists()


def test_a_wrong_answer_shows_in_the_json_and_the_exit_status(tmp_path, monkeypatch):
    monkeypatch.setattr(example, "_LENS_TOLERANCE", 0)
    done = CliRunner().invoke(app, ["example", "--json", "--out", str(tmp_path / "case")])
    lines = [*map(json.loads, done.stdout.splitlines())]
    assert done.exit_code == 1
    assert [line["agrees"] for line in lines] == [False] + [True] * 5
    released = {field.name for field in dataclasses.fields(tfforensics.Identification)} | {"truth"}
    assert all(released <= set(line) for line in lines)


@pytest.mark.parametrize("out", [".", "report.html"])
def test_the_example_refuses_a_place_that_is_in_use(out, cli, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert cli("example", "--out", tmp_path / out).returncode == 2
    assert (tmp_path / "report.html").read_text() == "mine"
    assert not (tmp_path / "questioned").exists()
