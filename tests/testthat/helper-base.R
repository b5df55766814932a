# Base R is the oracle.

families <- list(gpu = gpuMatrix, vcl = vclMatrix)
vector_families <- list(gpu = gpuVector, vcl = vclVector)
array_families <- list(gpu = gpuArray, vcl = vclArray)

skip_without_device <- function() skip_if(length(devices()) == 0L, "needs a device")

# The slowest sweeps take a sample, unless this is asked for.
is_thorough <- function() nzchar(Sys.getenv("GPUMAT_THOROUGH_TESTS"))

has_double <- function() length(devices()) == 0L || deviceHasDouble()

# Those of the types that the device has, with float in place of a double that it lacks.
device_types <- function(types = c("double", "float")) {
  unique(if (has_double()) types else sub("dcomplex", "fcomplex", sub("double", "float", types)))
}

real_types <- element_types[!endsWith(element_types, "complex")]

skip_without_double <- function() skip_if_not(has_double(), "needs doubles")

# Mesa's software device ends every loop at 65535 turns, takes subnormal numbers for 0, and allows
# work-groups of only 32.
is_llvmpipe <- function() grepl("llvmpipe", currentDevice()$device)
skip_on_llvmpipe <- function() skip_if(is_llvmpipe(), "on llvmpipe")

# What the device holds R's doubles as.
real_type <- function() device_types("double")
real_bytes <- function() as.double(cpp_type_bytes(real_type()))
real_class <- function(root) paste0(substr(real_type(), 1L, 1L), root)

as_real <- function(x) if (has_double() || !is.double(x)) x else as_float(x)

# A tolerance that is meant for doubles, or one for the floats that stand in for them.
allowing_floats <- function(tolerance) {
  if (has_double() || tolerance == 0) tolerance else max(tolerance, 1e-4)
}

# As a float holds them.
as_float <- function(x) {
  is_na <- is.na(x) & !is.nan(x)
  x[] <- readBin(writeBin(as.double(x), raw(), size = 4L), double(), length(x), size = 4L)
  replace(x, is_na, NA)
}

tolerance_for <- function(type) if (type == "float") 1e-5 else 1e-13

# Small whole numbers, whose products and sums are exact in every type and order.
whole <- function(rows, cols) matrix(as.double(sample(-4:4, rows * cols, TRUE)), rows, cols)

noisy <- function(rows, cols) matrix(rnorm(rows * cols), rows, cols)

# What base R holds for the same values in one of our types.
in_base_type <- function(x, type) {
  storage.mode(x) <- if (type == "float") "double" else sub("^.complex", "complex", type)
  x
}

wrap <- function(x, family = "vcl", type = NULL) {
  if (family == "base") {
    return(x)
  }
  if (is.complex(x) && !is.null(type)) type <- cpp_common_type(type, "complex", FALSE)
  makers <- if (is.array(x)) array_families else vector_families
  (if (is.matrix(x)) families else makers)[[family]](x, type = type)
}

# Stricter than expect_identical(), which takes NaN for NA.
expect_same <- function(got, want, info = NULL) {
  if (isS4(got)) got <- got[]
  if (identical(got, want)) {
    return(succeed())
  }
  differences <- all.equal(got, want, tolerance = 0)
  if (isTRUE(differences)) differences <- "NA, NaN or types differ"
  fail(paste(c(info, differences), collapse = "\n"))
}

# `f` gives the same on device operands as on base ones, or fails on both.
expect_like_base <- function(f, ..., in_families = names(families), types = c("double", "float")) {
  for (type in device_types(types)) {
    operands <- lapply(list(...), in_base_type, type)
    want <- tryCatch(do.call(f, operands), error = identity)
    for (family in in_families) {
      inputs <- lapply(operands, wrap, family, type)
      info <- paste(family, type, toString(lapply(operands, function(x) dim(x) %or% length(x))))
      if (inherits(want, "error")) {
        expect_error(do.call(f, inputs), class = "gpumat_error", info = info)
      } else {
        expect_same(do.call(f, inputs), want, info)
      }
    }
  }
}

# Each of the calls fails with our error of the kind that is its name.
expect_refusals <- function(calls, frame = parent.frame()) {
  for (i in seq_along(calls)) {
    class <- sprintf("gpumat_%s_error", names(calls)[i])
    expect_error(eval(calls[[i]], frame), class = class, info = deparse1(calls[[i]]))
  }
}

# A device without doubles computes distributions in float. This makes any device do so.
local_floats_kept <- function(frame = parent.frame()) {
  real <- in_double
  withr::defer(utils::assignInNamespace("in_double", real, "gpumat"), frame)
  utils::assignInNamespace("in_double", identity, "gpumat")
}
