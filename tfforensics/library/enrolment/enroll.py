"""Building a camera's fingerprints from reference photos."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from tfforensics.arrays import Shape, size_text
from tfforensics.batches.batch import Progress, Step, each_photo
from tfforensics.batches.workers import RemoteWorkers, workers_at
from tfforensics.errors import PhotoError
from tfforensics.library import Camera, Draft, Library, LibraryPath
from tfforensics.library.enrolment.building import Builder, UntiedSizeError
from tfforensics.library.enrolment.candidates import Candidate, Outcomes, ReferenceResult
from tfforensics.library.enrolment.rebuilding import rebuild
from tfforensics.library.extractors import checked
from tfforensics.library.index import index_camera
from tfforensics.library.quality import FingerprintSummary, summarise_all
from tfforensics.photos import Photo, Source, Sources, find_photos
from tfforensics.photos.signature import Signature, signature_of
from tfforensics.prnu import Extractor, ExtractorChoice
from tfforensics.results import Failure, Identity, identity
from tfforensics.serving.running import ModelUse, Networks, Remote

_BATCH = 24  # photos screened against each other at once, which bounds the memory
_STORED_EVERY = 4  # batches, so that an interrupted call can be taken up again


@dataclass(frozen=True)
class Enrolment:
    """The result of `enroll`.

    Attributes
    ----------
    camera : str
        The name under which the camera is stored.
    photos : tuple of ReferenceResult or Failure
        What was done with each photo, in the order given.
    fingerprints : tuple of FingerprintSummary
        The camera's fingerprints after the call, one for each picture size.
    models : tuple of ModelUse
        The networks that ran. It is empty with the wavelet extractor.
    """

    camera: str
    photos: tuple[ReferenceResult | Failure, ...]
    fingerprints: tuple[FingerprintSummary, ...]
    models: tuple[ModelUse, ...]


def enroll(
    camera: str,
    photos: Sources,
    *,
    library: LibraryPath = None,
    turns: bool = True,
    extractor: ExtractorChoice = "auto",
    trust_size: bool = False,
    server: Remote = None,
    scheduler: RemoteWorkers = None,
    progress: Progress | None = None,
) -> Enrolment:
    """Estimate a camera's fingerprint from photos that it is known to have taken, and store it.

    The fingerprint is the maximum-likelihood estimate of the sensor's photo-response non-uniformity
    [1]_. Each picture size gets its own, and enrolling again adds to it. Duplicates and further
    frames of a burst are skipped. A photo that is clear enough to show the pattern of the others,
    and does not, is left out.

    Parameters
    ----------
    camera : str
        The name to store the camera under.
    photos : path, bytes, image, array, or several of them
        The reference photos, or folders of them. Bright, unclipped photos of sky or a wall are
        best, and ordinary photos work too.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.
    turns : bool
        Detect references that are stored rotated by a multiple of 90°, and rotate them back.
    extractor : {"auto", "wavelet", "learned"}
        How noise residuals are extracted. ``"auto"`` keeps a stored fingerprint's extractor, and
        uses the wavelet for a new one. Naming the other extractor rebuilds a stored fingerprint,
        which needs all of its references.
    trust_size : bool
        Accept a new picture size even if its pattern is not found in the camera's other sizes.
    server : str or Server, optional
        Run the networks in the TensorFlow Serving at this ``HOST:PORT``.
    scheduler : str or Scheduler, optional
        Process the photos on the Dask cluster at this address.
    progress : callable, optional
        Called as ``progress(step, done, total)`` while the work advances.

    Returns
    -------
    Enrolment
        What was done with each photo, and the quality of the fingerprints.

    Raises
    ------
    LibraryError
        If the library cannot be read or written.

    References
    ----------
    .. [1] M. Chen, J. Fridrich, M. Goljan and J. Lukáš, "Determining Image Origin and Integrity
       Using Sensor Noise", IEEE Transactions on Information Forensics and Security 3(1), 2008.

    Examples
    --------
    >>> import tfforensics
    >>> enrolment = tfforensics.enroll("Exhibit 7", "references/camera-a", library="new-library")
    >>> {photo.status for photo in enrolment.photos}
    {'added'}
    >>> [(each.references, each.quality) for each in enrolment.fingerprints]
    [(8, 'good')]
    """
    sources = find_photos(photos)
    store, networks = Library(library), Networks(server)
    maker: Extractor = "learned" if checked(extractor) == "learned" else "wavelet"
    with workers_at(scheduler, remembering=True) as workers, store.changing(camera) as draft:
        if extractor != "auto":
            rebuild(store, draft, maker, networks, workers, sources, progress)
        candidates, outcomes = _read_headers(sources, draft.camera, turns, progress)
        model = _usual_model(draft.camera, candidates)
        steps = [Step(progress, name, len(candidates)) for name in ("Checking", "Adding")]
        for shape, group in _by_size(candidates, turns):
            builder = Builder(
                store,
                draft,
                shape,
                networks,
                workers,
                turns=turns,
                model=model,
                extractor=maker,
                trust_size=trust_size,
            )
            outcomes |= _add_size(builder, draft, group, steps)
    index_camera(store, draft.camera)
    return Enrolment(
        draft.camera.name,
        tuple(outcomes[index] for index in range(len(sources))),
        summarise_all(store, draft.camera),
        networks.used,
    )


def _add_size(
    builder: Builder, draft: Draft, group: list[Candidate], steps: list[Step]
) -> Outcomes:
    outcomes: Outcomes = {}
    batches = math.ceil(len(group) / _BATCH)
    try:
        for first in range(batches):  # strided, so that every batch is a fair sample
            outcomes |= builder.add(group[first::batches], *steps)
            if first % _STORED_EVERY == _STORED_EVERY - 1:
                builder.store()
                draft.commit()
        builder.store()
    except UntiedSizeError as error:
        for candidate in group:
            outcome = outcomes.get(candidate.index)
            if outcome is None or (not isinstance(outcome, Failure) and outcome.status == "added"):
                outcomes[candidate.index] = candidate.refused(str(error))
    return outcomes


def _read_headers(
    sources: list[Source], camera: Camera, turns: bool, progress: Progress | None
) -> tuple[list[Candidate], Outcomes]:
    def describe(photo: Photo) -> tuple[Identity, Shape, str | None, Signature | None]:
        size = size_text(photo.shape)
        photo.require_min_side("too small to enrol")
        if any(each.accumulation is None for each in camera.fitting(photo.shape, turns=turns)):
            raise PhotoError(
                f"the camera's {size} fingerprint was imported, so photos cannot be added to it: "
                "enrol them under another name"
            )
        return identity(photo), photo.shape, photo.metadata.model, signature_of(photo)

    known = {each.sha256: each.path for size in camera.fingerprints for each in size.references}
    candidates: list[Candidate] = []
    outcomes: Outcomes = {}
    headers = Step(progress, "Reading", len(sources)).count(each_photo(describe, sources))
    for index, header in enumerate(headers):
        if isinstance(header, Failure):
            outcomes[index] = header
            continue
        candidate, digest = Candidate(index, sources[index], *header), header[0]["sha256"]
        if digest in known:
            outcomes[index] = candidate.result(
                "duplicate", f"It is the same file as {known[digest]}."
            )
        else:
            known[digest] = header[0]["path"]
            candidates.append(candidate)
    return candidates, outcomes


def _usual_model(camera: Camera, candidates: list[Candidate]) -> str | None:
    """Return the model that the stored references name, or else most of the new ones."""
    stored = [each.model for size in camera.fingerprints for each in size.references]
    for models in (stored, [candidate.model for candidate in candidates]):
        counts = Counter(filter(None, models))
        if counts and 2 * max(counts.values()) > counts.total():
            return counts.most_common(1)[0][0]
    return None


def _by_size(candidates: list[Candidate], turns: bool) -> list[tuple[Shape, list[Candidate]]]:
    """Group by picture size. A group's shape is the one that most of its photos are stored in.

    The largest group comes first, since a new camera's other sizes must be tied to it.
    """
    groups = defaultdict(list)
    for candidate in candidates:
        groups[tuple(sorted(candidate.shape)) if turns else candidate.shape].append(candidate)
    return [
        (Counter(c.shape for c in group).most_common(1)[0][0], group)
        for group in sorted(groups.values(), key=len, reverse=True)
    ]
