"""`bonequant convert`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bonequant.cli import options
from bonequant.settings.errors import InputError
from bonequant.settings.scanco import ScancoCalibration
from bonequant.settings.units import Units

app = typer.Typer()


@app.command()
def convert(
    source: Annotated[Path, typer.Argument(help="A scan, a DICOM folder, or regions.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Its ending sets the format.")],
    units: Annotated[
        Units | None,
        typer.Option(case_sensitive=False, help="Converts to these, or names unstated ones."),
    ] = None,
    series: options.Series = None,
    voxel_mm: options.VoxelMm = None,
    calibration: options.CalibrationFile = None,
    scanco_calibration: options.ScancoCalibration = None,
    mu_scaling: Annotated[float, typer.Option(help="Goes with --scanco-calibration.")] = 8192,
    native: Annotated[
        bool, typer.Option("--native", help="A NIfTI or NRRD holds Scanco's native numbers.")
    ] = False,
    regions: Annotated[
        bool, typer.Option("--regions", help="The source is a label map or a folder of masks.")
    ] = False,
    labels: options.Labels = None,
) -> None:
    """Convert a scan or its regions to another format, keeping position, units and calibration."""
    from bonequant.api import files
    from bonequant.io.formats import ending

    options.protect_inputs(output, source)
    if regions or labels or "seg.nrrd" in (ending(source), ending(output)):
        options.protect_corrections(output)
        for path in files.write_regions(files.read_regions(source, labels=labels), output):
            print(f"Wrote {path}")
        return
    if ending(output) == "aim":
        raise InputError("Only masks are written as AIM. If this is a label map, add --regions.")
    if native and not scanco_calibration:
        raise InputError("--native needs --scanco-calibration MU_WATER SLOPE INTERCEPT.")
    line = options.chosen_calibration(calibration, scanco_calibration)
    if isinstance(line, ScancoCalibration):
        line = replace(line, mu_scaling=mu_scaling, native=native)
    image = files.read_image(
        source, units=units, calibration=line, series=series, voxel_mm=voxel_mm
    )
    files.write_image(image, output)
    print(f"Wrote {output}, in {image.units.label if image.units else 'unstated units'}")
