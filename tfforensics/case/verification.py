"""Checking a stored case against its hashes."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tfforensics.case.casefile import CaseFile, ChangedCaseError, entry_name, require_case
from tfforensics.case.entries import Finding, Run
from tfforensics.case.storage import LOCK, Folder
from tfforensics.errors import UsageError


@dataclass(frozen=True)
class Verification:
    """The result of `verify_case`.

    Attributes
    ----------
    intact : bool
        Whether every exhibit, finding and entry of the log is as it was written.
    problems : tuple of str
        What is not.
    exhibits, entries : int
        How many exhibits and entries of the log were checked.
    seal : str
        The SHA-256 of the last entry, which stands for the whole case.
    """

    intact: bool
    problems: tuple[str, ...]
    exhibits: int
    entries: int
    seal: str

    @property
    def summary(self) -> str:
        state = "intact" if self.intact else "not as it was written"
        counts = f"{self.exhibits} exhibit(s) and {self.entries} entries of the log"
        return f"The case is {state}: {counts} were checked. Its seal is {self.seal}."


def verify_case(case: str | os.PathLike[str], *, seal: str | None = None) -> Verification:
    """Check a case's exhibits, findings and log against their hashes. Nothing is written.

    Parameters
    ----------
    case : path
        The case's folder.
    seal : str, optional
        The seal that a report of this case printed. The log must still lead up to it, which shows
        even a case that was rewritten with all of its hashes.

    Returns
    -------
    Verification
        With each problem in words.

    Examples
    --------
    >>> import tfforensics
    >>> _ = tfforensics.examine("questioned/stranger.jpg", case="checked")
    >>> tfforensics.verify_case("checked").intact
    True
    """
    if seal is not None and not re.fullmatch("[0-9a-f]{64}", seal.strip().lower()):
        raise UsageError("A seal has 64 digits and letters. Copy it from the report again.")
    require_case(folder := Path(case).expanduser())
    return verified(CaseFile(Folder(folder)), seal)


def verified(case: CaseFile, seal: str | None = None) -> Verification:
    """Read a case afresh from its storage, and check all of it."""
    case, problems = CaseFile(case.storage), []
    listed = case.storage.names("log")  # before the log is read, since another process may add
    try:
        if len(case.refresh().entries) > case.head().entries + 1:
            problems.append("The log has entries that its head does not count.")
        expected = {entry_name(number + 1) for number in range(len(case.entries))}
        problems += [f"{name} is no part of the log." for name in listed if name not in expected]
    except ChangedCaseError as error:
        problems.append(f"{error.fault}.")
    owners = defaultdict[str, set[int]](set)
    for entry in case.entries:
        if isinstance(entry, Finding):
            for name in entry.files():
                owners[name].add(case.exhibit_of(entry).number)
        elif isinstance(entry, Run):
            owners[entry.methods] = set()
    for name in sorted({*owners, *case.storage.names("exhibits"), *case.storage.names("findings")}):
        try:
            case.get(name)
        except ChangedCaseError as error:
            numbers = ", ".join(map(str, sorted(owners[name])[:5]))
            problems.append(
                f"{error.fault}." + f" It belongs to exhibit {numbers}." * bool(numbers)
            )
    if case.storage.read(LOCK):
        problems.append(f"{LOCK} has been written to.")
    if seal is not None and seal.strip().lower() not in case.hashes:
        problems.append("The log does not lead up to the seal that was given.")
    return Verification(
        not problems, tuple(problems), len(case.exhibits), len(case.entries), case.seal
    )
