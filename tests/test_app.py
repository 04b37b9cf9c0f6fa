"""The app, in headless Chromium. The tests share one app, and the first enrols its cameras."""

import hashlib
import io
import json
import re
from pathlib import Path

import httpx
import numpy as np
import pypdf
import pytest
import trustme
from browsers import POOR_CONNECTION, WORST_CONTRAST, chromium, running, visitors
from PIL import Image
from playwright.sync_api import expect

import tfforensics
from tfforensics.simulate.forgeries import forge

pytestmark = pytest.mark.slow

NAME = "<b>A</b> ${1+1} {{x}}"
in_one_app = pytest.mark.xdist_group("app")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    proxy = {"HTTP_PROXY": "http://127.0.0.1:9", "no_proxy": "", "NO_PROXY": ""}
    with running(tmp_path_factory.mktemp("app"), **proxy) as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, app):
    with visitors(browser, app) as open_page:
        yield open_page


@pytest.fixture
def enrolled(app, lab):
    for name, unit in ((NAME, "a"), ("B", "b")):
        if name not in [each.camera for each in tfforensics.cameras(library=app.library)]:
            tfforensics.enroll(name, lab.flats(unit), library=app.library)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def give(page, files):
    page.locator("#photos input[type=file]").first.set_input_files(files)


def put(page, box, files):
    page.locator(f"#{box}-photos input[type=file]").first.set_input_files(files)
    page.locator(f"#{box}-photos .file-preview").wait_for()


def choose(page, label, text):
    page.get_by_label(label).fill(text)
    page.get_by_label(label).blur()


def downloaded(page, form):
    with page.expect_download() as download:
        press(page, f"Download the report as {form}")
    return Path(download.value.path()).read_bytes()


def rows(page):
    return page.locator(".listing tr[data-do]")


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@in_one_app
def test_a_case_from_an_empty_library_to_its_pdf(app, visit, lab, tmp_path):
    page = visit()
    press(page, "Show a simulated case")
    for said in ("(simulated)", "Altered in 1 region", "but the file claims ISO 1600", "barrel"):
        expect(page.locator("#evidence")).to_contain_text(said)
    for term in ("each of which is a halving", "peak-to-correlation energy", "Strength says how"):
        expect(page.locator("#evidence")).to_contain_text(term)
    assert b"Simulated case." in downloaded(page, "HTML")
    assert not tfforensics.cameras(library=app.library)

    tab(page, "Add a camera")
    (repeat := tmp_path / "again.jpg").write_bytes(lab.flats("a")[0].read_bytes())
    for name, files in ((NAME, [*lab.flats("a"), repeat]), ("B", lab.flats("b"))):
        page.get_by_label("The camera's name").fill(name)
        put(page, "enrol", files)
        press(page, "Enrol")
        expect(page.locator("#enrol-jobs")).to_contain_text(f"{name}: 8 added")
    expect(page.get_by_role("row", name="again.jpg")).to_contain_text("the same file as 0.jpg")
    Image.open(lab.queries("a")[0]).save(unmarked := tmp_path / "unmarked.png")
    put(page, "calibrate", [*lab.queries("a")[1:], unmarked])
    choose(page, "Enrolled camera", "Mistyped")
    press(page, "Calibrate")
    expect(page.locator("#calibrate-jobs .alarm")).to_contain_text("No camera 'Mistyped'")
    choose(page, "Enrolled camera", NAME)
    press(page, "Calibrate")
    expect(page.locator("#calibrate-jobs")).to_contain_text("2 added, 1 failed")
    expect(page.get_by_role("row", name="unmarked.png")).to_contain_text("the field “ISO speed”")

    forged, exif = tmp_path / "<i>#1 & $2.png", Image.Exif()
    exif[0x0112] = 6
    pixels = forge(np.array(Image.open(lab.flats("a")[0])), 0, size=150).pixels
    Image.fromarray(pixels).save(forged, exif=exif)
    tab(page, "Examine")
    give(page, [forged, lab.queries("b")[0]])
    expect(rows(page)).to_have_count(2)
    expect(page.locator("#evidence .hash")).to_have_text(digest(forged))
    expect(page.locator("#evidence h2")).to_have_text(f"Exhibit 1: {forged.name}")
    assert not [each for each in app.temporary.rglob("*") if each.is_file() and each.stat().st_size]
    assert not app.cases.exists()
    look_closely(page, np.rot90(pixels, -1))

    press(page, re.compile("Name, keep or open a case"))
    for label, text in (("Case number", "27/14"), ("Examiner", "E. X."), ("Keep it as", "first")):
        page.get_by_label(label).fill(text)
    press(page, "Keep this case")
    expect(page.locator("#place")).to_contain_text(str(app.cases / "first"))
    page.get_by_label("A note").fill("Seen *twice* <u>")
    press(page, "Add it to this exhibit")
    expect(page.locator("#evidence")).to_contain_text("Seen *twice* <u>")
    tfforensics.label_exhibit(app.cases / "first", 2, "EX/2")
    expect(rows(page).nth(1)).to_contain_text("EX/2")
    text = "".join(
        each.extract_text() for each in pypdf.PdfReader(io.BytesIO(downloaded(page, "PDF"))).pages
    )
    for fact in (
        "27/14",
        "E. X.",
        "Seen *twice* <u>",
        NAME,
        digest(forged),
        digest(lab.flats("a")[3]),
    ):
        assert fact in text
    found = json.loads(downloaded(page, "JSON"))["photos"][0]
    [expected] = tfforensics.identify(forged, library=app.library)
    assert [e["pce"] for e in found["identification"]["scores"]] == [e.pce for e in expected.scores]
    assert (found["identification"]["camera"], found["alterations"]["verdict"]) == (NAME, "altered")
    press(page, "Verify the case")
    expect(page.locator("#case-jobs")).to_contain_text("The case is intact")
    assert ".png" not in page.evaluate("JSON.stringify([localStorage, sessionStorage, location])")

    other = visit(color_scheme="dark", viewport={"width": 400, "height": 800})
    press(other, re.compile("Name, keep or open a case"))
    choose(other, "A kept case", "first")
    press(other, "Open it")
    rows(other).first.get_by_role("button").press("Enter")
    expect(other.locator("#evidence h2")).to_be_focused()
    assert other.evaluate("document.documentElement.scrollWidth") <= 400
    for each in (page, other):
        contrast, where = each.evaluate(WORST_CONTRAST)
        assert contrast >= 4.5, where


