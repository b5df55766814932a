# Reductions of each row or column. They are documented with the other reductions.

#' @include dense-classes.R
NULL

check_matrix <- function(x, name = "x") {
  if (!is.matrix(x) && length(dim(x)) != 2L) {
    abort("shape", "`%s` must be a matrix, not %s.", name, describe(x))
  }
  x
}

base_margin <- function(reducer, margin) {
  get(paste0(c("row", "col")[margin], c(sum = "Sums", mean = "Means")[[reducer]]), baseenv())
}

#' @export
reduce_lines.deviceArray <- function(reducer, x, margin, na.rm = FALSE) {
  result <- if (is.complex(x)) {
    along <- function(reducer, x, na.rm) cpp_reduce_lines(reducer, x, margin, na.rm)
    reduced(along, reducer, x, check_flag(na.rm), like = base_margin(reducer, margin))
  } else {
    cpp_reduce_lines(reducer, x, margin, check_flag(na.rm))
  }
  if (cpp_is_bare(x)) result else with_labels(result, list(cpp_labels(x)[[margin]]))
}

declare_margin <- function(name, reducer, margin) {
  declare(name, takes = c(any_kind, "complex"), function(x, na.rm, dims) {
    shape <- dim(x)
    if (length(shape) < 2L) check_matrix(x)
    if (!identical(dims, 1L)) check_whole(dims, 1, length(shape) - 1L)
    if (length(shape) == 2L) {
      return(reduce_lines(reducer, x, margin, na.rm))
    }
    values <- reduce_lines(reducer, as_matrix_at(x, shape, dims), margin, na.rm)
    on_margins(values, x, base::which((seq_along(shape) <= dims) == (margin == 1L)))
  }, shortcut = bquote(if (nargs() == 1L) reduce_plain_lines(.(reducer), x, .(margin))))
}

# For a real dense matrix, and otherwise NULL.
reduce_plain_lines <- function(reducer, x, margin) {
  if (is_device(x) && !is.complex(x) && !is.null(cpp_dim(x))) {
    names <- labels_of(x)[margin][[1L]]
    values <- cpp_reduce_lines(reducer, x, margin, FALSE)
    cpp_plain_result(values, if (!is.null(names)) list(names = names))
  }
}

declare_margin("rowSums", "sum", 1L)
declare_margin("rowMeans", "mean", 1L)
declare_margin("colSums", "sum", 2L)
declare_margin("colMeans", "mean", 2L)

declare("max.col", function(m, ties.method) {
  ties.method <- match.arg(ties.method, c("random", "first", "last"))
  m <- as_column_matrix(m)
  reducer <- if (ties.method == "last") "which_max_last" else "which_max"
  columns <- flattened(reduce_lines(reducer, m, 1L))
  if (ties.method == "random") {
    # Base R takes values within 1e-5 of the row's largest size for equal.
    slack <- 2e-5 * reduce_lines("max", fill_where(abs(m), !is.finite(m), 0), 1L)
    tied <- cpp_which(row_sums(m >= reduce_lines("max", m, 1L) - slack) > 1)
    if (length(tied) > 0L) {
      columns[tied] <- apply_on_host("max.col", base::max.col, list(m[tied, , drop = FALSE]))
    }
  }
  columns
})

# The groups' `names` and `sizes`, and the `rows` in their order, or NULL if they are in it.
groups_on_host <- function(group, reorder) {
  if (anyNA(group)) warn("missing values for 'group'")
  groups <- unique(group)
  if (reorder) groups <- sort(groups, na.last = TRUE, method = "quick")
  number <- match(group, groups)
  rows <- if (is.unsorted(number)) order(number)
  list(names = groups, sizes = tabulate(number, length(groups)), rows = rows)
}

# Only the names and sizes are downloaded.
groups_on_device <- function(group) {
  sorted <- cpp_sort(flattened(group), FALSE, TRUE)
  keys <- sorted[[1L]]
  ends <- cpp_which(cpp_count_preceding(keys, keys, TRUE) == cpp_line_numbers(keys, 1L))
  list(names = cpp_read(keys, list(ends)), sizes = diff(c(0L, download(ends))), rows = sorted[[2L]])
}

declare("rowsum", function(x, group, reorder = TRUE, na.rm = FALSE, ...) {
  group <- recalled(group, as_double = TRUE)
  if (!is.numeric(x)) abort("type", "`x` must be numeric, not %s.", typeof(x))
  x <- as_column_matrix(x)
  if (length(group) != nrow(x)) {
    abort("shape", "`group` has %.0f values, but `x` has %d rows.", length(group), nrow(x))
  }
  na.rm <- check_flag(na.rm)
  is_near <- isTRUE(reorder) && is_beside(group, x) && is_sortable(group) && !is.complex(group)
  sums <- if (is_near) sums_in_bins(x, group)
  if (!is.null(sums)) {
    return(sums)
  }
  stays <- is_near && !anyNA(group)
  groups <- if (stays) groups_on_device(group) else groups_on_host(to_base(group), reorder)
  sums_by_sorting(x, groups, na.rm)
})

# A few groups that are numbered from 1 need no sort. NULL for others, or if a sum is not finite.
sums_in_bins <- function(x, group) {
  if (!is_floating(x) || cpp_type(group) != "integer") {
    return(NULL)
  }
  group <- flattened(group)
  last <- cpp_reduce("max", group, FALSE)
  sums <- cpp_bin_totals(group, last, x)
  sizes <- if (!is.null(sums)) to_base(cpp_bin_totals(group, last, NULL))
  if (is.null(sizes) || sum(sizes) < length(group) || !cpp_is_finite(sums)) {
    return(NULL)
  }
  present <- base::which(sizes > 0L)
  if (length(present) < last) sums <- sums[present, , drop = FALSE]
  with_labels(sums, list(as.character(present), colnames(x)))
}

sums_by_sorting <- function(x, groups, na.rm) {
  sizes <- groups$sizes
  sorted <- if (is.null(groups$rows)) x else cpp_extract(x, list(groups$rows, NULL), dim(x))
  reducer <- if (is_floating(x)) "sum" else "integer_sum"
  # Its tiles are whole columns, so a few of those must fit.
  sums <- unless_out_of_memory(
    cpp_reduce_groups(reducer, sorted, c(0L, cumsum(sizes)), max(0L, sizes), na.rm)
  )
  if (is.null(sums)) {
    operands <- list(sorted, rep(seq_along(sizes), sizes), na.rm = na.rm)
    sums <- back_on_device(apply_on_host("rowsum", rowsum, operands), list(x))
  }
  with_labels(sums, list(as.character(groups$names), colnames(x)))
}
