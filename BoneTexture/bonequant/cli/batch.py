"""`bonequant batch`."""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from bonequant.cli import options
from bonequant.cli.terminal import progress_bar
from bonequant.settings.errors import InputError

app = typer.Typer()

_SHOWN = 10


@app.command()
def batch(
    source: Annotated[Path, typer.Argument(help="A manifest, or a folder of scans or studies.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The folder for the results.")
    ] = None,
    protocol: options.ProtocolOption = None,
    segmenter: Annotated[str, typer.Option(help="Segments the scans that have no regions.")] = "",
    model: Annotated[str, typer.Option(help="Classifies the cases.")] = "",
    sweep: options.Sweep = False,
    already_trabecular: options.AlreadyTrabecular = False,
    series: Annotated[
        str, typer.Option(help="The DICOM series: thinnest, kernel:WORD or description:WORD.")
    ] = "thinnest",
    units: options.UnitsOption = None,
    labels: options.Labels = None,
    voxel_mm: options.VoxelMm = None,
    calibration: options.CalibrationFile = None,
    scanco_calibration: options.ScancoCalibration = None,
    workers: Annotated[int, typer.Option(help="0 fits them to the cores and the memory.")] = 0,
    device: Annotated[str, typer.Option(help="For the segmenter: auto, cpu or cuda.")] = "auto",
    scheduler: Annotated[str, typer.Option(help="A Dask scheduler's address.")] = "",
    plan: Annotated[
        Path | None, typer.Option(help="Only write the plan, as a manifest to check and edit.")
    ] = None,
) -> None:
    """Segment, measure and classify a cohort. Run it again to resume.

    Exits with 1 if some cases failed.
    """
    from dataclasses import replace

    from bonequant.api.batches import plan_batch, run_batch
    from bonequant.settings.batch import BatchSettings
    from bonequant.settings.plain import from_plain

    given = {"protocol": protocol or "", "segmenter": segmenter, "model": model, "series": series}
    settings = replace(
        from_plain(BatchSettings, given | {"device": device, "scheduler": scheduler}),
        sweep=sweep,
        already_trabecular=already_trabecular,
        units=units,
        labels=labels,
        voxel_mm=voxel_mm,
        calibration=options.chosen_calibration(calibration, scanco_calibration),
        workers=workers,
    )
    if plan:
        options.protect_inputs(plan, source, source / "manifest.csv", labels)
        with progress_bar() as progress:
            table = plan_batch(source, settings, progress)
        _write_plan(table, plan)
        _show_plan(table.to_dict("records"))
        print(f"Wrote {plan}. Check it, edit it if need be, and run it as the manifest.")
        return
    if output is None:
        raise InputError(
            "Give a folder for the results with -o, or a file for the plan with --plan."
        )
    with progress_bar() as progress:
        result = run_batch(source, output, settings, progress, on_plan=_show_plan)
    _show_result(result)
    if result.failed:
        raise typer.Exit(1)


def _write_plan(table: Any, path: Path) -> None:
    from bonequant.api.files import write_table
    from bonequant.io.table_rows import read_rows

    with TemporaryDirectory() as folder:
        write_table(table, fresh := Path(folder, path.name))
        if path.exists() and read_rows(path).rows != read_rows(fresh).rows:
            raise InputError(f"{path} exists, and may hold your edits. Delete it, or name another.")
    write_table(table, path)


def _show_plan(rows: list[Any]) -> None:
    pairings = Counter(row["pairing"] or "none" for row in rows)
    how = ", ".join(f"{pairing} ({count})" for pairing, count in pairings.items())
    print(f"Cases: {len(rows)}. Regions: {how}.")
    for row in rows[:_SHOWN]:
        scan = f"series {row['series']}" if row["series"] else Path(row["scan"]).name
        print(
            f"  {row['case']}: {scan} + {Path(row['regions']).name or row['pairing'] or 'nothing'}"
        )
    if len(rows) > _SHOWN:
        print(f"  and {len(rows) - _SHOWN} more, which --plan FILE lists")
    if problems := sum(bool(row["problem"]) for row in rows):
        print(f"Cases with a problem: {problems}.")
    sys.stdout.flush()


def _show_result(result: Any) -> None:
    earlier = f" ({result.reused} from an earlier run)" if result.reused else ""
    print(f"Wrote {result.features}. Cases measured: {result.measured}{earlier}.")
    if result.predictions:
        print(f"Wrote {result.predictions}.")
    if result.key:
        print(f"Wrote {result.key}. It names patients: do not share it with the results.")
    for note in result.notes:
        print(note)
    if result.failed:
        print(f"Cases failed: {result.failed}. See {result.failures}.", file=sys.stderr)
