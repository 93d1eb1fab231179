"""`bonequant segment`."""

from pathlib import Path
from typing import Annotated

import typer

from bonequant.cli.options import (
    Scan,
    Series,
    UnitsOption,
    VoxelMm,
    protect_corrections,
    protect_inputs,
)
from bonequant.cli.terminal import progress_bar

app = typer.Typer()


@app.command()
def segment(
    scan: Scan,
    model: Annotated[str, typer.Option(help="cortex, bones, foot, hip or a segmenter file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .seg.nrrd to write.")],
    units: UnitsOption = None,
    series: Series = None,
    voxel_mm: VoxelMm = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
) -> None:
    """Segment a scan with a U-Net."""
    from bonequant.api import files, segmenting

    protect_inputs(output, scan, model)
    protect_corrections(output)
    with progress_bar() as progress:
        image = files.read_image(
            scan, units=units, series=series, voxel_mm=voxel_mm, progress=progress
        )
        regions = segmenting.segment(image, model=model, device=device, progress=progress)
    files.write_regions(regions, output)
    print(f"Wrote {output}: {', '.join(regions.names)}", *regions.notes, sep="\n")
