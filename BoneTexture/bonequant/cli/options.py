"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from bonequant.settings.errors import InputError
from bonequant.settings.scanco import ScancoCalibration as ScancoLine
from bonequant.settings.units import Calibration, Units

Scan = Annotated[Path, typer.Argument(help="A scan file or a DICOM folder.")]
UnitsOption = Annotated[
    Units | None, typer.Option(case_sensitive=False, help="If the file does not state them.")
]
Series = Annotated[str | None, typer.Option(help="Which series of a DICOM folder with several.")]
VoxelMm = Annotated[float | None, typer.Option(help="The voxel size of a TIFF or BMP stack.")]
Labels = Annotated[
    Path | None, typer.Option(help="A table, or another tool's file, that names the labels.")
]
ProtocolOption = Annotated[
    str | None,
    typer.Option(help="foot-ct, hrpqct-cortex, hip-ct, cartilage-mri or a protocol file."),
]
Sweep = Annotated[bool, typer.Option("--sweep", help="Add a grid of texture settings.")]
AlreadyTrabecular = Annotated[
    bool, typer.Option("--already-trabecular", help="The regions hold no cortex.")
]
CalibrationFile = Annotated[
    Path | None, typer.Option(help="A file that `bonequant calibrate` wrote.")
]
ScancoCalibration = Annotated[
    tuple[float, float, float] | None,
    typer.Option(
        metavar="MU_WATER SLOPE INTERCEPT", help="From the header or log of the scan's AIM file."
    ),
]


def chosen_calibration(
    file: Path | None, scanco: tuple[float, float, float] | None
) -> Calibration | ScancoLine | None:
    if file and scanco:
        raise InputError("Give --calibration or --scanco-calibration, not both.")
    if scanco:
        return ScancoLine(mu_water=scanco[0], slope=scanco[1], intercept=scanco[2])
    if file:
        from bonequant.settings.calibrating import read_calibration

        return read_calibration(file)
    return None


def protect_inputs(output: Path | None, *inputs: Path | str | None) -> None:
    """Refuse an output that would replace one of the command's own inputs."""
    for given in filter(None, inputs):
        if output and output.resolve() == Path(given).resolve():
            raise InputError(f"The output would replace the input {given}. Choose another name.")


def protect_corrections(output: Path | None) -> None:
    """Refuse to write regions over any that someone may have drawn or corrected."""
    from bonequant.io.formats import ending, stem, volume_files
    from bonequant.io.segmentations import saved_by_another_program

    if output is None:
        return
    if output.is_dir():  # masks that this run does not replace would be taken for its own
        files = volume_files(output)
    elif ending(output) == "aim":  # each segment gets a file, and nothing marks one as ours
        files = [at for at in volume_files(output.parent) if at.name.startswith(f"{stem(output)}_")]
        files = [at for at in (output, *files) if ending(at) == "aim" and at.exists()]
    else:
        files = [output] if saved_by_another_program(output) else []
    if files:
        raise InputError(
            f"{files[0]} exists, and may hold corrections. Choose another name, or delete it."
        )
