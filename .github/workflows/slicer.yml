# Installs the archive in the Slicer application and uses every part of it there.
name: Slicer

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check-slicer:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install the libraries that Slicer needs
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb libglu1-mesa libpulse-mainloop-glib0 libnss3 libasound2t64 \
            libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 \
            libxcb-shape0 libxcb-xinerama0 libxkbcommon-x11-0

      - name: Download Slicer
        run: |
          mkdir "$RUNNER_TEMP/slicer"
          curl -fsSL "https://download.slicer.org/download?os=linux&stability=release&version=5.12" \
            | tar -xz --strip-components=1 -C "$RUNNER_TEMP/slicer"

      # The checks on real scans are skipped here, as ../shared/data is not in the repository.
      - run: make check-slicer SLICER="$RUNNER_TEMP/slicer/Slicer"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: archive-logs-and-screenshots
          path: build/check-slicer
