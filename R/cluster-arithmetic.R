# Element-wise operations on distributed objects. See ?clusterMatrix.

#' @include cluster-class.R
NULL

# A base operand that has a row or a value for each row of `x`, cut as that is.
aligned <- function(operand, x) {
  if (NROW(operand) != sum(x@rows)) {
    text <- "non-conformable arguments: one is %s and the other is %s."
    abort("shape", text, format_extents(extents(x)), format_extents(extents(operand)))
  }
  if (is_distributed(operand)) operand else in_pieces(split_rows(host_operand(operand), x@rows))
}

host_operand <- function(x) to_base(as_operand(x, "y"))

# A base operand recycled to `shape`, and cut as `x` is. It is expanded only as far as it must be.
recycled_over <- function(operand, x, shape) {
  if (is_distributed(operand)) {
    return(operand)
  }
  values <- host_operand(operand)
  if (length(values) == 1L && !is.matrix(values)) {
    values
  } else if (length(shape) == 1L || !is.matrix(values) && shape[1L] %% length(values) == 0) {
    aligned(rep_len(values, shape[1L]), x)
  } else {
    aligned(if (all(extents(values) == shape)) values else array(values, shape), x)
  }
}

# The element-wise function named `f`, whose result has the extents `shape`. If its rows are not
# those that the workers hold, it is made here.
map_parts <- function(f, operands, shape, ...) {
  x <- leading_operand(operands)
  stays <- function(x) shape[1L] == sum(x@rows) && x@cols %in% c(1L, shape[-1L])
  if (!all(vapply(Filter(is_distributed, operands), stays, NA))) {
    return(apply_on_host(f, f, c(operands, list(...))))
  }
  on_parts(f, c(lapply(operands, recycled_over, x, shape), list(...)))
}

operate_on_parts <- function(op, operands) {
  operands <- lapply(operands, function(x) if (is_distributed(x)) x else host_operand(x))
  for (x in operands) if (length(dim(x)) > 2L) check_matrix(x, "y")
  shape <- cpp_recycled_extents(op, extents(operands[[1L]]), extents(operands[[2L]]))
  map_parts(op, operands, shape)
}

map_parallel_parts <- function(f, operands, ...) {
  map_parts(f, operands, extents(model_operand(operands)), ...)
}

local({
  for (group in c("Arith", "Compare", "Logic")) {
    set_cluster_method(group, function(e1, e2) operate_on_parts(.Generic, list(e1, e2)), 2L)
  }
  for (name in c("!", "is.na", "is.nan", "is.finite", "is.infinite")) {
    set_method(name, "clusterArray", function(x) on_parts(.Generic, list(x)))
  }
})

set_method("Arith", c("clusterArray", "missing"), function(e1, e2) on_parts(.Generic, list(e1)))

set_method("Math", "clusterArray", function(x) {
  if (startsWith(.Generic, "cum")) refuse_distributed(.Generic)
  on_parts(.Generic, list(x))
})

refuse_distributed <- function(what) {
  abort("argument", "%s does not work on distributed rows. Bring them here with as.matrix().", what)
}

set_method("Math2", "clusterArray", function(x, digits) {
  map_parallel_parts(.Generic, c(list(x), if (!missing(digits)) list(digits)))
})

set_method("log", "clusterArray", function(x, ...) map_parallel_parts("log", list(x, ...)))

set_cluster_method("ifelse", function(test, yes, no) {
  map_parts("ifelse", list(test, yes, no), extents(test))
})

set_cluster_method("plogis", function(q, location = 0, scale = 1, lower.tail = TRUE,
                                      log.p = FALSE) {
  map_parallel_parts("plogis", list(q, location, scale), lower.tail, log.p)
})

set_cluster_method("pnorm", function(q, mean = 0, sd = 1, lower.tail = TRUE, log.p = FALSE) {
  map_parallel_parts("pnorm", list(q, mean, sd), lower.tail, log.p)
})

set_cluster_method("dnorm", function(x, mean = 0, sd = 1, log = FALSE) {
  map_parallel_parts("dnorm", list(x, mean, sd), log)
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

bind_parts <- function(...) cbind(..., deparse.level = 0)

#' @export
cbind.clusterArray <- function(..., deparse.level = 1) {
  operands <- list(...)
  names(operands) <- argument_labels(as.list(substitute(list(...)))[-1L], deparse.level)
  x <- Find(is_distributed, operands)
  # A single number would give a worker without rows one.
  column <- function(y) if (length(y) == 1L && !is_distributed(y)) rep_len(y, sum(x@rows)) else y
  prepare <- function(y) if (all(x@rows > 0) && length(y) == 1L) y else aligned(column(y), x)
  on_parts("bind_parts", lapply(Filter(Negate(is.null), operands), prepare))
}
