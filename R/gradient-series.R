# The derivatives of linear filters, and of the powers and the exponential of a matrix.

#' @include gradient-rules.R
NULL

# The ends wrap around. Where they should not, the result is NA.
moving_sums <- function(x, filter, method, sides = 2L, circular) {
  x <- as_columns(chosen(is.na(x), 0, x))
  rows <- seq_len(nrow(x)) + if (sides == 2L) length(filter) %/% 2L else 0L
  sums <- 0
  for (j in seq_along(filter)) {
    sums <- sums + filter[j] * x[(rows - j) %% nrow(x) + 1L, , drop = FALSE]
  }
  sums
}

# Slopes go through the same filter, backwards in time.
recursive_slopes <- function(g, out, x, filter, method, sides, circular, init = 0) {
  lags <- seq_along(filter)
  gives_ts <- !isS4(x) || !is.matrix(x)
  like_x <- function(y) as_extents(if (gives_ts) as.vector(y) else y, NROW(x), NCOL(x))
  back <- reversed_rows(like_x(filter(reversed_rows(like_x(g)), filter, "recursive")))
  past <- rbind(reversed_rows(matrix(init, length(lags), NCOL(x))), like_x(out))
  at_lag <- function(j) sum(masked_product(back, past[seq_len(NROW(x)) + length(lags) - j, ]))
  from_start <- function(j) {
    steps <- seq_len(min(NROW(x), length(lags) - j + 1L))
    colSums(filter[steps + j - 1L] * back[steps, , drop = FALSE])
  }
  list(
    x = back, filter = all_cells(each_result(lags, at_lag)),
    init = do.call(rbind, each_result(lags, from_start))
  )
}

declare_rule("filter", function(pass, node, slope) {
  method <- frozen(pass$tape, node$arguments[["method"]] %or% constant(NULL))
  is_recursive <- match.arg(method, c("convolution", "recursive")) == "recursive"
  (if (is_recursive) by_slopes(recursive_slopes) else by_definition(moving_sums))(pass, node, slope)
})

declare_rule("%^%", by_definition(function(x, k) if (k == 0) 0 * x else raised(x, k)))

# The slope is a corner of a larger exponential (Mathias, 1996), whose norm `g` must not raise.
declare_rule("matrix_exponential", by_slopes(function(g, x) {
  finite <- chosen(is.finite(g), g, 0)
  size <- max(1, abs(finite))
  larger <- matrix_exponential(rbind(cbind(t(x), finite / size), cbind(0 * x, t(x))))
  lines <- seq_len(nrow(x))
  list(x = larger[lines, nrow(x) + lines] * size + sum(g - finite))
}))
