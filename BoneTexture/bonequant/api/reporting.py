"""Reports on a case, a batch or a model. Each is one HTML file, whose path is returned."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bonequant.api.files import read_image, read_regions
from bonequant.io.privacy import is_from_scanner, is_pseudonym, without_identity
from bonequant.settings.case import Case
from bonequant.settings.progress import Progress, silent, span
from bonequant.settings.protocol import Protocol
from bonequant.settings.units import Units


def case_report(
    scan: Any,
    regions: Any,
    path: str | Path,
    *,
    protocol: str | Path | Protocol | None = None,
    units: Units | str | None = None,
    case: Case | None = None,
    model: Any = None,
    values: dict[str, Any] | None = None,
    progress: Progress = silent,
) -> str:
    """Measure a scan and report on it. `values` are the clinical ones that `model` needs."""
    from bonequant.api.measuring import analyse
    from bonequant.api.modelling import protocol_of
    from bonequant.reports.case import write_case_report

    image = read_image(scan, units=units, around=regions)
    given = None if regions is None else read_regions(regions, like=image.grid)
    if is_from_scanner(image.header):
        # In Slicer, a scan is named after its series' description or its file.
        image = image if is_pseudonym(image.name) else replace(image, name="without a name")
        given = given and without_identity(given, case.exclude if case else ())
    protocol = protocol or (protocol_of(model) if model else None)
    result = analyse(image, given, protocol=protocol, case=case, progress=span(progress, 0, 0.8))
    progress(0.8, "Drawing the report")
    return str(write_case_report(image, given, result, path, model=model, clinical=values))


def batch_report(
    folder: str | Path, path: str | Path | None = None, *, progress: Progress = silent
) -> str:
    """A contact sheet of a batch's cases, outliers first. It goes into `folder` by default."""
    from bonequant.reports.batch import write_batch_report

    return str(write_batch_report(Path(folder), path or Path(folder, "report.html"), progress))


def model_report(model: Any, path: str | Path) -> str:
    """A model's cohort, validation and figures, arranged by TRIPOD+AI."""
    from bonequant.reports.model import write_model_report

    return str(write_model_report(model, path))
