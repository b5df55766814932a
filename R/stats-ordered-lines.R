#' Order statistics and running values of each row or column
#'
#' These have the names and arguments of the matrixStats package, which gets any `x` that is not a
#' dense device matrix.
#'
#' @param x A device matrix.
#' @param rows,cols,na.rm,useNames As in [rowMins()].
#' @param ... For a base matrix, any argument of the function in matrixStats.
#' @param probs,type As in [quantile()].
#' @param drop Whether a result with one row or one column becomes a vector.
#' @param center,constant As in [mad()], with a centre for each line. `NULL` is their medians.
#' @param ties.method `"max"`, `"average"`, `"first"`, `"last"`, `"min"` or `"dense"`. Missing
#'   values have the rank `NA`.
#' @param preserveShape Unless it is `TRUE`, the ranks of each column are a row of the result.
#' @param lag,differences As in [diff()].
#' @return A [plain][results] vector with a value for each line, or a device matrix. Quantiles have
#'   a row for each line.
#' @seealso [sorting]
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(airquality[1:4])
#' colMedians(x, na.rm = TRUE)
#' colQuantiles(x, probs = c(0.1, 0.9), na.rm = TRUE)
#' rowRanks(x, rows = 1:3)
#' @name rowMedians
#' @eval source("tools/document-functions.R")$value(by_row_and_column(ordered_statistics))
#' @include stats-matrixstats.R
NULL

# Each works on columns. `lines` says whether those are rows (1) or columns of the user's matrix.

medians_of_columns <- function(x, lines, na.rm = FALSE) {
  medians <- as_floating(column_medians(x, check_flag(na.rm)))
  # matrixStats has NaN for a line without values.
  if (na.rm || nrow(x) == 0L) medians <- fill_where(medians, is.na(medians), NaN)
  with_labels(medians, list(colnames(x)))
}

mads_of_columns <- function(x, lines, center = NULL, constant = 1.4826, na.rm = FALSE) {
  with_labels(column_mads(x, center, constant, check_flag(na.rm)), list(colnames(x)))
}

quantiles_of_columns <- function(x, lines, probs = seq(0, 1, 0.25), na.rm = FALSE, type = 7L,
                                 drop = TRUE) {
  if (is.numeric(probs)) probs <- as.double(probs)
  if (!are_quantile_arguments(probs, na.rm, type)) {
    abort("argument", "`probs` must be from 0 to 1, `na.rm` a flag, and `type` from 1 to 9.")
  }
  values <- t(column_quantiles(as_floating(x), probs, na.rm, type))
  values <- with_labels(values, list(colnames(x), quantile_names(probs)))
  if (check_flag(drop)) drop(values) else values
}

with_lines_as_columns <- function(x, lines) if (lines == 1L) t(x) else x

ranks_of_columns <- function(x, lines, ties.method = "max", preserveShape = FALSE) {
  ties <- classify_errors(match.arg(ties.method, c(tie_methods, "dense")))
  ranks <- with_labels(ranks_keeping_na(x, ties), labels_of(x))
  if (check_flag(preserveShape)) with_lines_as_columns(ranks, lines) else t(ranks)
}

cumsums_of_columns <- function(x, lines) {
  with_lines_as_columns(with_labels(running("cumsum", x, TRUE), labels_of(x)), lines)
}

diffs_of_columns <- function(x, lines, lag = 1L, differences = 1L) {
  is_empty <- check_whole(lag, 1) * check_whole(differences, 1) >= nrow(x)
  result <- if (is_empty) x[0L, , drop = FALSE] else column_differences(x, lag, differences)
  with_lines_as_columns(result, lines)
}

ordered_statistics <- list(
  Medians = medians_of_columns, Mads = mads_of_columns, Quantiles = quantiles_of_columns,
  Ranks = ranks_of_columns, Cumsums = cumsums_of_columns, Diffs = diffs_of_columns
)

run_ordered_statistic <- function(name, given) {
  x <- given$x
  if (is_sparse(x) || is_distributed(x)) {
    result <- if (is_sparse(x)) sparse_ordered_statistic(name, given)
    if (!is.null(result)) return(result)
    on_copy <- function(x) pass_to_matrix_stats(name, replace(given, "x", list(as.matrix(x))))
    result <- apply_on_host(name, on_copy, list(x))
    return(placed_from_host(result, list(vectors = "plain"), list(x)))
  }
  if (!is_device(x)) {
    return(pass_to_matrix_stats(name, given))
  }
  lines <- if (startsWith(name, "row")) 1L else 2L
  statistic <- ordered_statistics[[substring(name, 4L)]]
  own <- given[!names(given) %in% c("x", "rows", "cols", "useNames")]
  do.call(refuse_dots, own[!names(own) %in% names(formals(statistic))[-(1:2)]])
  own$center <- given_center(x, lines, given[[c("rows", "cols")[lines]]], TRUE, center = own$center)
  if (!is.null(given$rows)) x <- x[given$rows, , drop = FALSE]
  if (!is.null(given$cols)) x <- x[, given$cols, drop = FALSE]
  if (length(check_matrix(x)) >= 2^31) abort("shape", "`x` must have fewer than 2^31 cells.")
  x <- with_labels(x, if (!isFALSE(given$useNames)) unname(labels_of(x)))
  plain_if_vector(do.call(statistic, c(list(with_lines_as_columns(x, lines), lines), own)))
}

# Its own arguments stand between those that all of them have.
ordered_statistic <- function(name) {
  own <- formals(ordered_statistics[[substring(name, 4L)]])[-(1:2)]
  is_late <- names(own) %in% c("drop", "preserveShape")
  common <- formals(function(x, rows = NULL, cols = NULL, ..., useNames = TRUE) NULL)
  arguments <- c(common[1:3], own[!is_late], common[4:5], own[is_late & name != "rowRanks"])
  given <- quote(given_values(environment(), names(formals())))
  as.function(c(arguments, call("run_ordered_statistic", name, given)), topenv())
}

list2env(sapply(by_row_and_column(ordered_statistics), ordered_statistic), topenv())

matrix_stats_names <- by_row_and_column(c(line_statistics, ordered_statistics))
