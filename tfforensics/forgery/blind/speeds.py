"""CINFISOS by region: a part whose noise is that of another of the camera's ISO speeds."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from tfforensics.arrays import Floats
from tfforensics.forgery.areas import islands
from tfforensics.forgery.blind.picture import Picture
from tfforensics.forgery.detection import Suspect
from tfforensics.forgery.traces import TRACES
from tfforensics.isospeed import patches
from tfforensics.isospeed.cinfisos import speeds_by_patch

_MOST_VOTERS = 3000
_MOST_NEIGHBOURS = 1500  # of each speed
_STOPS = 1.9
_FEWEST_VOTES = 8


def other_speeds(picture: Picture, index: Mapping[int, Floats], iso: int) -> Iterator[Suspect]:
    """Find the areas whose patches vote for a speed that is two stops or more from the photo's.

    No real photos show how often that errs, so such an area is never more than a lead.
    """
    places, rough, _ = patches.survey(picture.rgb)
    places = places[np.argsort(rough, kind="stable")[:_MOST_VOTERS]]
    index = {
        speed: each[:: 1 + len(each) // _MOST_NEIGHBOURS]
        for speed, each in index.items()
        if len(each)
    }
    votes = speeds_by_patch(patches.describe(patches.cut(picture.rgb, places)), index)
    places, stops = places[votes > 0], np.log2(votes[votes > 0] / iso)
    grid = np.zeros((2, *(side // patches.SIDE for side in picture.shape)), np.float32)
    grid[0, *places.T] = 1
    doubt = TRACES["iso"].otherwise
    for way in (1, -1):
        grid[1, *places.T] = way * stops > _STOPS
        voted, against = (cv2.GaussianBlur(each, (5, 5), 0.8) for each in grid)
        for area in islands((against > voted / 2) & (voted > 0.15), 2, grid[1]):
            count, odd = (float(each[area.box][area.inside].sum()) for each in grid)
            elsewhere = (grid[1].sum() - odd + 1) / (len(places) - count + 2)
            if odd >= _FEWEST_VOTES and odd / count > max(0.7, 10 * elsewhere):
                pixels = area.enlarged(patches.SIDE, picture.shape)
                yield Suspect("iso", pixels, min(5, 1 + float(np.log(odd))), doubt=doubt)
