"""Reading and writing scans, regions and tables."""

import locale
import sys

if sys.platform == "win32":
    # ITK and the Scanco reader hand UTF-8 paths to C's `fopen`, which reads them in the C locale's
    # code page. Without this, nothing under a folder such as Müller can be opened.
    locale.setlocale(locale.LC_CTYPE, ".UTF8")
