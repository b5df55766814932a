# sweep(), outer() and kronecker(). They are documented with the element-wise operations.

#' @include dense-classes.R
NULL

operator_names <- c(getGroupMembers("Ops", recursive = TRUE), "pmax", "pmin")

# The name of a function that is known to work cell by cell on the device, or NULL.
operator_name <- function(f) if (is.character(f)) f else name_among(f, operator_names)

# The name by which base R or this package knows `f`, if it is one of `names`.
name_among <- function(f, names) {
  f <- underlying_function(f)
  if (!is.null(environment(f)) && !isNamespace(topenv(environment(f)))) {
    return(NULL)
  }
  stats <- asNamespace("stats")
  utils <- asNamespace("utils")
  for (name in names) {
    original <- stats[[name]] %or% baseenv()[[name]] %or% utils[[name]]
    if (identical(f, original) || identical(f, masks[[name]])) {
      return(name)
    }
  }
}

# A pending matrix that repeats `values`, which has one for each row or for each column.
broadcast <- function(values, like, margin, extents = cpp_dim(like)) {
  cpp_broadcast(values, like, extents, margin == 2L)
}

#' @export
by_line.deviceArray <- function(x, op, values, margin) {
  (if (is.function(op)) op else get(op))(x, broadcast(values, x, margin))
}

# Whether `values` has one value, or one for each cell of those `axes` of `x`.
fits_axes <- function(values, stats_dim, x, axes) {
  (is_distributed(values) || all_cellwise(list(values))) &&
    (length(stats_dim) < 2L || length(axes) == 1L || identical(stats_dim, dim(x)[axes])) &&
    length(values) %in% c(1, prod(dim(x)[axes]))
}

swept <- function(x, MARGIN, STATS, FUN, check.margin, ...) {
  # A cluster's workers can run any function, where the host might have no room.
  op <- operator_name(FUN) %or% if (is_distributed(x)) FUN
  axes <- axes_of(x, MARGIN)
  values <- cells_of(STATS)
  if (is.null(op) || is.null(axes) || !fits_axes(values, dim(STATS), x, axes)) {
    return(NULL)
  }
  swept_along(..., x = x, op = op, values = values, axes = axes)
}

swept_along <- function(..., x, op, values, axes) {
  if (is_sparse(x)) x <- sweepable(x, op, values, axes)
  if (length(dim(x)) == 2L && length(axes) == 1L && ...length() == 0L) {
    by_line(x, op, values, axes)
  } else if (is_dense(x) && length(x) > 0L) {
    shaped_as(swept_cells(x, dim(x), axes, values, get(op), ...), x)
  }
}

is_operator_name <- function(f) is.character(f) && length(f) == 1L && f %in% operator_names

is_bare_vector <- function(x, size) cpp_is_bare(x) && is.null(cpp_dim(x)) && cpp_length(x) == size

# A named operator of a bare matrix and a bare value for each line. NULL for anything else.
swept_bare <- function(x, margin, values, op) {
  shape <- if (is_bare_object(x) && is_number(margin) && any(margin == 1:2)) cpp_dim(x)
  if (!is.null(shape) && is_operator_name(op) && is_bare_vector(values, shape[margin])) {
    cpp_operate(op, list(x, broadcast(values, x, margin, shape)), FALSE)
  }
}

declare("sweep", swept,
  takes = c(any_kind, "complex"),
  shortcut = quote(
    if (!missing(MARGIN) && !missing(STATS) && ...length() == 0L) swept_bare(x, MARGIN, STATS, FUN)
  )
)

all_pairs <- quote(prod(length(X), length(Y)))

declare("outer", function(X, Y, FUN, ...) {
  op <- operator_name(FUN)
  operands <- list(X, Y)
  if (!all_cellwise(operands) || !is.null(c(dim(X), dim(Y)))) {
    return(NULL)
  }
  if (is.null(op)) {
    return(results_of_pairs(FUN, environment(), X, Y))
  }
  like <- Find(is_device, operands)
  shape <- c(length(X), length(Y))
  down <- broadcast(X, like, 1L, shape)
  across <- broadcast(Y, like, 2L, shape)
  if (identical(FUN, "*") && !is_floating(across)) down <- as_floating(down)
  with_labels(get(op)(down, across, ...), list(names(X), names(Y)))
}, 2L, c("dense", "complex"), recalls = 2, on_host = list(cells = all_pairs))

declare("kronecker", function(X, Y, FUN = "*", make.dimnames = FALSE, ...) {
  op <- operator_name(FUN)
  operands <- list(X, Y)
  if (is.null(op) || !all(all_cellwise(operands), !make.dimnames, is.matrix(X), is.matrix(Y))) {
    return(NULL)
  }
  like <- Find(is_device, operands)
  repeated <- function(x, each, times) {
    lines <- Map(function(n, each, times) rep(seq_len(n), times, each = each), dim(x), each, times)
    cpp_extract(broadcast(x, like, 1L, dim(x)), lines, lengths(lines))
  }
  left <- repeated(X, dim(Y), c(1L, 1L))
  right <- repeated(Y, c(1L, 1L), dim(X))
  if (identical(FUN, "*") && !is_floating(right)) left <- as_floating(left)
  get(op)(left, right, ...)
}, 2L, c("dense", "complex"), on_host = list(cells = all_pairs, to_matrix = TRUE))
