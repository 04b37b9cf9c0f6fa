"""Batches that are interrupted, and batches on a Dask cluster."""

import contextlib
import shutil
import socket
import subprocess
import sys
import time

import distributed
import pytest
import trustme

import tfforensics
from tfforensics import Scheduler, ServerError, Tls, UsageError, cluster, enroll, identify
from tfforensics.photos import Photo


def interrupt_at(step, count):
    def progress(name, done, total):
        if (name, done) == (step, count):
            raise KeyboardInterrupt

    return progress


@pytest.fixture
def decoded(monkeypatch):
    paths, luma = [], Photo.luma
    monkeypatch.setattr(Photo, "luma", lambda photo: paths.append(photo.path) or luma(photo))
    return paths


@pytest.fixture
def photos(lab, tmp_path):
    every = [*lab.queries("a"), *lab.queries("b"), *lab.flats("c")[:3]]
    copies = [shutil.copy(each, tmp_path / f"{i}\udcff.jpg") for i, each in enumerate(every)]
    return [*map(str, copies), str(tmp_path / "absent.jpg")]


@pytest.mark.parametrize(
    ("analysis", "step"),
    [("identify", "Identifying"), ("locate", "Locating"), ("cluster", "Reading")],
)
def test_an_interrupted_run_resumes(analysis, step, photos, lab, tmp_path, decoded):
    options = {"library": lab.library, "resume": True}
    options |= {"out": tmp_path, "extractor": "wavelet"} if analysis == "locate" else {}
    run = getattr(tfforensics, analysis)
    with pytest.raises(KeyboardInterrupt):
        run(photos, progress=interrupt_at(step, 4), **options)
    [journal] = tmp_path.glob("cache/tfforensics/runs/*/results.jsonl")
    journal.write_bytes(journal.read_bytes()[:-5])
    shutil.copy(lab.queries("c")[0], photos[0])
    time.sleep(0.3)  # for the photos that were under way
    decoded.clear()
    resumed = run(photos, **options)
    assert set(decoded) == {photos[0], *photos[3:-1]}
    assert not journal.parent.exists()
    assert resumed == run(photos, **options)


def test_results_for_another_library_are_not_resumed(photos, library):
    with pytest.raises(KeyboardInterrupt):
        identify(photos, library=library, resume=True, progress=interrupt_at("Identifying", 3))
    tfforensics.remove_camera("a", library=library)
    assert identify(photos, library=library, resume=True)[0].camera is None


def test_a_long_enrolment_keeps_what_it_has_done(lab, monkeypatch):
    monkeypatch.setattr("tfforensics.library.enrolment.enroll._BATCH", 4)
    monkeypatch.setattr("tfforensics.library.enrolment.enroll._STORED_EVERY", 1)
    with pytest.raises(KeyboardInterrupt):
        enroll("a", lab.flats("a"), progress=interrupt_at("Adding", 6))
    assert [each.status for each in enroll("a", lab.flats("a")).photos] == [
        "duplicate",
        "added",
    ] * 4
    assert identify(lab.queries("a")[0])[0].camera == "a"


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_results_show_before_the_batch_ends(form, lab, tmp_path):
    command = [sys.executable, "-m", "tfforensics", "identify", "--library", lab.library, *form]
    with subprocess.Popen([*command, *lab.queries("a") * 700], stdout=subprocess.PIPE) as process:
        assert any(b"carries" in line for line in process.stdout)
        process.kill()
    [journal] = tmp_path.glob("cache/tfforensics/runs/*/results.jsonl")
    assert 0 < journal.read_bytes().count(b"\n") < 2100


