# The derivatives of functions that only move cells: reshaping, joining and subscripts.

#' @include gradient-rules.R
NULL

by_same_cells <- function(pass, node, slope) {
  if (any(vapply(node$arguments[-1L], is_active, NA))) refuse_without_rule(pass$tape)
  pass_back(pass, node$arguments[[1L]], slope, length(node$result$value))
}

declare_rule(c(
  "as.vector", "as.double", "drop", "dim<-", "names<-", "dimnames<-", "unname", "unlist", "rep_len",
  "array", "deepcopy", "vclArray", "gpuArray"
), by_same_cells)

structure_rules <- list(
  t = function(g, x) list(x = t(g)),
  rev = function(g, x) list(x = rev(g)),
  aperm = function(g, a, perm = NULL) {
    needs(!is.character(perm))
    list(a = if (is.null(perm)) aperm(g) else aperm(g, order(perm)))
  },
  `diag<-` = function(g, x, value) list(x = `diag<-`(g, 0), value = diag(g))
)

list2env(lapply(structure_rules, by_slopes), derivative_rules)

declare_rule(
  c("matrix", "vclMatrix", "gpuMatrix"),
  by_slopes(function(g, data, byrow = FALSE, ...) list(data = if (byrow) t(g) else g))
)

declare_rule(c("vclVector", "gpuVector"), by_slopes(function(g, data, length, type, ctx_id) {
  list(data = g)
}))

declare_rule("diag", by_either(
  function(values) is.matrix(values[[1L]]),
  by_definition(function(out, x, names) x[1 + (seq_along(out) - 1) * (nrow(x) + 1)]),
  by_slopes(function(g, x, nrow, ncol, names) {
    needs(length(x) > 1L || !missing(nrow))
    list(x = diag(g))
  })
))

# The function `FUN` is one that has a rule. R/gradient-functionals.R has those of the user's.
paired_cells <- function(out, X, Y, FUN = "*", ...) {
  dim(out) <- c(length(X), length(Y))
  do.call(FUN, list(filled(X, out), filled(Y, out, TRUE), ...))
}

structure_definitions <- list(
  outer = paired_cells, `%o%` = paired_cells,
  sweep = function(x, MARGIN, STATS, FUN = "-", check.margin, ...) {
    do.call(FUN, list(x, as_swept(STATS, x, MARGIN), ...))
  },
  kronecker = function(X, Y, FUN = "*") {
    X <- as.matrix(X)
    Y <- as.matrix(Y)
    do.call(FUN, list(
      X[rep(seq_len(nrow(X)), each = nrow(Y)), rep(seq_len(ncol(X)), each = ncol(Y))],
      Y[rep(seq_len(nrow(Y)), nrow(X)), rep(seq_len(ncol(Y)), ncol(X))]
    ))
  },
  seq = function(out, from, to, by, length.out) {
    needs(!missing(from) && length(out) > 1L && !(missing(by) && missing(length.out)))
    from + (seq_along(out) - 1) * if (missing(by)) (to - from) / (length(out) - 1) else by
  },
  diff = function(x, lag = 1L, differences = 1L) {
    if (!is.matrix(x)) dim(x) <- c(length(x), 1L)
    for (i in seq_len(differences)) {
      rows <- seq_len(max(0, nrow(x) - lag))
      x <- x[rows + lag, , drop = FALSE] - x[rows, , drop = FALSE]
    }
    x
  }
)

list2env(lapply(structure_definitions, by_definition), derivative_rules)

# `values` repeated to the shape of `x`, as sweep() has them.
as_swept <- function(values, x, axes) {
  needs(is.numeric(axes))
  if (is.matrix(x) && length(axes) == 1L) {
    needs(dim(x)[axes] %% length(values) == 0L)
    return(filled(rep_len(values, dim(x)[axes]), x, axes == 2L))
  }
  axes <- c(axes, seq_along(dim(x))[-axes])
  aperm(array(values, dim(x)[axes]), order(axes))
}

# `axis` is that along which the parts lie, or 0 for a vector.
by_joining <- function(axis) {
  force(axis)
  function(pass, node, slope) {
    tape <- pass$tape
    out <- node$result$value
    slope <- in_full(tape, slope, node$result)
    parts <- node$arguments
    parts[c("recursive", "use.names")] <- NULL
    taken <- 0L
    for (x in parts) {
      lines <- taken + seq_len(extent_in_join(x$value, axis))
      taken <- taken + length(lines)
      if (!is_active(x) || length(lines) == 0L) next
      subscripts <- vector("list", min(axis, 1L) + 1L)
      subscripts[[max(axis, 1L)]] <- constant(lines)
      pass_back(pass, x, do.call(called, c(list(tape, "[", slope), subscripts)))
    }
    stopifnot(length(out) == 0L || taken == if (axis == 0L) length(out) else dim(out)[axis])
  }
}

