#' Special functions
#'
#' These take base R's arguments, either of which may be on the device, and [fuse][elementwise] with
#' the work that leads to them:
#' * `beta()`, `lbeta()`, `choose()`, `lchoose()`, `psigamma()` and `atan2()`;
#' * `besselK()` and `besselI()` of any real order, with or without `expon.scaled`.
#'
#' In double they are within 1e-11 of R's, relatively, except next to a zero. The Bessel functions
#' go on where R's stop, as its `besselI()` does with 0 for `x` above 1e5.
#'
#' @return A device object, which is float if its device operands are.
#' @seealso [distributions], and [elementwise] for `gamma()` and its relatives.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' # A Matern kernel matrix
#' nu <- 1.3
#' points <- vclMatrix(scale(trees)[1:4, ])
#' r <- sqrt(2 * nu) * distance(points, points)
#' ifelse(r > 0, 2^(1 - nu) / gamma(nu) * r^nu * besselK(r, nu), 1)
#' choose(vclVector(c(5, 50)), 3)
#' @name special-functions
#' @eval paste("@aliases", paste(special_functions, collapse = " "))
#' @include core-table.R dense-classes.R
NULL

bessel_functions <- c("besselI", "besselK")
special_functions <- c("atan2", "beta", "lbeta", "choose", "lchoose", "psigamma", bessel_functions)

# Base R's own are so quick that their masks do not stop to ask whether a vector is a plain result.
declare_special <- function(names, definition) {
  declare_cellwise(names, definition, 2L, recalls = Inf)
}

declare_special("atan2", function(y, x) map_parallel("atan2", list(y, x)))

declare_special(c("beta", "lbeta"), function(op, a, b) map_parallel(op, list(a, b)))

declare_special(c("choose", "lchoose"), function(op, n, k) map_parallel(op, list(n, k)))

declare_special("psigamma", function(x, deriv) map_parallel("psigamma", list(x, deriv)))

declare_special(bessel_functions, function(op, x, nu, expon.scaled) {
  if (is_flag(expon.scaled)) map_parallel(paste0(if (expon.scaled) "scaled_", op), list(x, nu))
})
