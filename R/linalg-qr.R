#' QR decomposition and least squares
#'
#' `qr()` uses Householder reflections, and pivots as base R does: a column that is nearly a
#' combination of the earlier ones moves to the end, and `qr.coef()` gives `NA` for it. `qr.Q()`,
#' `qr.R()`, `qr.qy()`, `qr.qty()`, `qr.coef()`, `qr.fitted()`, `qr.resid()` and `qr.solve()` take
#' base R's arguments. None forms a larger Q than was asked for.
#'
#' For floats, the default `tol` is `1e-5` and not `1e-7`, which float's rounding would exceed.
#' As in gpuR, `qr(x, inplace = TRUE)` also overwrites `x` with the compact form.
#' @inheritSection solve-methods Where the work runs
#' @return `qr()` gives base R's list, of class `c("gpuQR", "qr")`, with its `qr` on the device.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(cbind(one = 1, wt = mtcars$wt, twice = 2 * mtcars$wt), type = "float")
#' decomposition <- qr(x)
#' decomposition$rank
#' qr.coef(decomposition, mtcars$mpg)
#' @name qr-methods
#' @aliases qr.X qr.Q qr.R qr.qy qr.qty qr.coef qr.fitted qr.resid qr.solve
#' @include dense-classes.R
#' @exportClass gpuQR
NULL

setOldClass("gpuQR")

as_device_qr <- function(parts) structure(parts, class = c("gpuQR", "qr"))

qr_blocked <- function(x, tol) {
  parts <- cpp_qr(x, tol)
  labels <- dimnames(x)
  if (!is.null(labels[[2L]])) labels[[2L]] <- labels[[2L]][parts$pivot]
  parts$qr <- with_labels(parts$qr, labels)
  as_device_qr(parts)
}

default_qr_tol <- function(x) if (typeof(x) == "float") 1e-5 else 1e-7

qr_of <- function(x, tol = default_qr_tol(x), LAPACK = FALSE, ..., inplace = FALSE) {
  if (check_flag(inplace)) {
    result <- qr_of(x, tol, LAPACK)
    write_cells(x, list(NULL), result$qr, in_place = TRUE)
    return(result)
  }
  x <- as_column_matrix(if (is_sparse(x)) dense_of(x) else x)
  blocked <- function(x) if (isFALSE(LAPACK) && is_number(tol)) qr_blocked(x, tol)
  keep <- function(result, operands) as_device_qr(keeping("qr")(result, operands))
  factorise("qr", base::qr, list(x), list(tol = tol, LAPACK = LAPACK), cubic_work(x), blocked, keep)
}

declare("qr", qr_of, takes = c(any_rank, "sparse", "complex"))

# The first element of each of the first `count` reflectors. The last row never has one.
leading_elements <- function(qr, count = qr$rank) qr$qraux[seq_len(min(count, nrow(qr$qr) - 1L))]

# Q y or Q' y for a matrix y, by the first `count` reflectors.
reflect <- function(qr, y, transposed, count = qr$rank) {
  cpp_reflect(qr$qr, leading_elements(qr, count), y, transposed)
}

# The part of `y` that lies in the span of the first `k` columns, or else outside it.
project <- function(qr, y, k, inside) {
  coordinates <- reflect(qr, y, TRUE, k)
  dropped <- if (inside) k + seq_len(nrow(y) - k) else seq_len(k)
  coordinates <- write_cells(coordinates, list(dropped, NULL), 0)
  reflect(qr, coordinates, FALSE, k)
}

# Runs one of the functions of a decomposition and a right-hand side. `blocked` gets both in one
# type, the second as a matrix.
with_qr <- function(op, qr, y, blocked, ...) {
  if (!is.qr(qr)) abort("argument", "`qr` must be a QR decomposition, not %s.", describe(qr))
  f <- function(packed, y, ...) get(op, baseenv())(qr_on_host(qr, packed), y, ...)
  factorise(op, f, list(qr$qr, y), list(...), applying_work(qr$qr, NCOL(y)), function(packed, y) {
    if (NROW(y) == nrow(packed) && is.null(attr(qr, "useLAPACK"))) {
      blocked(replace(qr, "qr", list(packed)), as_column_matrix(y))
    }
  })
}

