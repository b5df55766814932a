# apply(), for the functions that have a form for all lines at once. It is documented with the
# reductions and with sorting.

#' @include core-methods.R dense-classes.R
NULL

# Each gives what a function of a line gives for every column, with the row names that all of those
# results share. NULL is for the input that base R gets.

applied_median <- function(x, na.rm = FALSE) if (is_flag(na.rm)) column_medians(x, na.rm)

applied_mad <- function(x, na.rm = FALSE, constant = 1.4826) {
  if (is_flag(na.rm) && is_number(constant)) column_mads(x, NULL, constant, na.rm)
}

applied_quantile <- function(x, probs = seq(0, 1, 0.25), na.rm = FALSE, names = TRUE, type = 7) {
  if (are_quantile_arguments(probs, na.rm, type) && (na.rm || !anyNA(x))) {
    values <- column_quantiles(if (type == 7) as_floating(x) else x, probs, na.rm, type)
    with_row_names(values, quantile_names(probs, names = names))
  }
}

applied_sort <- function(x, decreasing = FALSE) {
  if (is_flag(decreasing) && !anyNA(x)) {
    with_row_names(sorted_columns(x, decreasing), names_if_sorted_alike(x, decreasing))
  }
}

applied_order <- function(x, ..., decreasing = FALSE) {
  if (...length() == 0L && is_flag(decreasing)) ordered_columns(x, decreasing)
}

applied_rank <- function(x, na.last = TRUE, ties.method = "average") {
  if (is_flag(na.last) && isTRUE(ties.method %in% tie_methods)) {
    with_row_names(ranks_with_missing(x, ties.method, na.last), rownames(x))
  }
}

column_functions <- list(
  median = applied_median, mad = applied_mad, quantile = applied_quantile, sort = applied_sort,
  order = applied_order, rank = applied_rank,
  rev = function(x) with_row_names(reversed_columns(x), rev(rownames(x))),
  cumsum = function(x) with_row_names(running("cumsum", x, TRUE), rownames(x)),
  diff = function(x, lag = 1L, differences = 1L) usual_differences(x, lag, differences)
)

with_row_names <- function(x, names) with_labels(x, list(names, NULL))

names_if_sorted_alike <- function(x, decreasing) {
  if (!is.null(rownames(x))) {
    rows <- ordered_columns(x, decreasing)
    first <- as.vector(rows[, 1L])
    if (all(rows == first)) rownames(x)[first]
  }
}

# Labels the results of the columns of `x` as apply() does.
as_applied <- function(result, x) {
  if (!is.matrix(result) || nrow(result) == 1L) {
    return(with_labels(flattened(result), list(colnames(x))))
  }
  labels <- list(rownames(result), colnames(x))
  titles <- names(dimnames(x))
  if (!is.null(titles)) {
    if (length(rownames(result)) != length(rownames(x))) titles[1L] <- ""
    names(labels) <- titles
  }
  with_labels(result, labels)
}

applied_to_columns <- function(f, x, ...) {
  is_known <- all(...names() %in% c(NA, "", names(formals(f))[-1L]))
  result <- if (is_known && ...length() < length(formals(f)) && length(x) < 2^30) f(x, ...)
  if (!is.null(result)) as_result(as_applied(result, x))
}

# Of a complex line, sum() skips whole numbers for `na.rm`, where rowSums() skips parts.
applied_names <- function(x, has_arguments) {
  if (!is.complex(x)) {
    return(c(names(line_functions), names(column_functions)))
  }
  if (!has_arguments) c("sum", "mean", "prod")
}

set_device_method("apply", function(X, MARGIN, FUN, ..., simplify = TRUE) {
  FUN <- match.fun(FUN)
  name <- name_among(FUN, applied_names(X, ...length() > 0L)) %or% ""
  if (!all(is_margin(MARGIN), isTRUE(simplify), length(X) > 0L)) name <- ""
  if (name %in% names(line_functions) && (...length() == 0L || identical(...names(), "na.rm"))) {
    return(line_functions[[name]](X, MARGIN, ...))
  }
  # mad() takes other arguments by position.
  is_by_name <- name != "mad" || sum(nzchar(...names())) == ...length()
  result <- if (name %in% names(column_functions) && is.matrix(X) && is_by_name) {
    applied_to_columns(column_functions[[name]], as_given(X, MARGIN), ...)
  }
  result %or% on_host(base::apply)
})
