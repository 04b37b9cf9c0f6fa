"""What the lens did to a photo."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tfforensics.arrays import Pixels, oriented, size_text
from tfforensics.batches.batch import Progress, Step, each_photo, listed
from tfforensics.batches.outputs import output_folder, output_stem, save_picture
from tfforensics.errors import UsageError
from tfforensics.optics.centre import OpticalCentre
from tfforensics.optics.claim import ClaimedLens, named_profile, weigh_claim
from tfforensics.optics.correction import corrected
from tfforensics.optics.detectors import Autoencoder, Detector, LensReader, LensReading
from tfforensics.optics.distortion import Warp
from tfforensics.optics.edges import REACH
from tfforensics.optics.evidence import Evidence, pooled
from tfforensics.optics.findings import Distortion, Vignetting, distortion_of, vignetting_of
from tfforensics.optics.frame import half_diagonal, shrunk, unframed
from tfforensics.photos import MIN_SIDE, Photo, Source, Sources, find_photos
from tfforensics.results import Failure, PhotoResult, about_the_file, identity
from tfforensics.serving.running import ModelUse, Networks, Remote

_SHORTEST_LONG_SIDE = 256
_LEAST_SHOWN = 0.9
_MOST_ELONGATED = 3
_ONLY_TOGETHER = (
    "No photo shows by itself that lines are straight. Together they seem to, but so they would if "
    "one curved thing, such as a car's bonnet, were in all of them."
)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PooledLens:
    """The lens as measured from several photos of one size together.

    Attributes
    ----------
    photos : int
        How many were pooled.
    vignetting : Vignetting
        The darkening towards the corners.
    distortion : Distortion
        The bending of straight lines.
    """

    photos: int
    vignetting: Vignetting
    distortion: Distortion


@dataclass(frozen=True)
class LensAnalysis(PhotoResult):
    """The result of `lens` for one photo.

    Attributes
    ----------
    vignetting : Vignetting
        The darkening towards the corners.
    distortion : Distortion
        The bending of straight lines.
    edges : int
        The number of edges that are straight once the measured distortion is undone.
    pooled : PooledLens or None
        The measurement from all photos of this size, if it was asked for.
    pictures : dict of str to str
        The paths of ``mask``, ``profile``, ``edges`` and ``corrected``, if they were asked for.
    width, height : int
        The photo's stored size, in pixels.
    detector : {"measure", "mask", "reconstruction"}
        How the verdicts were reached.
    models : tuple of ModelUse
        The networks that ran.
    claim : ClaimedLens
        Whether that fits the lens that EXIF names.
    centre : OpticalCentre or None
        The point that the light falls off from, if that is not the middle.
    """

    vignetting: Vignetting
    distortion: Distortion
    edges: int
    pooled: PooledLens | None
    pictures: dict[str, str]
    width: int
    height: int
    detector: Detector
    models: tuple[ModelUse, ...]
    claim: ClaimedLens
    centre: OpticalCentre | None = None


def iter_lens(
    photos: Sources,
    *,
    pool: bool = False,
    out: str | os.PathLike[str] | None = None,
    correct: bool = False,
    detector: Detector | None = None,
    autoencoder: Autoencoder = "vae",
    model: str | os.PathLike[str] | None = None,
    gamma: float = 0.5,
    threshold: float | None = None,
    server: Remote = None,
    progress: Progress | None = None,
) -> Iterator[LensAnalysis | Failure]:
    """Detect and measure vignetting and distortion, with no reference photo.

    An autoencoder [1]_ reads the fall of light and the bending of edges. `lens` returns a list, and
    `iter_lens` yields the same results as they come.

    Parameters
    ----------
    photos : path, bytes, image, array, or several of them
        The photos, or folders of them.
    pool : bool
        Take the photos to be from one lens at one zoom and aperture, and also measure it from all
        of them together.
    out : path, optional
        A folder for each photo's pictures. Without it, none is drawn.
    correct : bool
        Also write each photo into `out`, upright, with the aberrations that are ``present`` undone.
        With `pool`, those are the pooled ones.
    detector : {"measure", "mask", "reconstruction"}, optional
        How the verdict is reached. The last two are the paper's. The default is the best that the
        model has.
    autoencoder : {"vae", "cae"}
        Which of the shipped networks to use.
    model : path, optional
        A folder from `train`, in place of a shipped network.
    gamma : float
        The probability from which a pixel is in the mask.
    threshold : float, optional
        The mean squared reconstruction error, in grey levels squared, above which a photo is
        aberrated. The default is the model's own, and the paper's is 10.
    server : str or Server, optional
        Run the networks in the TensorFlow Serving at this ``HOST:PORT``.
    progress : callable, optional
        Called as ``progress(step, done, total)`` while the work advances.

    Returns
    -------
    LensAnalysis or Failure
        One for each photo, in order.

    References
    ----------
    .. [1] J. Bernacki and R. Scherer, "Lens Aberrations Detection and Digital Camera Identification
       with Convolutional Autoencoders", 2025.

    Examples
    --------
    >>> import tfforensics
    >>> [found] = tfforensics.lens("questioned/a-edited.jpg")
    >>> found.vignetting.verdict, found.distortion.kind
    ('present', 'barrel')
    """
    reader = LensReader(detector, autoencoder, model, gamma, threshold)
    if (pool or correct) and reader.detector != "measure":
        raise UsageError("Only the detector measure can pool or correct photos.")
    if correct and out is None:
        raise UsageError("A corrected photo needs a folder. Name one with the option `out`.")
    sources, folder = find_photos(photos), None if out is None else output_folder(out)
    work = partial(_analyse, reader, Networks(server), folder, correct and not pool)
    answers = Step(progress, "Measuring", len(sources)).count(each_photo(work, sources))
    if not pool:
        return (each if isinstance(each, Failure) else each[0] for each in answers)
    results = _pooled(list(answers))
    return _corrected_again(results, sources, folder) if correct and folder else results


lens = listed(iter_lens, "lens")


def _analyse(
    reader: LensReader, networks: Networks, out: Path | None, correct: bool, photo: Photo
) -> tuple[LensAnalysis, Evidence | None]:
    rgb = photo.rgb()
    result, evidence, drawn = analyse_lens(reader, networks, photo, rgb, draw=out is not None)
    if out:
        stem = output_stem(out, photo)
        paths = {
            Path(name).stem: save_picture(f"{stem}-lens-{name}", each)
            for name, each in drawn.items()
        }
        result = replace(result, pictures=paths)
    return _with_correction(result, out, photo, rgb) if out and correct else result, evidence


def _with_correction(result: LensAnalysis, out: Path, photo: Photo, rgb: Pixels) -> LensAnalysis:
    measured = result.pooled or result
    pixels = corrected(rgb, measured.vignetting, measured.distortion)
    name = f"{output_stem(out, photo)}-lens-corrected.png"
    path = save_picture(name, oriented(pixels, photo.metadata.orientation))
    return replace(result, pictures=result.pictures | {"corrected": path})


def _corrected_again(
    results: Iterator[LensAnalysis | Failure], sources: list[Source], out: Path
) -> Iterator[LensAnalysis | Failure]:
    """Open each photo once more, since the pool's measurement comes only after the last."""

    def work(result: LensAnalysis, photo: Photo) -> LensAnalysis:
        return _with_correction(result, out, photo, photo.rgb())

    for result, source in zip(results, sources, strict=True):
        yield (
            result
            if isinstance(result, Failure)
            else next(each_photo(partial(work, result), [source]))
        )


