"""The standard HR-pQCT outcomes, each on the row of its compartment."""

from dataclasses import dataclass
from math import nan

import numpy as np

from bonequant.anatomy.masks import mask_over
from bonequant.features.screening import screen
from bonequant.image import Array, Image, grow
from bonequant.morphometry.bones import group_by_bone
from bonequant.morphometry.thickness import local_thickness, mid_axes
from bonequant.morphometry.tissue import cortical_pores, mineralised
from bonequant.parts import Anatomy, Part
from bonequant.settings.case import Case
from bonequant.settings.columns import describe_column
from bonequant.settings.errors import InputError
from bonequant.settings.hrpqct import OUTCOMES, MorphometrySettings
from bonequant.settings.progress import Progress, span
from bonequant.settings.units import Units

_COARSEST_VOXEL_MM = 0.3
_CUBIC_TOLERANCE = 0.02
_DENSEST_BONE = 1500  # mg HA/cm³; fully mineralised bone is near 1,200
_UNCALIBRATED = (
    "Density and thresholded outcomes need the scan's calibration from HU to mg HA/cm³: "
    "type it in, or open the AIM or ISQ file"
)


def derive_morphometry(
    image: Image, anatomy: Anatomy, settings: MorphometrySettings, case: Case, progress: Progress
) -> None:
    spacing = image.grid.spacing
    if spacing.max() > _COARSEST_VOXEL_MM or np.ptp(spacing) > _CUBIC_TOLERANCE * spacing.max():
        size = " × ".join(f"{mm:.3g}" for mm in spacing[::-1])
        raise InputError(
            f"Morphometry needs cubic voxels of at most {_COARSEST_VOXEL_MM} mm, as HR-pQCT "
            f"gives, and this scan has {size} mm. Check its voxel size, or use another protocol."
        )
    parts = [part for part in anatomy.parts if part.part in OUTCOMES]
    for number, part in enumerate(parts):
        part.values |= dict.fromkeys(OUTCOMES[part.part], nan)
        if part.labels.size:
            steps = span(progress, number / len(parts), (number + 1) / len(parts))
            _Compartment.around(part, image, anatomy, steps).measure(settings)
    for bone in group_by_bone(parts):
        if "cortical" not in bone:
            bone["whole"].notes.append("No cortical segment was given: segment with `cortex`")


@dataclass
class _Compartment:
    """One part with a rim of background, which its surface and the filter need."""

    part: Part
    image: Image
    mask: Array
    anatomy: Anatomy
    progress: Progress

    @classmethod
    def around(
        cls, part: Part, scan: Image, anatomy: Anatomy, progress: Progress
    ) -> "_Compartment":
        box = grow(part.box, 3, scan.grid.shape)
        image = scan.crop(box)
        return cls(part, image, mask_over(part, box), anatomy, progress)

    def measure(self, settings: MorphometrySettings) -> None:
        values = self.part.values
        prefix = {"whole": "tt", "cortical": "ct", "trabecular": "tb"}[self.part.part]
        # All three areas are means over the whole bone's slices, so that they add up.
        bone = (p for p in self.anatomy.parts if p.name == self.part.name._replace(part="whole"))
        whole = next((part for part in bone if part.labels.size), self.part)
        voxels, slices = np.count_nonzero(self.mask), np.count_nonzero(whole.mask.any(axis=(1, 2)))
        values[f"{prefix}_ar_mm2"] = voxels / slices * self.image.grid.spacing[1:].prod()
        if prefix == "ct":
            values["ct_th_mm"] = self._mean_thickness(self.mask, "ct_th_mm", "Ct.Th")
        if self.image.units is not Units.MGHA:
            self.part.notes.append(_UNCALIBRATED)
            return
        values[f"{prefix}_vbmd"] = self._density()
        if prefix == "ct":
            self._porosity(mineralised(self.image.array, settings, settings.cortical_threshold))
        if prefix == "tb":
            self._trabeculae(mineralised(self.image.array, settings, settings.trabecular_threshold))

    def _density(self) -> float:
        values = self.image.array[self.mask]
        keep = screen(values, Units.MGHA)[0]  # as for the row's `mean`, whose note says so
        density = float(values.mean(where=True if keep is None else keep, dtype=float))
        if density > _DENSEST_BONE and not self.part.metal:
            raise InputError(
                f"{self.part.name.text} has {density:.0f} mg HA/cm³, which no bone reaches. "
                "The scan is probably in HU: set its units to HU and give its calibration."
            )
        return density

    def _porosity(self, tissue: Array) -> None:
        bone = np.count_nonzero(tissue & self.mask)
        if bone == 0:
            self.part.notes.append("No voxel reaches the cortical threshold")
            return
        pores = np.count_nonzero(cortical_pores(self.mask, tissue))
        self.part.values["ct_po"] = pores / (pores + bone)

    def _trabeculae(self, tissue: Array) -> None:
        tissue &= self.mask
        values = self.part.values
        values["bv_tv"] = np.count_nonzero(tissue) / np.count_nonzero(self.mask)
        if not 0 < values["bv_tv"] < 1:
            self.part.notes.append("The threshold leaves no trabeculae, or no marrow")
            return
        values["tb_th_mm"] = self._mean_thickness(tissue, "tb_th_mm", "Tb.Th")
        values["tb_sp_mm"] = self._mean_thickness(self.mask & ~tissue, "tb_sp_mm", "Tb.Sp")
        self.progress(0.8, "Measuring trabecular number")
        between = self.mask & ~mid_axes(tissue)
        # From mid-axis to mid-axis is the space between them and the one voxel that they take.
        period = local_thickness(between).mean(where=between, dtype=float) + 1
        values["tb_n_per_mm"] = 1 / (period * self.image.grid.spacing.mean())

    def _mean_thickness(self, structure: Array, column: str, name: str) -> float:
        self.progress(0.4, f"Measuring {describe_column(column).label.lower()}")
        thickness = local_thickness(structure)
        thickness *= self.image.grid.spacing.mean()
        if self.anatomy.wants_volumes:
            label = f"{self.part.name._replace(part='whole').text}_{name}_mm"
            header = {"title": f"{describe_column(column).label} (mm)"}
            self.anatomy.volumes.append(
                Image(thickness, self.image.grid, Units.ARBITRARY, name=label, header=header)
            )
        return float(thickness.mean(where=structure, dtype=float))
