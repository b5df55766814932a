# Users' matrices as the iterative algorithms and the models need them: ours, floating and finite.

# A device object that has passed is not scanned again.
all_finite <- function(x) {
  if (is_sparse(x)) {
    return(all(vapply(entry_vectors(x), cpp_is_finite, NA)))
  }
  if (is_device(x)) cpp_is_finite(x) else all(is.finite(x))
}

check_finite <- function(x, name) {
  if (!all_finite(x)) abort("numeric", "`%s` has missing or infinite values.", name)
}

# A sparse matrix stays sparse.
finite_matrix <- function(x, name, type = NULL, context = NULL) {
  if (is_ours(x) && !is_distributed(x)) context <- context %or% cpp_context(values_of(x))
  x <- if (is_any_sparse(x)) {
    as_floating(vclSparseMatrix(x, type, context))
  } else {
    as_floating(vclMatrix(as_column_matrix(as_data(x, name)), type = type, ctx_id = context))
  }
  check_finite(x, name)
  x
}

# A dense or distributed matrix with a row for each observation, and at least one cell.
observations <- function(x) {
  if (is_distributed(x)) {
    x <- as_floating(as_column_matrix(x))
    check_finite(x, "x")
  } else {
    x <- finite_matrix(as_data(x, "x"), "x")
  }
  if (length(x) == 0L) abort("shape", "`x` is empty: it is %s.", format_extents(dim(x)))
  x
}
