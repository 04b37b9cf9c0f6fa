"""The command line. It parses, calls the package's functions, and shows what they return."""

import gc
import io
import sys
import warnings
from typing import Annotated

import typer

import tfforensics
from tfforensics._runtime.memory import share_heaps
from tfforensics._runtime.parallel import CORES
from tfforensics.cli import (
    cameras,
    case,
    cluster,
    compare,
    demo,
    enroll,
    examine,
    example,
    identify,
    inspect,
    iso,
    lens,
    locate,
    serving,
    train,
)
from tfforensics.cli.output import note, show_log, with_flags
from tfforensics.errors import ForensicsError, UsageError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich's help shows each flag as if it took a value
)
app.command()(example.example)
app.command()(inspect.inspect)
app.command()(enroll.enroll)
app.command()(enroll.calibrate)
app.command()(identify.identify)
app.command()(compare.compare)
app.command()(locate.locate)
app.command()(iso.iso)
app.command()(lens.lens)
app.command()(cluster.cluster)
app.command()(examine.examine)
app.command()(demo.demo)
app.command()(train.train)
app.command()(serving.export)
app.command()(serving.serve)
app.add_typer(cameras.app, name="cameras")
app.add_typer(case.app, name="case")


@app.callback(invoke_without_command=True)
def _root(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Tell which camera took a photo, where it was altered, at what ISO, and what the lens did."""
    if version:
        typer.echo(f"tfforensics {tfforensics.__version__}")
        raise typer.Exit


def main() -> None:
    run(app, "tfforensics")


def run(commands: typer.Typer, name: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # a photo's real faults become its error
    show_log()
    share_heaps(CORES)
    gc.set_threshold(100_000)  # collections find nothing while the libraries load
    try:
        commands(prog_name=name)
    except ForensicsError as error:
        note(f"Error: {with_flags(str(error))}", "red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        note("Error: there is not enough memory for this.", "red")
        sys.exit(1)
    except OSError as error:  # such as a full disk under standard output
        note(f"Error: {error}", "red")
        sys.exit(1)
    finally:
        gc.freeze()  # nor at exit, where they take a tenth of a second
