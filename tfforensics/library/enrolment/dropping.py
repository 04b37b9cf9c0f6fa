"""Taking references out of a fingerprint again, by subtracting their terms from its sums."""

from dataclasses import replace
from functools import partial

import numpy as np

from tfforensics.batches.batch import each_photo
from tfforensics.errors import PhotoError, UsageError
from tfforensics.library import Draft, Fingerprint, Library, LibraryPath
from tfforensics.library.arrays import load_confirmed, load_sums, store_fingerprint
from tfforensics.library.catalogue import CameraSummary, summarise_camera
from tfforensics.library.enrolment.shares import share_of
from tfforensics.library.extractors import maker_of
from tfforensics.library.index import index_camera
from tfforensics.photos import Source, Sources, find_photos, label
from tfforensics.results import Failure
from tfforensics.serving.running import Networks, Remote


def drop_references(
    camera: str, photos: Sources, *, library: LibraryPath = None, server: Remote = None
) -> CameraSummary:
    """Take reference photos out of a camera's fingerprints. Either all go, or none.

    Parameters
    ----------
    camera : str
        The camera's name.
    photos : path, bytes, image, array, or several of them
        The very files that were enrolled, wherever they are now. The library holds no photos, so
        their shares are computed again from these.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.
    server : str or Server, optional
        Run the networks in the TensorFlow Serving at this ``HOST:PORT``.

    Returns
    -------
    CameraSummary
        The camera as it is now stored.

    Raises
    ------
    UsageError
        If a photo is no reference of the camera, or none would be left.

    Examples
    --------
    >>> import tfforensics
    >>> summary = tfforensics.drop_references("Camera A", "references/camera-a/flat-0.jpg")
    >>> summary.fingerprints[0].references
    7
    """
    store, sources, networks = Library(library), find_photos(photos), Networks(server)
    with store.changing(store.camera(camera).name) as draft:
        known = {each.sha256 for size in draft.camera.fingerprints for each in size.references}
        given: dict[str, Source] = {}
        for source, found in zip(sources, each_photo(lambda p: p.sha256, sources), strict=True):
            if isinstance(found, Failure):
                raise PhotoError(
                    f"{found.path}: {found.error}. Taking a reference out needs its file. Without "
                    "that, remove the camera and enrol it again."
                )
            if found not in known:
                raise UsageError(f"{label(source)} is no reference of {camera!r}.")
            given[found] = source
        sizes = (
            _without(store, draft, each, given, networks) for each in draft.camera.fingerprints
        )
        if not (left := tuple(each for each in sizes if each)):
            raise UsageError("No reference would be left. Remove the camera instead.")
        draft.camera = replace(draft.camera, fingerprints=left)
    index_camera(store, draft.camera)
    return summarise_camera(store, draft.camera)


def _without(
    store: Library, draft: Draft, old: Fingerprint, given: dict[str, Source], networks: Networks
) -> Fingerprint | None:
    gone = [each for each in old.references if each.sha256 in given]
    if not (gone and old.accumulation):
        return old
    if not (kept := [each for each in old.references if each.sha256 not in given]):
        return None
    sums, confirmed = (
        load_sums(store, draft.camera, old).copy(),
        load_confirmed(store, draft.camera, old),
    )
    confirmed = confirmed.copy() if confirmed else None
    work = partial(share_of, maker_of(old), networks, {each.sha256: each.place for each in gone})
    shares = each_photo(work, [given[each.sha256] for each in gone], pixels_each=sums.signal.size)
    for reference, share in zip(gone, shares, strict=True):
        if isinstance(share, Failure):
            raise PhotoError(f"{share.path}: {share.error}")
        for each in (sums, confirmed) if reference.confirmed else (sums,):
            if each:
                each.subtract(share.signal, share.luma)
    alone = sum(each.confirmed is not False for each in kept) < 2  # nothing is left to confirm it
    if alone:
        kept = [replace(each, confirmed=False) for each in kept]
    mixed = len({each.confirmed for each in kept}) > 1
    rows = [each.sha256 not in given for each in old.references]
    samples = np.array(store.array(draft.camera, old.accumulation.samples))[rows]
    new = store_fingerprint(
        draft, maker_of(old), sums, samples, kept, confirmed if mixed else None, sums.fingerprint()
    )
    if alone:
        return replace(new, audit=old.audit, tied=old.tied)
    # The audit stands, since its doubts came from the references as a whole.
    kept_as_it_was = ("strength", "least_strength", "audit", "tied", "outlook")
    return replace(new, **{name: getattr(old, name) for name in kept_as_it_was})