def look_closely(page, shown):
    """Zoom in by the keyboard until one pixel fills the canvas's middle, and lay a map over it."""
    canvas, readout = page.locator(".viewer canvas"), page.locator(".viewer output")
    middle = """() => { const c = document.querySelector(".viewer canvas");
        return c.getContext("2d").getImageData(c.width / 2 + 9, c.height / 2 + 9, 1, 1).data.join()
    }"""
    for key in "++++++":
        canvas.press(key)
    for key in ("ArrowRight",) * 3 + ("ArrowUp",) * 6:  # 80 screen pixels each
        canvas.press(key)
    x, y = shown.shape[1] // 2 + 5, shown.shape[0] // 2 - 10
    expect(readout).to_have_text(f"Zoom 4800%, centred on {x}, {y}.")
    colour = ",".join(map(str, [*shown[y, x], 255]))
    page.wait_for_function(f"({middle})() == '{colour}'")
    page.locator(".viewer select").select_option(label="The camera's fingerprint")
    assert page.evaluate(middle) != colour


@in_one_app
@pytest.mark.usefixtures("enrolled")
def test_a_batch_outlives_a_reload_and_loses_nothing(visit, lab, tmp_path):
    page, many = visit(), []
    for number in range(60):
        many.append(tmp_path / f"many-{number}.jpg")
        many[-1].write_bytes(lab.queries("b")[0].read_bytes())
    Image.open(lab.flats("a")[1]).crop((150, 20, 500, 250)).save(crop := tmp_path / "crop.png")
    give(page, [Path(__file__), *many])
    expect(rows(page).nth(1)).to_be_visible()
    give(page, crop)
    expect(page.locator("#case-jobs")).to_contain_text("crop.png: waiting")
    page.reload()
    page.locator(".job", has_text="61 photos").get_by_role("button", name="Cancel").click()
    expect(page.locator("#case-jobs")).to_contain_text("cancelled. What was finished is kept.")
    expect(page.locator("#evidence h2")).to_contain_text("crop.png")
    assert 3 <= rows(page).count() < 25
    expect(rows(page).first.locator(".alarm")).to_contain_text("not a photo")
    expect(rows(page).last).to_contain_text(re.compile("Inconclusive.*ask for a search"))

    page.get_by_label("Search through crops").check()
    expect(page.locator("#evidence")).to_contain_text(f"carries the fingerprint of {NAME}")
    expect(page.locator("#evidence")).to_contain_text("Earlier run")
    press(page, "Photo")
    expect(rows(page).first).to_contain_text("crop.png")
    page.get_by_label("Filter the photos").fill("MANY-0")
    expect(rows(page)).to_have_count(1)
    rows(page).first.locator("td").last.click()
    expect(page.locator("#evidence h2")).to_have_text("Exhibit 2: many-0.jpg")

    page.route("**/gradio_api/upload*", lambda route: route.abort())
    give(page, lab.queries("c")[0])
    expect(page.locator("#evidence")).to_be_hidden()


