"""The learned detector: a network's log odds that each cell was replaced."""

from itertools import product

import cv2
import numpy as np
from scipy.special import expit

from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Floats, Pixels
from tfforensics.forgery.areas import Area, islands
from tfforensics.forgery.blind.budget import strength_of
from tfforensics.forgery.blind.picture import Picture
from tfforensics.forgery.detection import Detection, Suspect
from tfforensics.networks.splicing_examples import LARGEST_TILE, STRIDE
from tfforensics.prnu.texture import CELL, cell_grid
from tfforensics.serving import Network

_HALO = 2 * STRIDE
_MOST = 8
_USUAL = 2.7
_AN_OBJECT = 4.0  # the most strength that an area which stands out has
_GROUND = 32  # pixels
_OTHER_COLOUR = 12  # grey levels


def by_network(picture: Picture, network: Network) -> Detection:
    odds = cell_odds(picture.rgb, network)

    def evidence(area: Area) -> float:
        inside = area.sampled(odds, CELL)
        return float(inside.mean()) if len(inside) else 0

    suspects = []
    for cells, score in scored_islands(odds):
        area, strength = cells.enlarged(CELL, picture.shape), strength_of("learned", score)
        if strength > _AN_OBJECT and _stands_out(picture.rgb, area):
            strength = _AN_OBJECT
        suspects.append(Suspect("learned", area, strength))
    return Detection(tuple(suspects), picture.usable, expit(odds), evidence)


def _stands_out(rgb: Pixels, area: Area) -> bool:
    """Tell whether an area has another colour or more contrast than its ground, as objects do.

    The network takes some lone objects for pastes, so there it needs another detector's support.
    """
    box, inside, ring = area.around(_GROUND, rgb.shape[:2])
    (colour, spread), (ground, usual) = (
        cv2.meanStdDev(rgb[box], mask=each.astype(np.uint8)) for each in (inside, ring)
    )
    return bool(np.abs(colour - ground).max() > _OTHER_COLOUR or (spread > 1.2 * usual + 2).any())


def scored_islands(odds: Floats) -> list[tuple[Area, float]]:
    """Score by height and size, against the third best: a chessboard has many such islands."""
    found = list(islands(odds > 0, _MOST, odds))
    scores = [
        float(np.quantile(odds[each.box][each.inside], 0.6) + 0.6 * np.log(min(each.size, 1500)))
        for each in found
    ]
    usual = max(_USUAL, sorted([*scores, 0, 0, 0])[-3])
    return [(area, score - 0.7 * usual) for area, score in zip(found, scores, strict=True)]


def cell_odds(rgb: Pixels, network: Network) -> Floats:
    """Run the network on tiles that overlap, with the photo mirrored out to whole strides."""
    sides = [-(-side // STRIDE) * STRIDE for side in rgb.shape[:2]]
    odds = np.empty([side // CELL for side in sides], np.float32)

    def fill(part: tuple[range, ...]) -> None:
        (top, bottom), (left, right) = (
            (max(0, each.start - _HALO), min(side, each.stop + _HALO))
            for each, side in zip(part, sides, strict=True)
        )
        tile = rgb[top:bottom, left:right]
        down, across = bottom - top - len(tile), right - left - tile.shape[1]
        tile = cv2.copyMakeBorder(tile, 0, down, 0, across, cv2.BORDER_REFLECT)
        found = network(tile[None].astype(np.float32))[0, ..., 0]
        rows, columns = (slice(each.start // CELL, each.stop // CELL) for each in part)
        found = found[rows.start - top // CELL :, columns.start - left // CELL :]
        odds[rows, columns] = found[: rows.stop - rows.start, : columns.stop - columns.start]

    for _ in in_order(fill, list(product(*map(_spans, sides)))):
        pass
    height, width = cell_grid(rgb.shape[:2])
    return odds[:height, :width]


def _spans(side: int) -> list[range]:
    count = 1 if side <= LARGEST_TILE else -(-side // (LARGEST_TILE - 2 * _HALO))
    edges = [side // STRIDE * number // count * STRIDE for number in range(count + 1)]
    return [range(*edges[number : number + 2]) for number in range(count)]
