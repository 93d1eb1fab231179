"""What a CT series' values mean: conventional HU, or something that only looks like them."""

import re
from collections.abc import Callable

Text = Callable[[str], str]  # a tag's value by its keyword

# Makers that predate DICOM's multi-energy tags say so only in the description.
_KINDS = {
    "virtual non-contrast": r"MAT_REMOVED|MAT_MODIFIED|HU_MOD|\b(VNC|VUE)\b|VIRTUAL.?(NON|UN)",
    "material": r"MAT_(SPECIFIC|FRACTIONAL|VALUE_BASED)|EFF_ATOMIC|ELECTRON_DENSITY|\bZ.?EFF"
    r"|\b(VNCA|IODINE|URIC|EDW?)\b|CALCIUM.?SUPP"
    r"|\b(WATER|HAP|CALCIUM|FAT) ?\((WATER|HAP|IOD|CALC|FAT)",
    "monoenergetic": r"\bVMI\b|\d ?KEV\b|\bMONO.?E",
}
_NONE_GIVEN = r"(NO|NON|NONE|NIL|N/?A|NATIVE?|OHNE|SANS|WITHOUT|0+)\b.*|"
_WITH_CONTRAST = r"\+ ?C\b|\bC ?\+|\b(ARTERIAL|VENOUS|PORTAL|CTA|CECT|KM|CONTRAST|ANGIO\w*)\b"
_WITHOUT_CONTRAST = r"\b(NO|NON|PRE|WO|W/O|WITHOUT|OHNE)\W*(IV\W*)?(CONTRAST|KM)|\b(NATIV|PLAIN)"


def describe_values(text: Text) -> dict[str, str]:
    """The header facts `spectral` and `contrast`, where a series has them."""
    description = text("SeriesDescription").upper().replace("_", " ")
    said = f"{text('ImageType')} {text('FrameType')} {text('RescaleType')} {description}"
    facts = {}
    if text("Modality") == "CT":
        energy = text("MonoenergeticEnergyEquivalent")
        kinds = [kind for kind, pattern in _KINDS.items() if re.search(pattern, said)]
        if kind := next(iter(kinds), "monoenergetic" if energy else ""):
            stated = re.search(r"(\d+) ?KEV", description)
            kev = energy or (stated[1] if stated else "")
            facts["spectral"] = f"{float(kev):g} keV" if kind == "monoenergetic" and kev else kind
    agent = text("ContrastBolusAgent").upper()
    has_volume = re.search("[1-9]", text("ContrastBolusVolume"))
    given = not re.fullmatch(_NONE_GIVEN, agent) or text("ContrastBolusAgentSequence") or has_volume
    # A scanner may copy the agent into every series of a study, also those made before it ran in.
    if (given or re.search(_WITH_CONTRAST, description)) and not re.search(
        _WITHOUT_CONTRAST, description
    ):
        facts["contrast"] = "yes"
    return facts
