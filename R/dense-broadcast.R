# sweep(), outer() and kronecker(). They are documented with the element-wise operations.

#' @include dense-classes.R
NULL

primitive_operators <- mget(unlist(lapply(getGroupMembers("Ops"), getGroupMembers)), baseenv())

# Whether a function is known to work cell by cell on the device.
is_operator <- function(f) {
  for (operator in primitive_operators) {
    if (identical(f, operator)) {
      return(TRUE)
    }
  }
  !is.null(name_among(f, c("pmax", "pmin")))
}

# The name by which base R or this package knows `f`, if it is one of `names`.
name_among <- function(f, names) {
  f <- underlying_function(f)
  for (home in list(topenv(), asNamespace("stats"))) {
    for (name in names) {
      if (identical(f, get0(name, home))) {
        return(name)
      }
    }
  }
}

# Our own version of an operator, in case the user passed base R's.
device_version <- function(f) if (is.primitive(f)) f else get(name_among(f, c("pmax", "pmin")))

# A pending matrix that repeats `values`, which has one for each row or for each column.
broadcast <- function(values, like, margin, extents = cpp_dim(like)) {
  cpp_broadcast(values, like, extents, margin == 2L)
}

#' @export
by_line.deviceArray <- function(x, op, values, margin) get(op)(x, broadcast(values, x, margin))

is_margin <- function(margin) {
  is.numeric(margin) && length(margin) == 1L && any(margin == 1:2, na.rm = TRUE)
}

set_device_method("sweep", function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  FUN <- match.fun(FUN)
  STATS <- if (is.object(STATS)) STATS else c(STATS)
  shape <- cpp_dim(x)
  count <- length(STATS)
  fits <- !is.null(shape) && is_margin(MARGIN) && (count == 1 || count == shape[MARGIN])
  if (!fits || !is_operator(FUN) || !all_cellwise(list(x, STATS))) {
    return(back_on_device(on_host(base::sweep), list(x)))
  }
  device_version(FUN)(x, broadcast(STATS, x, if (count == 1) 1L else MARGIN, shape), ...)
})

set_device_method("outer", function(X, Y, FUN = "*", ...) {
  is_product <- identical(FUN, "*")
  FUN <- match.fun(FUN)
  operands <- list(X, Y)
  if (!is_operator(FUN) || !all_cellwise(operands) || is.matrix(X) || is.matrix(Y)) {
    reserve_on_host(prod(lengths(operands)))
    return(back_on_device(on_host(base::outer), operands))
  }
  like <- Find(is_device, operands)
  shape <- c(length(X), length(Y))
  down <- broadcast(X, like, 1L, shape)
  across <- broadcast(Y, like, 2L, shape)
  if (is_product && !is_floating(across)) down <- as_floating(down)
  with_labels(device_version(FUN)(down, across, ...), list(names(X), names(Y)))
}, 2L)

set_device_method("kronecker", function(X, Y, FUN = "*", make.dimnames = FALSE, ...) {
  is_product <- identical(FUN, "*")
  f <- match.fun(FUN)
  operands <- list(X, Y)
  if (!all(is_operator(f), all_cellwise(operands), !make.dimnames, is.matrix(X), is.matrix(Y))) {
    reserve_on_host(prod(lengths(operands)))
    return(back_on_device(on_host(base::kronecker), operands))
  }
  like <- Find(is_device, operands)
  repeated <- function(x, each, times) {
    lines <- Map(function(n, each, times) rep(seq_len(n), times, each = each), dim(x), each, times)
    cpp_extract(broadcast(x, like, 1L, dim(x)), lines, lengths(lines))
  }
  left <- repeated(X, dim(Y), c(1L, 1L))
  right <- repeated(Y, c(1L, 1L), dim(X))
  if (is_product && !is_floating(right)) left <- as_floating(left)
  device_version(f)(left, right, ...)
}, 2L)
