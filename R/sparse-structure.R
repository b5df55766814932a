# Functions of a sparse matrix that find, move or drop its entries. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

#' @export
true_positions.vclSparseMatrix <- function(x) {
  positions <- unlist(each_band(t(x), function(band, columns) {
    found <- which(band@values)
    columns <- columns[findInterval(found - 1L, as.vector(band@starts))]
    as.vector(band@columns)[found] + 1 + (columns - 1) * nrow(x)
  }))
  if (length(x) <= .Machine$integer.max) as.integer(positions) else positions
}

# The entries from the diagonal `from` to the diagonal `to`, counted upwards from the main one.
band_of <- function(x, from, to) {
  if (!is_sparse(x)) x <- vclSparseMatrix(check_matrix(x))
  map_bands(x, function(band, rows) {
    diagonal <- band@columns - if_it_fits(cpp_rows_of_entries(band)) - (c(rows, 1L)[1L] - 1L)
    kept <- fill_where(band@values, diagonal < from | diagonal > to, FALSE)
    if_it_fits(cpp_drop_zeros(cpp_with_values(band, kept)))
  })
}

#' Drop the zeros that a sparse matrix stores
#'
#' Arithmetic keeps an entry that becomes zero, as the Matrix package does. This removes those on
#' the device. The two packages may be attached in either order.
#'
#' @param x A [sparse][vclSparseMatrix] or dense device matrix. Matrix gets any other.
#' @param tol Entries of no more than this size go too.
#' @param ... For Matrix's function.
#' @return A `vclSparseMatrix`.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclSparseMatrix(diag(c(1, 0.01, 2)))
#' drop0(x, tol = 0.1)
#' @export
drop0 <- function(x, tol = 0, ...) {
  if (!is_sparse(x) && !is_device(x)) {
    return(Matrix::drop0(x, tol, ...))
  }
  refuse_dots(...)
  if (!is_number(tol)) abort("argument", "`tol` must be a number, not %s.", describe(tol))
  x <- vclSparseMatrix(x)
  if (tol > 0) x <- map_values(x, function(values) fill_where(values, abs(values) <= tol, FALSE))
  map_bands(x, function(band, rows) if_it_fits(cpp_drop_zeros(band)))
}

# Matrix owns these generics, so their methods wait until it is loaded.
add_band_methods <- function() {
  like <- function(result, x, ...) {
    refuse_dots(...)
    if (is_sparse(x)) result else dense_of(result)
  }
  diagonal <- function(k) check_whole(k, -.Machine$integer.max)
  methods <- list(
    triu = function(x, k = 0L, ...) like(band_of(x, diagonal(k), Inf), x, ...),
    tril = function(x, k = 0L, ...) like(band_of(x, -Inf, diagonal(k)), x, ...),
    band = function(x, k1, k2, ...) like(band_of(x, diagonal(k1), diagonal(k2)), x, ...)
  )
  for (name in names(methods)) set_foreign_method("Matrix", name, "gpumatObject", methods[[name]])
}
