# shellcheck shell=bash
# Shared by the scripts in this folder, which source it. It moves to the top of the checkout.
# Everything that R installs goes into .build/, so the user's own library is left alone.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=$PWD/.build
mkdir -p "$build/library"
# For the packages that the tests need, whose own speed does not matter.
printf '%sFLAGS = -O0 -w\n' C CXX CXX11 CXX14 CXX17 CXX20 F >"$build/Makevars.quick"
export R_LIBS=$build/library${R_LIBS:+:$R_LIBS}
export MAKEFLAGS=${MAKEFLAGS:--j$(getconf _NPROCESSORS_ONLN)}

# Installs those of the named Debian packages that are missing.
need() {
  local missing=() package sudo=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Assuming that you have: ${missing[*]}" >&2
    return 0
  fi
  echo "Installing ${missing[*]}"
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  # These scripts may run side by side, and apt allows only one.
  flock "$build" "${sudo[@]}" apt-get update -qq
  flock "$build" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints those of the named R packages that do not load.
lacking() {
  Rscript -e 'cat(Filter(function(p) !requireNamespace(p, quietly = TRUE), commandArgs(TRUE)))' "$@"
}

# Installs R packages, ready built from the distribution if it can, and otherwise from CRAN.
need_r() {
  local package built=() missing
  for package in $(lacking "$@"); do
    case $package in
      RViennaCL | PPCI | mirai | BGLR) ;;
      *Generics | sparseMatrixStats | IRanges | *Array | BiocSingular | SummarizedExperiment)
        built+=("r-bioc-${package,,}")
        ;;
      *) built+=("r-cran-${package,,}") ;;
    esac
  done
  need "${built[@]}"
  read -ra missing <<<"$(lacking "$@")"
  [ ${#missing[@]} -gt 0 ] || return 0
  R_MAKEVARS_USER=$build/Makevars.quick Rscript -e 'options(warn = 2)
    if (identical(getOption("repos")[["CRAN"]], "@CRAN@")) chooseCRANmirror(ind = 1)
    install.packages(commandArgs(TRUE), quiet = TRUE)' "${missing[@]}"
}

# Copies the checkout to a new folder, so that a build there disturbs no other.
copy_source() {
  rm -rf "$1"
  mkdir -p "$1"
  git ls-files --cached --others --exclude-standard | tar -cf - -T - | tar -xf - -C "$1"
}

need_build_tools() {
  command -v R >/dev/null || need r-base-core libopenblas0-pthread
  # The headers are for the tests that call the driver themselves.
  need r-base-dev opencl-c-headers ocl-icd-libopencl1
  need_r Rcpp RcppEigen RViennaCL filelock
}

# Builds and installs gpumat. If it then finds no device, PoCL makes the CPU one.
install_gpumat() {
  need_build_tools
  echo "Building gpumat"
  R CMD INSTALL --preclean --clean -l "$build/library" . >"$build/install.log" 2>&1 ||
    { cat "$build/install.log" >&2 && return 1; }
  Rscript -e 'quit(status = nrow(gpumat::listContexts()) == 0)' || need pocl-opencl-icd
}

# Most of a test's time would go to PoCL's optimiser. tools/run-tests.R does the same.
without_pocl_optimiser() {
  export POCL_EXTRA_BUILD_FLAGS="-cl-opt-disable -cl-std=CL1.2" POCL_WORK_GROUP_METHOD=loops
}

# The tests build thousands of kernels, and PoCL spends over half of each build on reading the
# declarations of built-in functions. So if it is the only driver, they get a copy of it that lacks
# those for the types and roundings that no kernel here uses. Calling one would be a build error.
use_quick_pocl() {
  local copy=$build/quick-pocl library header=share/pocl/include/opencl-c.h
  library=$(find /usr/lib/*/ -maxdepth 1 -name libpocl.so.2)
  [ -z "${OCL_ICD_VENDORS:-}" ] && [ -f "$library" ] && [ -f "/usr/$header" ] || return 0
  [ "$(Rscript -e 'cat(gpumat::listContexts()[["platform"]])')" = "Portable Computing Language" ] ||
    return 0
  if [ ! -f "$copy/pocl.icd" ]; then
    rm -rf "$copy"
    mkdir -p "$copy"
    cp -L --parents "$library" "$copy"
    cp -rsL --parents /usr/share/pocl "$(dirname "$library")/pocl" "$copy"
    rm "$copy/usr/$header"
    grep -vE '__ovld.*(_rt[znp]|[0-9]_rte|_sat|half|image|shuffle|short|[a-z](3|8|16)\b).*\);$' \
      "/usr/$header" >"$copy/usr/$header"
    echo "$copy$library" >"$copy/pocl.icd"
  fi
  export OCL_ICD_VENDORS=$copy
}
