"""From a folder or a manifest to the list of cases."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from bonequant.api.files import read_table
from bonequant.batch.cases import PlannedCase
from bonequant.batch.discovery import discover
from bonequant.batch.manifest import manifest_cases
from bonequant.cohort.hints import names_a_person
from bonequant.io.contents import Contents
from bonequant.io.formats import SCANCO, ending, existing
from bonequant.io.privacy import lies_beside_dicom, pseudonym
from bonequant.io.stacks import is_stack
from bonequant.settings.batch import BatchSettings
from bonequant.settings.errors import InputError
from bonequant.settings.progress import Progress, silent

MANIFEST = "manifest.csv"
_MOST_VISITS = 5  # an id that more studies share, and most of the cohort, is a placeholder


def plan_cases(
    source: Any,
    settings: BatchSettings,
    progress: Progress = silent,
    contents: Contents | None = None,
) -> list[PlannedCase]:
    """`source` is a folder, a manifest or a data frame. A folder's manifest.csv speaks for it."""
    path = existing(source).resolve() if isinstance(source, str | Path) else None
    if path and (path / MANIFEST).is_file():
        path /= MANIFEST
    if path and path.is_dir():
        found = [(case, False) for case in discover(path, settings.series, progress)]
    elif path and ending(path):
        raise InputError(f"{path.name} is one scan. A batch takes a folder or a manifest.")
    else:
        found = manifest_cases(read_table(path or source), path.parent if path else Path.cwd())
    if not any(case.scan for case, _ in found):
        raise InputError(f"{path or 'The manifest'} holds no scans.")
    for done, (case, _named) in enumerate(found):
        progress(done / len(found), "Checking the cases")
        try:
            _inspect(case, settings.series)
        except InputError as error:
            case.problem = case.problem or str(error)
    _give_pseudonyms([case for case, named in found if not named], contents or Contents())
    _separate_namesakes(found)
    cases = [case for case, _ in found]
    if not any(map(names_a_person, {name for case in cases for name in case.columns})):
        _join_people(cases)
    return cases


def _inspect(case: PlannedCase, rule: str) -> None:
    """Choose a DICOM scan's series, and learn whom the header names."""
    if case.scan is None or case.study:
        return
    if case.scan.exists() and is_stack(case.scan):
        pass  # pictures have no header to look into
    elif not ending(case.scan) or case.scan.is_dir():
        from bonequant.io.dicom import series_at

        case.private = True
        own_series = case.scan.is_file() and not case.series
        case.take_series(
            series_at(existing(case.scan), None if own_series else case.series or rule)
        )
    elif ending(existing(case.scan)) in SCANCO:
        from bonequant.io.scanco import read_scanco_identity

        name, case.study = read_scanco_identity(case.scan)
        case.patient = {"PatientName": name} if name else {}
        case.private = case.private or bool(name)
    else:
        case.private = case.private or lies_beside_dicom(case.scan)
    if case.regions:
        existing(case.regions)


def _give_pseudonyms(cases: list[PlannedCase], contents: Contents) -> None:
    """A pseudonym follows from the study or the content, so moving or adding files changes none."""
    private = [case for case in cases if case.private]
    studies = Counter(case.study for case in private)
    for case in private:
        if case.scan and ending(case.scan) in SCANCO and case.patient:
            from bonequant.io.scanco import scanco_case_name

            case.name = scanco_case_name(case.scan, case.patient["PatientName"], case.study)
        elif case.study and studies[case.study] == 1:
            case.name = pseudonym("case", case.study)
        else:
            case.take_stamp(contents)
            case.name = pseudonym("case", case.stamp or str(case.scan or case.regions))


def _separate_namesakes(found: list[tuple[PlannedCase, bool]]) -> None:
    """Names become file names, which Windows and macOS do not tell apart by their case."""
    counts = Counter(case.name.casefold() for case, _ in found)
    seen: Counter[str] = Counter()
    for case, named in found:
        if counts[key := case.name.casefold()] > 1:
            if named:
                raise InputError(
                    f"The manifest has {counts[key]} cases called '{case.name}'. Give each scan "
                    "its own case, and a person's scans the same value in a column 'person'."
                )
            seen[key] += 1
            case.problem = "Several scans would get this name. Name the cases in a manifest."
            case.name += f" ({seen[key]})"


def _join_people(cases: list[PlannedCase]) -> None:
    """Where headers show that a patient has several cases, say so, lest a split part them."""
    claims = Counter(_who(case) for case in cases)
    first: dict[tuple[str, str], str] = {}
    people = {}
    for case in sorted(cases, key=lambda case: (case.date, case.study)):
        who = _who(case)
        if case.scan and who and claims[who] <= max(_MOST_VISITS, len(cases) / 2):
            people[case.name] = first.setdefault(who, pseudonym("person", case.study))
    if len(first) < len(people):
        for case in cases:
            case.columns["person"] = people.get(case.name, case.name)


def _who(case: PlannedCase) -> tuple[str, str] | None:
    """Anonymisers leave a word or zeros where the id was, which tell nobody apart."""
    id, name = (case.patient.get(key, "") for key in ("PatientID", "PatientName"))
    born = case.patient.get("PatientBirthDate", "")
    for known in (id, name):
        if re.search("[1-9]", known):
            return known, born
    return (name, born) if re.search(r"\w[\^ ,]+\w", name) and (born or not id) else None
