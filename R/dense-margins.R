# Reductions of each row or column. They are documented with the other reductions.

#' @include dense-classes.R
NULL

check_matrix <- function(x, name = "x") {
  if (length(extents(x)) != 2L) abort("shape", "`%s` must be a matrix, not %s.", name, describe(x))
  x
}

#' @export
reduce_lines.deviceArray <- function(reducer, x, margin, na.rm = FALSE) {
  result <- cpp_reduce_lines(reducer, x, margin, check_flag(na.rm))
  if (cpp_is_bare(x)) result else with_labels(result, list(dimnames(x)[[margin]]))
}

set_margin_methods <- function(set_one) {
  for (side in 1:2) {
    for (name in c("Sums", "Means")) {
      method <- bquote(function(x, na.rm = FALSE, dims = 1, ...) {
        if (!missing(dims)) check_whole(dims, 1, 1)
        reduce_lines(.(c(Sums = "sum", Means = "mean")[[name]]), x, .(side), na.rm)
      })
      set_one(paste0(c("row", "col")[side], name), eval(method, topenv()))
    }
  }
}

set_margin_methods(set_device_method)

set_device_method("apply", function(X, MARGIN, FUN, ..., simplify = TRUE) {
  FUN <- match.fun(FUN)
  name <- name_among(FUN, names(line_functions))
  only_na_rm <- ...length() == 0L || identical(...names(), "na.rm")
  if (!all(!is.null(name), is_margin(MARGIN), only_na_rm, isTRUE(simplify), length(X) > 0L)) {
    return(on_host(base::apply))
  }
  line_functions[[name]](X, MARGIN, ...)
})

set_device_method("max.col", function(m, ties.method = c("random", "first", "last")) {
  ties.method <- match.arg(ties.method)
  m <- as_column_matrix(m)
  reducer <- if (ties.method == "last") "which_max_last" else "which_max"
  columns <- as.vector(reduce_lines(reducer, m, 1L))
  if (ties.method != "random") {
    return(columns)
  }
  # Base R takes values within 1e-5 of the row's largest size for equal.
  slack <- 2e-5 * reduce_lines("max", fill_where(abs(m), !is.finite(m), 0), 1L)
  tied <- which(rowSums(m >= reduce_lines("max", m, 1L) - slack) > 1)
  if (length(tied) > 0L) {
    columns[tied] <- apply_on_host("max.col", base::max.col, list(m[tied, , drop = FALSE]))
  }
  columns
})

#' @export
rowsum.deviceArray <- function(x, group, reorder = TRUE, na.rm = FALSE, ...) {
  if (!is.numeric(x)) abort("type", "`x` must be numeric, not %s.", typeof(x))
  x <- as_column_matrix(x)
  group <- to_base(group)
  if (length(group) != nrow(x)) {
    abort("shape", "`group` has %.0f values, but `x` has %d rows.", length(group), nrow(x))
  }
  if (anyNA(group)) warn("missing values for 'group'")
  groups <- unique(group)
  if (reorder) groups <- sort(groups, na.last = TRUE, method = "quick")
  number <- match(group, groups)
  sizes <- tabulate(number, length(groups))
  sorted <- if (is.unsorted(number)) cpp_extract(x, list(order(number), NULL), dim(x)) else x
  reducer <- if (is_floating(x)) "sum" else "integer_sum"
  # Its tiles are whole columns, so a few of those must fit.
  sums <- unless_out_of_memory(
    cpp_reduce_groups(reducer, sorted, c(0L, cumsum(sizes)), max(0L, sizes), check_flag(na.rm))
  ) %or% back_on_device(apply_on_host("rowsum", rowsum, list(x, number, na.rm = na.rm)), list(x))
  with_labels(sums, list(as.character(groups), colnames(x)))
}
