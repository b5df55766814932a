# The derivatives of order statistics, of weighted ones, and of running values along lines.

#' @include gradient-rules.R
NULL

as_columns <- function(x) as_extents(x, length(x), 1L)

# `ranks` has a column for each of `x`. Missing values come last.
ranked_cells <- function(x, ranks) {
  positions <- order(c(col(x)), c(x))[c(ranks + nrow(x) * (col(ranks) - 1L))]
  as_extents(c(x)[positions], nrow(ranks), ncol(x))
}

# With a row for each of the `probs`. Skipping missing values is right wherever the result is known.
quantiles_by_sorting <- function(x, probs, type = 7) {
  needs(type == 7)
  last <- pmax(colSums(!is.na(x)), 1)
  last <- matrix(last, length(probs), ncol(x), byrow = TRUE)
  place <- 1 + (last - 1) * as.vector(probs)
  below <- floor(place)
  share <- place - below
  (1 - share) * ranked_cells(x, below) + share * ranked_cells(x, pmin(below + 1, last))
}

mads_by_sorting <- function(x, center, constant) {
  gaps <- x - filled(if (is.null(center)) quantiles_by_sorting(x, 0.5) else center, x, TRUE)
  constant * quantiles_by_sorting(abs(gaps), 0.5)
}

# Each turn doubles the number of rows that a cell has taken in.
running_by_doubling <- function(x, op) {
  rows <- seq_len(nrow(x))
  gap <- 1L
  while (gap < nrow(x)) {
    x <- chosen(rows > gap, op(x, x[pmax(rows - gap, 1L), , drop = FALSE]), x)
    gap <- 2L * gap
  }
  x
}

weighted_moments <- function(x, w, na.rm) {
  w <- filled(if (is.null(w)) 1 else w, x)
  if (na.rm) w <- chosen(is.na(x), 0, w)
  x <- chosen(w == 0 & !is.finite(x), 0, x)
  totals <- colSums(w)
  means <- colSums(w * x) / totals
  list(means = means, variances = colSums(w * (x - filled(means, x, TRUE))^2) / (totals - 1))
}

# Of the columns of `x`, with the arguments of matrixStats. These have a row for each line.
column_definitions <- list(
  Medians = function(x, na.rm) quantiles_by_sorting(x, 0.5),
  Mads = function(x, center = NULL, constant = 1.4826, na.rm) mads_by_sorting(x, center, constant),
  Quantiles = function(x, probs = seq(0, 1, 0.25), na.rm, type = 7, drop) {
    t(quantiles_by_sorting(x, probs, type))
  },
  IQRs = function(x, na.rm, type = 7) diff(quantiles_by_sorting(x, c(0.25, 0.75), type)),
  OrderStats = function(x, which) ranked_cells(x, matrix(which, 1L, ncol(x))),
  Ranges = function(x, na.rm = FALSE) {
    c(apply(x, 2L, min, na.rm = na.rm), apply(x, 2L, max, na.rm = na.rm))
  },
  WeightedMeans = function(x, w = NULL, na.rm = FALSE) weighted_moments(x, w, na.rm)$means,
  WeightedVars = function(x, w = NULL, na.rm = FALSE) weighted_moments(x, w, na.rm)$variances,
  WeightedSds = function(x, w = NULL, na.rm = FALSE) sqrt(weighted_moments(x, w, na.rm)$variances)
)

# These keep each line where it was.
running_definitions <- list(
  Cumprods = function(x) running_by_doubling(x, `*`),
  Cummaxs = function(x) running_by_doubling(x, pmax),
  Cummins = function(x) running_by_doubling(x, pmin),
  Diffs = function(x, lag = 1L, differences = 1L) diff(x, lag, differences)
)

declare_line_rules <- function(name, definition) {
  arguments <- c(formals(definition), formals_named("useNames"))
  of_columns <- body(definition)
  turned_back <- if (name %in% names(running_definitions)) call("t", of_columns) else of_columns
  bodies <- list(col = of_columns, row = call("{", quote(x <- t(x)), turned_back))
  for (side in names(bodies)) {
    declare_rule(paste0(side, name), by_definition(as.function(c(arguments, bodies[[side]]))))
  }
}

local({
  definitions <- c(column_definitions, running_definitions)
  Map(declare_line_rules, names(definitions), definitions)
})

order_definitions <- list(
  quantile = function(x, probs = seq(0, 1, 0.25), na.rm, names, type = 7) {
    quantiles_by_sorting(as_columns(c(x)), probs, type)
  },
  IQR = function(x, na.rm, type = 7) {
    diff(quantiles_by_sorting(as_columns(c(x)), c(0.25, 0.75), type))
  },
  mad = function(x, center = NULL, constant = 1.4826, na.rm) {
    needs(length(center) <= 1L)
    mads_by_sorting(as_columns(c(x)), center, constant)
  }
)

list2env(lapply(order_definitions, by_definition), derivative_rules)

cov_wt_parts <- function(x, wt, center, method) {
  wt <- wt / sum(wt)
  if (is.logical(center)) center <- if (center) colSums(wt * x) else 0
  gaps <- x - filled(center, x, TRUE)
  products <- crossprod(gaps, wt * gaps)
  if (match.arg(method, c("unbiased", "ML")) == "unbiased") products <- products / (1 - sum(wt^2))
  list(cov = products, center = center, wt = wt, cor = cov2cor(products))
}

for (part in c("cov", "center", "wt", "cor")) {
  declare_rule(paste0("cov.wt$", part), by_definition(eval(bquote(
    function(x, wt = rep(1, nrow(x)), cor, center = TRUE, method = "unbiased") {
      cov_wt_parts(x, wt, center, method)[[.(part)]]
    }
  ))))
}
rm(part)