@in_one_app
@pytest.mark.usefixtures("enrolled")
def test_unknown_photos_are_sorted_and_mistakes_are_mended(app, visit, lab):
    page = visit()
    tab(page, "Sort and compare")
    put(page, "first", lab.flats("c")[:4])
    put(page, "second", lab.flats("c")[5])
    press(page, "Compare")
    expect(page.locator("#compare-jobs .found")).to_contain_text("Match.")
    put(page, "pool", lab.queries("b"))
    press(page, "Weigh them together")
    expect(page.locator("#pool-jobs .found")).to_contain_text("Match.")
    put(page, "sort", [*lab.flats("c")[:6], lab.queries("b")[0]])
    press(page, "Sort")
    expect(page.locator("#sort-jobs")).to_contain_text("Group 1: 6 photos from one camera")
    expect(page.locator("#sort-jobs img")).to_have_count(7)
    page.get_by_label("A group's number").fill("1")
    page.get_by_label("Its name as a camera").fill("Cmaera")
    press(page, "Enrol the group")
    expect(page.locator("#sort-jobs")).to_contain_text("Cmaera: 6 added")

    tab(page, "Library")
    choose(page, "The camera to change", "Cmaera")
    page.get_by_label("Its new name").fill("Camera")
    press(page, "Rename")
    press(page, "List the references of Camera")
    press(page, "Take out 2.jpg")
    expect(page.locator("#cameras")).to_contain_text("from 5 reference(s)")
    left = tfforensics.references("Camera", library=app.library)
    assert sorted(each.path for each in left) == [f"{n}.jpg" for n in (0, 1, 3, 4, 5)]
    for array in app.library.glob("cameras/Camera-*/*.npy"):
        array.unlink()
    expect(page.locator("#cameras td.alarm")).to_contain_text("damaged")
    choose(page, "The camera to change", "Camera")
    page.get_by_label("Delete this camera").check()
    press(page, "Remove")
    expect(page.locator("#cameras h3")).to_have_text([NAME, "B"])


@in_one_app
def test_the_page_catches_up_after_late_and_lost_answers(visit, lab):
    page = visit()
    tab(page, "Sort and compare")
    put(page, "first", lab.flats("c")[:4])
    put(page, "second", lab.flats("c")[5])
    page.evaluate(POOR_CONNECTION, "Match.")
    press(page, "Compare")
    expect(page.locator("#compare-jobs .found")).to_contain_text("Match.")
    assert page.evaluate("window.lost")


@in_one_app
def test_two_users_see_only_their_own(app, visit, lab):
    photos, pages = [lab.queries("b")[1], lab.queries("c")[2]], [visit(), visit()]
    for page, photo in zip(pages, photos, strict=True):
        give(page, photo)
    for page, own, other in zip(pages, photos, photos[::-1], strict=True):
        assert digest(own).encode() in downloaded(page, "CSV")
        assert digest(other) not in page.content()
    with pages[0].expect_request("**/download/*") as asked:
        pages[0].route("**/download/*", lambda route: route.fulfill(status=204))
        pages[0].evaluate("HTMLAnchorElement.prototype.click = function () { fetch(this.href) }")
        press(pages[0], "Download the report as CSV")
    assert [each.request.get(asked.value.url).status for each in (pages[1], *pages[:1] * 2)] == [
        404,
        200,
        404,
    ]


@in_one_app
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
            assert client.post("/gradio_api/run/predict", json=call).status_code == status
        assert client.get("/config").json()["analytics_enabled"] is False
        for header in ({"host": "elsewhere.example"}, {"origin": "http://elsewhere.example"}):
            assert client.get("/config", headers=header).status_code == 403


@pytest.mark.xdist_group("serving")
def test_a_login_over_tls_with_a_model_server(tmp_path, cli, lab, embedded, browser):
    done = cli("demo", "--host", "lab.invalid")
    assert (done.returncode, "needs a login" in done.stderr) == (2, True)
    issued, pem = trustme.CA().issue_cert("127.0.0.1"), tmp_path / "both.pem"
    issued.private_key_and_cert_chain_pem.write_to_path(pem)
    options = (
        "--user",
        "lab",
        "--tls-certificate",
        pem,
        "--tls-key",
        pem,
        "--server",
        embedded.address,
    )
    with (
        running(tmp_path, *options, TFFORENSICS_PASSWORD="right") as app,
        visitors(browser, app) as visit,
    ):
        assert app.url.startswith("https://")
        page = visit(ignore_https_errors=True)
        for password in ("wrong", "right"):
            upload = {"files": {"name": "a", "mimeType": "text/plain", "buffer": b"a"}}
            assert page.request.post(f"{app.url}/gradio_api/upload", multipart=upload).status == 401
            page.get_by_label("username").fill("lab")
            page.get_by_label("password").fill(password)
            with page.expect_response("**/login"):
                press(page, "Login")
        give(page, lab.queries("a")[0])
        [found] = json.loads(downloaded(page, "JSON"))["photos"]
        assert [each["version"] for each in found["lens"]["models"]] == [1]
        press(page, re.compile("Name, keep or open a case"))
        page.get_by_label("Keep it as").fill(str(tmp_path / "elsewhere"))
        press(page, "Keep this case")
        expect(page.locator("#case-jobs .alarm")).to_contain_text("a plain name")
        expect(page.locator("#evidence h2")).to_be_visible()
        app.stop()
        give(page, lab.queries("b")[0])
        expect(page.locator("#evidence")).to_be_hidden()
