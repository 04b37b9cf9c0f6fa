"""The app as a process, and the browsers that visit it."""

import base64
import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.sync.client import connect

PATIENCE = 90_000
# Every answer is late, and the first that holds the words arrives without what it was to draw.
POOR_CONNECTION = """(words) => {
  const direct = window.fetch;
  window.fetch = async (...asked) => {
    const answer = await direct(...asked);
    let text = await answer.text();
    await new Promise((resume) => setTimeout(resume, 600));
    if (text.includes(words) && !window.lost) {
      window.lost = true;
      text = text.replace(/"<div(\\\\.|[^"\\\\])*"/g, '{"__type__": "update"}');
    }
    return new Response(text, answer);
  };
}"""
WORST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (pen.fillStyle of ["#fff", ...colours]) pen.fillRect(0, 0, 1, 1);
    const linear = (v) => (v < 11 ? v / 3294 : ((v / 255 + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(linear);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  let worst = [21, ""];
  for (const each of document.querySelectorAll("body *")) {
    const text = [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    if (!text || !each.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    const grounds = [];
    for (let at = each; at; at = at.parentElement) grounds.unshift(getComputedStyle(at).backgroundColor);
    const [a, b] = [light(grounds), light([...grounds, getComputedStyle(each).color])];
    if (Math.max(a / b, b / a) < worst[0]) worst = [Math.max(a / b, b / a), each.outerHTML];
  }
  return worst;
}"""  # noqa: E501


@contextmanager
def running(folder, *options, **variables):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    temporary, library, cases = (folder / name for name in ("tmp", "library", "cases"))
    (left_by_a_crash := temporary / "tfforensics-app-old" / "uploads").mkdir(parents=True)
    script = Path(__file__).parents[1] / "demo" / "app.py"
    places = ["--port", str(port), "--library", library, "--cases", cases]
    environment = os.environ | {"TMPDIR": str(temporary)} | variables
    with subprocess.Popen(
        [sys.executable, script, *places, *options],
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
    ) as process:
        try:
            address = next(line for line in process.stderr if "The app is at" in line).split()[-1]
            assert not left_by_a_crash.exists()
            yield SimpleNamespace(
                url=address.split("/?")[0].rstrip("/"),
                address=address,
                library=library,
                cases=cases,
                temporary=temporary,
                stop=lambda: (process.terminate(), process.wait()),
            )
        finally:
            process.terminate()
            log = process.communicate()[1]
    assert "Traceback" not in log, log
    assert not list(temporary.glob("tfforensics*"))


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@contextmanager
def visitors(browser, app):
    """Yield a function that opens the app as a new user. No page may ask another address."""
    pages, asked, faults = [], [], []

    def open_page(**options):
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(app.address)
        return page

    try:
        yield open_page
    finally:
        for page in pages:
            page.context.close()
    assert all(url.startswith((app.url, "data:", "blob:")) for url in asked)
    assert not faults


def printed_by_firefox(page, profile):
    """Open a file in Firefox, over WebDriver BiDi, and return the PDF that it prints on A4."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on the PATH")
    profile.mkdir()
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    environment = os.environ | {"HOME": str(profile)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address = next(line for line in process.stderr if "ws://" in line).split()[-1]
            with connect(f"{address}/session", max_size=None, proxy=None) as link:
                numbers = itertools.count()

                def ask(method, **params):
                    link.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
                    return json.loads(link.recv(60))["result"]

                ask("session.new", capabilities={})
                tab = ask("browsingContext.getTree")["contexts"][0]["context"]
                ask("browsingContext.navigate", context=tab, url=page.as_uri(), wait="complete")
                a4 = {"width": 21, "height": 29.7}
                return base64.b64decode(ask("browsingContext.print", context=tab, page=a4)["data"])
        finally:
            process.kill()
