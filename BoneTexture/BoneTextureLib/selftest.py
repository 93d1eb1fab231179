"""The self-test: a made-up bone whose values are known, measured and classified."""

from unittest import TestCase

import numpy as np

from bonequant.image import Grid, Image
from bonequant.regions import Regions
from bonequant.settings.units import Units
from bonequant_slicer.samples import temporary_nodes
from bonequant_slicer.segments import add_segmentation
from bonequant_slicer.tables import read_table
from bonequant_slicer.volumes import add_volume
from BoneTextureLib.logic import BoneTextureAnalysisLogic


@temporary_nodes()
def check_measuring_and_classifying(test: TestCase) -> None:
    # A ball of 15 mm: a shell of 900 HU around slices of 80 and 120 HU in turn, in soft tissue.
    index = np.indices((48, 48, 48))
    radius = np.linalg.norm(index - 23.5, axis=0)
    marrow = 80 + 40 * (index[0] % 2)
    values = np.select([radius < 13, radius < 15, radius < 21], [marrow, 900, 40], -1000)
    grid = Grid.aligned(values.shape)
    scan = add_volume(Image(values.astype(np.int16), grid, Units.HU, 120.0, name="self-test"))
    ball = Regions.from_labels((radius < 15).astype(np.uint8), grid, {1: "talus_left"})
    bones = add_segmentation(ball, "self-test bones", scan)

    logic = BoneTextureAnalysisLogic()
    features = logic.measure(scan, bones, protocol="foot-ct")
    rows = {row["part"]: row for row in read_table(features).rows()}
    test.assertEqual(rows["whole"]["voxels"], (radius < 15).sum())
    test.assertAlmostEqual(rows["whole"]["mean"], values[radius < 15].mean(), places=6)
    test.assertAlmostEqual(rows["trabecular"]["mean"], 100, delta=0.5)
    # The two values are one grey level apart, and 9 of the 13 directions cross slices.
    test.assertAlmostEqual(rows["trabecular"]["glcm_contrast"], 9 / 13, places=6)

    verdicts = read_table(logic.classify(features, model="foot-thresholds")).rows()
    talus = {row["prediction"] for row in verdicts if row["region"] == "talus"}
    test.assertEqual(talus, {"positive"})  # 100 HU lies below each of its cut-offs
