# The derivatives of distances.

#' @include gradient-rules.R
NULL

# From differences, a column at a time, since a product is wrong for points that are close.
distances_between <- function(x, y, method = "euclidean", p = 2) {
  x <- as_extents(x, length(x), 1L)
  y <- as_extents(y, length(y), 1L)
  needs(method %in% device_metrics)
  total <- 0
  for (j in seq_len(ncol(x))) {
    gap <- outer(x[, j], y[, j], "-")
    term <- switch(method, euclidean = , sqEuclidean = gap^2, minkowski = abs(gap)^p, abs(gap))
    total <- if (method == "maximum") pmax(term, total) else total + term
  }
  switch(method,
    euclidean = chosen(total > 0, sqrt(total), 0),
    minkowski = chosen(total > 0, total^(1 / p), 0),
    total
  )
}

declare_rule("distance", by_definition(distances_between))

declare_rule("dist", by_definition(function(x, method = "euclidean", diag, upper, p = 2) {
  needs(!anyNA(x))
  all <- distances_between(x, x, method, p)
  all[lower.tri(all)]
}))