def local_cluster(**options):
    options |= {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    return distributed.LocalCluster(threads_per_worker=1, **options)


@pytest.fixture(scope="module")
def workers():
    with local_cluster(n_workers=2) as running:
        yield running


@pytest.mark.xdist_group("dask")
@pytest.mark.parametrize(
    ("analysis", "step"),
    [("identify", "Identifying"), ("enroll", "Adding"), ("cluster", "Reading")],
)
@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_results(
    analysis, step, workers, photos, lab, tmp_path, decoded
):
    def run(place, **options):
        if analysis == "enroll":
            return enroll("a", [*lab.flats("a"), photos[-1]], library=tmp_path / place, **options)
        return getattr(tfforensics, analysis)(photos, library=lab.library, **options)

    def kill_one(name, done, total):
        if (name, done) == (step, 2):
            killed.append(workers.workers[0].process.process._process)
            killed[0].kill()

    killed = []
    workers.wait_for_workers(2)
    remote = run("remote", scheduler=workers.scheduler_address, progress=kill_one)
    assert (len(killed), decoded) == (1, [])
    assert remote == run("local")


@pytest.mark.slow
@pytest.mark.xdist_group("dask")
def test_a_cluster_locates_and_examines_as_this_machine_does(workers, lab, tmp_path, decoded):
    photos = [lab.queries("a")[0], tmp_path / "missing.jpg", lab.queries("c")[0]]

    def run(case, **options):
        options["library"] = lab.library
        found = tfforensics.examine(photos, case=tmp_path / case, **options)
        located = tfforensics.locate(photos, out=tmp_path / "out", **options)
        return found.photos, found.cameras, found.models, located

    remote = run("remote", scheduler=workers.scheduler_address)
    assert decoded == []
    assert remote == run("local")
    assert remote[0][0].identification.camera == "a"


@pytest.mark.xdist_group("dask")
def test_a_worker_with_another_library_locates_nothing(workers, photos, library, tmp_path):
    results = tfforensics.iter_locate(
        photos, out=tmp_path, library=library, scheduler=workers.scheduler_address
    )
    tfforensics.remove_camera("b", library=library)
    with pytest.raises(ServerError, match="does not see the same cameras"):
        next(results)


@pytest.mark.xdist_group("dask")
def test_a_worker_with_another_library_gives_no_answer(workers, photos, library):
    results = tfforensics.iter_identify(
        photos, library=library, scheduler=workers.scheduler_address
    )
    tfforensics.remove_camera("b", library=library)
    assert "does not see the same cameras" in next(results).error
    list(results)


def test_tls_reaches_only_a_trusted_scheduler(lab, tmp_path):
    authority, files = trustme.CA(), [tmp_path / name for name in ("ca", "own", "stranger")]
    own = authority.issue_cert("localhost").private_key_and_cert_chain_pem
    for pem, file in zip((authority.cert_pem, own, trustme.CA().cert_pem), files, strict=True):
        pem.write_to_path(file)
    roles = {f"tls_{r}_cert": str(files[1]) for r in ("client", "scheduler", "worker")}
    security = distributed.Security(require_encryption=True, tls_ca_file=str(files[0]), **roles)
    with local_cluster(n_workers=1, processes=False, protocol="tls", security=security) as running:
        trusted, doubted = (
            Scheduler.of(running.scheduler_address, tls=Tls(ca, files[1], files[1]), timeout=2)
            for ca in files[::2]
        )
        assert [each.cluster for each in cluster(lab.flats("a")[:2], scheduler=trusted)] == [1, 1]
        with pytest.raises(ServerError, match="cannot be reached"):
            cluster(lab.flats("a"), scheduler=doubted)


@pytest.mark.parametrize(
    "address",
    ["tcp://lab.example:8786", "lab.example:8786", "tls://localhost:1", "ws://localhost:1"],
)
def test_photos_never_travel_unencrypted_unasked(address):
    with pytest.raises(UsageError):
        Scheduler.of(address).check()
    assert not Scheduler.of("tcp://lab.example:8786", insecure=True).encrypted


def test_a_scheduler_that_is_not_there_is_named(lab):
    with contextlib.closing(socket.socket()) as unused:
        unused.bind(("127.0.0.1", 0))
        scheduler = Scheduler(f"127.0.0.1:{unused.getsockname()[1]}", timeout=0.5)
        with pytest.raises(ServerError, match="cannot be reached"):
            cluster(lab.flats("a"), scheduler=scheduler)
