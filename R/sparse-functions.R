# Functions whose rows in the table are for dense objects, and which a sparse matrix does in another
# way altogether. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

sparse_apply <- function(X, MARGIN, FUN, ..., simplify = TRUE) {
  margin <- axes_of(X, MARGIN)
  known <- c(names(line_functions), "median", "mad", "quantile")
  name <- if (is.function(FUN)) name_among(FUN, known) else if (isTRUE(FUN %in% known)) FUN
  if (any(length(margin) != 1L, is.null(name), !isTRUE(simplify), length(X) == 0L)) {
    return(NULL)
  }
  if (name == "quantile") {
    applied_sparse_quantile(X, margin, ...)
  } else if (...length() == 0L || identical(...names(), "na.rm")) {
    applied_sparse_statistic(name, X, margin, ...)
  }
}

applied_sparse_statistic <- function(name, x, margin, na.rm = FALSE) {
  if (name %in% names(line_functions)) {
    return(plain_if_vector(on_margins(line_functions[[name]](x, margin, na.rm), x, margin)))
  }
  statistic <- sparse_ordered_statistics[[c(median = "Medians", mad = "Mads")[[name]]]]
  values <- statistic(lines_as_rows(x, margin), margin, na.rm = na.rm)
  # Base R has NA for a line without values, where matrixStats has NaN.
  replace(values, is.na(values), NA)
}

applied_sparse_quantile <- function(x, margin, probs = seq(0, 1, 0.25), na.rm = FALSE, names = TRUE,
                                    type = 7, ...) {
  if (...length() == 0L && are_quantile_arguments(probs, na.rm, type) && (na.rm || !anyNA(x))) {
    values <- t(sparse_quantiles(lines_as_rows(x, margin), probs, na.rm, type))
    if (length(probs) == 1L) {
      return(setNames(c(values), x@Dimnames[[margin]]))
    }
    labels <- c(list(quantile_names(probs, names = names)), x@Dimnames[margin])
    with_labels(back_on_device(values, list(x@values)), labels)
  }
}

# With no more groups than this, a product with their dense indicators needs no sort.
few_groups <- 64L

sparse_rowsum <- function(x, group, reorder = TRUE, na.rm = FALSE, ...) {
  if (!is_floating(x)) abort("type", "`x` must be numeric, not %s.", typeof(x))
  if (length(group) != nrow(x)) {
    abort("shape", "`group` has %.0f values, but `x` has %d rows.", length(group), nrow(x))
  }
  group <- to_base(group)
  if (anyNA(group)) warn("missing values for 'group'")
  groups <- unique(group)
  if (reorder) groups <- sort(groups, na.last = TRUE, method = "quick")
  labels <- list(as.character(groups), colnames(x))
  x <- with_dimnames(if (check_flag(na.rm)) without_missing(x) else x, NULL)
  members <- list(
    starts = 0:nrow(x), columns = match(group, groups) - 1L, values = rep(1, nrow(x)),
    Dim = c(nrow(x), length(groups))
  )
  members <- place_in_bands(members, typeof(x), cpp_context(x@values))
  indicators <- if (length(groups) <= few_groups && all_finite(x)) {
    unless_out_of_memory(dense_of(members))
  }
  sums <- crossprod(indicators %or% members, x)
  with_labels(if (is_sparse(sums)) dense_of(sums) else sums, labels)
}

# Matrix's triplets.
sparse_summary <- function(object, ...) by_matrix_package("summary", list(object), "display", ...)

# Each has the arguments of its entry, and gives NULL to decline.
sparse_definitions <- list(
  apply = sparse_apply, rowsum = sparse_rowsum, summary = sparse_summary,
  `diag<-` = function(x, value) if (is_plain_operand(value)) with_diagonal(x, value)
)