# The result has the shape and names of `y`.
transform_by_qr <- function(op, qr, y, transform, ...) {
  with_qr(op, qr, y, function(qr, sides) {
    result <- transform(qr, sides)
    if (!is.null(result)) inherit(cpp_reshape(result, extents(y)), list(y))
  }, ...)
}

coefficients_by_qr <- function(qr, y) {
  with_qr("qr.coef", qr, y, function(qr, sides) {
    r <- invertible_block(qr$qr, qr$rank)
    if (is.null(r)) {
      return(NULL)
    }
    coordinates <- leading_block(reflect(qr, sides, TRUE), qr$rank)
    solved <- cpp_solve_triangular(r, coordinates, FALSE, FALSE)
    # A position beyond the solution reads as NA.
    places <- order(qr$pivot)
    result <- cpp_extract(solved, list(places, NULL), c(length(places), ncol(sides)))
    shaped_like(result, y, colnames(qr$qr)[places])
  })
}

# Each takes a decomposition of ours, or a device object, as either of its first two arguments.
declare_on_qr <- function(name, definition) {
  declare(name, definition, 2L, c("dense", "qr", "complex"), recalls = Inf)
}

declare_on_qr("qr.coef", coefficients_by_qr)

declare_on_qr(c("qr.qy", "qr.qty"), function(op, qr, y) {
  transform_by_qr(op, qr, y, function(qr, y) reflect(qr, y, op == "qr.qty"))
})

declare_on_qr("qr.resid", function(qr, y) {
  transform_by_qr("qr.resid", qr, y, function(qr, y) project(qr, y, qr$rank, FALSE))
})

declare_on_qr("qr.fitted", function(qr, y, k) {
  fitted <- function(qr, y) if (is_number(k) && k %in% seq_len(qr$rank)) project(qr, y, k, TRUE)
  transform_by_qr("qr.fitted", qr, y, fitted, k)
})

declare("qr.Q", takes = "qr", function(qr, complete, Dvec) {
  count <- if (check_flag(complete)) nrow(qr$qr) else min(dim(qr$qr))
  on_lapack <- function(packed, complete) {
    reserve_on_host(prod(nrow(packed), count))
    base::qr.Q(qr_on_host(qr, packed), complete)
  }
  blocked <- function(packed) {
    if (is.null(attr(qr, "useLAPACK"))) cpp_first_columns(packed, leading_elements(qr), count)
  }
  work <- applying_work(qr$qr, count)
  q <- factorise("qr.Q", on_lapack, list(qr$qr), list(complete), work, blocked)
  if (missing(Dvec)) q else q * broadcast(Dvec[seq_len(count)], q, 2L)
})

declare("qr.R", takes = "qr", function(qr, complete) {
  packed <- qr$qr
  if (!check_flag(complete)) packed <- packed[seq_len(min(dim(packed))), , drop = FALSE]
  upper_part(packed)
})

declare("qr.solve", function(a, b, tol, given) least_squares_solution(a, b, given$tol),
  operands = 2L, takes = c("dense", "cluster", "qr", "complex"), recalls = Inf
)

#' @export
least_squares_solution.default <- function(a, b, tol) {
  if (!inherits(a, "qr")) {
    if (!is_device(a)) a <- back_on_device(host_data(a, "a") + 0, list(b))
    a <- if (is.null(tol)) qr(a) else qr(a, tol = tol)
  }
  solution <- solved_by_qr(a, b)
  fill_where(solution, is.na(solution), 0)
}

solved_by_qr <- function(a, b) {
  shape <- dim(a$qr)
  if (a$rank != min(shape)) abort("numeric", "singular matrix 'a' in 'solve'")
  if (!missing(b)) {
    return(coefficients_by_qr(a, b))
  }
  if (shape[1L] != shape[2L]) abort("shape", "only square matrices can be inverted")
  coefficients_by_qr(a, identity_like(a$qr, shape[1L]))
}

qr_on_host <- function(qr, packed) {
  structure(replace(qr, "qr", list(packed)), class = "qr")
}

#' @export
to_base.gpuQR <- function(x) qr_on_host(x, to_base(x$qr))

declare(c("qr.X", "kappa"), takes = "qr")
