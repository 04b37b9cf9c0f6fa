"""The functions that an exported model offers to its callers.

TensorFlow Serving does not hold a request to its signature's shape, and a convolution aborts the
whole process on a wrong one. So each function checks its input before anything else reads it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from tfforensics.networks import graph_preprocessing as graph
from tfforensics.networks import graph_wavelet
from tfforensics.networks.archive import Archive
from tfforensics.networks.card import (
    CLASSIFIERS,
    CLEAR_PATTERN,
    LEAST_PROBABILITY,
    PAIRWISE,
    ClassifierCard,
    LensCard,
)
from tfforensics.networks.signatures import Signature
from tfforensics.networks.splicing_examples import LARGEST_TILE, STRIDE
from tfforensics.prnu.learned import HALO, TILE
from tfforensics.prnu.wavelet import SIGMA
from tfforensics.serving import DEFAULT_SIGNATURE, MOST_IN_BATCH, OUTPUT, PHOTO

_STEP = TILE - 2 * HALO
_ONE_FILE = tf.TensorSpec([1], tf.string, name=PHOTO)


@dataclass(frozen=True)
class Endpoint:
    """`answer` maps a tensor that fits `spec` to named outputs."""

    spec: tf.TensorSpec
    answer: Callable[[Any], dict[str, Any]]

    def guarded(self, given: Any) -> dict[str, Any]:
        given = tf.ensure_shape(given, self.spec.shape)
        shape = tf.shape(given)
        fits = (tf.reduce_min(shape) >= 1) & (shape[0] <= MOST_IN_BATCH)
        limits = f"A batch holds 1 to {MOST_IN_BATCH} inputs, and has no empty dimension."
        return self.answer(graph.require(fits, limits, given))


def endpoints(archive: Archive, parts: dict[str, Signature]) -> dict[str, Endpoint]:
    """Offer each part of a model, and the whole way from a photo's file where there is one."""
    offered = {
        name: Endpoint(
            tf.TensorSpec(each.shape, tf.float32, name=each.input), partial(_output, each.model)
        )
        for name, each in parts.items()
    }
    if archive.method == "extractor":
        offered[PHOTO] = Endpoint(_ONE_FILE, partial(_residual, parts["query"].model))
    elif archive.method == "splicing":
        whole = partial(_cell_odds, parts[DEFAULT_SIGNATURE].model)
        offered[DEFAULT_SIGNATURE] = Endpoint(offered[DEFAULT_SIGNATURE].spec, whole)
    elif archive.method in CLASSIFIERS:
        card = archive.card(ClassifierCard)
        patterns = archive.arrays(card.patterns)
        model = parts[DEFAULT_SIGNATURE].model
        offered[PHOTO] = Endpoint(_ONE_FILE, partial(_probabilities, model, card, patterns))
    elif offered[DEFAULT_SIGNATURE].spec.name == "picture":  # a lens's reconstructing network
        whole = partial(_error, parts[DEFAULT_SIGNATURE], archive.card(LensCard).threshold or 0)
        offered[PHOTO] = Endpoint(_ONE_FILE, whole)
    return offered


def _output(model: Any, batch: Any) -> dict[str, Any]:
    return {OUTPUT: model(batch, training=False)}


def _cell_odds(model: Any, batch: Any) -> dict[str, Any]:
    sides = tf.shape(batch)[1:3]
    fits = tf.reduce_all((sides % STRIDE == 0) & (sides <= LARGEST_TILE))
    limits = f"A tile's sides are multiples of {STRIDE}, up to {LARGEST_TILE}."
    return _output(model, graph.require(fits, limits, batch))


def _error(network: Signature, threshold: float, files: Any) -> dict[str, Any]:
    """Give the reconstruction error and its mask. Unlike `lens`, it cuts off no border."""
    rgb = graph.decoded(files[0], grey=False)
    picture = tf.image.resize(rgb[None], network.shape[1:3], method="area")
    error = tf.reduce_mean(tf.square(network.model(picture, training=False) - picture), axis=-1)
    return {"error": error, "mask": error > threshold}


def _residual(model: Any, files: Any) -> dict[str, Any]:
    """Give the learned residual, a tile at a time, as `prnu.learned.learned_residual` does."""
    luma = tf.cast(graph.decoded(files[0], grey=True), tf.float32)[None, ..., 0]
    pair = tf.stack([luma, graph_wavelet.residual(luma, SIGMA)], axis=-1)
    height, width = tf.shape(luma)[1], tf.shape(luma)[2]

    def along(axis: int, work: Callable[[Any], Any], values: Any) -> Any:
        def piece(start: Any) -> Any:
            return work(graph_wavelet.mirrored(values, axis, start - HALO, start + _STEP + HALO))

        starts = tf.range(0, tf.shape(values)[axis], _STEP)
        return tf.map_fn(piece, starts, parallel_iterations=2, fn_output_signature=tf.float32)

    def tile(values: Any) -> Any:
        return model(values, training=False)[0, HALO:-HALO, HALO:-HALO, 0]

    grid = along(1, partial(along, 2, tile), pair)  # (down, across, row, column)
    whole = tf.reshape(tf.transpose(grid, (0, 2, 1, 3)), (1, tf.shape(grid)[0] * _STEP, -1))
    return {"residual": whole[:, :height, :width]}


def _probabilities(
    model: Any, card: ClassifierCard, patterns: list[Any], files: Any
) -> dict[str, Any]:
    """Rank a classifier's cameras, as `identification.classifiers.distances` does."""
    steps = card.preprocessing
    noise = graph.residual(steps, graph.middle(steps, graph.decoded(files[0], grey=False)))

    def outputs(values: Any) -> Any:
        return model(graph.tiles(steps, values), training=False)

    def agreement(stored: Any) -> Any:
        def score() -> Any:
            pattern = tf.cast(stored, tf.float32)
            own = tf.reshape(noise, stored.shape)
            plus, minus = (outputs(tf.concat([each, own], -1)) for each in (pattern, -pattern))
            return tf.reduce_mean(plus - minus) / 2

        fits = tf.reduce_all(tf.shape(noise) == stored.shape)
        return tf.cond(fits, score, lambda: tf.constant(-np.inf))

    if card.method in PAIRWISE:
        scores = tf.stack([agreement(each) for each in patterns])
        cause = "The model cannot score a photo of this size."
        scores = graph.require(tf.reduce_max(scores) > -np.inf, cause, scores)
    else:
        by_tile = tf.maximum(tf.nn.softmax(outputs(noise)), LEAST_PROBABILITY)
        scores = tf.reduce_mean(tf.math.log(by_tile), axis=0)
    if card.patterned:
        fine = graph.sensor_noise(noise)
        sigmas = tf.stack([_correlation(fine, each) for each in patterns])
        scores += tf.clip_by_value(sigmas, 0, CLEAR_PATTERN) ** 2 / 2
    names = [name.encode(errors="backslashreplace") for name in card.cameras]
    return {
        "cameras": tf.constant([names]),
        "probabilities": tf.nn.softmax(scores / card.spread)[None],
    }


def _correlation(noise: Any, pattern: Any) -> Any:
    return tf.cond(
        tf.reduce_all(tf.shape(noise) == pattern.shape),
        lambda: tf.reduce_sum(tf.reshape(noise, pattern.shape) * tf.cast(pattern, tf.float32)),
        lambda: tf.constant(0.0),
    )