def analyse_lens(
    reader: LensReader,
    networks: Networks,
    photo: Photo,
    rgb: Pixels,
    *,
    draw: bool,
    shown: float = 1,
) -> tuple[LensAnalysis, Evidence | None, dict[str, Pixels]]:
    """Return the answer, what pooling needs of it, and its pictures by their files' names.

    `shown` is the share of the frame's diagonal that the photo is known to show.
    """
    answer = partial(
        LensAnalysis,
        **identity(photo),
        pooled=None,
        pictures={},
        width=photo.shape[1],
        height=photo.shape[0],
        detector=reader.detector,
    )
    whole = shrunk(rgb, REACH)
    cautions, profile = about_the_file(photo), named_profile(photo.metadata.exif)
    if doubt := _unfit(photo, shown):
        light = Vignetting("inconclusive", "unfit-photo", doubt, cautions=cautions)
        bend = Distortion("inconclusive", "unfit-photo", doubt, cautions=cautions)
        claim = weigh_claim(profile, light, bend)
        return answer(vignetting=light, distortion=bend, edges=0, models=(), claim=claim), None, {}
    rgb, networks = unframed(whole), networks.afresh()
    share = half_diagonal(rgb.shape[:2]) / half_diagonal(whole.shape[:2])
    reading = reader.read(rgb, photo.shape, round(share * half_diagonal(photo.shape), 2), networks)
    return (
        answer(
            vignetting=replace(reading.vignetting, cautions=cautions),
            distortion=replace(reading.distortion, cautions=reading.distortion.cautions + cautions),
            models=networks.used,
            edges=len(reading.edges),
            claim=weigh_claim(profile, reading.vignetting, reading.distortion),
            centre=reading.centre,
        ),
        reading.evidence,
        _draw(photo, rgb, reading) if draw else {},
    )


