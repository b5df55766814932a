# cbind() and rbind() with a sparse part. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

# All the `parts` are sparse.
joined_sparse <- function(op, parts) {
  across <- if (op == "cbind") 1L else 2L
  shared_extent(op, parts, across)
  cpp_common_context(lapply(parts, values_of))
  floating <- Filter(is_floating, parts)
  type <- if (length(floating) > 0L) floating_type_of(floating) else "logical"
  bare <- lapply(parts, function(part) {
    map_values(with_dimnames(part, NULL), function(values) cast(values, type))
  })
  result <- if (across == 1L) side_by_side(bare) else from_bands(bare)
  with_dimnames(result, joined_labels(parts, across))
}

#' @export
joined.vclSparseMatrix <- function(op, parts, names) {
  across <- if (op == "cbind") 1L else 2L
  present <- which(!vapply(parts, is.null, NA, USE.NAMES = FALSE))
  is_usual <- function(x) is_sparse(x) || is_plain_operand(x) || isS4(x) && is(x, "Matrix")
  extent <- if (all(vapply(parts[present], is_usual, NA))) shared_extent(op, parts, across)
  like <- Find(is_sparse, parts)@values
  as_part <- function(i) {
    x <- parts[[i]]
    if (is.null(dim(x))) x <- as_line(x, like, extent, names[i], across, i)
    if (is_sparse(x)) x else sparse_beside(x, like)
  }
  result <- if (isTRUE(extent > 0)) {
    unless_out_of_memory(joined_sparse(op, lapply(present, as_part)))
  }
  on_host <- function(...) get(op)(..., deparse.level = 0)
  result %or% sparse_fallback(op, setNames(parts, names), on_host)
}

# Any matrix as a sparse one on the device of `like`. Only a device operand has a say in the type.
sparse_beside <- function(x, like) {
  x <- if (is_any_sparse(x)) x else as_operand(x, "x")
  is_logical <- is.logical(if (is_ours(x)) values_of(x) else sample_value(x))
  type <- if (is_logical) "logical" else floating_type_of(list(like, x))
  vclSparseMatrix(x, type, cpp_context(like))
}
