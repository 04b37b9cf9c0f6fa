"""The lens models and the measurement from edges, with no network."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rooms import forest, room

from tfforensics.optics import distortion, posterior, vignetting
from tfforensics.optics.autoencoders import examples
from tfforensics.optics.distortion import Warp, distort
from tfforensics.optics.edges import find_arcs
from tfforensics.optics.evidence import QUARTICS, Evidence, pooled
from tfforensics.optics.findings import distortion_of
from tfforensics.optics.straightness import likelihood, vote


def from_edges(rgb):
    arcs = find_arcs(rgb)
    lines = likelihood([vote(arcs, share) for share in QUARTICS])
    return distortion_of(Evidence(None, lines, None).distortion_posterior(), rgb.shape[:2], 400)


def test_equation_6_and_its_stops():
    dark = vignetting.vignette(np.full((301, 401, 1), 200, np.uint8), 0.5)[..., 0]
    assert (dark[150, 200], dark[150, 0], dark[0, 0]) == pytest.approx((200, 136, 100), abs=1)
    assert (vignetting.stops(0), vignetting.stops(0.5)) == pytest.approx((0, 2.2))
    assert not vignetting.mask(0.09, (300, 400)).any()
    np.testing.assert_array_equal(vignetting.mask(0.5, (301, 401)), dark <= 180)


@given(st.floats(-20, 20), st.floats(-0.5, 0.5))
def test_equation_7_agrees_with_opencv(percent, quartic):
    warp, true = Warp(percent, quartic), np.array([0.2, 0.7, 1]) / (1 + percent / 100)
    points, still = np.stack([true, 0 * true, 1 + 0 * true], axis=1), np.zeros(3)
    seen = cv2.projectPoints(points, still, still, np.eye(3), np.array([warp.k1, warp.k2, 0, 0]))[
        0
    ][:, 0, 0]
    assert seen[-1] == pytest.approx(1)
    np.testing.assert_allclose(warp.magnification(seen), seen / true, atol=1e-4)


@pytest.mark.parametrize("percent", [-20, -8, -5, 0, 5, 12])
def test_edges_give_back_a_planted_distortion(percent):
    found = from_edges(distort(room(1), Warp(percent)))
    assert found.percent == pytest.approx(percent, abs=1 + abs(percent) / 10)
    assert found.percent_interval[0] <= percent <= found.percent_interval[1]
    assert found.k1_interval[0] <= Warp(percent).k1 <= found.k1_interval[1]
    assert found.kind == (None if not percent else "barrel" if percent < 0 else "pincushion")


def test_the_opencv_coefficients_straighten_the_photo():
    bent = distort(room(2), Warp(-12))
    found = from_edges(bent).opencv
    mended = cv2.undistort(bent, np.array(found.camera_matrix), np.array(found.dist_coeffs))
    assert abs(from_edges(mended).percent) < 1.5


@pytest.mark.parametrize("seed", range(3))
def test_a_scene_with_no_line_says_nothing(seed):
    assert from_edges(forest(seed)).verdict == "inconclusive"


@given(st.integers(0, 2**32 - 1), st.integers(8, 90), st.integers(8, 90), st.integers(1, 12))
def test_any_picture_gives_finite_votes(seed, height, width, block):
    squares = 255 * np.random.default_rng(seed).integers(2, size=(height, width, 1), dtype=np.uint8)
    rgb = np.kron(squares, np.ones((block, block, 3), np.uint8))[:height, :width]
    assert np.isfinite(likelihood([vote(find_arcs(rgb))])).all()


def test_pooling_tightens_but_counts_one_scene_once():
    def width(scenes):
        hint = np.exp(-0.5 * ((vignetting.GRID - 0.4) / 0.15) ** 2)
        photos = [Evidence(hint, np.ones((len(QUARTICS), len(distortion.GRID))), s) for s in scenes]
        low, middle, high = posterior.measure(
            vignetting.GRID, pooled(photos).vignetting_posterior()
        )
        assert middle == pytest.approx(0.4, abs=0.03)
        return high - low

    assert width(np.eye(9)) < 0.6 * width(np.eye(9)[:1])
    assert width(np.eye(9)[[0] * 9]) == width(np.eye(9)[:1])


def test_a_drawn_pair_has_the_mask_of_its_strength(tmp_path):
    random = np.random.default_rng(0)
    np.save(
        tmp_path / "v.npy", [examples.varied_view(room(0), random, bent=True) for _ in range(12)]
    )
    planes, targets = examples.masked_pairs([tmp_path / "v.npy"], 96, random)
    masks = targets[:, :2048].reshape(-1, 32, 32, 2).mean(axis=(1, 2))
    ends = np.cumsum([len(vignetting.GRID), len(distortion.GRID)])
    k, percent, places = np.split(targets[:, 2048:], ends, axis=1)
    centred = places[:, 12] > 0.99
    assert 0.7 < centred.mean() < 1
    assert not k[~centred].any()
    planes, masks, k, percent = (each[centred] for each in (planes, masks, k, percent))
    k, percent = k @ vignetting.GRID, percent @ distortion.GRID
    for share, strength, size in zip(masks.T, (k, abs(percent)), (0.2, 3), strict=True):
        assert not share[strength < size / 3].any()
        assert share[strength > 1.5 * size].min() > 0.2
    means = planes.mean(axis=(1, 2))
    assert np.corrcoef(means[:, 5] - means[:, 1], k)[0, 1] > 0.7
    assert np.corrcoef(means[:, 27] - means[:, 23], percent)[0, 1] > 0.7
