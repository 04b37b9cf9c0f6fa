"""The heat maps and the overlay, as RGB arrays of at most 1600 px a side."""

from collections.abc import Mapping

import cv2
import numpy as np

from tfforensics.arrays import Floats, Mask, Pixels, Shape, oriented
from tfforensics.forgery.detection import Detection
from tfforensics.forgery.layout import ALTERED, LEAD, SOURCE, UNTESTABLE, CopySource, Layout, Region

_LONGEST, _CLOSE_UP = 1600, 480
_RED, _GREY, _WHITE = (230, 30, 40), (128, 128, 128), (255, 255, 255)
_BLUE, _AMBER, _GREEN = (60, 110, 190), (240, 170, 0), (0, 160, 110)
_LEGEND_WIDTH = 800


def preview(rgb: Pixels) -> Pixels:
    """Shrink a photo to the size of the pictures."""
    step = max(1, max(rgb.shape) // _LONGEST)  # whole steps are much faster, and come first
    size = _size(rgb.shape[:2])
    if min(rgb.shape[:2]) > step:
        rgb = cv2.resize(rgb, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    return cv2.resize(rgb, size).astype(np.uint8, copy=False)


def heatmap(layout: Layout, detections: Mapping[str, Detection]) -> Pixels:
    """Colour the stored grid by the mean of the detectors' maps, with the findings on top."""
    size = _size(layout.mask.shape[:2])
    states = cv2.resize(layout.mask, size, interpolation=cv2.INTER_NEAREST)
    votes = sum((each.testable for each in detections.values()), np.zeros((1, 1), np.float32))
    total = sum((each.suspicion * each.testable for each in detections.values()), 0 * votes)
    mean = cv2.resize(total / np.maximum(votes, 1), size, interpolation=cv2.INTER_NEAREST)
    least = np.zeros(256, np.float32)
    least[[LEAD, SOURCE, ALTERED]] = 0.7, 0.8, 1
    return _coloured(np.maximum(mean, least[states.astype(np.uint8)]), states != UNTESTABLE)


def detector_map(detection: Detection, shape: Shape, longest: int = _LONGEST) -> Pixels:
    colours = _coloured(detection.suspicion, detection.testable)
    return cv2.resize(colours, _size(shape, longest), interpolation=cv2.INTER_NEAREST)


def _coloured(suspicion: Pixels | Floats, testable: Mask) -> Pixels:
    """Blue looks untouched, red looks altered, and grey cannot be tested."""
    anchors = np.array([_BLUE, (245, 240, 225), _RED])
    scale = [np.interp(np.arange(256), (0, 127, 254), channel) for channel in anchors.T]
    palette = np.dstack(scale).astype(np.uint8)
    palette[0, 255] = _GREY
    steps = np.where(testable, (suspicion * 254).astype(np.uint8), np.uint8(255))
    return cv2.LUT(cv2.merge([steps] * 3), palette)


def overlay(layout: Layout, small: Pixels, orientation: int, caption: str) -> Pixels:
    """Draw the findings on a `preview`, the way up that viewers show it, above a legend."""
    shape = layout.mask.shape
    size = _size(shape[:2])
    states = oriented(cv2.resize(layout.mask, size, interpolation=cv2.INTER_NEAREST), orientation)
    picture = oriented(small, orientation).copy()
    _shade(picture, states)
    for state, colour in ((LEAD, _AMBER), (SOURCE, _GREEN), (ALTERED, _RED)):
        inside = (states == state).astype(np.uint8)
        outlines, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, outlines, -1, _WHITE, 5)
        cv2.drawContours(picture, outlines, -1, colour, 3)
    for number, region in enumerate(layout.regions, start=1):
        spot = np.zeros(size[::-1], np.uint8)
        row = int((region.y + region.height / 2) * size[1] / shape[0])
        column = int((region.x + region.width / 2) * size[0] / shape[1])
        spot[row, column] = 1
        x, y = cv2.minMaxLoc(oriented(spot, orientation))[3]
        cv2.circle(picture, (x, y), 17, _RED, -1, cv2.LINE_AA)
        _write(picture, str(number), x - 7 * len(str(number)), y + 7, _WHITE)
    extra = max(0, _LEGEND_WIDTH - picture.shape[1])
    picture = cv2.copyMakeBorder(picture, 0, 0, 0, extra, cv2.BORDER_CONSTANT, value=_WHITE)
    return np.vstack([picture, _legend(picture.shape[1], caption)])


def close_ups(layout: Layout, rgb: Pixels, orientation: int) -> dict[str, Pixels]:
    """Show each region with its surroundings, plain and tinted, and the part that it repeats."""

    def around(box: Region | CopySource) -> tuple[Pixels, Pixels]:
        side = max(96, round(1.5 * max(box.width, box.height)))
        middle = box.y + box.height // 2, box.x + box.width // 2
        top, left = np.subtract(middle, side // 2).clip(0, np.subtract(rgb.shape[:2], side).clip(0))
        part, states = (each[top : top + side, left : left + side] for each in (rgb, layout.mask))
        scale = _CLOSE_UP / max(states.shape)
        size = [max(1, round(scale * each)) for each in states.shape[::-1]]
        part = cv2.resize(
            part, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        )
        states = cv2.resize(states, size, interpolation=cv2.INTER_NEAREST)
        return oriented(cv2.convertScaleAbs(part), orientation), oriented(states, orientation)

    shown = {}
    for number, region in enumerate(layout.regions, start=1):
        shown[f"region-{number}.jpg"], states = around(region)
        shown[f"region-{number}-tinted.jpg"] = tinted = shown[f"region-{number}.jpg"].copy()
        _shade(tinted, states)
        if region.source:
            shown[f"region-{number}-source.jpg"] = around(region.source)[0]
    return shown


def _shade(picture: Pixels, states: Pixels) -> None:
    """Tint altered pixels red, sources green and leads amber, and hatch the untestable ones."""
    rows, columns = (np.arange(side, dtype=np.uint8) for side in states.shape)
    stripes = (rows[:, None] + columns) % 16 < 4
    for where, colour, opacity in (
        (states == ALTERED, _RED, 0.35),
        (states == SOURCE, _GREEN, 0.25),
        (states == LEAD, _AMBER, 0.2),
        ((states == UNTESTABLE) & stripes, _BLUE, 0.7),
    ):
        tint = np.column_stack([np.eye(3) * (1 - opacity), np.multiply(colour, opacity)])
        cv2.copyTo(cv2.transform(picture, tint), where.astype(np.uint8), picture)


def _legend(width: int, caption: str) -> Pixels:
    legend = np.full((84, width, 3), 255, np.uint8)
    states = np.zeros(legend.shape[:2], np.uint8)
    for left, state, text in (
        (12, ALTERED, "altered"),
        (160, SOURCE, "source or twin"),
        (390, LEAD, "weak lead"),
        (570, UNTESTABLE, "not testable"),
    ):
        states[48:72, left : left + 40] = state
        _write(legend, text, left + 50, 67)
    _shade(legend, states)
    _write(legend, caption, 12, 30)
    return legend


def _write(picture: Pixels, text: str, x: int, y: int, colour: tuple[int, ...] = (0, 0, 0)) -> None:
    cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, 1, cv2.LINE_AA)


def _size(shape: Shape, longest: int = _LONGEST) -> tuple[int, int]:
    """Return the pictures' width and height."""
    scale = min(1, longest / max(shape))
    return max(1, round(shape[1] * scale)), max(1, round(shape[0] * scale))
