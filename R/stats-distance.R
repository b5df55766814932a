#' Distances between rows
#'
#' `distance(x, y)` gives the distance from each row of `x` to each row of `y`, and `dist(x)` that
#' between the rows of one device matrix. Unlike base R's, but like gpuR's, its result is a full
#' matrix. So `min()` of it is 0, and `cluster::pam()` takes it for data. [as.dist()] gives base R's
#' object, and downloads only that half. A message says so, once.
#'
#' Each distance is taken from the differences themselves, so it is accurate for data far from the
#' origin, and never negative. Missing values are left out as in [stats::dist()].
#'
#' @param x,y Matrices with the same number of columns, at least one of them on a device.
#' @param method `"euclidean"`, `"sqEuclidean"` (its square), `"manhattan"`, `"maximum"` or
#'   `"minkowski"`. `dist()` also takes `"canberra"` and `"binary"`, through a
#'   [host copy][fallback].
#' @param p The power of the Minkowski distance.
#' @return A device matrix, with the row names of `x` and `y` as its dimnames.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(scale(USArrests), type = "float")
#' distance(x[1:3, ], x[49:50, ], "manhattan")
#' hclust(as.dist(dist(x)))
#' @aliases dist
#' @include dense-classes.R
#' @export
distance <- function(x, y, method = "euclidean", p = 2) {
  operands <- list(as_operand(x, "x"), as_operand(y, "y"))
  if (!is_device(x)) check_device(y)
  method <- match_metric(method, device_metrics)
  if (method == "minkowski" && !(is_number(p) && is.finite(p) && p > 0)) {
    abort("argument", "`p` must be a positive number, not %s.", describe(p))
  }
  sides <- lapply(in_common_type(operands), as_column_matrix)
  widths <- vapply(sides, ncol, 0L)
  if (widths[1L] != widths[2L]) {
    abort("shape", "`x` has %d columns, but `y` has %d.", widths[1L], widths[2L])
  }
  result <- cpp_distances(sides[[1L]], sides[[2L]], method, if (method == "minkowski") p else 2)
  with_labels(result, lapply(sides, rownames))
}

device_metrics <- c("euclidean", "sqEuclidean", "manhattan", "maximum", "minkowski")

# It may be cut short, as in base R.
match_metric <- function(method, choices) {
  full <- if (is.character(method)) choices[pmatch(sub("euclidian", "euclidean", method), choices)]
  check_choice(if (anyNA(full)) method else full, choices, name = "method")
}

set_device_method("dist", function(x, method = "euclidean", diag = FALSE, upper = FALSE, p = 2) {
  method <- match_metric(method, c(device_metrics, "canberra", "binary"))
  say_dist_is_full()
  x <- as_column_matrix(x)
  if (method %in% device_metrics) {
    result <- distance(x, x, method, p)
    diag(result) <- 0
    return(result)
  }
  result <- as.matrix(apply_on_host("dist", stats::dist, list(x, method)))
  with_labels(back_on_device(result, list(x)), list(rownames(x), rownames(x)))
})

say_dist_is_full <- function() {
  # Nothing needs saying inside as.dist(dist(x)).
  is_converting <- function(frame) identical(sys.function(frame), stats::as.dist)
  if (is.null(state$said_dist_is_full) && !any(vapply(seq_len(sys.nframe()), is_converting, NA))) {
    state$said_dist_is_full <- TRUE
    message(
      "dist() of a device object is a full matrix, as in gpuR. Use as.dist() of it for min(), ",
      "hclust(), cluster::pam() and whatever else expects base R's. This is said once."
    )
  }
}

#' @export
as.dist.deviceArray <- function(m, diag = FALSE, upper = FALSE) {
  if (!is_device(m) || !is_square(m)) {
    return(on_host(stats::as.dist))
  }
  structure(
    m[lower.tri(m)],
    Labels = rownames(m) %or% colnames(m), Size = nrow(m), call = match.call(), class = "dist",
    Diag = diag, Upper = upper
  )
}
