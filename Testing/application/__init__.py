"""Checks that run inside the Slicer application: `make check-slicer SLICER=PATH`."""
