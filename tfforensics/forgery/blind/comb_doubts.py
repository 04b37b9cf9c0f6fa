"""Innocent reasons why an area may lack the comb of its photo's earlier compression."""

from functools import cached_property

import cv2
import numpy as np

from tfforensics.arrays import Floats, Pixels
from tfforensics.forgery.areas import Area
from tfforensics.forgery.blind.picture import cell_means
from tfforensics.prnu.texture import CELL

_CODEC_TILE = 256 // CELL
_AGAINST = -1.5  # log odds, from which a block clearly lacks the comb
_BAND = 4  # grey levels
_STRIP = 64 * CELL  # rows
_CLEAR = 10.0  # the expected log odds that a band needs to be a control
_KEPT = 0.4  # the share of those that it must show
_CONTROLLED = 0.7  # the share of an area's evidence that needs a control

_GREY = "A vivid colour loses those marks too, and this picture is grey, so that cannot be checked."
_TILED = "Its outline is that of a codec's tiles, each of which may be compressed in its own way."
_TONED = (
    "No other part of its brightness and colour shows those marks, so an adjustment of the whole "
    "photo's highlights, shadows or one of its colours may have removed them."
)
_CHROMA = np.array([(0.5, -0.5, 0, 128), (0, -0.5, 0.5, 128)])


class CombDoubts:
    """A picture, with each cell's log `odds` of having the comb and their `expected` size."""

    def __init__(self, rgb: Pixels, odds: Floats, expected: Floats) -> None:
        self._rgb, self._odds, self._expected = rgb, odds, expected

    def about(self, area: Area) -> str | None:
        """Name what else could have left this area of cells without the comb."""
        sample = self._rgb[::CELL, ::CELL]
        if np.array_equal(sample[..., 0], sample[..., 2]):
            return _GREY
        if self._is_tiled(area):
            return _TILED
        return None if all(self._has_control(area, each) for each in self._bands) else _TONED

    def _is_tiled(self, area: Area) -> bool:
        """Tell whether the blocks that lack the comb end at tiles' edges on all four sides.

        The frame's edge counts as one. A piece that was placed freely ends so once in thousands.
        """
        places = np.nonzero(area.inside & (self._odds[area.box] < _AGAINST))
        if not len(places[0]):
            return False
        for along, span, side in zip(places, area.box, self._odds.shape, strict=True):
            edges = np.r_[0:side:_CODEC_TILE, side]
            ends = span.start + np.array([along.min(), along.max() + 1])
            misses = np.abs(ends[:, None] - edges).min(axis=1)
            if np.ptp(ends) < _CODEC_TILE / 2 or misses.max() > 2:
                return False
        return True

    def _has_control(self, area: Area, bands: Pixels) -> bool:
        """Tell whether most of an area's evidence is in `bands` that have the comb elsewhere."""

        def by_band(values: Floats) -> tuple[Pixels, Pixels]:
            everywhere = np.bincount(bands.ravel(), values.ravel())
            own = bands[area.box][area.inside]
            inside = np.bincount(own, values[area.box][area.inside], len(everywhere))
            return inside, everywhere - inside

        (lacking, seen), (_, due) = by_band(self._odds), by_band(self._expected)
        against = np.maximum(-lacking, 0)
        controls = (due > _CLEAR) & (seen > _KEPT * due)
        return bool(against[controls].sum() > _CONTROLLED * against.sum())

    @cached_property
    def _bands(self) -> list[Pixels]:
        """Maps of the cells' bands, in each way that an editor's slider may pick out pixels."""
        strips = (self._rgb[top : top + _STRIP] for top in range(0, len(self._rgb), _STRIP))
        return [np.vstack(each) for each in zip(*map(_banded, strips), strict=True)]


def _banded(rgb: Pixels) -> list[Pixels]:
    """Band each cell by its darkest value in any channel, by its brightest, and by its colour."""
    cell, chroma = np.ones((CELL, CELL), np.uint8), cv2.transform(rgb, _CHROMA)
    darkest = cv2.erode(rgb, cell, anchor=(0, 0))[::CELL, ::CELL].min(axis=2)
    brightest = cv2.dilate(rgb, cell, anchor=(0, 0))[::CELL, ::CELL].max(axis=2)
    red, blue = (2 * cell_means(each) // _BAND for each in cv2.split(chroma))
    bands = darkest // _BAND, brightest // _BAND, 128 * red + blue
    return [each.astype(np.int16) for each in bands]
