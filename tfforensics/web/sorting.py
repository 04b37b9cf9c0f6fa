"""Questions about photos whose camera is unknown: groups, comparisons and pools."""

from collections import defaultdict
from collections.abc import Sequence

import tfforensics
from tfforensics.arrays import oriented
from tfforensics.batches.batch import each_photo
from tfforensics.case.examination import THUMBNAIL, picture_file
from tfforensics.case.report.blocks import (
    Block,
    Bullets,
    Heading,
    Picture,
    Pictures,
    Text,
    table,
)
from tfforensics.case.report.wording import SCORE, plainly
from tfforensics.clustering.memberships import distinct_members
from tfforensics.errors import UsageError
from tfforensics.forgery.pictures import preview
from tfforensics.library import Library
from tfforensics.photos import Held, Photo
from tfforensics.web.cameras import start_enrolment
from tfforensics.web.jobs import Job
from tfforensics.web.uploads import Upload
from tfforensics.web.workspace import Workspace

_MOST_THUMBNAILS = 24  # of a group
_VERDICTS = {
    "match": ("Match.", "found"),
    "no-match": ("No match, which excludes no camera.", "nothing"),
    "inconclusive": ("Inconclusive.", "unsure"),
}
_PARTS = {
    "counted": "Counted",
    "silent": "It shows far less than the others, so the answer says nothing of it",
    "set-aside": "Set aside, since its own score failed a check",
    "repeat": "It repeats another photo",
    "not-compared": "It could not be compared",
}


def sort(own: Workspace, uploads: Sequence[Upload] | None) -> None:
    files = own.uploads.needed("sort", uploads)

    def work(job: Job) -> list[Block]:
        results = tfforensics.cluster(files, progress=job.advance)
        members = {i: e for i, e in enumerate(results) if isinstance(e, tfforensics.Membership)}
        groups = defaultdict[int, list[Held]](list)
        for index, each in members.items():
            groups[each.cluster or 0].append(files[index])
        blocks: list[Block] = []
        first = max(own.groups, default=0)  # so that no number names two groups
        for number in sorted(groups.keys() - {0}):
            own.groups[first + number] = [files[i] for i in distinct_members(members, number)]
            title = f"Group {first + number}: {len(groups[number])} photos from one camera"
            blocks += [Heading(title, 3), *_thumbnails(groups[number])]
        if alone := [[e.path, plainly(e.reason)] for e in members.values() if not e.cluster]:
            blocks += [Heading("In no group", 3), *_thumbnails(groups[0])]
            blocks.append(table(("Photo", "Why"), (1, 3), alone))
        return blocks + _failures(results)

    own.jobs.start("sort", f"Sorting {len(files)} photo(s)", work)


def enrol_group(own: Workspace, number: str, name: str) -> None:
    if not (files := own.groups.get(int(number)) if number.strip().isdecimal() else None):
        raise UsageError("Give the number of one of the groups above.")
    if name.strip() and Library(own.settings.library).has(name):
        raise UsageError(f"Camera {name.strip()!r} is enrolled already. Give the group a new name.")
    start_enrolment(own, "sort", name, files, trust_size=False)


def compare(
    own: Workspace, first: Sequence[Upload] | None, second: Sequence[Upload] | None
) -> None:
    sides = own.uploads.needed("first", first), own.uploads.needed("second", second)

    def work(job: Job) -> list[Block]:
        found = tfforensics.compare(*sides, server=own.settings.server, progress=job.advance)
        return _answer(found) + _failures(found.failures)

    own.jobs.start("compare", "Comparing {} with {}".format(*map(_named, sides)), work)


def pool(own: Workspace, uploads: Sequence[Upload] | None) -> None:
    files, settings = own.uploads.needed("pool", uploads), own.settings

    def work(job: Job) -> list[Block]:
        results = tfforensics.identify(
            files, pool=True, library=settings.library, server=settings.server, progress=job.advance
        )
        pooled = (each.pooled for each in results if isinstance(each, tfforensics.Identification))
        together = next(filter(None, pooled), None)
        return (_answer(together) if together else []) + _failures(results)

    own.jobs.start("pool", f"Weighing {_named(files)} together", work)


def _answer(found: tfforensics.Comparison | tfforensics.Pooled) -> list[Block]:
    lead, tone = _VERDICTS[found.verdict]
    parts = [[each.path, _PARTS[each.status]] for each in found.parts]
    return [
        Text(plainly(found.reason), lead, tone=tone),
        Text(found.support, "Strength of the evidence."),
        *(Text(plainly(each.text), "Caution.", tone="unsure") for each in found.cautions),
        Text(SCORE, soft=True),
        *([table(("Photo", "Its part"), (1, 2), parts)] if len(parts) > 1 else []),
    ]


def _failures(results: Sequence[object]) -> list[Block]:
    failed = (each for each in results if isinstance(each, tfforensics.Failure))
    return [Text(f"{each.path}: {each.error}.", tone="alarm") for each in failed]


def _thumbnails(files: Sequence[Held]) -> list[Block]:
    def small(photo: Photo) -> Picture:
        shown = oriented(preview(photo.rgb()), photo.metadata.orientation)
        return Picture(picture_file("a.jpg", shown, THUMBNAIL), photo.path)

    drawn = [
        each for each in each_photo(small, files[:_MOST_THUMBNAILS]) if isinstance(each, Picture)
    ]
    rest = ", ".join(each.name for each in files[_MOST_THUMBNAILS:])
    return [Pictures(drawn, 8, 20), *([Bullets([f"Also: {rest}"])] if rest else [])]


def _named(files: Sequence[Held]) -> str:
    return files[0].name if len(files) == 1 else f"{len(files)} photos"
