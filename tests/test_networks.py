"""One contract for every network, and the training loop that they share."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import scipy.fft

from tfforensics.networks import archive, autoencoders
from tfforensics.networks.classifiers import classifier
from tfforensics.networks.extractor import extractor
from tfforensics.networks.extractor_examples import MARGIN
from tfforensics.networks.fitting import fit
from tfforensics.networks.inference import KerasNetwork
from tfforensics.networks.schedule import Schedule

pytestmark = pytest.mark.slow


def quantised(random, side=32, size=16):
    """Noise whose blocks were rounded to steps of 2, or of 6."""
    labels = np.arange(size) % 2
    steps = np.array([2, 6])[labels].reshape(-1, 1, 1, 1, 1, 1)
    blocks = random.normal(0, 5, (size, side // 8, 8, side // 8, 8, 3))
    pixels = scipy.fft.idctn(np.rint(blocks / steps) * steps, axes=(2, 4), norm="ortho")
    return pixels.reshape(size, side, side, 3).astype("f"), np.eye(2, dtype="f")[labels]


def paired(random, side=80, size=16):
    """Two channels of noise, which share a pattern or do not."""
    same = np.arange(size) % 2
    first, other = random.standard_normal((2, size, side, side))
    second = np.where(same[:, None, None], 0.8 * first + 0.6 * other, other)
    return np.stack([first, second], axis=-1).astype("f"), same[:, None].astype("f")


def half_buried(random, side=48, size=16):
    """A pattern that is clear in one half of the picture, and buried in noise in the other."""
    pattern, other = random.standard_normal((2, size, side, side))
    noise = pattern + other * np.where(np.arange(side) < side // 2, 0.5, 8)
    inner = pattern[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
    targets = np.stack([inner, inner, *np.ones((3, *inner.shape))], axis=-1)
    return np.stack([128 + noise, noise], axis=-1).astype("f"), targets.astype("f")


def finds_the_pattern(outputs, targets):
    """Return the correlation as a share of 0.5. The input has 0.17, and the clear half 0.63."""
    inner = outputs[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
    pairs = [(inner[..., role].ravel(), targets[..., role].ravel()) for role in (0, 1)]
    return min(np.corrcoef(*pair)[0, 1] for pair in pairs) / 0.5


def picks_the_class(outputs, targets):
    return np.mean(outputs.argmax(axis=1) == targets.argmax(axis=1))


def ranks_matches_higher(outputs, targets):
    return np.mean(outputs[targets == 1][:, None] > outputs[targets == 0])


NETWORKS = {
    "cae": (partial(classifier, "cae", 2), quantised, picks_the_class),
    "vae": (partial(classifier, "vae", 2), quantised, picks_the_class),
    "svm": (partial(classifier, "cae", 2, head="svm"), quantised, picks_the_class),
    "kirchner": (partial(classifier, "kirchner", 2), quantised, picks_the_class),
    "mandelli": (partial(classifier, "mandelli", 2), paired, ranks_matches_higher),
    "lukas": (partial(classifier, "lukas", 2), paired, ranks_matches_higher),
    "extractor": (extractor, half_buried, finds_the_pattern),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_the_contract(name, tmp_path):
    build, sample, success = NETWORKS[name]
    schedule = Schedule(epochs=1, steps=80, batch=16, learning_rate=1e-3)
    model, _ = fit(build, sample, sample, schedule, checkpoint=tmp_path / "c", logs=tmp_path)
    inputs, targets = sample(np.random.default_rng(99), size=64)
    outputs = KerasNetwork(model)(inputs)
    dense = name == "extractor"
    assert outputs.shape == (inputs.shape if dense else targets.shape)
    assert success(outputs, targets) >= 0.9

    archive.save(tmp_path / "m.keras", model, {"method": name})
    loaded = KerasNetwork(archive.Archive(tmp_path / "m.keras").model())
    np.testing.assert_array_equal(loaded(inputs), outputs)  # so it is deterministic too
    np.testing.assert_allclose(loaded(inputs[:1]), outputs[:1], atol=1e-3)

    odd = sample(np.random.default_rng(1), side=136, size=3)[0]
    odd = odd[:, :, :104] if dense else odd[:, :131, :103]  # tiling makes multiples of 8
    for batch in (odd, np.zeros_like(odd)):
        assert loaded(batch).shape == (odd.shape if dense else (3, targets.shape[1]))
        assert np.isfinite(loaded(batch)).all()
    assert np.isfinite(model(odd, training=True)).all()


@pytest.mark.parametrize("kl_weight", [None, 1.0])
def test_an_autoencoder_restores_the_size(kl_weight):
    latent = autoencoders.encoder(3, kl_weight=kl_weight)(np.ones((2, 64, 48, 3), "f"))
    decoded = autoencoders.decoder(3)(latent).numpy()
    assert (latent.shape, decoded.shape) == ((2, 4, 3, 256), (2, 64, 48, 3))
    assert 0 < decoded.min() <= decoded.max() < 1


def test_sampling_has_the_right_spread_and_divergence():
    layer = autoencoders.Sampling(weight=1.0)
    mean, log_variance = np.full((200, 200), 3, "f"), np.full((200, 200), np.log(4), "f")
    drawn = layer(mean, log_variance, training=True).numpy()
    assert (drawn.mean(), drawn.std()) == pytest.approx((3, 2), abs=0.05)
    assert float(layer.losses[0]) == pytest.approx((4 + 9 - 1 - np.log(4)) / 2, rel=1e-4)


def test_the_baselines_have_their_published_sizes():
    def kernels(model):
        return [tuple(w.shape) for w in model.weights if len(w.shape) == 4]

    assert kernels(classifier("mandelli", 2).model) == [
        (3, 3, 2, 16),
        (5, 5, 16, 64),
        (5, 5, 64, 64),
    ]
    assert kernels(classifier("kirchner", 2).model)[1:] == [(3, 3, 64, 64)] * 16


def test_a_broken_run_ends_as_an_unbroken_one(tmp_path):
    def run(name, progress=None):
        schedule = Schedule(epochs=3, steps=2, batch=16, learning_rate=1e-3)
        places = {"checkpoint": tmp_path / name, "logs": tmp_path, "progress": progress}
        return fit(NETWORKS["vae"][0], quantised, quantised, schedule, **places)

    def interrupt(step, done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("broken", interrupt)
    steps = []
    resumed, history = run("broken", lambda step, done, total: steps.append(done))
    whole, expected = run("whole")
    assert steps == [3, 4, 5, 6]
    assert [e.loss for e in history] == pytest.approx([e.loss for e in expected], rel=1e-4)
    for ours, theirs in zip(resumed.get_weights(), whole.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_training_stops_early_at_its_best(tmp_path):
    def contrary(random):
        inputs, targets = paired(random)
        return inputs, 1 - targets

    def run(name, schedule):
        places = {"checkpoint": tmp_path / name, "logs": tmp_path / "logs"}
        return fit(NETWORKS["mandelli"][0], paired, contrary, schedule, **places)

    schedule = Schedule(30, 8, 16, 1e-3, annealed=False, patience=2)
    model, history = run("long", schedule)
    assert len(history) < 10
    best, _ = run("short", replace(schedule, epochs=len(history) - 2))
    np.testing.assert_allclose(model.get_weights()[0], best.get_weights()[0], atol=1e-5)
    assert list((tmp_path / "logs").glob("validation/events.out.tfevents.*"))
