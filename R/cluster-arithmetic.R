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

#' @export
map_cells.clusterArray <- function(x, op, operands, options, extents) {
  operands <- lapply(operands, function(x) if (is_distributed(x)) x else host_operand(x))
  do.call(map_parts, c(list(op, operands, extents(op, operands)), options))
}

refuse_distributed <- function(what) {
  abort("argument", "%s does not work on distributed rows. Bring them here with as.matrix().", what)
}

bind_parts <- function(...) cbind(..., deparse.level = 0)

#' @export
joined.clusterArray <- function(op, parts, names) {
  operands <- setNames(parts, names)
  if (op == "rbind") {
    return(apply_on_host(op, op, operands))
  }
  x <- Find(is_distributed, operands)
  # A single number would give a worker without rows one.
  column <- function(y) if (length(y) == 1L && !is_distributed(y)) rep_len(y, sum(x@rows)) else y
  prepare <- function(y) if (all(x@rows > 0) && length(y) == 1L) y else aligned(column(y), x)
  on_parts("bind_parts", lapply(Filter(Negate(is.null), operands), prepare))
}
