"""The units of clinical values: how they are spelled, and which convert into which."""

import re
from unicodedata import normalize

# For each kind of quantity, the size of its units. Moles and grams are different kinds, since
# the factor between them depends on the substance.
_KINDS: tuple[dict[str, float], ...] = (
    {"kg": 1, "g": 1e-3, "lb": 0.45359237},
    {"m": 1, "cm": 1e-2, "mm": 1e-3, "µm": 1e-6, "in": 0.0254},
    {"years": 365.25, "months": 365.25 / 12, "weeks": 7, "days": 1},
    {"g/dL": 10, "g/L": 1, "mg/dL": 1e-2, "mg/L": 1e-3, "ng/mL": 1e-6, "pg/mL": 1e-9},
    {"mmol/L": 1, "µmol/L": 1e-3, "nmol/L": 1e-6, "pmol/L": 1e-9},
    {"U/L": 1, "µkat/L": 60},
    {"g/cm²": 1, "mg/cm²": 1e-3},
    {"g/cm³": 1, "mg/cm³": 1e-3},
    {"cm²": 100, "mm²": 1},
    {"cm³": 1000, "mm³": 1},
    {"kg/m²": 1},
    {"°": 1},
    {"%": 1},
    {"HU": 1},
)
_OTHER_SPELLINGS = {
    "kg": "kgs kilogram kilograms",
    "lb": "lbs pound pounds",
    "in": "inch inches",
    "µm": "micron microns",
    "years": "year yr yrs y",
    "months": "month mo",
    "weeks": "week wk",
    "days": "day",
    "ng/mL": "ug/l mcg/l",
    "pg/mL": "ng/l",
    "U/L": "iu/l",
    "mg/cm³": "mg/cc",
    "°": "deg degrees",
}
# At the end of a name these are as likely to mean "male", "group", "included" or an axis.
_UNSURE_ENDINGS = ("m", "g", "in", "y", "mo", "day", "week", "month", "year")
_BRACKETS = re.compile(r"(.*?)\s*[(\[]([^=()]+)[)\]]\s*")


def _key(spelling: str) -> str:
    plain = normalize("NFKC", spelling).casefold().replace("μ", "u").replace("^", "")
    return re.sub(r"[\s/._]+", "_", plain).strip("_")


_UNITS = {_key(unit): unit for kind in _KINDS for unit in kind}
_UNITS |= {_key(word): unit for unit, words in _OTHER_SPELLINGS.items() for word in words.split()}


def is_unit(spelling: str) -> bool:
    return _key(spelling) in _UNITS


def standard_unit(spelling: str) -> str:
    """`lbs` gives `lb`, and `mg/dl` gives `mg/dL`. An unknown unit stays as it is."""
    return _UNITS.get(_key(spelling), spelling.strip())


def split_unit(name: str) -> tuple[str, str]:
    """A column's name without its unit, and the unit: from `Weight (lb)` or `calcium_mg_dl`."""
    if bracketed := _BRACKETS.fullmatch(normalize("NFKC", name)):
        return bracketed[1], standard_unit(bracketed[2])
    for gap in re.finditer(r"(?<=[^\s._,])[\s._,]+", name):
        stem, ending = name[: gap.start()], _key(name[gap.end() :])
        sure = ending not in _UNSURE_ENDINGS or stem.casefold() == "height"
        if ending in _UNITS and sure:
            return stem, _UNITS[ending]
    return name, ""


def conversion(given: str, wanted: str) -> float | None:
    """What to multiply by to get from one unit to another, or None if no factor is known."""
    given, wanted = standard_unit(given), standard_unit(wanted)
    if given.casefold() == wanted.casefold():
        return 1.0
    kinds = (kind for kind in _KINDS if given in kind and wanted in kind)
    return next((kind[given] / kind[wanted] for kind in kinds), None)
