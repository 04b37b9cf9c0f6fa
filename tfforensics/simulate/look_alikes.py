"""What cameras and apps do to parts of an untouched photo, which a detector may take for an edit.

Each function takes an RGB photo and a random generator, and returns a new photo.
"""

from collections.abc import Callable

import cv2
import numpy as np

from tfforensics.arrays import Floats, Pixels

_WORDS = ["breaking", "news", "LIVE", "photo", "2024", "12:00", "the", "street", "share", "@user"]


def portrait(photo: Pixels, random: np.random.Generator) -> Pixels:
    """Blur everything but a subject that stands on the lower edge."""
    height, width = photo.shape[:2]
    subject = np.zeros((height, width), np.uint8)
    x, size = int(width * random.uniform(0.3, 0.7)), min(height, width) * random.uniform(0.15, 0.3)
    cv2.ellipse(subject, ((x, height * 0.45), (1.5 * size, 2 * size), 0), (1,), -1)
    cv2.ellipse(subject, ((x, height), (3 * size, height * 0.9), 0), (1,), -1)
    side = 2 * int(random.uniform(0.003, 0.012) * max(height, width)) + 3
    return _mixed(photo, cv2.stackBlur(photo, (side, side)), _soft(subject, 7))


def smoothed_sky(photo: Pixels, random: np.random.Generator) -> Pixels:
    """Take all noise from the bright, even areas."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    detail = cv2.blur(cv2.absdiff(grey, cv2.blur(grey, (9, 9))).astype(np.float32), (15, 15))
    even = (detail < random.uniform(1.5, 4)) & (grey > random.uniform(60, 150))
    return _mixed(cv2.stackBlur(photo, (11, 11)), photo, _soft(even, 9))


def blown_highlights(photo: Pixels, random: np.random.Generator) -> Pixels:
    """Overexpose until up to a third of the frame is clipped, at white or a little under it."""
    bright = np.quantile(photo[::8, ::8], random.uniform(0.67, 0.95))
    white = random.choice([255, random.integers(225, 255)])
    curve = np.minimum(np.arange(256) * white / max(bright, 64), white)
    return cv2.LUT(photo, np.rint(curve).astype(np.uint8))


def merged_exposures(photo: Pixels, random: np.random.Generator) -> Pixels:
    """Lift the shadows as HDR does, with less noise wherever several frames could be averaged."""
    size = photo.shape[1::-1]
    small = cv2.resize(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), (24, 24), interpolation=3)
    gain = cv2.resize((140 / (small.astype(np.float32) + 20)) ** random.uniform(0.2, 0.6), size)
    still = cv2.resize(random.normal(1, 2, (8, 8)).astype(np.float32), size).clip(0, 1)
    merged = _mixed(cv2.bilateralFilter(photo, 5, random.uniform(8, 25), 2), photo, still)
    return cv2.multiply(merged, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def caption(photo: Pixels, random: np.random.Generator) -> Pixels:
    """Write lines of text that repeat their words, on the picture or on a bar."""
    height, width = photo.shape[:2]
    line = max(12, int(min(height, width) * 2 ** random.uniform(-5, -2.8)))
    count, written = int(random.integers(1, 4)), photo.copy()
    top = int(random.integers(max(1, height - count * line)))
    dark = bool(random.integers(2))
    if random.random() < 0.5:
        bar = written[top : top + count * line + line // 3]
        bar[:] = bar * (clear := random.choice([0, 0.4])) + 255 * dark * (1 - clear)
    colour = [0 if dark else 255] * 3 if random.random() < 0.7 else random.uniform(0, 255, 3)
    words = random.choice(_WORDS, 4)
    for row in range(1, count + 1):
        text, start = " ".join(random.choice(words, 7)), (width // 20, top + row * line)
        cv2.putText(written, text, start, 0, line / 34, tuple(colour), 1 + line // 16, cv2.LINE_AA)
    return written


def in_a_post(photo: Pixels, random: np.random.Generator) -> Pixels:
    """Cover the margins with an app's plain page: a profile picture, a row of icons and text."""
    height, width = photo.shape[:2]
    shade = int(random.choice([255, 248, 0, 24, random.integers(256)]))
    page, ink = np.full_like(photo, shade), (0 if shade > 127 else 255,) * 3
    top, bottom = (int(height * random.uniform(0.1, 0.3)) for _ in range(2))
    side = int(width * random.choice([0, random.uniform(0, 0.25)]))
    shown, radius = np.zeros((height, width), np.uint8), int(min(top, bottom, width / 4) * 0.4)
    shown[top : height - bottom, side : width - side] = 1
    cv2.circle(shown, (2 * radius, top // 2), radius, (1,), -1)
    for number in range(1, 5):
        place = 2 * number * radius, height - bottom // 2
        cv2.drawMarker(page, place, ink, cv2.MARKER_STAR, radius, 1 + radius // 12, cv2.LINE_AA)
    text = " ".join(random.choice(_WORDS[:3], 5))
    cv2.putText(page, text, (4 * radius, top // 2), 0, radius / 40, ink, 1, cv2.LINE_AA)
    return cv2.copyTo(photo, shown, page)


LOOK_ALIKES: dict[str, Callable[[Pixels, np.random.Generator], Pixels]] = {
    "portrait blur": portrait,
    "smoothed sky": smoothed_sky,
    "blown highlights": blown_highlights,
    "HDR": merged_exposures,
}
"""What a camera does."""
ADDED_LATER: dict[str, Callable[[Pixels, np.random.Generator], Pixels]] = {
    "caption": caption,
    "in a post": in_a_post,
}
"""What an app does."""


def _soft(where: Pixels, side: int) -> Floats:
    return np.asarray(cv2.blur(where.astype(np.float32), (side, side)), np.float32)


def _mixed(first: Pixels, second: Pixels, share: Floats) -> Pixels:
    """Take this `share` of each pixel from the first picture."""
    return cv2.blendLinear(first, second, share, 1 - share)