def _unfit(photo: Photo, shown: float) -> str | None:
    short, long = sorted(photo.shape)
    if short < MIN_SIDE or long < _SHORTEST_LONG_SIDE:
        needed = size_text((MIN_SIDE, _SHORTEST_LONG_SIDE))
        return f"The photo is too small ({size_text(photo.shape)}): {needed} px are needed."
    if long > _MOST_ELONGATED * short:
        return "A picture this long is a panorama or a crop, and not one view through a lens."
    damage = photo.header.damage()
    if damage and (damage.code == "damaged" or damage.whole_rows < 0.99 * photo.shape[0]):
        return damage.text
    if shown < _LEAST_SHOWN:
        return "The photo is a crop, so its centre and corners are not those of the lens."
    return None


def _draw(photo: Photo, rgb: Pixels, reading: LensReading) -> dict[str, Pixels]:
    from tfforensics.optics import pictures

    light, bend, turn = reading.vignetting, reading.distortion, photo.metadata.orientation
    captions = f"Vignetting: {light.verdict}", f"Distortion: {bend.verdict}"
    drawn = {"mask.jpg": pictures.masks(rgb, reading.masks, turn, captions)}
    if light.k_interval and bend.percent_interval:
        drawn["profile.png"] = pictures.profile(
            rgb,
            (light.k or 0, *light.k_interval),
            [Warp(each) for each in (bend.percent or 0, *bend.percent_interval)],
        )
        drawn["edges.jpg"] = pictures.edges(rgb, reading.edges, turn)
    return drawn


def _pooled(
    answers: list[tuple[LensAnalysis, Evidence | None] | Failure],
) -> Iterator[LensAnalysis | Failure]:
    """Pool the photos of each size. Another size is another camera, mode or crop."""
    groups = defaultdict[frozenset[int], dict[str, Evidence]](dict)
    straight = set[frozenset[int]]()
    for each in answers:
        if not isinstance(each, Failure) and each[1]:
            groups[size := frozenset((each[0].width, each[0].height))][each[0].sha256] = each[1]
            straight |= {size} if each[0].distortion.verdict == "absent" else set()
    if len(groups) > 1:
        _log.warning("The photos have %d sizes, which were pooled apart.", len(groups))
    joined = {size: pooled(list(group.values())) for size, group in groups.items()}
    for each in answers:
        if isinstance(each, Failure):
            yield each
            continue
        result, own = each
        if own and result.distortion.opencv:
            shape, reach = (
                (result.height, result.width),
                result.distortion.opencv.camera_matrix[0][0],
            )
            size = frozenset((result.width, result.height))
            light = vignetting_of(joined[size].vignetting_posterior())
            bend = distortion_of(joined[size].distortion_posterior(), shape, reach)
            if bend.verdict == "absent" and size not in straight:
                bend = replace(bend, verdict="inconclusive", code="unclear", reason=_ONLY_TOGETHER)
            result = replace(result, pooled=PooledLens(len(groups[size]), light, bend))
        yield result
