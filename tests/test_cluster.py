import numpy as np
import pytest
from conftest import MODEL
from hypothesis import given
from hypothesis import strategies as st

import tfforensics
from tfforensics import Failure, UsageError, cluster, identify
from tfforensics.clustering.tiles import Products, tiles_of
from tfforensics.simulate import CameraModel, SimulatedCamera, scene
from tfforensics.simulate.forgeries import resave


def shots(unit, seeds, model=MODEL):
    return [SimulatedCamera(model, unit).shoot(scene(model.shape, seed)) for seed in seeds]


def numbers(photos, **options):
    return [result.cluster for result in cluster(photos, **options)]


@given(st.sampled_from([1, 2, 4]), st.integers(0, 1000))
def test_products_are_the_correlations_at_each_turn(turns, seed):
    windows = np.random.default_rng(seed).integers(-127, 128, (3, 32, 32), np.int8)
    tiles = np.stack([tiles_of(window, turns) for window in windows], axis=1)
    plain = sum(Products.of([orbit]).plain for orbit in tiles)
    for step in range(turns):
        others = np.rot90(windows, step * 4 // turns, (1, 2))
        expected = np.einsum("ikl,jkl->ij", windows, others, dtype=int)
        np.testing.assert_array_equal(plain[step], expected)


@pytest.mark.parametrize("shape", [(384, 512), (451, 451)])
def test_units_of_one_model_are_grouped_at_any_turn_and_loners_left(shape):
    model = CameraModel(shape=shape, prnu=0.012)
    photos = shots(0, range(4), model) + shots(1, range(4, 10), model) + shots(2, [10], model)
    photos = [np.rot90(photo, turn) for turn, photo in enumerate(photos)]
    assert numbers(photos) == [2] * 4 + [1] * 6 + [None]


def test_what_a_model_shares_does_not_add_up_in_a_large_group():
    model = CameraModel(shape=(256, 256), prnu=0.012, shared=0.012)
    loners = [shots(unit, [100 + unit], model)[0] for unit in range(1, 40)]
    found = numbers(shots(0, range(100), model) + loners)
    assert (found[:100].count(1) > 90, found[100:]) == (True, [None] * 39)


def test_flats_are_not_taken_for_one_scene(lab):
    assert numbers(lab.flats("a") + lab.flats("b")[:5]) == [1] * 8 + [2] * 5


def test_one_scene_and_its_copies_join_nothing():
    photos = [shots(unit, [7])[0] for unit in range(4)]
    photos += [photos[0], resave(photos[0], 80), np.rot90(photos[1])]
    results = cluster(photos)
    assert [(each.cluster, bool(each.repeats)) for each in results[1:]] == [(None, True)] * 6


def test_two_cameras_that_shot_the_same_scenes_stay_apart():
    assert numbers(shots(0, range(6)) + shots(1, range(5))) == [1] * 6 + [2] * 5


@pytest.mark.parametrize("strength", [0.5, 2, 5])
def test_a_shared_watermark_joins_no_two_cameras(strength):
    mark = np.zeros((*MODEL.shape, 1))
    mark[300:360, 20:490] = np.random.default_rng(0).normal(0, strength, (60, 470, 1))
    photos = shots(0, range(6)) + shots(1, range(6, 11))
    photos += [shots(unit, [unit + 20])[0] for unit in range(2, 8)]
    found = numbers([(each + mark).clip(0, 255) for each in photos])
    assert not set(found[:6]) & set(found[6:11]) - {None}
    assert found[11:] == [None] * 6
    assert sum(map(bool, found)) >= 8


def test_photos_that_cannot_be_grouped_say_why(tmp_path):
    odd = [np.zeros((1, 1), "B"), np.zeros(MODEL.shape, "B"), shots(0, [0])[0], tmp_path / "no.jpg"]
    *answered, missing = cluster(odd)
    assert isinstance(missing, Failure)
    for result, cause in zip(answered, ["too small", "blank", "No other photo"], strict=True):
        assert (result.cluster, cause in result.reason) == (None, True)


def test_a_cluster_is_enrolled_without_its_repeats(cli, lab):
    photos = [*lab.flats("a"), lab.flats("a")[0], *lab.flats("b")[:3]]
    done = cli("cluster", *photos, "--enroll", "1=Found = phone", "--json")
    assert [line["enrolled_as"] for line in done.lines] == ["Found = phone"] * 8 + [None] * 4
    assert identify(lab.queries("a")[0])[0].camera == "Found = phone"
    for wanted, cause in (({2: "Found = phone"}, "enrolled already"), ({3: "x"}, "no cluster 3")):
        with pytest.raises(UsageError, match=cause):
            cluster(photos, enroll=wanted)
    assert len(tfforensics.cameras()) == 1


def test_real_photos_are_grouped_by_unit(real):
    photos = sorted(real.glob("crops/Nikon_D70_*/query/*"))
    found = {(photo.parts[-3], n) for photo, n in zip(photos, numbers(photos), strict=True) if n}
    assert found == {("Nikon_D70_1", 1), ("Nikon_D70_0", 2)}


@pytest.mark.slow
def test_hard_compression_joins_no_strangers(real):
    """Two places on one sensor are as unlike as two cameras."""
    sources, tiles = [], []
    for path in sorted(real.glob("crops/*/*/*")):
        for left, tile in enumerate(np.hsplit(tfforensics.open_photo(path).rgb()[:512], 2)):
            sources.append((path.parts[-3], left))
            tiles.append(resave(tile.copy(), 50))
    joined = {each for each in zip(numbers(tiles), sources, strict=True) if each[0]}
    assert len(joined) == len(dict(joined)) > 0


def test_comparing_in_blocks_gives_the_same_and_resumes(lab, monkeypatch):
    photos = [*lab.flats("a")[:4], *lab.flats("b")[:4]]
    whole = tfforensics.cluster(photos)
    monkeypatch.setattr("tfforensics.clustering.comparing._BLOCK", 3)

    def interrupt(step, done, total):
        if step.startswith("Comparing") and done > total // 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tfforensics.cluster(photos, resume=True, progress=interrupt)
    multiplied, of = [], Products.of
    monkeypatch.setattr(Products, "of", lambda sides: multiplied.append(len(sides)) or of(sides))
    assert tfforensics.cluster(photos, resume=True) == whole
    assert [each.cluster for each in whole] == [1] * 4 + [2] * 4
    assert set(multiplied) == {2}  # the blocks of photos among themselves were done already
