"""The entry point."""

import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from bonequant import __version__
from bonequant.cli import (
    batch,
    calibrate,
    columns,
    convert,
    geometry,
    maps,
    measure,
    predict,
    report,
    segment,
    segment_training,
    simulate,
    stats,
    train,
)
from bonequant.settings.errors import BoneQuantError

app = typer.Typer(
    help="From a bone scan to segments, density, texture and validated predictions.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_MAIN_ROAD = (segment, measure, columns, train, predict, batch, stats, report)
for module in (*_MAIN_ROAD, maps, geometry, calibrate, convert, segment_training, simulate):
    app.add_typer(module.app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"BoneQuant {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Windows writes to files in a code page with no ≤
    try:
        app(arguments, prog_name="bonequant")
    except BoneQuantError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print(
            "Error: There is too little memory. Close other programs, or crop the scan.",
            file=sys.stderr,
        )
        sys.exit(2)
