#' Distances between rows
#'
#' `dist(x)` gives base R's `"dist"` object for the rows of a device matrix: each pair once, on the
#' host. It computes little more than that half, a tile at a time. `distance(x, y)` gives the device
#' matrix of the distances from each row of `x` to each row of `y`, so `distance(x, x)` is the full
#' matrix that gpuR's `dist()` gave.
#'
#' Each distance is taken from the differences themselves, so it is accurate for data far from the
#' origin, and never negative. Missing values are left out as in [stats::dist()].
#'
#' @param x,y Matrices with the same number of columns, at least one of them on a device.
#' @param method `"euclidean"`, `"sqEuclidean"` (its square), `"manhattan"`, `"maximum"` or
#'   `"minkowski"`. `dist()` also takes `"canberra"` and `"binary"`, through a
#'   [host copy][fallback].
#' @param p The power of the Minkowski distance.
#' @return For `distance()`, a device matrix with the row names of `x` and `y` as its dimnames.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(scale(USArrests), type = "float")
#' distance(x[1:3, ], x[49:50, ], "manhattan")
#' hclust(dist(x))
#' @aliases dist
#' @include dense-classes.R
#' @export
distance <- function(x, y, method = "euclidean", p = 2) {
  operands <- list(as_operand(x, "x"), as_operand(y, "y"))
  if (!is_device(x)) check_device(y)
  method <- match_metric(method, device_metrics)
  p <- power_of(method, p)
  sides <- lapply(in_common_type(operands), as_column_matrix)
  widths <- vapply(sides, ncol, 0L)
  if (widths[1L] != widths[2L]) {
    abort("shape", "`x` has %d columns, but `y` has %d.", widths[1L], widths[2L])
  }
  with_labels(cpp_distances(sides[[1L]], sides[[2L]], method, p), lapply(sides, rownames))
}

device_metrics <- c("euclidean", "sqEuclidean", "manhattan", "maximum", "minkowski")

# It may be cut short, as in base R.
match_metric <- function(method, choices) {
  full <- if (is.character(method)) choices[pmatch(sub("euclidian", "euclidean", method), choices)]
  check_choice(if (anyNA(full)) method else full, choices, name = "method")
}

power_of <- function(method, p) {
  if (method != "minkowski") {
    return(2)
  }
  if (!is_number(p) || !is.finite(p) || p <= 0) {
    abort("argument", "`p` must be a positive number, not %s.", describe(p))
  }
  p
}

declare("dist", function(x, method, diag, upper, p, matched_call) {
  method <- match_metric(method, c(device_metrics, "canberra", "binary"))
  points <- as_column_matrix(x)
  if (!method %in% device_metrics) {
    reserve_on_host(choose(nrow(points), 2))
    result <- apply_on_host("dist", stats::dist, list(points, method, diag, upper))
    return(`attr<-`(result, "call", matched_call))
  }
  cpp_pairwise_distances(as_floating(points), method, power_of(method, p), list(
    Size = nrow(points), Labels = rownames(points), Diag = diag, Upper = upper, method = method,
    p = if (method == "minkowski") p, call = matched_call, class = "dist"
  ))
})

declare("as.dist", function(m, diag = FALSE, upper = FALSE, matched_call) {
  if (is_square(m)) {
    structure(
      (if (is.numeric(m)) m else as_floating(m))[lower.tri(m)],
      Labels = rownames(m) %or% colnames(m), Size = nrow(m), call = matched_call, class = "dist",
      Diag = diag, Upper = upper
    )
  }
})
