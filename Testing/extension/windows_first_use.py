"""What check_windows.py has Windows' Python run: install, move, and use the worker."""

import os
import sys
from pathlib import Path

import numpy as np

from bonequant import InputError
from bonequant_slicer import installer
from bonequant_slicer.tasks import run
from bonequant_slicer.worker import call

user = Path(os.environ["BONEQUANT_HOME"]).parent
installer.ensure_packages("torch", wheels=sys.argv[1], build="cpu")
try:
    installer.move_packages(user / ("deep" * 40))
except InputError as error:
    assert "too long" in str(error)
else:
    raise AssertionError("The packages were moved past Windows' path limit.")
installer.move_packages(user / "moved")
assert not list((user / "BoneQuant").glob("c*"))

scan = run(call("api.files.read_image", user / "scan.nrrd"))
bones = run(call("api.segmenting.segment", scan, model="foot", torch=True))
found = run(call("api.measuring.measure", scan, bones, protocol="foot-ct")).columns
expected = run(call("api.files.read_table", user / "expected.csv")).columns
assert found["region"] == expected["region"]
for column in ("voxels", "mean", "glcm_contrast"):
    ours, theirs = (np.array(table[column], float) for table in (found, expected))
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)
print(f"Installed, moved, segmented and measured: {len(found['region'])} rows agree.")
