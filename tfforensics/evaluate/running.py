"""Running the experiments, each once, and writing their files and the index."""

import json
import logging
import shlex
import time
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd

from tfforensics._runtime.files import atomic_write, inert
from tfforensics.case.report.pages import render
from tfforensics.errors import ForensicsError, UsageError
from tfforensics.evaluate.dataset import read_units
from tfforensics.evaluate.error_rates import write_error_rates
from tfforensics.evaluate.experiments import BY_DEFAULT, EXPERIMENTS
from tfforensics.evaluate.listing import list_entries
from tfforensics.evaluate.results import EVERYTHING, Result
from tfforensics.evaluate.simulated import write_dataset
from tfforensics.evaluate.sizes import FULL, QUICK
from tfforensics.evaluate.study import Study, UnsupportedError
from tfforensics.networks.cache import digest
from tfforensics.networks.run_directory import locked_folder
from tfforensics.photos import open_photo
from tfforensics.results import Failure

_log = logging.getLogger(__name__)


def evaluate_all(names: list[str], data: Path | None, out: Path, *, quick: bool, seed: int) -> bool:
    """Run the experiments that are not done yet. Return whether one of them, or a photo, failed."""
    if unknown := [each for each in names if each not in EXPERIMENTS]:
        raise UsageError(
            f"There is no experiment {unknown[0]!r}. Choose: {', '.join(EXPERIMENTS)}."
        )
    entries = None if data is None else list_entries(data.expanduser())
    sizes = QUICK if quick else FULL
    with locked_folder(out) as folder:
        if (folder / "index.html").exists() and not (folder / ".work").exists():
            raise UsageError(f"{folder} has an index.html of its own. Choose another --out.")
        (work := folder / ".work").mkdir(mode=0o700, exist_ok=True)
        _log.info("Reading the photos." if data else "Simulating the photos.")
        if entries is None:
            entries = write_dataset(work / digest(sizes, seed)[:12], sizes, seed)
        figures = folder.resolve()  # which are no photos, should they lie among the data
        units, failures = read_units([e for e in entries if e.path.resolve().parent != figures])
        for each in failures:
            _log.warning("Error: %s: %s", each.path, each.error)
        if not units:
            raise UsageError(f"{data} has no readable photos in a layout of docs/papers.md.")
        facts = [
            (i.sha256, i.camera, i.role, i.iso, i.mask and open_photo(i.mask).sha256)
            for u in units
            for i in u.every
        ]
        study = Study(
            units, data and data.expanduser(), sizes, seed, work / digest(facts, sizes, seed)[:12]
        )
        _claim(study, folder)
        failed = bool(failures)
        for name in names or BY_DEFAULT:
            failed |= not _run(name, study, folder)
            _write_index(study, folder, data, failures)
    return failed


def _claim(study: Study, folder: Path) -> None:
    """Keep one folder to one run, so that no result is lost or is taken for another's."""
    if any(each.parent != study.work for each in study.work.parent.glob("*/*.record")):
        raise UsageError(f"{folder} holds a run with other data or settings. Choose another --out.")
    study.work.mkdir(exist_ok=True)


def _run(name: str, study: Study, folder: Path) -> bool:
    path, started = study.work / f"{name}.record", time.monotonic()
    earlier: Any = json.loads(path.read_bytes()) if path.exists() else {"failed": True}
    if not earlier["failed"] and all(
        (folder / each["file"]).exists() for each in earlier["results"]
    ):
        return True
    _log.info("Running %s.", name)
    record: dict[str, Any] = {"name": name, "results": [], "reason": None, "failed": False}
    try:
        with matplotlib.rc_context({"text.parse_math": False, "axes.titlesize": 10}):
            record["results"] += [_save(each, study, folder) for each in EXPERIMENTS[name](study)]
    except (UnsupportedError, ForensicsError) as error:
        record["failed"] = isinstance(error, ForensicsError)
        record["reason"] = f"{'Failed' if record['failed'] else 'Skipped'}: {error}"
        _log.warning("%s", record["reason"])
    record["seconds"] = round(time.monotonic() - started)
    with atomic_write(path) as file:
        file.write(json.dumps(record).encode())
    return not record["failed"]


def _save(result: Result, study: Study, folder: Path) -> dict[str, Any]:
    kind = (
        "simulated"
        if study.simulated or result.planted == EVERYTHING
        else "real" + f" photos, simulated {result.planted}" * bool(result.planted)
    )
    saved: dict[str, Any] = {"title": result.title, "note": result.note, "data": kind, "rows": None}
    content, saved["quoted"] = result.content, result.quoted
    saved["file"] = result.name + (".csv" if isinstance(content, pd.DataFrame) else ".png")
    with atomic_write(folder / saved["file"]) as file:
        if isinstance(content, pd.DataFrame):
            cells = [[_cell(each) for each in row] for row in content.itertuples(index=False)]
            saved["rows"] = [[*content.columns], *cells]
            table = pd.DataFrame(
                [[*map(inert, row)] for row in cells], None, content.columns, object
            ).assign(data=kind)
            file.write(table.to_csv(index=False).encode("utf-8-sig", "backslashreplace"))
        else:
            content.suptitle(f"{result.title} ({kind})", fontsize=11, wrap=True)
            content.savefig(file, format="png")
    return saved


def _cell(value: Any) -> Any:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(f"{value:.4g}")
    return value


def _write_index(study: Study, folder: Path, data: Path | None, failures: list[Failure]) -> None:
    paths = (study.work / f"{name}.record" for name in EXPERIMENTS)
    options = ["--data", str(data)] * bool(data) + ["--quick"] * (study.sizes == QUICK)
    command = f"python -m tfforensics.evaluate {shlex.join([*options, '--seed', str(study.seed)])}"
    records = [json.loads(each.read_bytes()) for each in paths if each.exists()]
    write_error_rates(folder, records, command)
    facts = {"quick": study.sizes == QUICK, "command": command, "failures": failures}
    page = render("evaluation.html", study=study, records=records, **facts)
    with atomic_write(folder / "index.html") as file:
        file.write(page.encode())
