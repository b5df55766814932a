# Functions of a sparse matrix that find, move or drop its entries. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

set_method("which", "vclSparseMatrix", function(x, arr.ind = FALSE, useNames = TRUE) {
  if (typeof(x) != "logical") abort("type", "`x` must be logical, not %s.", typeof(x))
  by_column <- t(x)
  found <- which(by_column@values)
  columns <- findInterval(found - 1L, as.vector(by_column@starts))
  positions <- as.vector(by_column@columns)[found] + 1 + (columns - 1) * nrow(x)
  if (length(x) <= .Machine$integer.max) positions <- as.integer(positions)
  labels <- if (any(lengths(x@Dimnames))) x@Dimnames
  if (check_flag(arr.ind)) arrayInd(positions, x@Dim, labels, useNames) else positions
})

# The entries from the diagonal `from` to the diagonal `to`, counted upwards from the main one.
band_of <- function(x, from, to) {
  if (!is_sparse(x)) x <- vclSparseMatrix(check_matrix(x))
  diagonal <- x@columns - if_it_fits(cpp_rows_of_entries(x))
  kept <- with_values(x, fill_where(x@values, diagonal < from | diagonal > to, FALSE))
  with_dimnames(if_it_fits(cpp_drop_zeros(kept)), x@Dimnames)
}

# Matrix owns these generics, so their methods wait until it is loaded.
add_matrix_methods <- function(...) {
  like <- function(result, x) if (is_sparse(x)) result else dense_of(result)
  diagonal <- function(k) check_whole(k, -.Machine$integer.max)
  methods <- list(
    triu = function(x, k = 0L, ...) like(band_of(x, diagonal(k), Inf), x),
    tril = function(x, k = 0L, ...) like(band_of(x, -Inf, diagonal(k)), x),
    band = function(x, k1, k2, ...) like(band_of(x, diagonal(k1), diagonal(k2)), x)
  )
  home <- new.env(parent = asNamespace("Matrix"))
  home$.packageName <- "gpumat"
  for (name in names(methods)) {
    for (class in c("deviceArray", "vclSparseMatrix")) {
      # R says so if it cannot see a class from Matrix's namespace.
      generic <- getExportedValue("Matrix", name)
      suppressMessages(setMethod(generic, class, refusing_dots(methods[[name]]), home))
    }
  }
}

set_sparse_method("kronecker", function(X, Y, FUN = "*", make.dimnames = FALSE, ...) {
  if (!identical(FUN, "*")) {
    return(kronecker(as_operand(X, "X"), as_operand(Y, "Y"), FUN, make.dimnames, ...))
  }
  sides <- lapply(list(X, Y), function(x) if (is_any_sparse(x)) x else as_column_matrix(x))
  by_matrix("kronecker", sides, "sparse", make.dimnames = make.dimnames, ...)
})

#' @export
determinant.vclSparseMatrix <- function(x, logarithm = TRUE, ...) {
  by_matrix("determinant", list(as_floating(x)), "sparse", logarithm = check_flag(logarithm))
}

# These have dense results, or read every cell.
local({
  for (name in c("as.numeric", "as.integer", "as.logical")) {
    set_method(name, "vclSparseMatrix", function(x, ...) callGeneric(as.matrix(x)))
  }
})

#' @export
scale.vclSparseMatrix <- function(x, center = TRUE, scale = TRUE) scale(dense_of(x), center, scale)

#' @export
chol.vclSparseMatrix <- function(x, ...) by_matrix("chol", list(as_floating(x)), "sparse", ...)
