# weighted.mean() and cov.wt(). They are documented with the groups.

#' @include core-table.R dense-classes.R
NULL

declare("weighted.mean", takes = any_rank, function(x, w, ..., na.rm = FALSE) {
  if (!is_flag(na.rm)) {
    return(NULL)
  }
  x <- values_to_group(x)
  if (missing(w)) {
    return(mean(x, na.rm = na.rm))
  }
  w <- if (all_real_cells(list(w)) && length(w) == length(x)) cpp_broadcast(w, x, length(x), FALSE)
  if (!is.null(w) && length(x) > 0L) {
    if (na.rm) w <- fill_where(w, is.na(x), 0L)
    # A weight of 0 hides even an infinite value, and a missing one makes the sum NA.
    terms <- function(x) fill_where(fill_where(x * w, w == 0L, 0L), is.na(w), NA)
    without_overflow(function(x) sum(terms(x)) / sum(w), x)
  }
})

is_value_for_each <- function(values, count) {
  all(all_real_cells(list(values)), is.null(dim(values)), length(values) == count)
}

are_weights_for <- function(wt, x) {
  is_value_for_each(wt, nrow(x)) && all_finite(wt) && min(wt) >= 0 && sum(wt) > 0
}

takes_weights <- function(x, cor, center) {
  is_centre <- if (is.logical(center)) is_flag(center) else is_value_for_each(center, NCOL(x))
  all(is.matrix(x), length(x) > 0L, is_flag(cor), is_centre) && all_finite(x)
}

correlations_of <- function(covariances) {
  scales <- 1 / sqrt(diagonal_cells(covariances))
  by_line(by_line(covariances, "*", scales, 1L), "*", scales, 2L)
}

weighted_covariance <- function(x, wt, cor, center, method, matched_call) {
  has_weights <- "wt" %in% names(matched_call)
  if (!takes_weights(x, cor, center) || has_weights && !are_weights_for(wt, x)) {
    return(NULL)
  }
  is_unbiased <- match.arg(method, c("unbiased", "ML")) == "unbiased"
  shares <- if (has_weights) wt / sum(wt) else 1 / nrow(x)
  x <- as_floating(x)
  weights <- broadcast(shares, x, 1L)
  scales <- taming_scales(pmax(line_sizes(x, 2L), abs(as.vector(center)) * !is_flag(center)), x)
  x <- divided_lines(x, scales, 2L)
  middle <- if (isTRUE(center)) column_sums(x * weights) else center / scales
  if (is_flag(center)) center <- if (center) plain_if_vector(middle * scales) else 0
  products <- crossprod(by_line(x, "-", middle, 2L) * sqrt(weights))
  if (is_unbiased) products <- products / (1 - if (has_weights) sum(shares^2) else shares)
  covariances <- multiplied_lines(multiplied_lines(products, scales, 1L), scales, 2L)
  result <- list(cov = covariances, center = center, n.obs = nrow(x))
  if (has_weights) result$wt <- shares
  if (cor) result$cor <- correlations_of(products)
  result
}

declare("cov.wt", weighted_covariance, recalls = Inf)
