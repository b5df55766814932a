# The derivatives of products and factorisations, of matrices and of batches.

#' @include gradient-rules.R
NULL

as_extents <- function(x, rows, cols) {
  if (length(dim(x)) != 2L) dim(x) <- c(rows, cols)
  x
}

# These are of a matrix, or of each member of a batch.

is_batch <- function(x) length(dim(x)) == 3L

flipped <- function(x) if (is_batch(x)) aperm(x, c(2L, 1L, 3L)) else t(x)

times <- function(x, y) if (is_batch(x) || is_batch(y)) batchProduct(x, y) else x %*% y

inverse_of <- function(x) if (is_batch(x)) batchSolve(x) else solve(x, tol = 0)

back_solved <- function(r, x) if (is_batch(r)) batchSolve(r, x) else backsolve(r, x)

# A value for each column of each member, in the shape of `like`.
along_rows <- function(values, like) {
  shape <- dim(like)
  dim(like) <- c(shape[1L], length(like) / shape[1L])
  repeated <- filled(values, like, TRUE)
  dim(repeated) <- shape
  repeated
}

# Where the row is before the column.
is_above <- function(x, or_equal = FALSE) {
  if (is_batch(x)) c(upper.tri(diag(nrow(x)), or_equal)) else upper.tri(x, or_equal)
}

upper_triangle <- function(x) chosen(is_above(x, TRUE), x, 0)

# The slope of the upper triangle of a symmetric matrix whose slope is `g`.
folded_upward <- function(g) chosen(is_above(g), g + flipped(g), upper_triangle(g))

# The reciprocals of the differences between each column's value and each row's, or 0 for its own.
reciprocal_gaps <- function(values, like) {
  across <- along_rows(values, like)
  is_apart <- is_above(like) | !is_above(like, TRUE)
  chosen(is_apart, 1 / chosen(is_apart, across - flipped(across), 1), 0)
}

# From this side on, the work that halving saves outweighs its further calls.
least_side_to_halve <- 3000L

cholesky_slope <- function(g, r, least = least_side_to_halve) {
  if (!is_batch(r) && nrow(r) >= least) {
    return(cholesky_slope_by_halves(g, r, least))
  }
  inner <- times(g, flipped(r))
  inner <- (upper_triangle(inner) + chosen(is_above(inner), inner, 0)) / 2
  folded_upward(back_solved(r, flipped(back_solved(r, inner))))
}

# The blocked algorithm backwards (Murray, 2016), which leaves out the work on zeros.
cholesky_slope_by_halves <- function(g, r, least) {
  first <- seq_len(nrow(r) %/% 2L)
  last <- (length(first) + 1L):nrow(r)
  r_top <- r[first, first, drop = FALSE]
  r_side <- r[first, last, drop = FALSE]
  bottom <- cholesky_slope(g[last, last, drop = FALSE], r[last, last, drop = FALSE], least)
  side <- backsolve(r_top, g[first, last, drop = FALSE] - r_side %*% (bottom + t(bottom)))
  top <- cholesky_slope(g[first, first, drop = FALSE] - tcrossprod(r_side, side), r_top, least)
  rbind(cbind(top, side), cbind(filled(0, t(side)), bottom))
}

inverse_slope <- function(g, inverse) -times(times(flipped(inverse), g), flipped(inverse))

eigenvalue_slope <- function(g, vectors) times(vectors * along_rows(g, vectors), flipped(vectors))

eigenvector_slope <- function(g, values, vectors) {
  inner <- times(flipped(vectors), g) * reciprocal_gaps(values, vectors)
  times(times(vectors, inner), flipped(vectors))
}

# The slope of what eigen() has read of `x`.
as_read_by_eigen <- function(slope, x, symmetric) {
  if (!is.null(symmetric) && symmetric) {
    return(flipped(folded_upward(slope)))
  }
  needs(is.null(symmetric) && max(abs(x - t(x))) <= 1e-6 * max(abs(x)))
  slope
}

# Of `x = u d t(v)`, from the slope `g` of the first columns of `u`.
singular_vector_slope <- function(g, u, d, v) {
  needs(ncol(g) <= ncol(u))
  if (ncol(g) < ncol(u)) g <- cbind(g, matrix(0, nrow(g), ncol(u) - ncol(g)))
  inner <- crossprod(u, g)
  turn <- reciprocal_gaps(d^2, inner) * (inner - t(inner)) * along_rows(d, inner)
  tcrossprod(u %*% turn + (g - u %*% inner) / along_rows(d, g), v)
}

# `r` is upper or lower, and `out` solves it, or its transpose, for a side whose slope is `side`.
triangle_slope <- function(side, out, upper.tri, transpose) {
  whole <- -if (transpose) tcrossprod(out, side) else tcrossprod(side, out)
  if (upper.tri) upper_triangle(whole) else t(upper_triangle(t(whole)))
}

