# Hosted runners have no GPU. Linux computes on PoCL, and the other two check that gpumat builds,
# loads and says what is missing.
name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - name: Install OpenCL's headers, PoCL, and the tools that tests use
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y opencl-c-headers ocl-icd-libopencl1 pocl-opencl-icd oclgrind libclblast1
      - uses: r-lib/actions/setup-pandoc@v2
      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          extra-packages: any::rcmdcheck
          needs: check
      - uses: r-lib/actions/check-r-package@v2
        env:
          NOT_CRAN: "true"
          # As in tools/run-tests.R: PoCL's optimiser would take most of the tests' time.
          POCL_EXTRA_BUILD_FLAGS: -cl-opt-disable
          POCL_WORK_GROUP_METHOD: loops
