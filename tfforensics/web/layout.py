"""The app's page: its tabs, and which action each control calls."""

from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr

from tfforensics.library import Library
from tfforensics.web import cameras, casework, sorting
from tfforensics.web.controls import QUIET, Controls
from tfforensics.web.workspace import Workspace, Workspaces

_KEPT = (300, 3600)  # seconds: how often broken uploads are looked for, and how long they may stay
_ENROL = """Add 20 to 50 photos that you **know** came from the camera. The best are bright,
unclipped and out of focus, of sky or a wall, at the lowest ISO speed (the camera's sensitivity to
light). Use the original files, at the size of the questioned photos, with no digital zoom.

Also enrol a second camera of the same model, as a control."""
_CALIBRATE = """Optional. Add 20 or more untouched photos of varied, ordinary scenes at each ISO
speed. ISO 100, 800 and 6400 cover the whole range. The app can then check a photo's ISO speed
against the one that its file claims."""
# A file of the library can be damaged with no change to its folder.
_LOOK_AGAIN = "() => { delete document.querySelector('#cameras .tff')?.dataset.version }"
_NOT_FILED = "These answers are not added to the case."

# The choices change, perhaps through another user.
_choice = partial(gr.Dropdown, [], value=None, allow_custom_value=True)
_line = partial(gr.Textbox, max_lines=1)


def build(workspaces: Workspaces) -> gr.Blocks:
    with gr.Blocks(title="tfforensics", analytics_enabled=False, delete_cache=_KEPT) as app:
        controls = Controls(workspaces)
        gr.Markdown(
            "# tfforensics\nWhich camera took a photo, where it was altered, at what ISO speed, "
            "and through what lens."
        )
        with gr.Tab("Examine"):
            controls.panel("place")
            with gr.Accordion("Name, keep or open a case", open=False):
                _case_form(controls)
            _examine_tab(controls, app)
        with gr.Tab("Add a camera"):
            _camera_tab(controls)
        with gr.Tab("Library") as library:
            _library_tab(controls)
        with gr.Tab("Sort and compare"):
            _sorting_tab(controls)
        controls.panel("download")
        library.select(None, js=_LOOK_AGAIN, **QUIET)
        controls.connect(app, gr.HTML(elem_id="tile", js_on_load=None))
    return app


def _case_form(controls: Controls) -> None:
    settings = controls.settings
    where = "A name" + ", or the whole path of a folder" * settings.any_folder
    with gr.Row():
        with gr.Column(min_width=220):
            particulars = [_line(label="Case number"), _line(label="Examiner")]
            controls.on(gr.Button("Record these").click, "case", casework.describe, particulars)
        with gr.Column(min_width=220):
            name = _line(label="Keep it as", info=f"{where}. The photos are then stored too.")
            keep = gr.Button("Keep this case", variant="primary")
            controls.on(keep.click, "case", casework.keep, [name, *particulars], cleared=[name])
            close = gr.Button("Close this case, and discard it if it is not kept")
            controls.on(close.click, "case", casework.close, cleared=particulars)
        with gr.Column(min_width=220):
            kept = _choice(label="A kept case", info=f"{where}.")
            _offer(kept, partial(casework.kept_cases, settings))
            controls.on(
                gr.Button("Open it").click, "case", casework.open_kept, [kept], cleared=particulars
            )


def _examine_tab(controls: Controls, app: gr.Blocks) -> None:
    photos = gr.File(label="Questioned photos", file_count="multiple", height=150, elem_id="photos")
    with gr.Row():
        search = gr.Checkbox(
            label="Search through crops off the centre (some seconds for each camera)",
            container=False,
            min_width=280,
        )
        gps = gr.Checkbox(
            label="Include the GPS position that a file holds", container=False, min_width=280
        )
    controls.on(photos.upload, "case", casework.examine, [photos, search, gps], cleared=[photos])
    controls.on(search.input, "case", casework.search_where_advised, [search, gps])
    controls.panel("case-jobs")
    words = _line(label="Filter the photos", placeholder="A name or a finding", elem_id="filter")
    controls.on(words.change, "case", _filter, [words], hush=False)
    controls.on(app.load, "case", _filter, [words], hush=False)
    controls.panel("exhibits")
    controls.panel("evidence", "viewer.js")
    with gr.Column(elem_id="remarks"):
        with gr.Row(elem_classes=["of-an-exhibit", "form-row"]):
            label = _line(label="This exhibit's label")
            controls.on(
                gr.Button("Set the label").click, "notes", casework.label, [label], cleared=[label]
            )
            again = gr.Button("Examine this photo again")
            controls.on(again.click, "case", casework.examine_again, [search, gps])
        note = gr.Textbox(
            label="A note", lines=2, info="It changes no finding, and cannot be taken back."
        )
        with gr.Row():
            for text, whole, classes in (
                ("Add it to this exhibit", False, "of-an-exhibit"),
                ("Add it to the case", True, None),
            ):
                action = partial(casework.note, about_the_case=whole)
                controls.on(
                    gr.Button(text, elem_classes=classes).click,
                    "notes",
                    action,
                    [note],
                    cleared=[note],
                )
        controls.panel("notes-jobs")


