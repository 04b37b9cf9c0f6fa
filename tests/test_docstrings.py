"""Public names have complete NumPy-style docstrings, and every example in the package runs.

An example runs in its own copy of the folder that ``tfforensics example`` writes. The default
library holds "Camera A", which is calibrated at ISO 100 and 800, and "Camera B".
"""

import dataclasses
import doctest
import importlib
import inspect
import re
import shutil
from pathlib import Path

import pytest

import tfforensics
from tfforensics import simulate
from tfforensics.case.example import write_example

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("docstrings")]

PACKAGE = Path(tfforensics.__file__).parent
PUBLIC = {
    "tfforensics": tfforensics.__all__,
    "tfforensics.isospeed.noise_model": [
        "measure_noise",
        "fit_noise",
        "fit_gain",
        "NoiseModel",
        "GainLaw",
    ],
    "tfforensics.networks.schedule": ["Epoch"],
    "tfforensics.optics.findings": ["OpenCv"],
    "tfforensics.prnu.wavelet": ["residual"],
    "tfforensics.simulate": simulate.__all__,
    "tfforensics.simulate.forgeries": ["forge", "paper_forgery", "Forgery"],
}


def public(kind):
    """List the public objects for which `kind` is true, as test parameters."""
    return [
        pytest.param(found, id=name)
        for module, names in PUBLIC.items()
        for name in names
        if kind(found := getattr(importlib.import_module(module), name))
    ]


def is_plain_class(found):
    return (
        inspect.isclass(found)
        and not dataclasses.is_dataclass(found)
        and not issubclass(found, Exception)
    )


def examples():
    """Collect the doctests, importing only the modules that have one."""
    for path in sorted(PACKAGE.rglob("*.py")):
        if ">>> " in path.read_text(encoding="utf-8"):
            parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
            module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
            # With no globals, an example has to import all that it uses, as a reader must.
            found = doctest.DocTestFinder().find(module, globs={})
            yield from (each for each in found if each.examples)


def sections(documented):
    """Split a NumPy-style docstring into its sections, by title."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(documented) or "", flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def described(section):
    """List the names that have a ``name : type`` line with an indented description below it."""
    entries = re.findall(r"^([\w*, ]+?) : .+\n {4}\S", section, re.M)
    return {name.lstrip("*") for entry in entries for name in entry.split(", ")}


@pytest.mark.parametrize("function", public(inspect.isfunction) + public(is_plain_class))
def test_a_function_documents_its_parameters_and_result_and_has_an_example(function):
    found, signature = sections(function), inspect.signature(function)
    assert described(found.get("Parameters", "")) == set(signature.parameters)
    assert signature.return_annotation is None or {"Returns", "Yields"} & set(found)
    assert ">>> " in found.get("Examples", "")


@pytest.mark.parametrize("result", public(dataclasses.is_dataclass))
def test_a_result_documents_its_fields(result):
    found = [*map(sections, result.__mro__)]
    parts = (each.get(title, "") for each in found for title in ("Attributes", "Parameters"))
    names = described("\n".join(parts))
    assert {each.name for each in dataclasses.fields(result) if each.name[0] != "_"} <= names
    assert all(name in result.__dataclass_fields__ or hasattr(result, name) for name in names)


@pytest.fixture(scope="module")
def example_case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    case = write_example(folder)
    for camera, references in case.references.items():
        tfforensics.enroll(camera, references, library=folder / "library")
    tfforensics.calibrate("Camera A", case.calibration, library=folder / "library")
    return folder


@pytest.mark.parametrize("example", list(examples()), ids=lambda example: example.name)
def test_an_example_prints_what_it_shows(example, example_case, tmp_path, monkeypatch):
    folder = shutil.copytree(example_case, tmp_path / "case")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TFFORENSICS_LIBRARY", str(folder / "library"))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=flags).run(
        example, out=report.append
    )
    assert not outcome.failed, "".join(report)
