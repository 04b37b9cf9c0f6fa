"""``tfforensics train``."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import note, print_json, progress_bars, say


def train(
    method: Annotated[
        Literal[
            "cae",
            "vae",
            "mandelli",
            "kirchner",
            "lukas",
            "extractor",
            "lens-cae",
            "lens-vae",
            "splicing",
        ],
        Argument(help="What to train."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where the model and its logs go.")],
    data: Annotated[
        Path | None,
        Argument(
            metavar="[DATA]",
            help="A folder for each camera, or for lens-* and splicing any photos.",
        ),
    ] = None,
    head: Annotated[
        Literal["discriminator", "svm"], Option(help="What reads an autoencoder's latent.")
    ] = "discriminator",
    detector: Annotated[
        Literal["mask", "reconstruction"], Option(help="Which of the paper's two a lens model is.")
    ] = "mask",
    schedule: Annotated[
        Literal["quick", "paper"], Option(help="paper is Adam at 0.01 for 2,000 epochs.")
    ] = "quick",
    epochs: Annotated[int | None, Option(help="Replaces the schedule's epochs.")] = None,
    steps: Annotated[int | None, Option(help="Replaces its batches in an epoch.")] = None,
    seed: Annotated[int, Option(help="Decides the split, first weights and batches.")] = 0,
    alpha: Annotated[float, Option(help="The significance of a model's threshold.")] = 0.05,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the prepared photos here, for later runs.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Train a model for `identify` or `lens`, or a shipped one again. Repeat it to resume."""
    with progress_bars() as progress:
        result = tfforensics.train(
            method,
            data,
            out=out,
            head=head,
            detector=detector,
            schedule=schedule,
            epochs=epochs,
            steps=steps,
            seed=seed,
            alpha=alpha,
            cache=cache,
            progress=progress,
        )
    for failure in result.failures:
        note(f"Error: {failure.path}: {failure.error}", "red")
    if isinstance(result, tfforensics.TrainedLensModel):
        summary = f"{result.photos} photos, {result.masked} of them with masks"
    elif isinstance(result, tfforensics.TrainedDetector):
        summary = f"{result.photos} photos"
    elif isinstance(result, tfforensics.TrainedExtractor):
        summary = f"{len(result.cameras)} real camera(s)"
    else:
        summary = (
            f"{len(result.cameras)} cameras, with the right one first for "
            f"{result.validation_accuracy:.0%} of the validation photos"
        )
        for first, second in result.confused:
            note(f"The model cannot tell {first} from {second}, so neither will match.", "yellow")
    if as_json:
        print_json(result)
    else:
        say(f"Wrote {result.path}: {summary}.")
    raise typer.Exit(int(bool(result.failures)))
