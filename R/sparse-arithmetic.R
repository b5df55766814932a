# Element-wise work and sums on sparse matrices. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

is_zero <- function(x) isTRUE(all(suppressWarnings(x) == 0))

# A function of one number, on the entries alone if it leaves zero as it is.
map_entries <- function(x, f) {
  if (is_zero(f(0))) stored_if_true(map_values(x, f)) else f(dense_of(x))
}

# Most entries of a comparison's result may be FALSE.
stored_if_true <- function(x) if (is_floating(x)) x else without_zeros(x)

without_zeros <- function(x) map_bands(x, function(band, rows) cpp_drop_zeros(band) %or% band)

#' @export
map_cells.vclSparseMatrix <- function(x, op, operands, options, extents) {
  if (length(operands) == 2L && op %in% getGroupMembers("Ops", recursive = TRUE)) {
    return(operate_sparse(op, operands[[1L]], operands[[2L]]))
  }
  f <- function(...) do.call(op, c(list(...), options))
  others <- operands[-1L]
  if (!is_sparse(operands[[1L]]) || !all(lengths(others) == 1L, !vapply(others, is_sparse, NA))) {
    return(do.call(f, lapply(operands, function(x) if (is_sparse(x)) dense_of(x) else x)))
  }
  asks_of_values <- op == "!" || startsWith(op, "is.")
  # Matrix has no integers, so arithmetic on logicals is in double.
  if (!asks_of_values) x <- as_floating(x)
  map_entries(x, function(first) do.call(f, c(list(first), others)))
}

check_same_dim <- function(op, e1, e2) {
  if (!identical(dim(e1), dim(e2))) {
    text <- "non-conformable arrays in `%s`: the left side is %s but the right is %s."
    abort("shape", text, op, format_extents(dim(e1)), format_extents(dim(e2)))
  }
}

# `f` of the entries of both, on the cells that either stores, or `only_shared` ones. This and the
# next give NULL if they do not fit.
on_one_pattern <- function(x, y, only_shared, f) {
  # The fuller one's bands are small enough for both.
  is_swapped <- count_entries(y) > count_entries(x)
  map_bands(if (is_swapped) with_dimnames(y, x@Dimnames) else x, function(band, rows) {
    pair <- if (is_swapped) list(for_rows(x, rows), band) else list(band, for_rows(y, rows))
    both <- cpp_on_one_pattern(pair[[1L]], pair[[2L]], only_shared)
    if (!is.null(both)) cpp_with_values(both[[1L]], f(both[[1L]]@values, both[[2L]]@values))
  })
}

operate_on_one <- function(f, x, other) {
  if (length(other) == 1L) {
    return(map_values(x, function(values) f(values, as.vector(other))))
  }
  dense <- if (is.matrix(other)) other else broadcast(other, x@values, 1L, nrow(x))
  map_bands(x, function(band, rows) {
    cells <- cpp_cells_under(band, for_rows(dense, rows), FALSE)
    if (!is.null(cells)) cpp_with_values(band, f(band@values, cells))
  })
}

# Whether `other` has one value, or the same for every column, or is a matrix.
is_scaling <- function(other, x) {
  is.matrix(other) || length(other) == 1L || (length(other) > 0L && nrow(x) %% length(other) == 0L)
}

operate_sparse <- function(op, e1, e2) {
  sides <- list(uploaded_beside(e1, e2, "e1"), uploaded_beside(e2, e1, "e2"))
  if (all(lengths(lapply(sides, dim)) == 2L)) check_same_dim(op, sides[[1L]], sides[[2L]])
  f <- get(op)
  sparse <- vapply(sides, is_sparse, NA)
  if (op %in% getGroupMembers("Arith")) {
    sides[sparse] <- lapply(sides[sparse], as_floating)
  }
  x <- sides[[which.max(sparse)]]
  other <- sides[[3L - which.max(sparse)]]
  ordered <- if (sparse[1L]) f else function(x, other) f(other, x)
  stays_sparse <- if (all(sparse)) {
    is_zero(f(0, 0))
  } else {
    is_scaling(other, x) && is_zero(ordered(0, other))
  }
  if (!stays_sparse) {
    return(do.call(f, replace(sides, sparse, lapply(sides[sparse], dense_of))))
  }
  result <- if (all(sparse)) {
    on_one_pattern(x, other, op == "*", f)
  } else {
    operate_on_one(ordered, x, other)
  }
  labels <- Find(function(labels) any(lengths(labels)), lapply(sides, dimnames))
  stored_if_true(with_dimnames(result %or% by_matrix_package(op, sides), labels))
}

without_missing <- function(x) {
  map_values(x, function(values) fill_where(values, is.na(values), FALSE))
}

line_totals <- function(x, margin) {
  on_host <- function(band) by_matrix_package(c("rowSums", "colSums")[margin], list(band))
  cpp_sparse_sums(x, margin) %or% over_bands(x, margin, function(band, rows) {
    cpp_sparse_sums(band, margin) %or% back_on_device(on_host(band), list(x@values))
  })
}

# Each line's sum over `count`.
sparse_sums <- function(x, margin, na.rm = FALSE, count = NULL) {
  if (check_flag(na.rm)) x <- without_missing(x)
  total <- function(x) {
    if (is.null(count)) line_totals(x, margin) else line_totals(x, margin) / count
  }
  sums <- if (is_floating(x)) without_overflow(total, x) else total(x)
  if (!is_floating(x) && is.null(count)) sums <- cast(sums, "integer")
  with_labels(sums, list(x@Dimnames[[margin]]))
}

sparse_means <- function(x, margin, na.rm = FALSE) {
  count <- x@Dim[3L - margin]
  if (check_flag(na.rm)) count <- count - sparse_sums(is.na(x), margin)
  sparse_sums(x, margin, na.rm, count)
}

# The entries, and one zero for all the cells that are not stored.
summarised_parts <- function(x, op) {
  if (!is_sparse(x)) {
    return(list(x))
  }
  zeros <- length(x) - count_entries(x)
  parts <- entry_vectors(x)
  c(if (op == "prod") lapply(parts, needed_factors, zeros) else parts, if (zeros > 0) FALSE)
}