extent_in_join <- function(x, axis) {
  if (axis == 0L) length(x) else if (length(dim(x)) == 2L) dim(x)[axis] else min(1L, length(x))
}

declare_rule("c", by_joining(0L))
declare_rule("rbind", by_joining(1L))
declare_rule("cbind", by_joining(2L))

# Plain integers in the shape of `x`, with its labels.
numbered_like <- function(x, numbers = seq_along(x)) {
  kept <- if (is_dense(x)) list(dim = dim(x), dimnames = dimnames(x), names = names(x))
  constant(`attributes<-`(numbers, kept %or% attributes(x)))
}

# The same call on the numbers of an argument's cells shows where each went. `moved` are the
# arguments whose cells reach the result.
by_positions <- function(pass, node, slope, moved = 1L, wanted = moved) {
  tape <- pass$tape
  if (any(vapply(node$arguments[-moved], is_active, NA))) refuse_without_rule(tape)
  slope <- reshaped(tape, in_full(tape, slope, node$result), NULL)
  for (i in Filter(function(i) is_active(node$arguments[[i]]), wanted)) {
    x <- node$arguments[[i]]
    arguments <- node$arguments
    arguments[moved] <- lapply(values_in(arguments[moved]), function(other) {
      numbered_like(other, integer(length(other)))
    })
    arguments[[i]] <- numbered_like(x$value)
    positions <- positions_from(tape, node$name, arguments)
    pass_back(pass, x, scattered_rows(tape, slope, positions, length(x$value)))
  }
}

# However long they are, constant positions are found only once.
positions_from <- function(tape, name, arguments) {
  given <- Filter(Negate(is.null), arguments)
  if (!all(vapply(given, is_constant, NA))) {
    return(do.call(called, c(list(tape, name), arguments)))
  }
  call <- call_on_symbols(get(name, topenv()), arguments)
  constant(as.vector(suppressWarnings(evaluated(call, values_in(given), topenv()))))
}

# As sums_at(), of a matrix or a vector. Constant positions that differ need no sums.
scattered_rows <- function(tape, x, positions, size) {
  at <- positions$value
  if (is_constant(positions) && identical(at, seq_len(size))) {
    return(x)
  }
  if (!is_constant(positions) || anyDuplicated(at, c(0L, NA))) {
    return(called(tape, "sums_at", x, positions, constant(size)))
  }
  sources <- match(seq_len(size), at)
  is_kept <- !is.na(sources)
  by_our_code(tape, picked_rows, x, constant(replace(sources, !is_kept, 1L)), constant(is_kept))
}

picked_rows <- function(x, rows, is_kept) {
  picked <- if (is.matrix(x)) x[rows, , drop = FALSE] else x[rows]
  if (all(is_kept)) picked else chosen(is_kept, picked, 0)
}

declare_rule(c("rep", "head", "tail", "[[", "toeplitz", "embed"), by_positions)
declare_rule("[[<-", function(pass, node, slope) {
  by_positions(pass, node, slope, c(1L, length(node$arguments)))
})
declare_rule("as.matrix", by_either(
  function(values) inherits(values[[1L]], "dist"), by_positions, by_same_cells
))

# A matrix's rows and columns are put back in turn, so that its cells need no numbers.
declare_rule("[", function(pass, node, slope) {
  tape <- pass$tape
  x <- node$arguments[[1L]]
  subscripts <- node$arguments[-1L]
  subscripts$drop <- NULL
  if (!is.matrix(x$value) || length(subscripts) != 2L) {
    return(by_positions(pass, node, slope))
  }
  positions <- lapply(1:2, function(axis) {
    lines <- constant(setNames(seq_len(dim(x$value)[axis]), dimnames(x$value)[[axis]]))
    positions_from(tape, "[", list(lines, subscripts[[axis]]))
  })
  slope <- reshaped(tape, in_full(tape, slope, node$result), lengths(values_in(positions)))
  for (axis in 1:2) {
    slope <- called(tape, "t", scattered_rows(tape, slope, positions[[axis]], dim(x$value)[axis]))
  }
  pass_back(pass, x, slope)
})

declare_rule("[<-", function(pass, node, slope) {
  tape <- pass$tape
  x <- node$arguments[[1L]]
  last <- length(node$arguments)
  is_usual <- length(x$value) == length(node$result$value)
  by_positions(pass, node, slope, c(1L, last), c(if (!is_usual) 1L, last))
  if (is_usual && is_active(x)) {
    arguments <- node$arguments
    slope <- in_full(tape, slope, node$result)
    if (has_labels(x$value)) slope <- called(tape, "placed_as", slope, x)
    arguments[c(1L, last)] <- list(slope, constant(0))
    pass_back(pass, x, do.call(called, c(list(tape, "[<-"), arguments)))
  }
})
