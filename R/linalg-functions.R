#' Matrix powers and the matrix exponential
#'
#' `x %^% k` multiplies `k` copies of a square matrix, by repeated squaring. `Matrix::expm(x)` is
#' its exponential, by scaling and squaring a Taylor polynomial. Both are a few [products], and so
#' work beyond the [budget][gpuMemory] too.
#'
#' The expm package's functions of those names are not generic, and work on a [host copy][fallback].
#' Attach it before gpumat to keep `%^%` on the device, and write `Matrix::expm()` in full.
#'
#' @param x A square matrix. It need not be on a device.
#' @param k A whole number from 0.
#' @return A matrix in the same place as `x`, with its dimnames. The exponential of a matrix with
#'   missing or infinite values is a `gpumat_numeric_error`.
#' @examplesIf nrow(listContexts()) > 0 && requireNamespace("Matrix", quietly = TRUE)
#' steps <- vclMatrix(rbind(c(0.9, 0.1), c(0.5, 0.5)))
#' steps %^% 20
#' rates <- vclMatrix(rbind(c(-1, 1), c(2, -2)))
#' Matrix::expm(rates * 0.5)
#' @name matrix-functions
#' @aliases expm
#' @export
`%^%` <- function(x, k) {
  x <- matrix_to_raise(x)
  k <- check_whole(to_base(k))
  `dimnames<-`(if (k == 0) identity_beside(x) else raised(unname(x), k), dimnames(x))
}

raised <- function(square, k) {
  power <- NULL
  while (k > 0) {
    if (k %% 2 == 1) power <- if (is.null(power)) square else power %*% square
    k <- k %/% 2
    if (k > 0) square <- square %*% square
  }
  power
}

matrix_to_raise <- function(x) {
  x <- check_matrix(any_operand(x, "x"))
  if (nrow(x) != ncol(x)) abort("shape", "`x` must be square, not %s.", format_extents(dim(x)))
  if (is_dense(x)) as_floating(x) else x + 0
}

identity_beside <- function(x) if (is_dense(x)) identity_like(x, nrow(x)) else diag(nrow(x))

# The series to the 19th power, as a polynomial in the fourth whose coefficients are cubics
# (Paterson and Stockmeyer, 1973). What it leaves out is under 1e-18 where the norm is 1.
taylor_exponential <- function(powers) {
  terms <- c(list(identity_beside(powers[[1L]])), powers[1:3])
  cubic <- function(first) Reduce(`+`, Map(`/`, terms, factorial(first + 0:3)))
  total <- cubic(16)
  for (first in c(12, 8, 4, 0)) total <- total %*% powers[[4L]] + cubic(first)
  total
}

matrix_exponential <- function(x) {
  given <- matrix_to_raise(x)
  if (length(given) == 0L) {
    return(given)
  }
  size <- function(x) max(column_sums(abs(x)))
  x <- unname(in_double(given) %or% given)
  norm <- size(x)
  if (!is.finite(norm)) abort("numeric", "`x` has missing values, or its norm is infinite.")
  halvings <- max(0, ceiling(log2(norm)))
  powers <- list(x * 2^-halvings)
  for (k in 2:4) powers[[k]] <- powers[[k - 1L]] %*% powers[[1L]]
  # Each squaring loses digits, and the powers of a matrix that is far from normal grow more slowly
  # than its norm says (Al-Mohy and Higham, 2009).
  growth <- max(size(powers[[3L]])^(1 / 3), size(powers[[4L]])^(1 / 4))
  spared <- max(0, min(halvings, floor(-log2(growth)), ordinary_exponent(x)))
  result <- taylor_exponential(Map(`*`, powers, 2^(spared * 1:4)))
  for (turn in seq_len(halvings - spared)) result <- result %*% result
  with_labels(cast(result, typeof(given)), dimnames(given))
}

# Matrix owns the generic, so the method waits until it is loaded.
add_exponential_method <- function() {
  for (class in c("deviceArray", "vclSparseMatrix")) {
    set_foreign_method("Matrix", "expm", class, matrix_exponential)
  }
}