def _camera_tab(controls: Controls) -> None:
    with gr.Row():
        with gr.Column(min_width=300):
            gr.Markdown(f"### 1. Enrol\n{_ENROL}")
            name = _line(label="The camera's name", info="An enrolled name adds to that camera.")
            trusted = gr.Checkbox(
                label="Accept a new picture size that nothing ties to this camera"
            )
            _job(controls, "enrol", "Reference photos", "Enrol", cameras.enrol, [name, trusted])
        with gr.Column(min_width=300):
            gr.Markdown(f"### 2. Calibrate\n{_CALIBRATE}")
            camera = _cameras(controls, "Enrolled camera")
            iso = _line(label="ISO speed", info="Leave it empty to take what each file says.")
            _job(
                controls,
                "calibrate",
                "Ordinary photos",
                "Calibrate",
                cameras.calibrate,
                [camera, iso],
            )


def _library_tab(controls: Controls) -> None:
    controls.panel("library-jobs")
    controls.panel("cameras")
    gr.Markdown("### Change a camera")
    camera = _cameras(controls, "The camera to change")
    with gr.Row():
        with gr.Column(min_width=220):
            new = _line(label="Its new name")
            controls.on(
                gr.Button("Rename").click,
                "library",
                cameras.rename,
                [camera, new],
                cleared=[camera, new],
            )
        with gr.Column(min_width=220):
            wrong = controls.box("drop", "Wrong references", "library")
            drop = gr.Button("Take these out")
            controls.on(
                drop.click, "library", cameras.drop_uploaded, [camera, wrong], cleared=[wrong]
            )
        with gr.Column(min_width=220):
            sure = gr.Checkbox(label="Delete this camera and its fingerprints for good")
            controls.on(
                gr.Button("Remove").click,
                "library",
                cameras.remove,
                [camera, sure],
                cleared=[camera, sure],
            )


def _sorting_tab(controls: Controls) -> None:
    gr.Markdown(f"### Sort photos by camera\nIt needs no enrolled camera. {_NOT_FILED}")
    _job(controls, "sort", "Photos from unknown cameras", "Sort", sorting.sort, [])
    with gr.Row(elem_classes="form-row"):
        group = [_line(label="A group's number"), _line(label="Its name as a camera")]
        controls.on(
            gr.Button("Enrol the group").click, "sort", sorting.enrol_group, group, cleared=group
        )
    gr.Markdown("### Compare two photos, or two sets\nDid one camera take both?")
    with gr.Row():
        sides = [
            controls.box(n, text, "compare")
            for n, text in (("first", "One side"), ("second", "The other side"))
        ]
    controls.on(
        gr.Button("Compare", variant="primary").click,
        "compare",
        sorting.compare,
        sides,
        cleared=sides,
    )
    controls.panel("compare-jobs")
    gr.Markdown(
        "### Weigh photos together\nFor photos that are known to share a source, and are each too "
        "faint to match an enrolled camera."
    )
    _job(controls, "pool", "Photos from one source", "Weigh them together", sorting.pool, [])


def _job(
    controls: Controls, name: str, label: str, verb: str, action: Any, fields: list[Any]
) -> None:
    """Add an upload box, a button and the results. After an error, the form stays as it was."""
    photos = controls.box(name, label, name)
    button = gr.Button(verb, variant="primary")
    controls.on(button.click, name, action, [*fields, photos], cleared=[photos])
    controls.panel(f"{name}-jobs")


def _cameras(controls: Controls, label: str) -> gr.Dropdown:
    choice = _choice(label=label)
    _offer(choice, lambda: [each.name for each in Library(controls.settings.library).cameras()[0]])
    return choice


def _offer(choice: gr.Dropdown, names: Any) -> None:
    choice.focus(lambda: gr.update(choices=names()), None, choice, **QUIET)


def _filter(own: Workspace, words: str) -> None:
    own.listing = replace(own.listing, words=words, page=0)
