# Element-wise work and sums on sparse matrices. See ?vclSparseMatrix.

#' @include sparse-class.R dense-margins.R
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

set_method("Math", "vclSparseMatrix", function(x) {
  f <- get(.Generic)
  if (startsWith(.Generic, "cum")) f(as_floating(dense_of(x))) else map_entries(x, f)
})

set_method("Math2", "vclSparseMatrix", function(x, digits) {
  f <- get(.Generic)
  if (missing(digits)) digits <- if (.Generic == "round") 0L else 6L
  if (length(digits) == 1L) map_entries(x, function(x) f(x, digits)) else f(dense_of(x), digits)
})

set_method("log", "vclSparseMatrix", function(x, ...) log(dense_of(x), ...))

local({
  for (name in c("!", "is.na", "is.nan", "is.finite", "is.infinite")) {
    set_method(name, "vclSparseMatrix", function(x) map_entries(x, get(.Generic), x@values))
  }
})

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
  sides <- list(beside(e1, e2, "e1"), beside(e2, e1, "e2"))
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
  stored_if_true(with_dimnames(result %or% by_matrix(op, sides), labels))
}

local({
  for (group in c("Arith", "Compare", "Logic")) {
    set_sparse_method(group, function(e1, e2) operate_sparse(as.vector(.Generic), e1, e2))
  }
})

set_method("Arith", c("vclSparseMatrix", "missing"), function(e1, e2) {
  map_entries(e1, get(.Generic))
})

without_missing <- function(x) with_values(x, fill_where(x@values, is.na(x@values), FALSE))

line_totals <- function(x, margin) {
  op <- c("rowSums", "colSums")[margin]
  cpp_sparse_sums(x, margin) %or% back_on_device(by_matrix(op, list(x)), list(x@values))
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

set_margin_methods(function(name, method) set_method(name, "vclSparseMatrix", method))

# The entries, and one zero for all the cells that are not stored.
summarised_parts <- function(x) {
  if (is_sparse(x)) list(x@values, if (length(x@values) < length(x)) FALSE) else list(x)
}

set_method("Summary", "vclSparseMatrix", function(x, ..., na.rm = FALSE) {
  summarise(.Generic, list(x, ...), na.rm)
})

set_method("anyNA", "vclSparseMatrix", function(x, recursive = FALSE) anyNA(x@values))

set_method("diag", "vclSparseMatrix", function(x = 1, nrow, ncol, names = TRUE) {
  if (!missing(nrow) || !missing(ncol)) refuse_shape_of_diagonal()
  count <- min(x@Dim)
  rows <- cpp_rows_of_entries(x)
  cells <- if (is.null(rows)) {
    back_on_device(by_matrix("diag", list(x)), list(x@values))
  } else {
    sums <- sparse_sums(with_values(x, fill_where(x@values, rows != x@columns, FALSE)), 1L)
    cast(cpp_block(sums, 1, count), typeof(x))
  }
  labels <- lapply(x@Dimnames, `[`, seq_len(count))
  with_labels(cells, if (names && identical(labels[[1L]], labels[[2L]])) list(labels[[1L]]))
})

#' @export
isSymmetric.vclSparseMatrix <- function(object, ...) {
  if (anyNA(object) || ...length() > 0L) {
    return(by_matrix("isSymmetric", list(object), "sparse", ...))
  }
  identical(object@Dimnames[[1L]], object@Dimnames[[2L]]) && is_symmetric_to_rounding(object)
}
