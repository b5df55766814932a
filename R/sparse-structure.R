# Functions of a sparse matrix that find, move or drop its entries. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

#' @export
true_positions.vclSparseMatrix <- function(x) {
  by_column <- t(x)
  found <- which(by_column@values)
  columns <- findInterval(found - 1L, as.vector(by_column@starts))
  positions <- as.vector(by_column@columns)[found] + 1 + (columns - 1) * nrow(x)
  if (length(x) <= .Machine$integer.max) as.integer(positions) else positions
}

# The entries from the diagonal `from` to the diagonal `to`, counted upwards from the main one.
band_of <- function(x, from, to) {
  if (!is_sparse(x)) x <- vclSparseMatrix(check_matrix(x))
  diagonal <- x@columns - if_it_fits(cpp_rows_of_entries(x))
  kept <- with_values(x, fill_where(x@values, diagonal < from | diagonal > to, FALSE))
  with_dimnames(if_it_fits(cpp_drop_zeros(kept)), x@Dimnames)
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
