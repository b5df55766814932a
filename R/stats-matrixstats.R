#' Statistics of each row or column
#'
#' These have the names and arguments of the matrixStats package, which gets any `x` that is not on
#' a device. The two packages may be attached in either order. `rowSumSqs()` and `colSumSqs()` are
#' sums of squares.
#'
#' @param x A dense, [sparse][vclSparseMatrix] or [distributed][clusterMatrix] matrix.
#' @param rows,cols Subscripts of the part to use. `NULL` is all.
#' @param na.rm Whether to leave out `NA` and `NaN`.
#' @param ... The other arguments of matrixStats, by name:
#'   * `dim.`, dimensions to take in place of those of `x`;
#'   * `center` for variances and standard deviations: known means, for all the lines of `x` before
#'     `rows` or `cols` pick some;
#'   * `method` for products, where `"expSumLog"` cannot overflow on the way;
#'   * `refine`, which changes nothing, since sums are always compensated.
#' @param useNames Whether the result has the names of the rows or columns.
#' @return A [plain][results] vector. A line without values has the minimum `Inf` and the maximum
#'   `-Inf`.
#' @seealso [reductions]
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(airquality)
#' colSds(x, na.rm = TRUE)
#' rowMaxs(x, cols = c("Wind", "Temp"))
#' @name rowMins
#' @eval source("tools/document-functions.R")$value(by_row_and_column(line_statistics))
#' @include stats-lines.R
NULL

line_products <- function(x, margin, na.rm, method = "direct") {
  if (check_choice(method[1L], c("direct", "expSumLog"), name = "method") == "direct") {
    return(line_functions$prod(x, margin, na.rm))
  }
  negatives <- reduce_lines("integer_sum", x < 0L, margin, TRUE)
  exp(reduce_lines("sum", log(abs(x)), margin, na.rm)) * (1L - 2L * (negatives %% 2L))
}

line_statistics <- list(
  Mins = line_functions$min, Maxs = line_functions$max, Prods = line_products,
  Vars = line_functions$var, Sds = line_functions$sd, Means2 = line_functions$mean,
  Sums2 = function(...) reduce_lines("sum", ...),
  SumSqs = function(x, ...) reduce_lines("sum", x^2, ...)
)

# The function of that name in matrixStats, with only the arguments that the user gave.
pass_to_matrix_stats <- function(name, given) {
  if (endsWith(name, "SumSqs")) {
    given$x <- given$x^2
    name <- sub("SumSqs", "Sums2", name)
  }
  if (!requireNamespace("matrixStats", quietly = TRUE)) {
    abort("argument", "`x` is not on a device. Wrap it in vclMatrix(), or install matrixStats.")
  }
  do.call(getExportedValue("matrixStats", name), given, quote = TRUE)
}

# As in matrixStats, it has a value for each line of all of `x`, and `lines` picks among them. One
# for each line that is picked will do too, and so will one for all.
given_center <- function(x, margin, lines, center) {
  if (is.null(center)) {
    return(NULL)
  }
  if (!is_ours(center)) center <- c(host_data(center, "center"))
  extent <- dim(check_matrix(x))[margin]
  picked <- if (!is.null(lines)) line_positions(x, lines, margin)
  if (length(center) == extent) {
    return(if (is.null(lines)) center else center[picked])
  }
  if (length(center) != 1L && (is.null(lines) || length(center) != length(picked))) {
    noun <- c("rows", "columns")[margin]
    abort("shape", "`center` has %.0f values, but `x` has %d %s.", length(center), extent, noun)
  }
  center
}

# To matrixStats, an infinite position is a missing one.
given_lines <- function(i) if (is.double(i) && !is.object(i)) replace(i, is.infinite(i), NA) else i

in_given_shape <- function(x, shape) {
  if (is.null(shape) || identical(as.double(shape), as.double(dim(x)))) x else `dim<-`(x, shape)
}

# Those of the `given` arguments that only this `statistic` has. Any that it lacks is refused.
own_options <- function(given, statistic) {
  names(given) <- names(given) %or% character(length(given))
  if (!is.null(given[["refine"]])) check_flag(given[["refine"]], "refine")
  own <- given[!names(given) %in% c("x", "rows", "cols", "dim.", "refine", "useNames")]
  do.call(refuse_dots, own[!names(own) %in% names(formals(statistic))[-(1:2)]])
  own
}

line_statistic <- function(name) {
  margin <- if (startsWith(name, "row")) 1L else 2L
  statistic <- line_statistics[[substring(name, 4L)]]
  function(x, rows = NULL, cols = NULL, na.rm = FALSE, ..., useNames = TRUE) {
    if (!is_ours(x)) {
      return(pass_to_matrix_stats(name, given_values(environment(), names(formals()))))
    }
    rows <- given_lines(rows)
    cols <- given_lines(cols)
    own <- NULL
    if (...length() > 0L) {
      x <- in_given_shape(x, list(...)[["dim."]])
      own <- own_options(list(...), statistic)
      own$center <- given_center(x, margin, list(rows, cols)[[margin]], own[["center"]])
    }
    if (!is.null(rows)) x <- keep_rows(x, rows)
    if (!is.null(cols)) x <- x[, cols, drop = FALSE]
    result <- do.call(statistic, c(list(x, margin, na.rm), own))
    plain_if_vector(if (isFALSE(useNames)) `names<-`(result, NULL) else result)
  }
}

by_row_and_column <- function(table) paste0(c("row", "col"), rep(names(table), each = 2L))

list2env(sapply(by_row_and_column(line_statistics), line_statistic), topenv())
