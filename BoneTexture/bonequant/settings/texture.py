"""What to measure in each region, and the names of the resulting columns."""

from dataclasses import dataclass
from math import ceil, isfinite
from typing import Literal, get_args

from bonequant.settings.errors import InputError
from bonequant.settings.limits import MAX_GREY_LEVELS

Family = Literal["intensity", "glcm", "glrlm"]
Dimensions = Literal["2d", "2.5d", "3d"]
Directions = Literal["averaged", "merged"]
Interpolation = Literal["linear", "cubic"]
Range = tuple[float, float]

# Each tuple is in the order in which its kernel gives the values.
SIZE = ("voxels", "volume_mm3")
DENSITY = ("mean", "std", "min", "max")
INTENSITY = (
    "variance", "skewness", "kurtosis", "median", "p10", "p90", "iqr", "range",
    "mean_abs_deviation", "robust_mean_abs_deviation", "median_abs_deviation",
    "coefficient_of_variation", "quartile_dispersion", "energy", "rms",
)  # fmt: skip
GLCM = (
    "glcm_joint_maximum", "glcm_joint_average", "glcm_joint_variance", "glcm_joint_entropy",
    "glcm_difference_average", "glcm_difference_variance", "glcm_difference_entropy",
    "glcm_sum_average", "glcm_sum_variance", "glcm_sum_entropy",
    "glcm_angular_second_moment", "glcm_contrast", "glcm_dissimilarity",
    "glcm_inverse_difference", "glcm_inverse_difference_normalised",
    "glcm_inverse_difference_moment", "glcm_inverse_difference_moment_normalised",
    "glcm_inverse_variance", "glcm_correlation", "glcm_autocorrelation",
    "glcm_cluster_tendency", "glcm_cluster_shade", "glcm_cluster_prominence",
    "glcm_information_correlation_1", "glcm_information_correlation_2",
)  # fmt: skip
GLRLM = (
    "glrlm_short_run_emphasis", "glrlm_long_run_emphasis",
    "glrlm_low_grey_emphasis", "glrlm_high_grey_emphasis",
    "glrlm_short_run_low_grey_emphasis", "glrlm_short_run_high_grey_emphasis",
    "glrlm_long_run_low_grey_emphasis", "glrlm_long_run_high_grey_emphasis",
    "glrlm_grey_nonuniformity", "glrlm_grey_nonuniformity_normalised",
    "glrlm_run_nonuniformity", "glrlm_run_nonuniformity_normalised",
    "glrlm_run_percentage", "glrlm_grey_variance", "glrlm_run_variance", "glrlm_run_entropy",
)  # fmt: skip
IN_GREY_UNITS = (
    *DENSITY, "median", "p10", "p90", "iqr", "range", "rms",
    "mean_abs_deviation", "robust_mean_abs_deviation", "median_abs_deviation",
)  # fmt: skip
IN_SQUARED_GREY_UNITS = ("variance", "energy")
FAMILY_COLUMNS = {"intensity": INTENSITY, "glcm": (*GLCM, "glcm_pairs"), "glrlm": GLRLM}


@dataclass(frozen=True, kw_only=True)
class TextureSettings:
    """Size, mean, std, min and max are always measured. `families` adds to them."""

    families: tuple[Family, ...] = ("intensity", "glcm")  # what to add to size and density
    per_slice: bool = False  # also give a row for each slice

    levels: int = 32  # the number of grey levels
    bin_width: float | None = None  # replaces `levels`
    range: Range | None = None  # else the region's own; values outside go to the end levels
    margin_percent: float = 0.0  # of the voxels, left outside each end of the region's own range

    distance: int = 1  # in voxels
    dimensions: Dimensions = "3d"  # per slice, within slices but pooled, or across slices too
    directions: Directions = "averaged"  # average their features, or merge their matrices

    voxel_mm: float | None = None  # resample for texture; within slices only unless "3d"
    interpolation: Interpolation = "linear"  # of the grey values, when resampling
    lattice: Literal["scan", "region"] = "scan"  # what the new voxels are centred on; IBSI: scan
    round_resampled: bool = False  # to whole numbers, as IBSI does for HU
    resampled_density: bool = False  # take intensity statistics from the resampled voxels too

    keep_range: Range | None = None  # leave out values outside this range
    keep_sigmas: float | None = None  # leave out values over this many SD from the mean

    def __post_init__(self) -> None:
        for family in self.families:
            check_choice("families", family, get_args(Family))
        check_choice("dimensions", self.dimensions, get_args(Dimensions))
        check_choice("directions", self.directions, get_args(Directions))
        check_choice("interpolation", self.interpolation, get_args(Interpolation))
        check_whole("levels", self.levels, 2, MAX_GREY_LEVELS)
        check_whole("distance", self.distance, 1, 10_000)
        for name in ("bin_width", "voxel_mm", "keep_sigmas"):
            value = getattr(self, name)
            if value is not None and not (isfinite(value) and value > 0):
                raise InputError(f"'{name}' must be a number above 0, not {value!r}.")
        if not 0 <= self.margin_percent < 50:
            raise InputError(
                f"'margin_percent' must be at least 0 and below 50, not {self.margin_percent!r}."
            )
        check_range("keep_range", self.keep_range, open_ended=True)
        check_range("range", self.range)
        if self.range and self.bin_width:
            low, high = self.range
            if not 1 < (high - low) / self.bin_width <= MAX_GREY_LEVELS:
                raise InputError(
                    f"A 'bin_width' of {self.bin_width:g} must cut the range {low:g} to {high:g} "
                    f"into 2 to {MAX_GREY_LEVELS:,} levels."
                )

    @property
    def fixed_levels(self) -> int | None:
        """The number of grey levels, unless it depends on the region."""
        if not self.bin_width:
            return self.levels
        if not self.range:
            return None
        return ceil(round((self.range[1] - self.range[0]) / self.bin_width, 9))

    @property
    def columns(self) -> tuple[str, ...]:
        chosen = (names for family, names in FAMILY_COLUMNS.items() if family in self.families)
        return sum(chosen, SIZE + DENSITY)


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"'{name}' must be one of {', '.join(choices)}, not {value!r}.")


def check_whole(name: str, value: int, least: int, most: int) -> None:
    if not (hasattr(value, "__index__") and least <= value <= most):
        raise InputError(
            f"'{name}' must be a whole number from {least} to {most:,}, not {value!r}."
        )


def check_range(name: str, value: Range | None, *, open_ended: bool = False) -> None:
    if value is None:
        return
    if len(value) != 2 or not value[0] < value[1] or not (open_ended or isfinite(sum(value))):
        raise InputError(f"'{name}' must be a low and a higher number, not {value!r}.")
