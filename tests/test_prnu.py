import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfforensics._runtime import parallel
from tfforensics.arrays import turned
from tfforensics.prnu import wavelet
from tfforensics.prnu.fingerprint import Sums, has_shared_lines, remove_shared, weighted_residual
from tfforensics.prnu.pce import Pattern, Probe
from tfforensics.prnu.strength import purity, strength_from

sides = st.integers(128, 200)
seeds = st.integers(0, 1000)


def noise(shape, seed):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@given(sides, sides, seeds, st.sampled_from([np.uint8, np.float32]), st.floats(1, 5))
def test_residual_equals_the_oracle(height, width, seed, dtype, sigma):
    image = (128 + noise((height, width), seed) * np.linspace(0.5, 25, width)).astype(dtype)
    before = image.copy()
    found = wavelet.residual(image, sigma=sigma)
    np.testing.assert_allclose(found, oracle.residual(image, sigma), atol=1e-3)
    np.testing.assert_array_equal(image, before)


@pytest.mark.parametrize("cores", [2, 7])
def test_strips_leave_no_seams(cores, monkeypatch):
    monkeypatch.setattr(parallel, "CORES", cores)
    monkeypatch.setattr(parallel, "_SMALLEST_STRIP", 100)
    image = 128 + 4 * noise((301, 255), 0)
    np.testing.assert_allclose(wavelet.residual(image), oracle.residual(image), atol=1e-3)
    values = image - 128
    np.testing.assert_allclose(wavelet.shrink(values, 2), oracle.shrink(values, 2), atol=1e-4)


@given(sides, sides, seeds, st.sampled_from([-0.1, 0, 0.02, 0.1]), st.sampled_from([0, 2]))
def test_pce_equals_the_definition_either_way_up(height, width, seed, strength, turn):
    pattern = noise((height, width), seed)
    pattern += np.roll(pattern, 1, axis=1)  # neighbours correlate, as after colour interpolation
    signal = noise((height, width), seed + 1) + np.float32(strength) * pattern
    score = Probe(turned(signal, turn)).correlate(Pattern(pattern))[turn // 2]
    assert score.pce == pytest.approx(oracle.pce(signal, pattern), rel=0.1, abs=1e-3)


@given(sides, sides, seeds, st.booleans())
def test_the_surface_is_the_correlation_near_the_peak(height, width, seed, upside_down):
    pattern = noise((height, width), seed)
    signal = noise((height, width), seed + 1) + np.roll(pattern, (1, -2), (0, 1))
    every = np.fft.ifft2(np.fft.fft2(signal) * np.fft.fft2(pattern).conj()).real
    expected = np.roll(every, (3, 3), (0, 1))[:7, :7] / every.std()
    surface = Probe(turned(signal, 2 * upside_down)).surface(pattern, 3, upside_down=upside_down)
    np.testing.assert_allclose(surface, expected, rtol=0.1, atol=1e-3)


def test_chance_scores_stay_small_when_both_are_lit_in_one_corner():
    lit = np.zeros((128, 128), np.float32)
    lit[:24, :24] = 1
    pairs = [(lit * noise(lit.shape, 2 * i), lit * noise(lit.shape, 2 * i + 1)) for i in range(100)]
    assert max(oracle.pce(*pair) for pair in pairs) > 60
    assert max(Probe(a).correlate(Pattern(k))[0].pce for a, k in pairs) < 15


def test_a_planted_fingerprint_is_recovered_without_shared_artefacts():
    shape = (256, 256)
    truth = 0.01 * noise(shape, 0)
    shared = 0.01 * (noise((256, 1), 1) + noise((1, 256), 2) + np.tile(noise((8, 8), 3), (32, 32)))
    sums = Sums.zeros(shape)
    for shot in range(20):
        luma = 150 * (1 + truth + shared) + 2 * noise(shape, 10 + shot)
        sums.add(weighted_residual(luma), luma)
    assert correlation(sums.signal, shared) > 0.5
    assert correlation(sums.fingerprint(), truth) > 0.85
    assert abs(correlation(sums.fingerprint(), shared)) < 0.03
    assert has_shared_lines(truth)
    assert not has_shared_lines(sums.fingerprint())


def test_clipped_pixels_are_left_out():
    luma = 150 + 2 * noise((128, 128), 0)
    luma[:, 64:] += 103
    sums = Sums.zeros(luma.shape)
    sums.add(weighted_residual(luma), luma)
    np.testing.assert_array_equal(sums.weight == 0, luma > 250)
    assert not sums.signal[luma > 250].any()


def test_taking_a_photo_out_equals_never_adding_it():
    photos = [150 + 3 * noise((128, 160), shot) for shot in range(3)]
    everything, others = Sums.zeros((128, 160)), Sums.zeros((128, 160))
    for sums, chosen in ((everything, photos), (others, photos[1:])):
        for luma in chosen:
            sums.add(weighted_residual(luma), luma)
    without = remove_shared(everything.estimate_without(weighted_residual(photos[0]), photos[0]))
    np.testing.assert_allclose(without, others.fingerprint(), atol=1e-6)


@given(st.floats(1e-8, 1e-5), st.floats(1e2, 1e5), st.floats(1e2, 1e6))
def test_strength_inverts_purity(strength, first, second):
    expected = np.sqrt(purity(strength, first) * purity(strength, second))
    assert strength_from(expected, first, second) == pytest.approx(strength)


@pytest.mark.parametrize("shape", [(2400, 2000), (2205, 2001), (2018, 2500)])
@pytest.mark.parametrize("stripes", [0, 3])
def test_a_large_frame_has_the_pce_of_its_whole_spectrum(shape, stripes):
    """Shared stripes, at a frequency between the sampled rows, must still raise the floor."""
    pattern, noise = np.random.default_rng(0).standard_normal((2, *shape), np.float32)
    phase = np.arange(shape[0], dtype=np.float32)[:, None] * 2 * np.pi * 301 / shape[0]
    signal = noise + 0.01 * pattern + stripes * np.sin(phase)
    pattern += stripes * np.cos(phase) / 3000
    found = Probe(signal).correlate(Pattern(pattern))[0].pce
    assert (0.5 if stripes else 0.98) < found / oracle.pce(signal, pattern) < 1.02


def test_mirroring_keeps_a_sampled_spectrum_right():
    values = np.random.default_rng(0).standard_normal((24, 17), np.float32)
    (pattern := Pattern(values)).power(4)
    whole = Pattern(values[:, ::-1]).power(1)
    np.testing.assert_allclose(pattern.mirrored().power(4), whole[::4], atol=1e-4)
