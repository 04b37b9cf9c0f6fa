"""``tfforensics identify``."""

from __future__ import annotations

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import lines, report, verdict

_CONTROLS_SHOWN = 3


def identify(
    paths: options.Photos,
    library: options.LibraryFolder = None,
    turns: options.Turns = True,
    extractor: options.Extractor = "auto",
    as_json: options.Json = False,
) -> None:
    """Say which enrolled camera took each photo."""
    report(
        lambda progress: tfforensics.iter_identify(
            paths, library=library, turns=turns, progress=progress
        ),
        ["Verdict", "Scores (PCE)", "Reason"],
        _row,
        as_json=as_json,
    )


def score_lines(result: tfforensics.Identification) -> list[str]:
    shown = [
        f"{round(score.pce)} {score.camera}"
        + (f" (turned {score.turn}°)" if score.turn and score.pce >= result.threshold else "")
        for score in result.scores[: 1 + _CONTROLS_SHOWN]
    ]
    hidden = len(result.scores) - len(shown)
    return shown + ([f"and {hidden} lower"] if hidden else [])


def _row(result: tfforensics.Identification) -> list[object]:
    answer = [verdict(result.verdict), *filter(None, [result.camera])]
    return [lines(answer), lines(score_lines(result)), result.reason]
