# The derivatives of reductions, running totals, and statistics.

#' @include gradient-rules.R
NULL

# Of each cell of `x`. `out` is the result for its line, and `total()` sums over that line.
reduction_partials <- list(
  sum = function(...) 1,
  mean = function(count, ...) 1 / count,
  extreme = function(x, out, total, ...) (x == out) / total(x == out),
  squares = function(x, ...) 2 * x,
  var = function(x, total, count, ...) 2 * (x - total(x) / count) / (count - 1),
  sd = function(x, out, total, count, ...) (x - total(x) / count) / ((count - 1) * out),
  log_sum = function(x, out, ...) exp(x - out),
  # The product of the others, even where `x` has zeros.
  prod = function(x, out, total, product, again, ...) {
    zeros <- total(x == 0)
    needs(!again || max(zeros) < 2)
    rest <- chosen(x == 0, 1, x)
    chosen(x == 0, product(rest) * (zeros == 1), out / rest)
  }
)

# The `margin` is 0 for all cells together, which may be given one slope.
reduction_slopes <- function(g, out, x, margin, partials, wanted, na.rm, again) {
  others <- length(x) / length(out)
  if (margin > 0L) dim(x) <- if (margin == 1L) c(length(out), others) else c(others, length(out))
  across <- function(v) if (margin == 0L) as.vector(v) else filled(v, x, margin == 2L)
  total <- function(v) across(switch(margin + 1L, sum, rowSums, colSums)(v, na.rm = na.rm))
  product <- function(v) {
    across(if (margin == 0L) prod(v, na.rm = na.rm) else apply(v, margin, prod, na.rm = na.rm))
  }
  partial <- partials(
    x = x, out = if ("out" %in% wanted) across(out), total = total, product = product, again = again,
    count = if (na.rm && "count" %in% wanted) total(!is.na(x)) else others
  )
  slopes <- if (length(partial) == 1L) across(g) * partial else masked_product(across(g), partial)
  if (na.rm) chosen(is.na(x), 0, slopes) else slopes
}

by_reduction <- function(kind, margin) {
  partials <- constant(reduction_partials[[kind]])
  wanted <- constant(names(formals(partials$value)))
  force(margin)
  signature <- function(x, ..., na.rm = FALSE, dims, useNames) {
    needs(length(list(...)) == 0L)
    list(x = na.rm)
  }
  function(pass, node, slope) {
    tape <- pass$tape
    if (kind == "log_sum") names(node$arguments)[1L] <- "x"
    for_each_entry(pass, signature, node, slope, function(x, na.rm) {
      if (length(x$value) == 0L) {
        return()
      }
      pass$masks <- pass$masks || isTRUE(as.logical(na.rm$value))
      slopes <- by_our_code(
        tape, reduction_slopes, slope, node$result, x, constant(margin), partials, wanted, na.rm,
        constant(pass$again)
      )
      pass_back(pass, x, slopes, length(x$value))
    })
  }
}

has_one_operand <- function(values) length(values) - sum(names(values) == "na.rm") == 1L

of_all_operands <- list(
  sum = function(..., na.rm = FALSE) sum(c(...), na.rm = na.rm),
  prod = function(..., na.rm = FALSE) prod(c(...), na.rm = na.rm),
  max = function(..., na.rm = FALSE) max(c(...), na.rm = na.rm),
  min = function(..., na.rm = FALSE) min(c(...), na.rm = na.rm)
)

line_reductions <- c(
  Sums = "sum", Sums2 = "sum", Means = "mean", Means2 = "mean", Maxs = "extreme", Mins = "extreme",
  SumSqs = "squares", Vars = "var", Sds = "sd", Prods = "prod", LogSumExps = "log_sum"
)

local({
  for (name in names(of_all_operands)) {
    whole <- by_reduction(if (name %in% c("max", "min")) "extreme" else name, 0L)
    declare_rule(name, by_either(has_one_operand, whole, by_definition(of_all_operands[[name]])))
  }
  for (name in names(line_reductions)) {
    declare_rule(paste0("row", name), by_reduction(line_reductions[[name]], 1L))
    declare_rule(paste0("col", name), by_reduction(line_reductions[[name]], 2L))
  }
})

declare_rule("mean", by_reduction("mean", 0L))
declare_rule("sd", by_reduction("sd", 0L))

sums_from_the_end <- function(x) rev(cumsum(rev(x)))

