# Element-wise operations and products of spread objects. See ?clusterMatrix.

#' @include cluster-matrix.R
NULL

# A base operand that has a row or a value for each row of `x`, cut as that is.
aligned <- function(operand, x) {
  if (NROW(operand) != sum(x@rows)) {
    text <- "non-conformable arguments: one is %s and the other is %s."
    abort("shape", text, format_extents(extents(x)), format_extents(extents(operand)))
  }
  if (is_spread(operand)) operand else in_pieces(split_rows(host_operand(operand), x@rows))
}

host_operand <- function(x) to_base(as_operand(x, "y"))

# A base operand, recycled over the cells of `x` as base R would.
recycled_over <- function(operand, x) {
  if (is.matrix(operand) && !identical(ncol(operand), ncol(x))) {
    text <- "non-conformable arrays: one is %s and the other is %s."
    abort("shape", text, format_extents(extents(x)), format_extents(dim(operand)))
  }
  if (is.matrix(operand) || is_spread(operand)) {
    aligned(operand, x)
  } else {
    recycled_vector(host_operand(operand), x)
  }
}

# Only one whose length does not divide the number of rows has to be expanded.
recycled_vector <- function(values, x) {
  if (length(values) == 0L || length(values) > max(1, length(x))) {
    abort("shape", "%.0f values do not recycle over %.0f cells.", length(values), length(x))
  }
  if (length(x) %% length(values) != 0) {
    warn("longer object length is not a multiple of shorter object length")
  }
  rows <- sum(x@rows)
  if (length(values) == 1L) {
    values
  } else if (rows %% length(values) == 0 || !is.matrix(x)) {
    aligned(rep_len(values, rows), x)
  } else {
    aligned(array(values, dim(x)), x)
  }
}

map_parts <- function(f, operands, ...) {
  spread <- Filter(is_spread, operands)
  widest <- Find(is.matrix, spread) %or% spread[[1L]]
  on_parts(f, c(lapply(operands, recycled_over, widest), list(...)))
}

local({
  for (group in c("Arith", "Compare", "Logic")) {
    set_cluster_method(group, function(e1, e2) map_parts(.Generic, list(e1, e2)), 2L)
  }
  for (name in c("!", "is.na", "is.nan", "is.finite", "is.infinite")) {
    setMethod(name, "clusterArray", function(x) on_parts(.Generic, list(x)))
  }
})

setMethod("Arith", c("clusterArray", "missing"), function(e1, e2) on_parts(.Generic, list(e1)))

setMethod("Math", "clusterArray", function(x) {
  if (startsWith(.Generic, "cum")) not_spread(.Generic)
  on_parts(.Generic, list(x))
})

not_spread <- function(what) {
  abort("argument", "%s does not work on spread rows. Bring them here with as.matrix().", what)
}

setMethod("Math2", "clusterArray", function(x, digits) {
  map_parts(.Generic, c(list(x), if (!missing(digits)) list(digits)))
})

setMethod("log", "clusterArray", function(x, ...) map_parts("log", list(x, ...)))

set_cluster_method("ifelse", function(test, yes, no) map_parts("ifelse", list(test, yes, no)))

set_cluster_method("plogis", function(q, location = 0, scale = 1, lower.tail = TRUE,
                                      log.p = FALSE) {
  map_parts("plogis", list(q, location, scale), lower.tail, log.p)
})

set_cluster_method("pnorm", function(q, mean = 0, sd = 1, lower.tail = TRUE, log.p = FALSE) {
  map_parts("pnorm", list(q, mean, sd), lower.tail, log.p)
})

set_cluster_method("dnorm", function(x, mean = 0, sd = 1, log = FALSE) {
  map_parts("dnorm", list(x, mean, sd), log)
})

