#' Complex numbers
#'
#' A matrix or vector of the type `"dcomplex"` or `"fcomplex"` holds pairs of doubles or of floats.
#' These work on the device, with base R's values, branch cuts and `NA`:
#' * `+`, `-`, `*`, `/`, `^`, `==` and `!=`; `Re()`, `Im()`, `Mod()`, `Arg()` and `Conj()`; and each
#'   function of [Math] and [Math2] that base R defines for complex numbers. They
#'   [fuse][elementwise] with each other and with real work;
#' * `sum()`, `prod()`, `mean()`, `rowSums()` and its relatives, `is.na()` and its relatives;
#' * subscripts, views, binding and the other changes of [shape], `ifelse()`, `sweep()`, `outer()`;
#' * [products], which take four real ones. `crossprod()` does not conjugate;
#' * [fft()][fourier].
#'
#' `solve()`, `qr()`, `eigen()` and `svd()` run in LAPACK, and their results go back to the device.
#' Base R's other functions get a host copy. Where a part is infinite, the two may differ in which
#' parts of the result are `NaN`.
#'
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' z <- vclMatrix(outer(-1:1, 1:2 * 1i, "+"), type = "fcomplex")
#' sqrt(z)
#' crossprod(Conj(z), z)
#' @name complex-numbers
NULL

from_parts_of <- function(real, imaginary) {
  if (!is_dense(real)) {
    return(complex(real = real, imaginary = imaginary))
  }
  map_op("complex", real, imaginary, extents = extents(real))
}

# Whether base R's `f` with `na.rm` skips all of a number that lacks one part, or only that part.
# For the margins, this has changed between versions of R.
skips_whole_numbers <- function(f) {
  probe <- matrix(c(complex(real = 1, imaginary = NaN), 0, 0, 0), 2L)
  all(Re(f(probe, na.rm = TRUE)) == 0)
}

# `reduce(reducer, x, na.rm)`, though `x` may be complex. A sum or mean is then that of each part,
# and skips what the base function `like` does.
reduced <- function(reduce, reducer, x, na.rm, like = get(reducer, baseenv())) {
  if (!is.complex(x) || !reducer %in% c("sum", "mean")) {
    return(reduce(if (is.complex(x) && reducer == "prod") "complex_prod" else reducer, x, na.rm))
  }
  parts <- list(Re(x), Im(x))
  if (na.rm && skips_whole_numbers(like)) parts <- lapply(parts, fill_where, is.na(x), NA)
  from_parts_of(reduce(reducer, parts[[1L]], na.rm), reduce(reducer, parts[[2L]], na.rm))
}

# Significant digits are counted in the larger part.
rounded_parts <- function(op, operands) {
  x <- operands[[1L]]
  digits <- operands[[2L]]
  if (!all_plain(list(digits)) || length(digits) != 1L) {
    return(NULL)
  }
  parts <- list(Re(x), Im(x))
  if (op == "signif") {
    sizes <- lapply(parts, function(part) fill_where(abs(part), !is.finite(part), 0))
    digits <- pmax(round(digits), 1) - 1 - floor(log10(do.call(pmax, sizes)))
  }
  inherit(do.call(from_parts_of, lapply(parts, round, digits)), list(x))
}
