"""Scenes for the lens tests, with straight edges and without."""

import cv2
import numpy as np


def room(seed, shape=(480, 640)):
    """Flat panels at all angles, drawn large and shrunk so that their edges are smooth."""
    random, size = np.random.default_rng(seed), 3 * np.array(shape[::-1])
    picture = np.full((*size[::-1], 3), 150, np.uint8)
    for _ in range(14):
        panel = (
            random.uniform(0, 1, 2) * size,
            random.uniform(0.2, 0.9, 2) * size,
            random.uniform(0, 180),
        )
        corners = cv2.boxPoints((tuple(panel[0]), tuple(panel[1]), panel[2])).astype(np.int32)
        cv2.fillPoly(
            picture, [corners], (random.uniform(60, 220) + random.uniform(-25, 25, 3)).tolist()
        )
    small = cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(small + random.normal(0, 1.5, small.shape))


def forest(seed, shape=(480, 640)):
    noise = np.random.default_rng(seed).normal(size=shape)
    layers = sum(size * cv2.GaussianBlur(noise, (0, 0), size) for size in (1, 2, 4, 8))
    return cv2.convertScaleAbs(
        (1 + 0.35 * layers / layers.std()).clip(0)[..., None] * (70, 110, 50)
    )