set_cluster_method("sweep", function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  check_whole(MARGIN, 1, length(dim(check_matrix(x))))
  if (length(STATS) != 1L && length(STATS) != dim(x)[MARGIN]) {
    abort("shape", "`STATS` has %.0f values, and not 1 or %.0f.", length(STATS), dim(x)[MARGIN])
  }
  if (MARGIN == 1 && length(STATS) != 1L) STATS <- aligned(STATS, x)
  FUN <- match.fun(FUN)
  on_parts("sweep", list(x, MARGIN, STATS, name_among(FUN, c("pmax", "pmin")) %or% FUN, FALSE, ...))
})

#' @export
scale.clusterArray <- function(x, center = TRUE, scale = TRUE) {
  x <- as_spread_matrix(x)
  statistic <- function(asked, usual) {
    if (!is.logical(asked)) host_operand(asked) else if (check_flag(asked)) usual
  }
  center <- statistic(center, colMeans(x, na.rm = TRUE))
  if (!is.null(center)) x <- sweep(x, 2L, center)
  scale <- statistic(scale, sqrt(colSums(x^2, na.rm = TRUE) / pmax(colSums(!is.na(x)) - 1, 1)))
  if (!is.null(scale)) x <- sweep(x, 2L, scale, "/")
  attr(x, "scaled:center") <- center
  attr(x, "scaled:scale") <- scale
  x
}

as_spread_matrix <- function(x) if (is.matrix(x)) x else on_parts("as_column_matrix", list(x))

bind_parts <- function(...) cbind(..., deparse.level = 0)

#' @export
cbind.clusterArray <- function(..., deparse.level = 1) {
  operands <- list(...)
  names(operands) <- argument_labels(as.list(substitute(list(...)))[-1L], deparse.level)
  x <- Find(is_spread, operands)
  # A single number would give a worker without rows one.
  column <- function(y) if (length(y) == 1L && !is_spread(y)) rep_len(y, sum(x@rows)) else y
  prepare <- function(y) if (all(x@rows > 0) && length(y) == 1L) y else aligned(column(y), x)
  on_parts("bind_parts", lapply(Filter(Negate(is.null), operands), prepare))
}

#' @export
t.clusterArray <- function(x) {
  abort("argument", "Only rows can be spread. Write t(x) %%*%% y as crossprod(x, y).")
}

packed_crossprod <- function(x) {
  gram <- download(crossprod(x))
  list(labels = dimnames(gram), bytes = cpp_pack_symmetric(gram))
}

gram_of_spread <- function(x) {
  pieces <- from_parts("packed_crossprod", x)
  gram <- cpp_sum_packed(lapply(pieces, `[[`, "bytes"), x@cols)
  dimnames(gram) <- pieces[[1L]]$labels
  gram
}

# As a column, a vector of one element is not mistaken for a row.
crossprod_of_parts <- function(x, y) {
  crossprod(as_column_matrix_anywhere(x), as_column_matrix_anywhere(y))
}

set_cluster_method("crossprod", function(x, y = NULL, ...) {
  if (is.null(y)) {
    return(gram_of_spread(as_spread_matrix(x)))
  }
  spread <- Find(is_spread, list(x, y))
  sum_over_parts("crossprod_of_parts", aligned(x, spread), aligned(y, spread))
}, 2L)

times_small <- function(x, y) {
  x <- as_spread_matrix(x)
  if (!is.matrix(y)) y <- if (length(y) == x@cols) as.matrix(y) else t(y)
  if (nrow(y) != x@cols) {
    text <- "non-conformable arguments: `x` is %s, but the other factor has %d rows."
    abort("shape", text, format_extents(dim(x)), nrow(y))
  }
  on_parts("%*%", list(x, y))
}

set_cluster_method("%*%", function(x, y) {
  if (!is.matrix(x) && length(x) == NROW(y)) {
    crossprod(x, y)
  } else if (!is_spread(x)) {
    crossprod(t(host_operand(x)), y)
  } else if (is_spread(y)) {
    not_spread("The right factor of %*%")
  } else {
    times_small(x, host_operand(y))
  }
}, 2L)

set_cluster_method("tcrossprod", function(x, y = NULL, ...) {
  if (is_spread(y %or% x)) not_spread("The second factor of tcrossprod()")
  times_small(x, t(as.matrix(host_operand(y))))
}, 2L)
