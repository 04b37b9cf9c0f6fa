"""Between a fingerprint's record in the library and the arrays that the methods use."""

from collections.abc import Sequence

from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Floats, Pixels
from tfforensics.library import Camera, Draft, Fingerprint, Library, Reference
from tfforensics.library.extractors import weights_of
from tfforensics.library.records import Accumulation
from tfforensics.prnu import Extractor
from tfforensics.prnu.fingerprint import Sums
from tfforensics.prnu.fourier import power_spectrum


def load_sums(library: Library, camera: Camera, fingerprint: Fingerprint) -> Sums:
    stored = fingerprint.accumulation
    if stored is None:
        raise ValueError("an imported fingerprint has no sums")
    return Sums(library.array(camera, stored.signal), library.array(camera, stored.weight))


def load_confirmed(library: Library, camera: Camera, fingerprint: Fingerprint) -> Sums | None:
    """Return the sums of the confirmed references, where those are some but not all."""
    ids = fingerprint.confirmed
    return Sums(*(library.array(camera, each) for each in ids)) if ids else None


def store_fingerprint(
    draft: Draft,
    extractor: Extractor,
    sums: Sums,
    samples: Pixels,
    references: Sequence[Reference],
    confirmed: Sums | None,
    values: Floats,
) -> Fingerprint:
    """Write a fingerprint's arrays, and return a record that names them."""
    arrays = [values, power_spectrum(values), sums.signal, sums.weight, samples, sums.coverage()]
    arrays += [confirmed.signal, confirmed.weight] if confirmed else []
    ids = list(in_order(draft.put, arrays))
    return Fingerprint(
        shape=values.shape[:2],
        extractor=extractor,
        weights=weights_of(extractor),
        values=ids[0],
        power=ids[1],
        accumulation=Accumulation(*ids[2:6]),
        references=tuple(references),
        confirmed=(ids[6], ids[7]) if confirmed else None,
    )
