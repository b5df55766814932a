# p.adjust(), which is documented with sorting.

#' @include core-table.R dense-classes.R
NULL

# Each method scales the p-values by their ranks among n tests, and then makes them monotone:
# upwards from the least, or downwards from the greatest.
stepwise_methods <- list(
  holm = list(factor = function(rank, n) n + 1 - rank, downwards = FALSE),
  hochberg = list(factor = function(rank, n) n + 1 - rank, downwards = TRUE),
  BH = list(factor = function(rank, n) n / rank, downwards = TRUE),
  BY = list(factor = function(rank, n) (digamma(n + 1) - digamma(1)) * n / rank, downwards = TRUE)
)
stepwise_methods$fdr <- stepwise_methods$BH

# NA sorts last, so it spoils no other value.
adjusted_stepwise <- function(p, method, count, n) {
  sorted <- cpp_sort(p, method$downwards, TRUE)
  turn <- cpp_line_numbers(p, 1L)
  rank <- cast(if (method$downwards) count + 1L - turn else turn, typeof(p))
  scaled <- method$factor(rank, n) * sorted[[1L]]
  monotone <- pmin(if (method$downwards) cummin(scaled) else cummax(scaled), 1)
  map_op("ifelse", is.na(p), p, cpp_assign(p, sorted[2L], monotone, FALSE), extents = length(p))
}

declare("p.adjust", vectors = "like_input", on_host = list(in_double = TRUE), function(p, method, n,
                                                                                       given) {
  methods <- c(names(stepwise_methods), "hommel", "bonferroni", "none")
  method <- methods[pmatch(method[1L], methods)]
  values <- if (is_sortable(p)) in_double(flattened(as_floating(p)))
  if (is.null(values) || method %in% c(NA, "hommel")) {
    return(NULL)
  }
  count <- length(p) - count_missing(values)
  n <- given$n %or% count
  if (!is_number(n) || n < count) {
    return(NULL)
  }
  adjusted <- switch(if (n <= 1) "none" else method,
    none = values,
    bonferroni = pmin(n * values, 1),
    adjusted_stepwise(values, stepwise_methods[[method]], count, n)
  )
  with_labels(adjusted, list(names(p)))
})