as_members <- function(x) {
  if (!is_batch(x)) dim(x) <- c(NROW(x), NCOL(x), 1L)
  x
}

matrix_rules <- list(
  `%*%` = function(g, x, y) {
    depth <- length(x) / nrow(g)
    list(
      x = tcrossprod(g, as_extents(y, depth, ncol(g))),
      y = crossprod(as_extents(x, nrow(g), depth), g)
    )
  },
  crossprod = function(g, x, y = NULL) {
    depth <- length(x) / nrow(g)
    x <- as_extents(x, depth, nrow(g))
    list(
      x = if (is.null(y)) x %*% (g + t(g)) else tcrossprod(as_extents(y, depth, ncol(g)), g),
      y = x %*% g
    )
  },
  tcrossprod = function(g, x, y = NULL) {
    depth <- length(x) / nrow(g)
    x <- as_extents(x, nrow(g), depth)
    list(
      x = if (is.null(y)) (g + t(g)) %*% x else g %*% as_extents(y, ncol(g), depth),
      y = crossprod(g, x)
    )
  },
  solve = function(g, out, a, b, tol) {
    side <- if (!missing(b)) solve(t(a), g, tol = 0)
    list(a = if (missing(b)) inverse_slope(g, out) else -tcrossprod(side, out), b = side)
  },
  backsolve = function(g, out, r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE) {
    needs(all(c(dim(r), NROW(x)) == k))
    side <- backsolve(r, g, upper.tri = upper.tri, transpose = !transpose)
    list(r = triangle_slope(side, out, upper.tri, transpose), x = side)
  },
  forwardsolve = function(g, out, l, x, k = ncol(l), upper.tri = FALSE, transpose = FALSE) {
    needs(all(c(dim(l), NROW(x)) == k))
    side <- backsolve(l, g, upper.tri = upper.tri, transpose = !transpose)
    list(l = triangle_slope(side, out, upper.tri, transpose), x = side)
  },
  chol = function(g, out, x) list(x = cholesky_slope(g, out)),
  chol2inv = function(g, out, x) {
    needs(NROW(x) == NCOL(x))
    list(x = upper_triangle(upper_triangle(as_extents(x, 1L, 1L)) %*% inverse_slope(g + t(g), out)))
  },
  det = function(g, out, x) list(x = g * out * t(inverse_of(x))),
  `determinant$modulus` = function(g, out, x, logarithm = TRUE) {
    list(x = as.vector(if (logarithm) g else g * out$modulus) * t(inverse_of(x)))
  },
  `eigen$values` = function(g, out, x, symmetric = NULL, only.values = FALSE) {
    if (only.values) out <- eigen(x, TRUE)
    list(x = as_read_by_eigen(eigenvalue_slope(g, out$vectors), x, symmetric))
  },
  `eigen$vectors` = function(g, out, x, symmetric = NULL, only.values) {
    list(x = as_read_by_eigen(eigenvector_slope(g, out$values, out$vectors), x, symmetric))
  },
  `svd$d` = function(g, out, x, nu, nv) {
    if (!missing(nu) || !missing(nv)) out <- svd(x)
    list(x = tcrossprod(out$u * along_rows(g, out$u), out$v))
  },
  `svd$u` = function(g, out, x) list(x = singular_vector_slope(g, out$u, out$d, out$v)),
  `svd$v` = function(g, out, x) list(x = t(singular_vector_slope(g, out$v, out$d, out$u))),
  batchProduct = function(g, a, b) {
    list(a = batchProduct(g, flipped(as_members(b))), b = batchCrossprod(a, g))
  },
  batchCrossprod = function(g, a, b) {
    list(
      a = if (missing(b)) batchProduct(a, g + flipped(g)) else batchProduct(b, flipped(g)),
      b = batchProduct(a, g)
    )
  },
  batchSolve = function(g, out, a, b, singular) {
    side <- if (!missing(b)) batchSolve(flipped(as_members(a)), g, "NA")
    list(a = if (missing(b)) inverse_slope(g, out) else -times(side, flipped(out)), b = side)
  },
  batchChol = function(g, out, a, singular) list(a = cholesky_slope(g, out)),
  `batchDeterminant$modulus` = function(g, out, a, logarithm = TRUE) {
    factors <- rep(if (logarithm) g else g * out$modulus * out$sign^2, each = NROW(a)^2)
    list(a = flipped(inverse_of(as_members(a))) * as.vector(factors))
  },
  `batchEigen$values` = function(g, out, a, only.values = FALSE, singular) {
    if (only.values) out <- batchEigen(a)
    list(a = as_read_by_eigen(eigenvalue_slope(g, out$vectors), a, TRUE))
  },
  `batchEigen$vectors` = function(g, out, a, only.values, singular) {
    list(a = as_read_by_eigen(eigenvector_slope(g, out$values, out$vectors), a, TRUE))
  }
)

list2env(lapply(matrix_rules, by_slopes), derivative_rules)
