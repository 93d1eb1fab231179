"""A methods paragraph, written from the settings that made a table."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from bonequant import __version__
from bonequant.settings.columns import CORRECTED, PROVENANCE
from bonequant.settings.protocol import Protocol
from bonequant.settings.texture import TextureSettings
from bonequant.settings.units import Units, units_label

Facts = Mapping[str, Sequence[str]]  # the distinct values of each provenance column


def facts_of(table: pd.DataFrame) -> Facts:
    columns = (table[name].dropna() for name in PROVENANCE if name in table)
    return {
        column.name: sorted({f"{v:g}" if isinstance(v, float) else str(v) for v in column} - {""})
        for column in columns
    }


def measuring_methods(facts: Facts, software: str = f"BoneQuant {__version__}") -> str:
    if not facts.get("settings"):
        return "The table does not record how its features were measured."
    sentences = list(_scans(facts))
    for stored in facts["settings"]:
        protocol = Protocol.from_json(stored)
        sentences.append(
            f"They were measured with {software}, protocol {protocol.name} "
            f"(settings {protocol.settings_id})."
        )
        sentences += _parts(protocol)
        uncalibrated = protocol.uncalibrated_range and Units.MGHA not in facts["units"]
        shown = protocol.adjusted(range=protocol.uncalibrated_range) if uncalibrated else protocol
        sentences += _texture(shown.texture)
        if protocol.sweep:
            count = len(protocol.sweep.grid(protocol.texture))
            sentences.append(f"Texture was measured again at {count} ranges, levels and distances.")
    return " ".join(sentences)


def _some(values: Sequence[str]) -> str:
    return " or ".join(values) if len(values) <= 3 else f"{values[0]} to {values[-1]}"


def _scans(facts: Facts) -> Iterator[str]:
    kvp = f" at {_some(facts['kvp'])} kVp" if facts.get("kvp") else ""
    units = _some([units_label(units) for units in facts["units"]])
    yield f"Scans were acquired{kvp} with voxels of {_some(facts['voxel_mm'])} mm, in {units}."
    if lines := facts.get("calibration"):
        methods = sorted({line.rpartition(":")[0] for line in lines})
        yield f"They were calibrated to density ({_some(lines if len(lines) == 1 else methods)})."
    if facts.get("segmenter"):
        networks = list(dict.fromkeys(name.removesuffix(CORRECTED) for name in facts["segmenter"]))
        edited = [name.endswith(CORRECTED) for name in facts["segmenter"]]
        by_hand = (
            ""
            if not any(edited)
            else " and corrected by hand" + ("" if all(edited) else " in some cases")
        )
        yield f"They were segmented by the U-Net {_some(networks)}{by_hand}."


def _parts(protocol: Protocol) -> Iterator[str]:
    if (peel := protocol.trabecular) and peel.already_trabecular:
        yield "The regions were drawn without cortex."
    elif peel:
        yield (
            f"Each bone's trabecular part lay at least {peel.margin_mm:g} mm inside its outline, "
            f"and {peel.clearance_mm:g} mm from the cortex and bone islands found in the image."
        )
    if protocol.sites:
        yield (
            "Sites along the tibia, fibula and metatarsals were placed by the bone's length, the "
            f"33% site as a {protocol.sites.slab_mm:g} mm slab."
        )
    if protocol.femur:
        yield "The femoral head was fitted by a sphere, and the neck and shaft axes in 3D."
    if boxes := protocol.hip_boxes:
        yield (
            f"Boxes of {_by(boxes.size_mm)} mm in the acetabular roof and femoral head were "
            f"resampled to {_by(boxes.voxel_mm)} mm, and {_span(boxes.window)} HU became 8 bits."
        )
    if layers := protocol.cartilage:
        depths = ", ".join(f"{depth}%" for depth in layers.depths_percent)
        yield (
            f"Cartilage layers lay at {depths} of the thickness from the bone, each "
            f"{layers.width_percent:g}% wide."
        )
    if bone := protocol.morphometry:
        yield (
            f"Morphometry used direct 3D methods after a Gaussian filter (sigma "
            f"{bone.sigma_voxels:g}, support {bone.support_voxels} voxel), with thresholds of "
            f"{bone.cortical_threshold:g} (cortical) and {bone.trabecular_threshold:g} "
            "(trabecular) mg HA/cm³."
        )


def _texture(texture: TextureSettings) -> Iterator[str]:
    if texture.keep_range:
        yield f"Voxels outside {_span(texture.keep_range)} were left out."
    if texture.keep_sigmas:
        yield f"Voxels over {texture.keep_sigmas:g} SD from the region's mean were left out."
    resampled = texture.voxel_mm and texture.resampled_density
    yield f"Intensity statistics came from {'resampled' if resampled else 'the original'} voxels."
    names = {
        "glcm": f"co-occurrence (distance {texture.distance}, symmetric)",
        "glrlm": "run-length",
    }
    if not (families := [name for family, name in names.items() if family in texture.families]):
        return
    levels = f"bins of {texture.bin_width:g}" if texture.bin_width else f"{texture.levels} levels"
    margin = f" less {texture.margin_percent:g}% at each end" if texture.margin_percent else ""
    limits = _span(texture.range) if texture.range else f"each region's own range{margin}"
    voxels = (
        f", after {texture.interpolation} resampling to {texture.voxel_mm:g} mm"
        if texture.voxel_mm
        else ""
    )
    yield (
        f"Grey-level {' and '.join(families)} features followed IBSI: "
        f"{texture.dimensions.upper()}, {texture.directions} over directions, with {levels} over "
        f"{limits}{voxels}."
    )


def _span(limits: tuple[float, float]) -> str:
    return f"{limits[0]:g} to {limits[1]:g}"


def _by(sizes: Sequence[float]) -> str:
    return " × ".join(f"{size:g}" for size in sizes)
