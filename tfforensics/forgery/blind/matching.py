"""From features to groups of neighbouring matches that share one transformation."""

import numpy as np
from numpy.typing import NDArray

from tfforensics._runtime.compiled import kernel
from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Floats
from tfforensics.forgery.blind.features import Features

NEAREST = 14
"""A match must lie this many pixels from itself."""

_DIMENSIONS = 32
_TABLES = 8
_BITS = 16
_CHUNK = 256
_BUCKET = 12  # features that follow one another in a hash table are compared
_ALIKE = 0.72
_NEIGHBOURLY = 22.0  # pixels
_FEWEST = 5


def matched_groups(features: Features, most: int) -> list[Floats]:
    """Return each group's (N, 2, 2) pairs of x and y, the most convincing group first."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    if len(features.places) <= 2 * _DIMENSIONS:
        return []
    partner, likeness = _nearest(_whitened(features.vectors), features.places)
    own = np.flatnonzero(likeness > _ALIKE)
    one_sided = own[partner[partner[own]] != own]
    first, second = np.r_[own, partner[one_sided]], np.r_[partner[own], one_sided]
    start, end = features.places[first], features.places[second]
    mirror = features.mirrored[first] ^ features.mirrored[second]
    frames = features.frames[first]
    linear = features.frames[second] / (np.where(mirror, frames.conj(), frames) + 1e-9)
    pairs = np.column_stack([start.real, start.imag, end.real, end.imag]).astype(np.float32)
    tree = KDTree(pairs, balanced_tree=False)
    a, b = tree.query_pairs(_NEIGHBOURLY, output_type="ndarray").T
    step = np.where(mirror[a], (start[b] - start[a]).conj(), start[b] - start[a])
    miss = np.abs(end[b] - end[a] - step * (linear[a] + linear[b]) / 2)
    agree = (mirror[a] == mirror[b]) & (miss < 1 + 0.2 * np.abs(step)) & (np.abs(step) > 2)
    agree &= np.abs(linear[a] - linear[b]) < 0.45 * np.abs(linear[a])
    links = coo_array((np.ones(agree.sum(), bool), (a[agree], b[agree])), (len(pairs),) * 2)
    _, labels = connected_components(links, directed=False)
    counts = np.bincount(labels)
    weights = np.bincount(labels, np.maximum(likeness[first], likeness[second]) - _ALIKE)
    members = np.argsort(labels, kind="stable")
    ends = np.cumsum(counts)
    large = np.flatnonzero(counts >= _FEWEST)
    ranked = large[np.argsort(-(weights**2 / counts**1.5)[large], kind="stable")[:most]]
    return [pairs[members[ends[i] - counts[i] : ends[i]]].reshape(-1, 2, 2) for i in ranked]


def _whitened(vectors: Floats) -> Floats:
    sample = vectors[:: 1 + len(vectors) // 20_000]
    variances, axes = np.linalg.eigh(np.cov(sample.T))
    variances, axes = variances[-_DIMENSIONS:], axes[:, -_DIMENSIONS:]
    basis = (axes / np.sqrt(variances + 0.3 * variances.mean() + 1e-9)).astype(np.float32)
    white = (vectors - sample.mean(axis=0)) @ basis
    return white / (np.sqrt(np.einsum("ij,ij->i", white, white))[:, None] + np.float32(1e-9))


def _nearest(vectors: Floats, places: NDArray[np.complex64]) -> tuple[NDArray[np.intp], Floats]:
    """Find each vector's likest other one by locality-sensitive hashing (Charikar 2002)."""

    def search(tables: range) -> tuple[NDArray[np.intp], Floats]:
        partner, likeness = np.zeros(len(vectors), np.intp), np.full(len(vectors), _ALIKE, "f")
        for number in tables:
            drawn = np.random.default_rng(number).standard_normal((_DIMENSIONS, _BITS))
            signs = np.packbits(vectors @ np.linalg.qr(drawn)[0].astype(np.float32) > 0)
            order = np.argsort(signs.view(">u2").astype(np.uint16), kind="stable")
            _compare(vectors, places, order, partner, likeness)
        return partner, likeness

    halves = in_order(search, [range(0, _TABLES, 2), range(1, _TABLES, 2)])
    (partner, likeness), (other, rival) = halves
    return np.where(rival > likeness, other, partner), np.maximum(rival, likeness)


@kernel
def _compare(
    vectors: Floats,
    places: NDArray[np.complex64],
    order: NDArray[np.intp],
    partner: NDArray[np.intp],
    likeness: Floats,
) -> None:
    """Improve each vector's `partner` from among those that are near it in this `order`."""
    columns = np.zeros((_DIMENSIONS, _CHUNK + _BUCKET), np.float32)
    products = np.empty(_CHUNK, np.float32)
    for start in range(0, len(order), _CHUNK):
        chunk = order[start : start + _CHUNK + _BUCKET]
        for i in range(len(chunk)):
            vector = vectors[chunk[i]]
            for k in range(_DIMENSIONS):
                columns[k, i] = vector[k]
        for gap in range(1, _BUCKET + 1):
            products.fill(0)
            for k in range(_DIMENSIONS):
                own, later = columns[k], columns[k, gap:]
                for i in range(_CHUNK):
                    products[i] += own[i] * later[i]
            for i in range(min(_CHUNK, len(chunk) - gap)):
                if products[i] > _ALIKE:
                    a, b = chunk[i], chunk[i + gap]
                    apart = places[a] - places[b]
                    if apart.real**2 + apart.imag**2 > NEAREST**2:
                        if products[i] > likeness[a]:
                            partner[a], likeness[a] = b, products[i]
                        if products[i] > likeness[b]:
                            partner[b], likeness[b] = a, products[i]
