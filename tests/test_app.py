"""The app, in headless Chromium."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import tfforensics
from tfforensics.simulate.forgeries import forge

pytestmark = pytest.mark.xdist_group("app")
NAME = "<b>A</b> ${1+1} {{x}}"
PATIENCE = 120_000


@contextmanager
def running(folder, *options, **variables):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    temporary = folder / "tmp"
    (left_by_a_crash := temporary / "tfforensics-app-old" / "uploads").mkdir(parents=True)
    script = Path(__file__).parents[1] / "demo" / "app.py"
    command = [
        sys.executable,
        script,
        "--port",
        str(port),
        "--library",
        folder / "library",
        *options,
    ]
    environment = os.environ | {"TMPDIR": str(temporary)} | variables
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            said = next(line for line in process.stderr if "The app is at" in line)
            assert not left_by_a_crash.exists()
            yield SimpleNamespace(
                url=f"http://127.0.0.1:{port}",
                address=said.split()[-1],
                library=folder / "library",
                temporary=temporary,
            )
        finally:
            process.terminate()
            log = process.communicate()[1]
    assert "Traceback" not in log, log
    assert not list(temporary.glob("tfforensics*"))


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    proxy = {"HTTP_PROXY": "http://127.0.0.1:9", "no_proxy": "", "NO_PROXY": ""}
    with running(tmp_path_factory.mktemp("app"), **proxy) as started:
        yield started


@pytest.fixture(scope="module")
def visit(app):
    """Open the app as a new user. No page may ask anything of another address."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    asked = []
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=quiet)

        def open_page():
            page = browser.new_page()
            page.set_default_timeout(PATIENCE)
            page.on("request", lambda request: asked.append(request.url))
            page.goto(app.address)
            return page

        yield open_page
    assert all(url.startswith((app.url, "data:", "blob:")) for url in asked)


def submit(page, job, files, button):
    page.locator(f"#{job}-photos input[type=file]").set_input_files(files)
    page.locator(f"#{job}-photos .file-preview").wait_for()
    page.get_by_role("button", name=button, exact=True).click()
    return page.locator(f"#{job}-result")


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_text(label).locator("visible=true").click()
    return Path(download.value.path()).read_text(encoding="utf-8")


def test_a_whole_case(app, visit, lab, tmp_path):
    page = visit()
    page.get_by_role("button", name="Show a simulated case").click()
    for said in ("Simulated case.", "Altered in 1 region", "but EXIF claims ISO 1600", "Barrel"):
        expect(page.locator("#result")).to_contain_text(said)
    assert "Simulated case." in downloaded(page, "Download the report")
    assert not tfforensics.cameras(library=app.library)

    page.get_by_role("tab", name="Add a camera").click()
    for name, unit in ((NAME, "a"), ("B", "b")):
        page.get_by_label("The camera's name").fill(name)
        expect(submit(page, "enrol", lab.flats(unit), "Enrol")).to_contain_text(f"{name}: 8 added")
    page.get_by_label("Enrolled camera").click()
    page.get_by_role("option", name=NAME).click()
    expect(submit(page, "calibrate", lab.queries("a")[1:], "Calibrate")).to_contain_text("2 added")
    page.get_by_role("tab", name="Library").click()
    expect(page.locator("#library")).to_contain_text(NAME)

    forged, exif = tmp_path / "<i>#1 & $2.jpg", Image.Exif()
    exif[0x0112] = 6
    pixels = forge(np.array(Image.open(lab.flats("a")[0])), 0, size=150).pixels
    Image.fromarray(pixels).save(forged, quality=95, exif=exif)
    page.get_by_role("tab", name="Examine").click()
    page.locator("#photo input[type=file]").set_input_files(forged)
    digest = hashlib.sha256(forged.read_bytes()).hexdigest()
    expect(page.locator("#result .hash")).to_have_text(digest)
    expect(page.locator("#result h2")).to_have_text(forged.name)
    assert digest in downloaded(page, "Download the report")
    [found] = json.loads(downloaded(page, "Download it as JSON"))["photos"]
    [expected] = tfforensics.identify(forged, library=app.library)
    assert [each["pce"] for each in found["identification"]["scores"]] == [
        s.pce for s in expected.scores
    ]
    assert (found["identification"]["camera"], found["alterations"]["verdict"]) == (NAME, "altered")
    page.locator("#result input[type=range]").fill("20")
    expect(page.locator("#result .slider")).to_have_css("--at", "20%")

    page.get_by_role("tab", name="Batch").click()
    result = submit(page, "batch", [lab.queries("b")[0], Path(__file__)], "Examine them all")
    for said in ("1 photo carries the fingerprint of B.", "not a photo"):
        expect(result).to_contain_text(said)
    assert not list(app.temporary.rglob("*.jpg"))
    assert ".jpg" not in page.evaluate("JSON.stringify([localStorage, sessionStorage, location])")


def test_two_users_see_only_their_own(visit, lab, tmp_path):
    (empty := tmp_path / "cut.jpg").write_bytes(lab.queries("a")[0].read_bytes()[:3000])
    photos, pages = [lab.queries("b")[1], lab.queries("c")[2]], [visit(), visit()]
    for page, photo in zip(pages, photos, strict=True):
        page.locator("#photo input[type=file]").set_input_files(photo)
    digests = [hashlib.sha256(each.read_bytes()).hexdigest() for each in photos]
    for page, own, other in zip(pages, digests, digests[::-1], strict=True):
        assert own in downloaded(page, "Download the report")
        assert other not in page.content()
    pages[0].locator("#photo input[type=file]").set_input_files(empty)
    expect(pages[0].locator("#result")).to_contain_text("cut.jpg: the file is truncated")
    expect(pages[1].locator("#result .hash")).to_have_text(digests[1])


def test_no_file_can_be_fetched_and_no_other_site_is_heard(app):
    with httpx.Client(base_url=app.url, trust_env=False) as client:
        for path in ("/", "/config", "/?token=wrong", "/gradio_api/startup-events/../info"):
            assert client.get(path).status_code == 401
        assert client.post("/gradio_api/upload", files={"files": ("a", b"a")}).status_code == 401
        client.get(app.address)
        [upload] = client.post("/gradio_api/upload", files={"files": ("a.txt", b"secret")}).json()
        for path in (upload, __file__, app.url):
            for route in ("file=", "file/", "proxy="):
                assert client.get(f"/gradio_api/{route}{path}").status_code == 403
        for path, status in ((upload, 200), (__file__, 403), (app.url, 403)):
            data = [{"path": path, "meta": {"_type": "gradio.FileData"}}, False]
            call = {"data": data, "fn_index": 0, "session_hash": "test"}
            assert client.post("/gradio_api/queue/join", json=call).status_code == status
        assert client.get("/config").json()["analytics_enabled"] is False
        for header in ({"host": "elsewhere.example"}, {"origin": "http://elsewhere.example"}):
            assert client.get("/config", headers=header).status_code == 403


def test_another_address_needs_a_login(tmp_path, cli):
    done = cli("demo", "--host", "lab.invalid")
    assert (done.returncode, "needs a login" in done.stderr) == (2, True)
    with (
        running(tmp_path, "--user", "lab", TFFORENSICS_PASSWORD="right") as app,
        httpx.Client(base_url=app.url, trust_env=False) as client,
    ):
        for password, status in (("wrong", 401), ("right", 200)):
            client.post("/login", data={"username": "lab", "password": password})
            assert (
                client.post("/gradio_api/upload", files={"files": ("a", b"a")}).status_code
                == status
            )
