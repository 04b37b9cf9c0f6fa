"""An earlier JPEG compression in the pixels: its quality, and where its grid lay.

On the grid of a JPEG, DCT coefficients lie near multiples of its steps. A later JPEG on the same
grid turns that into a comb. One on another grid only adds noise to it (Bianchi and Piva 2012).
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from tfforensics.arrays import Doubles, Pixels
from tfforensics.history import quantisation
from tfforensics.history.grid import TILE, grid_costs
from tfforensics.history.quantisation import BINS, BLOCK, FREQUENCIES, LARGEST_STEP
from tfforensics.photos.compression import Compression, libjpeg_tables

type Origin = tuple[int, int]

_PIECE = 64
_MOST_PIECES = 300
_SKETCH = [1, 12, 22, 27, 32, 45, 50, 63]  # pixels by which blocks are told apart
_FINE = 4  # bins to a grey level
_REACH = 320  # grey levels
_STEPS = np.arange(161)
_FAR_COARSER = 5  # times the last step, which then only adds noise
_NOISES = 0.4, 0.8, 1.3, 2.0  # what a later save may add to a coefficient
_OUTLIERS = 0.15
_CLEAR = 15.0  # the log odds from which one frequency counts
_FEWEST_FREQUENCIES = 6
_HALF_WAY = (0, 4), (4, 0), (4, 4)
_EXPLAINED = 0.7  # of the evidence, from which a table is taken for libjpeg's


@dataclass(frozen=True)
class EarlierJpeg:
    """Its grid starts at `left` and `top`. `quality` is libjpeg's, or the nearest if not `exact`.

    `frequencies` counts those of the 27 lowest that clearly show it.
    """

    quality: int
    exact: bool
    left: int
    top: int
    frequencies: int


def find_earlier_jpeg(luma: Pixels, last: Compression | None, *, lossy: bool) -> EarlierJpeg | None:
    """Look under the `last` JPEG compression, or under another that is `lossy`, or under none."""
    if min(luma.shape) < _PIECE + TILE:
        return None
    pieces = _busiest_pieces(luma)
    blocks = {origin: _distinct_blocks(pieces, origin) for origin in _likely_origins(pieces)}
    evidence = {origin: _off_grid(each, origin, lossy) for origin, each in blocks.items()}
    on_grid = _distinct_blocks(pieces, (0, 0))
    if last:
        steps = np.array(last.tables[0], float)[FREQUENCIES].clip(1)
        for odds in evidence.values():  # finer steps are erased, and its own blocks mimic them
            odds *= steps[:, None] < _STEPS
        evidence[0, 0] = _off_grid(on_grid, (0, 0), False) * (
            _FAR_COARSER * steps[:, None] < _STEPS
        )
        evidence[0, 0][:, : LARGEST_STEP + 1] = _on_grid(on_grid, steps)
    elif not lossy:  # HEIC, WebP and AVIF leave multiples of steps on this grid themselves
        evidence[0, 0] = _off_grid(on_grid, (0, 0), lossy)
    found = filter(None, (_explained(odds, origin) for origin, odds in evidence.items()))
    return max(found, key=lambda each: (each.exact, each.frequencies), default=None)


def _explained(odds: Doubles, origin: Origin) -> EarlierJpeg | None:
    """Find the table that accounts for the log `odds` of each step at each frequency."""
    best = odds.max(axis=1)
    clear = best > _CLEAR
    if clear.sum() < _FEWEST_FREQUENCIES:
        return None
    tables = np.array([*libjpeg_tables().values()])[:, FREQUENCIES]
    fitting = odds[np.arange(len(odds)), tables * (tables < len(_STEPS))]
    totals = (fitting[:, clear] / best[clear]).clip(-1).mean(axis=1)
    if not (exact := bool(totals.max() > _EXPLAINED)):
        # Drawings have multiples of some steps, and so have any JPEG's plain blocks, half way.
        if origin in _HALF_WAY or clear.sum() < 2 * _FEWEST_FREQUENCIES:
            return None
        totals = -np.abs(np.log(tables[:, clear] / odds[clear].argmax(axis=1))).sum(axis=1)
    quality = list(libjpeg_tables())[totals.argmax()]
    return EarlierJpeg(quality, exact, *origin[::-1], int(clear.sum()))


def _busiest_pieces(luma: Pixels) -> Pixels:
    """Cut out the squares with most detail, each with a margin to its right and below it."""
    side = _PIECE + TILE
    squares = np.lib.stride_tricks.sliding_window_view(luma, (side, side))[::_PIECE, ::_PIECE]
    samples = squares[..., :_PIECE:4, :_PIECE:4].astype(np.float32)
    detail = np.sqrt(np.abs(np.diff(samples))).mean(axis=(2, 3))
    chosen = np.argsort(-detail.ravel(), kind="stable")[:_MOST_PIECES]
    return np.asarray(squares[np.unravel_index(chosen, detail.shape)])


def _distinct_blocks(pieces: Pixels, origin: Origin) -> Pixels:
    """Stack a grid's blocks, but none that is clipped, repeated or in two tones, as text is."""
    (top, left), across = origin, _PIECE // BLOCK
    plane = pieces[:, top : top + _PIECE, left : left + _PIECE].reshape(-1, _PIECE)
    blocks = plane.reshape(-1, BLOCK, across, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK**2)
    darkest, lightest, sketches = blocks.min(axis=1), blocks.max(axis=1), blocks[:, _SKETCH]
    between = np.minimum(sketches.T - darkest, lightest - sketches.T).max(axis=0)
    kept = (darkest > 0) & (lightest < 255) & (between >= (lightest - darkest) // 8)
    keys = np.ascontiguousarray(sketches[kept] // 8, np.uint8).view(np.uint64)
    return blocks[kept][np.unique(keys, return_index=True)[1]].reshape(-1, BLOCK)


def _likely_origins(pieces: Pixels) -> list[Origin]:
    """Take those that beat their mirror images, and those that are their own."""
    costs = grid_costs(cv2.hconcat(list(pieces))).mean(axis=(0, 1))
    gains = np.roll(costs[::-1, ::-1], 1, (0, 1)) - costs
    best = [divmod(int(each), BLOCK) for each in np.argsort(-gains.ravel())[:2]]
    beside = (best[0][0], 0), (0, best[0][1])  # the last grid hides what is in line with it
    return [each for each in dict.fromkeys((*best, *beside, *_HALF_WAY)) if any(each)]


def _on_grid(luma: Pixels, steps: Doubles) -> Doubles:
    """Return the log odds of each earlier step, for each frequency."""
    bins = (quantisation.magnitudes(luma, steps) + 0.5).clip(0, BINS - 1).astype(np.uint8)
    odds = np.zeros((len(steps), LARGEST_STEP + 1))
    for row, step, counts in zip(odds, steps, _counts(bins, BINS), strict=True):
        errors, freedom = quantisation.misfits(counts, step)
        # A comb counts by the share of the roughness that it explains.
        row[:] = (errors[0] - errors) / 2 / np.maximum(1, errors.min() / (freedom + 1))
    return odds


def _off_grid(luma: Pixels, origin: Origin, lossy: bool) -> Doubles:
    """The same, where the coefficients were not rounded again."""
    steps = np.full(len(FREQUENCIES), 1 / _FINE)
    sizes = quantisation.magnitudes(luma, steps)
    counts = _counts(sizes.clip(0, _REACH * _FINE).astype(np.int16), _REACH * _FINE + 1)
    odds = (counts[:, :-1] @ _odds_by_bin()).max(axis=0)
    if lossy:  # the last grid still shows in stripes that run along a shift
        down, across = np.divmod(FREQUENCIES, BLOCK)
        odds[(across == 0) & (origin[0] == 0) | (down == 0) & (origin[1] == 0)] = 0
    return np.asarray(odds)


def _counts(bins: Pixels, size: int) -> Doubles:
    planes = bins.reshape(-1, len(FREQUENCIES)).T
    return np.array([np.bincount(each, minlength=size) for each in planes], float)


@cache
def _odds_by_bin() -> Doubles:
    """Tabulate a magnitude's log odds by noise, bin and step. What rounds to zero says nothing."""
    size = (np.arange(_REACH * _FINE)[:, None] + 0.5) / _FINE
    step, noise = _STEPS[1:], np.array(_NOISES)[:, None, None]
    near = np.abs(size - step * np.rint(size / step))
    bell = sum(np.exp(-0.5 * (each / noise) ** 2) for each in (near, step - near))
    ratio = _OUTLIERS + (1 - _OUTLIERS) * bell * step / (noise * np.sqrt(2 * np.pi))
    counted = (size > np.clip(4 * noise, step / 3, step / 2)) & (step > np.maximum(1, 2.4 * noise))
    return np.pad(np.log(ratio) * counted, ((0, 0), (0, 0), (1, 0)))
