"""The masks, the radial profiles and the edges of a lens analysis, as RGB arrays."""

from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from tfforensics.arrays import Doubles, Mask, Pixels, oriented
from tfforensics.optics import vignetting
from tfforensics.optics.distortion import Warp
from tfforensics.optics.frame import half_diagonal, squared_radius

_TINTS = (255, 170, 0), (0, 170, 255)
_BLUE, _GREY = "#1f6fb5", "#777777"
_RINGS = 16
_PANEL = 640


def masks(rgb: Pixels, marked: Mask, orientation: int, captions: Sequence[str]) -> Pixels:
    """Tint the vignetted pixels on one copy of the photo, and the distorted ones on another."""
    shown = oriented(rgb, orientation)
    size = [round(side * _PANEL / max(shown.shape)) for side in shown.shape[1::-1]]
    photo, panels = cv2.resize(shown, size, interpolation=cv2.INTER_AREA), []
    for index, caption in enumerate(captions):
        coarse = oriented(marked[..., index], orientation).astype(np.float32)
        where = (
            cv2.resize(cv2.GaussianBlur(coarse, (0, 0), 0.8), size, interpolation=cv2.INTER_CUBIC)
            >= 0.5
        )
        tinted = cv2.transform(photo, np.c_[0.55 * np.eye(3), np.multiply(0.45, _TINTS[index])])
        panels.append(_captioned(np.where(where[..., None], tinted, photo), caption))
    return np.hstack(panels)


def edges(rgb: Pixels, nodes: Doubles, orientation: int) -> Pixels:
    """Draw each arc as it was found, over the dimmed photo."""
    picture = (0.6 * rgb).astype(np.uint8)
    along = np.linspace(-1.29, 1.29, 24)  # the nodes are at -1, 0 and 1
    weights = np.stack([along * (along - 1) / 2, 1 - along**2, along * (along + 1) / 2], axis=1)
    points = weights @ nodes * half_diagonal(rgb.shape[:2]) + (np.array(rgb.shape[1::-1]) - 1) / 2
    curves = list(np.rint(16 * points).astype(np.int32))
    cv2.polylines(picture, curves, False, (255, 220, 0), 1 + (max(rgb.shape) > 700), cv2.LINE_AA, 4)
    return _captioned(oriented(picture, orientation), f"Edges used: {len(nodes)}")


def profile(rgb: Pixels, ks: Sequence[float], warps: Sequence[Warp]) -> Pixels:
    """Plot both aberrations against the radius. Each has its estimate, then its interval's ends."""
    figure = Figure((10, 3.8), dpi=128)  # a layout engine would double the time
    light, bend = figure.subplots(1, 2)
    figure.subplots_adjust(left=0.06, right=0.98, bottom=0.13, top=0.92, wspace=0.16)
    radii = np.linspace(0, 1, 50)
    lost = [[-vignetting.stops(k * radius**2) for radius in radii] for k in ks]
    moved = [100 * (warp.magnification(radii) - 1) for warp in warps]
    for axes, (best, low, high), title in (
        (light, lost, "Light, in stops"),
        (bend, moved, "Distortion, in percent (barrel is negative)"),
    ):
        axes.axhline(0, color=_GREY, linewidth=0.8)
        axes.plot(radii, best, color=_BLUE, label="the lens")
        axes.fill_between(
            radii, low, high, color=_BLUE, alpha=0.2, linewidth=0, label="90% interval"
        )
        axes.set(title=title, xlabel="From the centre to the corner", xlim=(0, 1))
    light.plot(*_rings(rgb), ".", color=_GREY, label="this picture, scene included")
    light.update_datalim([(0, -1), (0, 0.3)])  # so that next to nothing looks like next to nothing
    bend.update_datalim([(0, -5), (0, 5)])
    bend.autoscale(axis="y")
    light.legend(frameon=False)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def _rings(rgb: Pixels) -> tuple[Doubles, list[float]]:
    """Return the median brightness of rings around the centre, in stops from the inner ones'."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    ring = (_RINGS * np.sqrt(squared_radius(grey.shape[:2]))).astype(int)
    levels = np.array([np.median(grey[ring == each]) + 1 for each in range(_RINGS)])
    shares = levels / levels[:4].mean()
    return (np.arange(_RINGS) + 0.5) / _RINGS, [-vignetting.stops(1 - each) for each in shares]


def _captioned(picture: Pixels, text: str) -> Pixels:
    framed = cv2.copyMakeBorder(picture, 4, 34, 4, 4, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    cv2.putText(
        framed,
        text,
        (6, len(framed) - 11),
        cv2.FONT_HERSHEY_SIMPLEX,
        0.6,
        (0, 0, 0),
        1,
        cv2.LINE_AA,
    )
    return framed
