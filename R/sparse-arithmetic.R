# Element-wise work and sums on sparse matrices. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

# Matrix has no integers, so arithmetic on logicals is in double.
real_values <- function(x) as_floating(x@values)

is_zero <- function(x) isTRUE(all(suppressWarnings(x) == 0))

# A function of one number, on the entries alone if it leaves zero as it is.
map_entries <- function(x, f, values = real_values(x)) {
  if (!is_zero(f(0))) {
    return(f(dense_of(with_values(x, values))))
  }
  stored_if_true(with_values(x, f(values)))
}

# Most entries of a comparison's result may be FALSE.
stored_if_true <- function(x) {
  if (is_floating(x)) x else with_dimnames(cpp_drop_zeros(x) %or% x, x@Dimnames)
}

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
  values <- if (asks_of_values) x@values else real_values(x)
  map_entries(x, function(first) do.call(f, c(list(first), others)), values)
}

check_same_dim <- function(op, e1, e2) {
  if (!identical(dim(e1), dim(e2))) {
    text <- "non-conformable arrays in `%s`: the left side is %s but the right is %s."
    abort("shape", text, op, format_extents(dim(e1)), format_extents(dim(e2)))
  }
}

# These two give NULL if they do not fit.
operate_on_both <- function(op, f, x, y) {
  both <- cpp_on_one_pattern(x, y, op == "*")
  if (!is.null(both)) cpp_with_values(both[[1L]], f(both[[1L]]@values, both[[2L]]@values))
}

operate_on_one <- function(f, x, other) {
  cells <- if (length(other) == 1L) {
    as.vector(other)
  } else {
    dense <- if (is.matrix(other)) other else broadcast(other, x@values, 1L, nrow(x))
    cpp_cells_under(x, dense, FALSE)
  }
  if (!is.null(cells)) cpp_with_values(x, f(x@values, cells))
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
    sides[sparse] <- lapply(sides[sparse], function(x) with_values(x, real_values(x)))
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
  result <- if (all(sparse)) operate_on_both(op, f, x, other) else operate_on_one(ordered, x, other)
  labels <- Find(function(labels) any(lengths(labels)), lapply(sides, dimnames))
  stored_if_true(with_dimnames(result %or% by_matrix_package(op, sides), labels))
}

without_missing <- function(x) with_values(x, fill_where(x@values, is.na(x@values), FALSE))

line_totals <- function(x, margin) {
  op <- c("rowSums", "colSums")[margin]
  cpp_sparse_sums(x, margin) %or% back_on_device(by_matrix_package(op, list(x)), list(x@values))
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
summarised_parts <- function(x) {
  if (is_sparse(x)) list(x@values, if (length(x@values) < length(x)) FALSE) else list(x)
}

#' @export
diagonal_cells.vclSparseMatrix <- function(x) {
  rows <- cpp_rows_of_entries(x)
  if (is.null(rows)) {
    return(back_on_device(unname(by_matrix_package("diag", list(x))), list(x@values)))
  }
  sums <- sparse_sums(with_values(x, fill_where(x@values, rows != x@columns, FALSE)), 1L)
  cast(cpp_block(sums, 1, min(x@Dim)), typeof(x))
}
