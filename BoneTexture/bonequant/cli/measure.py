"""`bonequant measure`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from bonequant.cli import options
from bonequant.cli.cohort_options import split_list
from bonequant.cli.terminal import progress_bar
from bonequant.settings.errors import InputError

app = typer.Typer()


@app.command()
def measure(
    scan: options.Scan,
    output: Annotated[Path, typer.Option("--output", "-o", help="The table to write.")],
    regions: Annotated[
        Path | None,
        typer.Argument(help="A .seg.nrrd, label map, folder of masks, SEG or RTSTRUCT."),
    ] = None,
    protocol: options.ProtocolOption = None,
    units: options.UnitsOption = None,
    labels: options.Labels = None,
    levels: Annotated[int | None, typer.Option(help="Grey levels for texture.")] = None,
    range: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="A fixed grey range for texture."),
    ] = None,
    distance: Annotated[int | None, typer.Option(help="The GLCM's offset in voxels.")] = None,
    sweep: options.Sweep = False,
    already_trabecular: options.AlreadyTrabecular = False,
    calibration: options.CalibrationFile = None,
    scanco_calibration: options.ScancoCalibration = None,
    series: options.Series = None,
    voxel_mm: options.VoxelMm = None,
    case: Annotated[str, typer.Option(help="The case's name in the table.")] = "",
    site: Annotated[str, typer.Option(help="Such as distal_radius.")] = "",
    index_side: Annotated[str, typer.Option(help="left or right: the side under study.")] = "",
    exclude: Annotated[str, typer.Option(metavar="A,B", help="Bones to leave out.")] = "",
    length: Annotated[
        list[str] | None, typer.Option(metavar="BONE=MM", help="A bone's length, if out of view.")
    ] = None,
    markups: Annotated[
        list[Path] | None, typer.Option(help="Slicer points, lines or ROIs (.mrk.json).")
    ] = None,
    parts: Annotated[
        Path | None, typer.Option(help="A folder for the derived parts, markups and maps.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="An HTML report to write.")] = None,
    picture: Annotated[
        Path | None, typer.Option(help="A PNG of the regions' outlines to write.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Measure as this model needs, and report its prediction.")
    ] = None,
) -> None:
    """Measure density and texture in each region of a scan."""
    from bonequant.api import files, measuring
    from bonequant.io.label_names import read_label_names
    from bonequant.io.markups import read_markups
    from bonequant.io.privacy import is_from_scanner, without_identity
    from bonequant.settings.case import Case
    from bonequant.settings.plain import from_plain
    from bonequant.settings.protocol import load_protocol

    if regions is None and not markups:
        raise InputError("Give the REGIONS to measure, or boxes with --markups.")
    for target in (output, report, picture):
        options.protect_inputs(target, scan, regions, labels, protocol)
    options.protect_corrections(parts)
    if model and not protocol:
        from bonequant.api.modelling import protocol_of

        chosen = protocol_of(model)
    else:
        chosen = load_protocol(protocol)
    settings = chosen.adjusted(
        levels=levels,
        range=range,
        distance=distance,
        sweep=sweep,
        already_trabecular=already_trabecular,
    )
    known = {"name": case, "site": site, "index_side": index_side, "lengths_mm": _lengths(length)}
    about = replace(
        from_plain(Case, known),
        exclude=tuple(split_list(exclude)),
        markups=tuple(markup for file in markups or () for markup in read_markups(file)),
    )
    line = options.chosen_calibration(calibration, scanco_calibration)
    image = files.read_image(
        scan, units=units, calibration=line, series=series, voxel_mm=voxel_mm, around=regions
    )
    segments = (
        None if regions is None else files.read_regions(regions, labels=labels, like=image.grid)
    )
    if segments is not None and is_from_scanner(image.header):
        typed = read_label_names(labels).values() if labels else ()
        segments = without_identity(segments, (*typed, *about.exclude))
    with progress_bar() as progress:
        result = measuring.analyse(
            image,
            segments,
            protocol=settings,
            case=about,
            pictures=bool(parts or report or picture),
            progress=progress,
        )
    files.write_table(result.table, output)
    print(f"Wrote {output}: {len(result.table)} rows")
    if parts:
        result.save_parts(parts)
    if picture:
        from bonequant.reports.overlays import draw_overlay

        draw_overlay(image, segments or result.parts).save(picture)
    if report:
        from bonequant.reports.case import write_case_report

        write_case_report(image, segments, result, report, model=model)


def _lengths(given: list[str] | None) -> dict[str, Any]:
    lengths = {}
    for entry in given or ():
        bone, _, mm = entry.partition("=")
        try:
            lengths[bone.strip()] = float(mm)
        except ValueError:
            raise InputError(f"--length takes BONE=MM, as in tibia=365, not '{entry}'.") from None
    return lengths
