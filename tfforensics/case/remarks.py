"""What an examiner adds to a case in their own words. None of it changes a finding."""

import os

from tfforensics.case.casefile import CaseFile


def add_note(case: str | os.PathLike[str], text: str, *, exhibit: int | None = None) -> None:
    """Add a note to a case, under the name of its examiner. A note cannot be taken back.

    Parameters
    ----------
    case : path
        The case's folder.
    text : str
        The note, of up to 20,000 characters.
    exhibit : int, optional
        The number of the exhibit that it is about. Without one, it is about the whole case.

    Examples
    --------
    >>> import tfforensics
    >>> _ = tfforensics.examine("questioned/too-dark.jpg", case="noted")
    >>> tfforensics.add_note("noted", "Received on a memory card.", exhibit=1)
    """
    CaseFile.open(case).note(text, exhibit)


def label_exhibit(case: str | os.PathLike[str], exhibit: int, label: str) -> None:
    """Give an exhibit the label that it has in the proceedings. The log keeps any earlier one.

    Parameters
    ----------
    case : path
        The case's folder.
    exhibit : int
        Its number. Exhibits are numbered from 1, in the order in which they were added.
    label : str
        The label, of up to 200 characters.

    Examples
    --------
    >>> import tfforensics
    >>> _ = tfforensics.examine("questioned/too-dark.jpg", case="labelled")
    >>> tfforensics.label_exhibit("labelled", 1, "JS/4")
    """
    CaseFile.open(case).label(exhibit, label)
