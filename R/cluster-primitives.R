# The steps of core-primitives.R for distributed objects.

#' @export
to_base.clusterArray <- function(x) {
  reserve_on_host(length(x))
  gathered(x)
}

#' @export
host_data.clusterArray <- function(data, name = "data") refuse_distributed("This")

#' @export
cast.clusterArray <- function(x, type) on_parts("cast", list(x, type))

#' @export
as_column_matrix.clusterArray <- function(x) on_parts("as_column_matrix", list(x))

#' @export
column_names.clusterArray <- function(x) x@labels[2L][[1L]]

#' @export
keep_rows.clusterArray <- function(x, rows) {
  if (!is_distributed(rows)) refuse_distributed("`rows`")
  on_parts("keep_rows", list(x, rows))
}

#' @export
fill_where.clusterArray <- function(x, mask, value) {
  map_parts("fill_where", list(x, mask), extents(x), value)
}

#' @export
by_line.clusterArray <- function(x, op, values, margin) {
  if (margin == 1L && length(values) != 1L) values <- aligned(values, x)
  on_parts("by_line", list(x, op, values, margin))
}

# How the workers' results for one column become the whole column's.
column_combiners <- list(
  sum = `+`, integer_sum = `+`, prod = `*`, any = `|`, all = `&`, min = base::pmin, max = base::pmax
)

count_present <- function(x) column_sums(!is.na(x))

#' @export
reduce_lines.clusterArray <- function(reducer, x, margin, na.rm = FALSE) {
  if (margin == 1L) {
    return(on_parts("reduce_lines", list(reducer, x, margin, na.rm)))
  }
  if (reducer == "mean") {
    count <- if (check_flag(na.rm)) sum_over_parts("count_present", x) else nrow(x)
    return(without_overflow(function(x) combined_columns("sum", x, na.rm) / count, x))
  }
  combine <- function(x) combined_columns(reducer, x, na.rm)
  if (reducer == "sum") without_overflow(combine, x) else combine(x)
}

combined_columns <- function(reducer, x, na.rm) {
  results <- from_parts("reduce_lines", reducer, x, 2L, na.rm)
  # The extreme of no values is NA.
  arguments <- if (reducer %in% c("min", "max")) list(na.rm = na.rm)
  combine <- function(a, b) do.call(column_combiners[[reducer]], c(list(a, b), arguments))
  Reduce(combine, results[x@rows > 0 | nrow(x) == 0])
}

#' @export
condensed.clusterArray <- function(x, op, na.rm) unlist(from_parts("condensed", x, op, na.rm))

#' @export
for_each_row.clusterArray <- function(f, x, ...) on_parts(f, list(x, ...))

#' @export
summed_over_rows.clusterArray <- function(f, x, ...) sum_over_parts(f, x, ...)

#' @export
weighted_system.clusterArray <- function(x, y, roots, kept) {
  stacked_system(by_line(x, "*", roots, 1L), y * roots)
}
