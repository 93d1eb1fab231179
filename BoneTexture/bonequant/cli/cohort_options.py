"""Options that say how to read a study's tables."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from bonequant.settings.column_plan import read_plan
from bonequant.settings.errors import InputError
from bonequant.settings.plain import to_plain
from bonequant.settings.training import WHO_OUTCOMES

Table = Annotated[Path, typer.Argument(help="A table of features, clinical values or both.")]
Clinical = Annotated[Path | None, typer.Option(help="A clinical table to join to it.")]
Outcome = Annotated[
    str, typer.Option(metavar="COL", help=f"A column, or from T-scores: {', '.join(WHO_OUTCOMES)}.")
]
Positive = Annotated[str, typer.Option(metavar="VALUE", help="The outcome's positive value.")]
Negative = Annotated[
    str, typer.Option(metavar="A,B", help="Its negative values. Any other is left out.")
]
Include = Annotated[
    str, typer.Option(metavar="A,B", help="Columns to use, although they look like leaks.")
]
Exclude = Annotated[str, typer.Option(metavar="A,B", help="Columns to leave out.")]
Missing = Annotated[
    list[str] | None, typer.Option(metavar="COL:CODE,...", help="Missing values: alp:-9,999.")
]
Censored = Annotated[str, typer.Option(help="What stands in for <5: limit, half or missing.")]
Columns = Annotated[Path | None, typer.Option(help="A plan saved by `bonequant columns`.")]
TScores = Annotated[str, typer.Option(metavar="A,B", help="The T-score columns, if not found.")]
Id = Annotated[str, typer.Option(metavar="COL", help="The person's column, if not found.")]
Group = Annotated[str, typer.Option(metavar="COL", help="The matched pair's column.")]
Codes = Annotated[
    list[str] | None,
    typer.Option(metavar="COL:CODE=WORD,...", help="What codes mean: sex:1=male,2=female."),
]
Site = Annotated[str, typer.Option(help="The one site to use, or all.")]
Side = Annotated[str, typer.Option(help="left, right or both, for scans that show two sides.")]
Dates = Annotated[
    str, typer.Option(metavar="SCAN,CLINICAL", help="Two date columns, to match the nearest.")
]
MaxDays = Annotated[int, typer.Option(help="How far apart matched dates may be.")]


def split_list(text: str) -> list[str]:
    """Split at commas, except those within brackets, as in `Sex (M=1, F=2)`."""
    return [item.strip() for item in re.split(r",(?![^(]*\))", text) if item.strip()]


def planned(file: Path | None, missing: list[str] | None, outcome: str = "") -> dict[str, Any]:
    """The plain settings for --columns and --missing."""
    codes = {}
    for entry in missing or ():
        column, _, listed = entry.rpartition(":")
        if not column:
            raise InputError(f"--missing takes the form alp:-9,999, not '{entry}'.")
        codes[column.strip()] = split_list(listed)
    return {"missing": codes, "columns": to_plain(read_plan(file, outcome)) if file else {}}


def parse_codes(given: list[str] | None) -> dict[str, dict[str, str]]:
    codes: dict[str, dict[str, str]] = {}
    for entry in given or ():
        column, _, book = entry.rpartition(":")
        pairs = [[word.strip() for word in item.split("=")] for item in split_list(book)]
        if not (column and pairs and all(len(pair) == 2 and all(pair) for pair in pairs)):
            raise InputError(f"--codes takes the form sex:1=male,2=female, not '{entry}'.")
        codes.setdefault(column.strip(), {}).update((pair[0], pair[1]) for pair in pairs)
    return codes
