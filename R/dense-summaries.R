#' Reductions
#'
#' These follow base R, `na.rm` included, and take a pending [element-wise][elementwise] chain into
#' their own kernel. Sums are compensated, variances take two passes, and the order of the work is
#' fixed, so that results repeat exactly.
#'
#' | Functions | Result |
#' |---|---|
#' | `sum`, `prod`, `mean`, `min`, `max`, `range`, `any`, `all`, `anyNA`, `norm` | base R |
#' | `which`, `which.max`, `which.min`, `max.col` | base R, or see [results] |
#' | `cumsum`, `cumprod`, `cummax`, `cummin` | device vector |
#' | `rowSums`, `colSums`, `rowMeans`, `colMeans`, and [more][rowMins] | device vector |
#' | `apply` with `sum`, `prod`, `mean`, `min`, `max`, `var`, `sd`, `any` or `all` | device vector |
#' | `rowsum` | device matrix |
#'
#' Where both `NA` and `NaN` reach a result, it is `NA`. `max.col()` breaks ties at random on the
#' host, and draws random numbers for the tied rows only.
#'
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(mtcars[c("mpg", "wt", "hp")])
#' sum((x - mean(x))^2)
#' colMeans(x)
#' rowsum(x, mtcars$cyl)
#' @name reductions
#' @aliases which which.max which.min max.col norm rowSums colSums rowMeans colMeans apply
#' @include dense-classes.R
NULL

# As in base R, it is a double only if it must be.
integer_sum <- function(x, na.rm) {
  total <- cpp_reduce("wide_integer_sum", x, na.rm)
  if (isTRUE(abs(total) > .Machine$integer.max)) total else as.integer(total)
}

#' @export
condensed.deviceArray <- function(x, op, na.rm) {
  if (length(x) == 0L) {
    return(as.vector(x))
  }
  if (op == "sum" && !is_floating(x)) {
    return(integer_sum(x, na.rm))
  }
  if (op %in% c("any", "all") && is_floating(x)) {
    warn(sprintf("coercing argument of type '%s' to logical", base::typeof(x)))
  }
  reducers <- if (op == "range") c("min", "max") else op
  values <- unlist(lapply(reducers, function(reducer) reduced(cpp_reduce, reducer, x, na.rm)))
  if (na.rm && op %in% c("min", "max", "range")) values[!is.na(values)] else values
}

finite_only <- function(x) if (is_ours(x)) fill_where(x, !is.finite(x), NA) else x

summarise <- function(op, operands, na.rm) {
  na.rm <- check_flag(na.rm)
  if (any(vapply(operands, is_sparse, NA))) {
    operands <- do.call(c, lapply(operands, summarised_parts))
  }
  if (op == "range" && isTRUE(operands$finite)) {
    operands <- lapply(operands, finite_only)
    na.rm <- TRUE
  }
  do.call(op, lapply(operands, function(x) {
    condensed(if (is_ours(x)) x else to_base(x), op, na.rm)
  }))
}

set_device_method("Summary", function(x, ..., na.rm = FALSE) {
  # The commonest case in loops needs nothing more.
  result <- if (...length() == 0L) .Call(`_gpumat_cpp_summary_plain`, .Generic, x, na.rm)
  if (is.null(result)) summarise(.Generic, list(x, ...), na.rm) else result
})

# R comes here only if the first or second argument is an S4 object, as in max(0, x).
local({
  for (class in c("numeric", "logical", "matrix")) {
    set_method("Summary", class, function(x, ..., na.rm = FALSE) {
      operands <- list(x, ...)
      if (any(vapply(operands, is_ours, NA))) {
        summarise(.Generic, operands, na.rm)
      } else {
        callNextMethod()
      }
    })
  }
})

#' @export
mean.deviceArray <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!isTRUE(trim <= 0) || !is_device(x)) {
    return(on_host(mean))
  }
  reduced(cpp_reduce, "mean", x, isTRUE(na.rm))
}

set_device_method("anyNA", function(x, recursive = FALSE) {
  cpp_reduce("any", map_op("is.na", x), FALSE)
})

running <- function(op, x, by_column) {
  if (op != "cumsum" || is_floating(x)) {
    scan <- function(reducer, x, na.rm) cpp_scan(reducer, x, by_column)
    return(reduced(scan, sub("cum", "", op), x, FALSE))
  }
  sums <- cpp_scan("integer_sum", x, by_column)
  # Base R stays at NA after an overflow.
  sums + cpp_scan("max", sums * 0L, by_column)
}

cumulate <- function(op, x) {
  if (!is_device(x)) {
    return(apply_on_host(op, op, list(x)))
  }
  with_labels(running(op, x, FALSE), list(names(x)))
}

set_device_method("which", function(x, arr.ind = FALSE, useNames = TRUE) {
  if (typeof(x) != "logical") abort("type", "`x` must be logical, not %s.", typeof(x))
  if (length(x) > .Machine$integer.max) {
    return(on_host(base::which))
  }
  found <- cpp_which(x)
  if (arr.ind && is.matrix(x)) {
    return(arrayInd(download(found), dim(x), dimnames(x), useNames))
  }
  if (useNames && !is.null(names(x))) names(found) <- names(x)[download(found)]
  as_result(found)
})

which_extreme <- function(reducer, x) {
  found <- cpp_reduce(reducer, x, TRUE)
  if (is.na(found)) integer() else stats::setNames(found, names(x)[found])
}

set_device_method("which.max", function(x) which_extreme("which_max", x))
set_device_method("which.min", function(x) which_extreme("which_min", x))

# Squares overflow or vanish long before the norm does. Then the largest cell is scaled to 1.
frobenius_norm <- function(x) {
  norm <- sqrt(sum(x^2))
  if (is.na(norm) || length(x) == 0L || (is.finite(norm) && norm > 1e-12)) {
    return(norm)
  }
  largest <- max(abs(x))
  if (is.finite(largest) && largest > 0) largest * sqrt(sum((x / largest)^2)) else largest
}

matrix_norm <- function(x, type, ...) {
  refuse_dots(...)
  kind <- if (is.character(type) && length(dim(x)) == 2L && length(x) > 0L) toupper(type[1L])
  if (identical(kind, "2")) {
    return(if (anyNA(x)) NA_real_ else svd(x, nu = 0L, nv = 0L)$d[1L])
  }
  if (!isTRUE(kind %in% c("O", "1", "I", "F", "E", "M"))) {
    return(on_host(base::norm))
  }
  x <- as_floating(x)
  switch(EXPR = kind,
    I = max(rowSums(abs(x))),
    M = max(abs(x)),
    F = ,
    E = frobenius_norm(x),
    max(colSums(abs(x)))
  )
}

set_device_method("norm", matrix_norm)
set_method("norm", c("deviceArray", "missing"), function(x, type, ...) norm(x, "O", ...))

# R's own generic passes a missing `type` on, which the base function then refuses.
set_method("norm", c("ANY", "missing"), function(x, type, ...) norm(x, "O", ...))
