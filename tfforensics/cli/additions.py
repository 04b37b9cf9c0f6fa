"""What became of the photos that were added to a camera, in words."""

from collections import Counter
from typing import Literal

import tfforensics

Weight = Literal["error", "warning", "remark"]


def summarise_additions(
    done: tfforensics.Enrolment | tfforensics.Calibration,
) -> tuple[str, list[tuple[Weight, str]]]:
    """Return the counts in a line, and a remark on each photo that was not simply added."""
    counts, remarks = Counter({"added": 0}), list[tuple[Weight, str]]()
    for photo in done.photos:
        if isinstance(photo, tfforensics.Failure):
            counts["failed"] += 1
            remarks.append(("error", f"Error: {photo.path}: {photo.error}"))
            continue
        counts[photo.status] += 1
        if photo.status == "left-out":
            remarks.append(("warning", f"Left out {photo.path}. {photo.reason}"))
        elif photo.reason != "Added." and (photo.status == "added" or "burst" in photo.reason):
            remarks.append(("remark", f"{photo.path}: {photo.reason}"))
    total = ", ".join(f"{count} {word}" for word, count in counts.items())
    return f"{done.camera}: {total}", remarks