reversed_rows <- function(x) x[rev(seq_len(nrow(x))), , drop = FALSE]

reduction_rules <- list(
  cumsum = function(g, x) list(x = sums_from_the_end(g)),
  colCumsums = function(g, x) list(x = reversed_rows(colCumsums(reversed_rows(g)))),
  rowCumsums = function(g, x) list(x = t(reversed_rows(colCumsums(reversed_rows(t(g)))))),
  cumprod = function(g, out, again, x) {
    x <- c(x)
    zeros <- cumsum(x == 0)
    needs(!again || max(zeros) < 2)
    is_first <- x == 0 & zeros == 1
    list(x = chosen(
      is_first, sums_from_the_end(g * cumprod(chosen(is_first, 1, x))),
      sums_from_the_end(g * out) / chosen(x == 0, 1, x)
    ))
  },
  rowsum = function(g, out, x, group, reorder, na.rm = FALSE) {
    rows <- g[rows_of_groups(rownames(out), group), , drop = FALSE]
    list(x = if (na.rm) chosen(is.na(x), 0, rows) else rows)
  },
  softmax = function(g, out, x) list(x = out * (g - rowSums(g * out)))
)

list2env(lapply(reduction_rules, by_slopes), derivative_rules)

centred_columns <- function(x) {
  if (!is.matrix(x)) dim(x) <- c(length(x), 1L)
  x - filled(colMeans(x), x, TRUE)
}

column_covariances <- function(x, y) {
  x <- centred_columns(x)
  crossprod(x, if (is.null(y)) x else centred_columns(y)) / (nrow(x) - 1)
}

standardised_columns <- function(x) {
  x <- centred_columns(x)
  x / filled(sqrt(colSums(x^2)), x, TRUE)
}

running_extreme <- function(out, x) c(x)[cummax(chosen(c(x) == out, seq_along(x), 0L))]

proportions_of <- function(x, margin = NULL) {
  if (is.null(margin)) x / sum(x) else sweep(x, margin, apply(x, margin, sum), "/")
}

statistic_definitions <- list(
  cummax = running_extreme, cummin = running_extreme,
  range = function(..., na.rm = FALSE) c(min(..., na.rm = na.rm), max(..., na.rm = na.rm)),
  sort = function(x, decreasing = FALSE) c(x)[order(x, decreasing = decreasing, na.last = NA)],
  median = function(x, na.rm = FALSE) {
    x <- sort(x)
    mean(x[c(ceiling(length(x) / 2), floor(length(x) / 2) + 1)])
  },
  var = function(x, y = NULL, na.rm = FALSE) {
    needs(!na.rm || is.null(y) && !is.matrix(x))
    if (na.rm) sd(x, na.rm = TRUE)^2 else column_covariances(x, y)
  },
  weighted.mean = function(x, w) if (missing(w)) mean(x) else sum(masked_product(w, x)) / sum(w),
  proportions = proportions_of, prop.table = proportions_of,
  cov = function(x, y = NULL) column_covariances(x, y),
  cor = function(x, y = NULL) {
    crossprod(standardised_columns(x), if (!is.null(y)) standardised_columns(y))
  },
  cov2cor = function(V) V / sqrt(diag(V)) / filled(sqrt(diag(V)), V, TRUE),
  scale = function(x, center = TRUE, scale = TRUE) {
    if (!is.matrix(x)) dim(x) <- c(length(x), 1L)
    needs(!anyNA(x))
    if (is.logical(center)) center <- if (center) colMeans(x) else 0
    x <- x - filled(center, x, TRUE)
    if (is.logical(scale)) scale <- if (scale) sqrt(colSums(x^2) / max(1, nrow(x) - 1)) else 1
    x / filled(scale, x, TRUE)
  },
  mahalanobis = function(x, center, cov, inverted = FALSE) {
    if (!is.matrix(x)) dim(x) <- c(1L, length(x))
    x <- x - filled(center, x, TRUE)
    rowSums(x %*% (if (inverted) cov else solve(cov)) * x)
  },
  norm = function(x, type = "O") {
    switch(type,
      O = , o = , `1` = max(colSums(abs(x))),
      I = , i = max(rowSums(abs(x))),
      F = , f = , E = , e = sqrt(sum(x^2)),
      M = , m = max(abs(x)),
      `2` = svd(x)$d[1L],
      needs(FALSE)
    )
  }
)

list2env(lapply(statistic_definitions, by_definition), derivative_rules)
