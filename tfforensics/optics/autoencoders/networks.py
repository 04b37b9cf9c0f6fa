"""The CAE and the VAE as detectors of lens aberrations (Bernacki and Scherer 2025)."""

from typing import Any

import keras
from keras import layers, ops

from tfforensics.networks.autoencoders import decoder, encoder
from tfforensics.networks.fitting import Task
from tfforensics.networks.radial import Brightening, RadialSlopes
from tfforensics.optics import centre, distortion, vignetting
from tfforensics.optics.planes import CELLS, EDGE_PLANES, LIGHT_PLANES, SMALL

_KL_WEIGHT = 1e-3
_MASKS = 2 * CELLS**2
_MASK_WEIGHT = 2.0


def masking(*, variational: bool) -> Task:
    """Definitions 4 to 7, with a measurement added.

    Maps planes to one row of probabilities: the (cells, cells, 2) masks of vignetting and
    distortion, then the grid of k, the grid of distortion, and the cells of the centre.
    """
    planes = keras.Input((CELLS, CELLS, LIGHT_PLANES + EDGE_PLANES), name="planes")
    lit = _features(planes[..., :LIGHT_PLANES], 32, "light")
    light, edges = _summary(lit), _summary(_features(planes[..., LIGHT_PLANES:], 24, "edges"))
    latent = _encoded(planes, layers.Concatenate()([light, edges]), variational)
    code = layers.Dropout(0.3)(layers.GlobalAveragePooling2D()(latent))
    rows = [layers.Flatten()(decoder(2)(latent))]
    for name, summary, grid in (("k", light, vignetting.GRID), ("percent", edges, distortion.GRID)):
        hidden = layers.Dense(64, activation="relu")(layers.Concatenate()([summary, code]))
        rows.append(layers.Dense(len(grid), activation="softmax", name=name)(hidden))
    places = layers.AveragePooling2D(4)(layers.Conv2D(12, 1, activation="relu")(lit))
    hidden = layers.Concatenate()([light, layers.Flatten()(places)])
    hidden = layers.Dense(64, activation="relu")(hidden)
    rows.append(layers.Dense(centre.CELLS, activation="softmax", name="centre")(hidden))
    model = keras.Model(planes, layers.Concatenate(name="findings")(rows), name="masking")
    return Task(model, _loss, [mask_loss, strength_loss])


def restoring(*, variational: bool) -> Task:
    """Our reading of section 4.3: maps a small RGB picture to the same without its vignetting.

    So the reconstruction error is the aberration itself.
    """
    picture = keras.Input((SMALL, SMALL, 3), name="picture")
    planes = RadialSlopes(name="slopes")(picture)
    latent = _encoded(planes, _summary(_features(planes, 32, "light")), variational)
    model = keras.Model(picture, Brightening()(picture, decoder(1)(latent)), name="restoring")
    return Task(model, _restoring_loss)


def _restoring_loss(truth: Any, found: Any) -> Any:
    """The absolute error leaves a probably clean picture alone. The squared one keeps the network
    from settling on leaving every picture alone."""
    error = ops.abs(truth - found) / 10
    return ops.mean(error + ops.square(error) / 3)


def _encoded(planes: Any, summary: Any, variational: bool) -> Any:
    overall = layers.Reshape((1, 1, 16))(layers.Dense(16, name="overall")(summary))
    picture = layers.ReLU()(layers.Conv2D(16, kernel_size=1, name="local")(planes) + overall)
    return encoder(16, kl_weight=_KL_WEIGHT if variational else None)(picture)


def _features(planes: Any, width: int, name: str) -> Any:
    x = planes
    for number, (filters, size) in enumerate(((width, 1), (width, 2), (width * 3 // 2, 1))):
        x = layers.Conv2D(filters, size, strides=size, activation="relu", name=f"{name}{number}")(x)
    return x


def _summary(features: Any) -> Any:
    """Pool per-cell features over the whole frame. The encoder's max-pools cannot form a mean."""
    pooled = [layers.GlobalAveragePooling2D()(features), layers.GlobalMaxPooling2D()(features)]
    return layers.Concatenate()(pooled)


def mask_loss(truth: Any, found: Any) -> Any:
    """Equation 8, as a mean over the pixels. Those whose truth is negative are not known."""
    truth, found = truth[:, :_MASKS], found[:, :_MASKS]
    right = truth * found + (1 - truth) * (1 - found)
    return -ops.mean(ops.log(ops.where(truth < 0, 1.0, right) + 1e-7), axis=1)


def strength_loss(truth: Any, found: Any) -> Any:
    """The cross-entropy of the strengths and the centre, summed. An unknown one adds nothing."""
    return -ops.sum(truth[:, _MASKS:] * ops.log(found[:, _MASKS:] + 1e-9), axis=1)


def _loss(truth: Any, found: Any) -> Any:
    return _MASK_WEIGHT * mask_loss(truth, found) + strength_loss(truth, found)
