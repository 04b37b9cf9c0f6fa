"""Ties Gradio's controls to actions, and keeps each browser's panels up to date."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr

from tfforensics.errors import ForensicsError, UsageError
from tfforensics.library import Library
from tfforensics.web import cameras, casework, views
from tfforensics.web.guard import visitor
from tfforensics.web.workspace import Workspace, Workspaces

QUIET: dict[str, Any] = {
    "show_progress": "hidden",
    "preprocess": False,
    "api_visibility": "private",
    # Gradio's queue answers on a stream that it closes when idle. An event that joins at that
    # moment waits for the next one, and if it is the timer's, the page stops for good.
    "queue": False,
}
_VERSIONS_SHOWN = """() => {
  const panels = %s.map((name) => document.getElementById(name)).filter(Boolean);
  const version = (panel) => panel.querySelector(".tff")?.dataset.version ?? "";
  return [Object.fromEntries(panels.map((panel) => [panel.id, version(panel)]))];
}"""
_EVERY = 0.5  # seconds


class Controls:
    """Panels are made while the page is laid out. `connect` then ties everything together."""

    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces, self.settings = workspaces, workspaces.settings
        self._panels: dict[str, gr.HTML] = {}
        self._shown = gr.JSON(visible=False)
        self._waiting: list[Callable[[], object]] = []

    def own(self, request: gr.Request) -> Workspace:
        if not (request.request and (secret := visitor(request.request))):
            raise gr.Error(
                "The app needs its cookie. Allow cookies, and load the page again.",
                print_exception=False,
            )
        return self._workspaces.of(secret)

    def panel(self, name: str, script: str = "panel.js") -> gr.HTML:
        made = gr.HTML(elem_id=name, apply_default_css=False, js_on_load=views.asset(script))
        self._panels[name] = made
        return made

    def box(self, name: str, label: str, panel: str) -> gr.File:
        """Add a box whose uploads wait for a button."""
        # A File delivers the bytes as they are. An Image would turn the photo and save it again.
        made = gr.File(label=label, file_count="multiple", height=170, elem_id=f"{name}-photos")
        self.on(
            made.change,
            panel,
            lambda own, files: own.uploads.receive(name, files),
            [made],
            hush=False,
        )
        return made

    def on(
        self,
        event: Callable[..., Any],
        panel: str,
        action: Callable[..., object],
        fields: Sequence[Any] = (),
        *,
        cleared: Sequence[Any] = (),
        hush: bool = True,
    ) -> None:
        """Call `action` with the fields' values. After an error, nothing is `cleared`.

        The error shows in the `panel`, whose last message goes first if `hush` is set.
        """

        def act(request: gr.Request, *values: Any) -> Any:
            own = self.own(request)
            if hush:
                own.jobs.clear_message(panel)
            texts = (
                v or "" if isinstance(f, gr.Textbox) else v
                for f, v in zip(fields, values, strict=True)
            )
            done = _attempt(own, panel, partial(action, own, *texts))
            return dict.fromkeys(cleared, None if done else gr.skip()) or None

        self._waiting.append(
            lambda: self._redrawn(
                event(act, [*fields], [*cleared], trigger_mode="multiple", **QUIET).then
            )
        )

    def connect(self, app: gr.Blocks, tile: gr.HTML) -> None:
        def pressed(request: gr.Request, event: gr.EventData) -> None:
            own, (panel, action) = self.own(request), _BUTTONS[event.do]
            own.jobs.clear_message(panel)
            _attempt(own, panel, partial(action, own, event.value))

        def zoomed(request: gr.Request, event: gr.EventData) -> str:
            with suppress(ForensicsError):  # the preview stays, and verifying the case tells why
                return views.tile(self.own(request), event._data)
            return ""

        for register in self._waiting:
            register()
        clicks = [each.click for each in self._panels.values()]
        self._redrawn(gr.on(clicks, pressed, trigger_mode="multiple", **QUIET).then)
        self._panels["evidence"].select(zoomed, None, tile, trigger_mode="always_last", **QUIET)
        self._redrawn(app.load)
        self._redrawn(gr.Timer(_EVERY).tick)

    def _redrawn(self, event: Callable[..., Any]) -> None:
        def redraw(request: gr.Request, shown: dict[str, str]) -> list[Any]:
            """Send the panels that the page shows an older version of.

            The page itself says what it shows, so an answer that is lost or late is made good.
            """
            changed = views.changed_panels(self.own(request), shown)
            return [changed.get(name, gr.skip()) for name in self._panels]

        versions = _VERSIONS_SHOWN % json.dumps([*self._panels])
        event(redraw, self._shown, [*self._panels.values()], js=versions, **QUIET)


def _attempt(own: Workspace, panel: str, action: Callable[[], object]) -> bool:
    try:
        action()
    except ForensicsError as error:
        own.jobs.tell(panel, str(error), failed=True)
        return False
    return True


def _sort(own: Workspace, column: str) -> None:
    again = own.listing.column == int(column) and not own.listing.descending
    own.listing = replace(own.listing, column=int(column), descending=again, page=0)


def _list_references(own: Workspace, place: str) -> None:
    found = Library(own.settings.library).cameras()[0]
    if int(place) >= len(found):
        raise UsageError("That camera is no longer in the library.")
    own.camera = found[int(place)].name


_BUTTONS: dict[str, tuple[str, Callable[[Workspace, str], object]]] = {
    "show": ("case", lambda own, number: own.show(own.case.exhibit(int(number)).number)),
    "sort": ("case", _sort),
    "page": ("case", lambda own, page: setattr(own.listing, "page", int(page))),
    "report": ("case", casework.report),
    "verify": ("case", lambda own, _: casework.verify(own)),
    "simulate": ("case", lambda own, _: casework.simulate(own)),
    "cancel": ("case", lambda own, number: own.jobs.cancel(int(number))),
    "dismiss": ("case", lambda own, number: own.jobs.dismiss(int(number))),
    "references": ("library", _list_references),
    "drop": ("library", cameras.drop_listed),
}
"""What each button inside a panel does, and where its error shows."""
