import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfforensics.forgery.cells import Cells
from tfforensics.forgery.cut import minimum_cut
from tfforensics.forgery.detector import THRESHOLD
from tfforensics.forgery.fingerprint_detectors import stored_area
from tfforensics.forgery.predictor import Blocks, Predictor, accuracy, block_features
from tfforensics.forgery.scan import scan
from tfforensics.simulate.forgeries import forge, paper_forgery

PHOTO = np.random.default_rng(0).integers(0, 256, (400, 500, 3), np.uint8)


def noise(shape, seed):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


@given(st.integers(0, 1000), st.floats(0, 2))
def test_the_cut_is_the_true_minimum(seed, price):
    cost = noise((3, 4), seed)
    masks = np.array(list(itertools.product([False, True], repeat=12))).reshape(-1, 3, 4)

    def energy(masks):
        border = sum(np.diff(masks, axis=axis).sum(axis=(1, 2)) for axis in (1, 2))
        return (masks * cost).sum(axis=(1, 2)) + price * border

    found = energy(minimum_cut(cost, price, price)[None])[0]
    assert found <= energy(masks).min() + 0.1 * price + 1e-6


def test_cells_are_means_even_at_a_ragged_edge():
    residual, pattern = noise((130, 141), 0), noise((130, 141), 1)
    luma = 150 + 60 * noise((130, 141), 2)
    cells = Cells.of(residual, luma, pattern)
    product = residual * luma * (luma <= 250) * pattern
    assert cells.product[3, 4] == pytest.approx(product[24:32, 32:40].mean(), rel=1e-3)
    assert cells.product[-1, -1] == pytest.approx(product[128:, 136:].mean(), rel=1e-3)
    assert cells.level[-1, 0] == pytest.approx(luma[128:, :8].mean(), rel=1e-3)


@pytest.mark.parametrize(("side", "photos"), [(64, 60), (256, 15)])
def test_chance_alarms_are_rare_at_any_size(side, photos):
    expected = np.full((side, side), 0.2, np.float32)
    alarms = [
        scan(expected + noise((side, side), seed), expected).strength > THRESHOLD
        for seed in range(photos)
    ]
    assert sum(alarms) <= 1


def test_a_missing_fingerprint_is_found_and_a_weaker_one_is_not():
    expected = np.full((128, 128), 0.6, np.float32)
    gain = np.ones_like(expected)
    gain[20:60, 70:110] = 0.6
    assert scan(gain * expected + noise(gain.shape, 0), expected).strength < THRESHOLD
    gain[20:60, 70:110] = 0
    found = scan(gain * expected + noise(gain.shape, 0), expected)
    assert found.strength > THRESHOLD
    assert np.mean((found.probability > 0.5) != (gain == 0)) < 0.04


def test_chens_predictor_recovers_a_planted_law():
    features = np.random.default_rng(0).uniform(0, 1, (200, 200, 4)).astype(np.float32)
    law = 0.02 + 0.05 * features[..., 0] * features[..., 1] + 0.03 * features[..., 3] ** 2
    blocks = Blocks(law + 0.002 * noise(law.shape, 1), 0.008 * noise(law.shape, 2), features)
    predictor = Predictor.fit(blocks.moments())
    assert accuracy(law, predictor.predict(blocks))[0] > 0.999
    assert (predictor.absent_spread, predictor.error_spread) == pytest.approx(
        (0.008, 0.002), rel=0.05
    )


@pytest.mark.parametrize("turn", range(4))
def test_findings_return_to_the_stored_grid(turn):
    regions = np.zeros((3, 4), np.int32)
    regions[2, 1:] = 1
    aligned = np.zeros((20, 27), bool)
    aligned[16:, 8:] = True
    stored = np.rot90(aligned, -turn)
    area = stored_area(regions > 0, stored.shape, turn)
    assert stored[area.box].sum() == area.size == area.inside.size == 76


@given(
    st.integers(0, 1000),
    st.sampled_from(["square", "blob", "strip"]),
    st.sampled_from(["copy", "inpaint", PHOTO[::-1]]),
)
def test_a_forgery_changes_exactly_its_mask(seed, outline, fill):
    forgery = forge(PHOTO, seed, size=80, outline=outline, fill=fill)
    changed = (forgery.pixels != PHOTO).any(axis=2)
    assert not changed[~forgery.mask].any()
    assert changed[forgery.mask].mean() > 0.95
    assert forgery.mask.sum() == pytest.approx(80**2, rel=0.06)


def test_the_papers_protocol():
    photo = np.random.default_rng(1).integers(0, 256, (1100, 1300, 3), np.uint8)
    forgery, place = paper_forgery(photo, 0)
    assert forgery.mask.sum() == forgery.mask[384:640, 384:640].sum() == 256**2
    np.testing.assert_array_equal((forgery.pixels != photo[place]).any(axis=2), forgery.mask)


@pytest.mark.parametrize("height", [128, 515, 1100])
def test_chens_features_have_no_seams(height, monkeypatch):
    luma = 128 + noise((height, 160), 0) * np.linspace(0, 6, 160, dtype=np.float32)
    in_strips = block_features(luma)
    monkeypatch.setattr("tfforensics.forgery.predictor._STRIP", 4096)
    np.testing.assert_allclose(in_strips, block_features(luma), atol=0.01)
