#' The largest singular values and their vectors
#'
#' Runs block Lanczos bidiagonalisation with thick restarts, from fixed random vectors. It
#' multiplies by `x`, and centres and scales inside those products, so a sparse matrix stays sparse.
#' A large, tall matrix starts instead from the eigenvectors of its cross product, which often need
#' only checking.
#'
#' `prcomp()` of a [sparse matrix][vclSparseMatrix] with `rank.` gets its components from this. As
#' in base R, its `sdev` has every standard deviation. Those take most of the time for a large
#' matrix, and several times as long if they span many orders of magnitude.
#'
#' @param x A matrix, sparse or dense, on a device or not.
#' @param k How many singular values.
#' @param center,scale As in [scale()].
#' @inheritParams gpuEigs
#' @param maxit The most products of `x` with a block.
#' @return A list of
#' * `d`, in falling order, and the device matrices `u` and `v`;
#' * `center` and `scale`: the values used, or `FALSE`;
#' * `residuals`: for each, the greater length of `x %*% v - d * u` and `t(x) %*% u - d * v`, over
#'   the largest `d`;
#' * `iterations` and `converged`, as in [gpuEigs()].
#' @seealso [spectral] for all the singular values.
#' @examplesIf nrow(listContexts()) > 0
#' gpuSvd(vclMatrix(volcano, type = "float"), 2, center = TRUE)[c("d", "residuals")]
#' @export
gpuSvd <- function(x, k, center = FALSE, scale = FALSE, tol = NULL, maxit = 10000L) {
  x <- finite_matrix(x, "x")
  check_whole(k, 1, min(dim(x)))
  truncated_svd(scaled_operator(x, center, scale), k, tol, maxit)
}

truncated_svd <- function(operator, k, tol = NULL, maxit = 10000L) {
  tol <- check_tolerance(tol, operator$x)
  found <- bidiagonal_lanczos(operator, k, tol, check_whole(maxit, 1))
  vectors <- lapply(found[c("left", "right")], deepcopy)
  if (is_wide(operator$x)) vectors <- rev(vectors)
  result <- c(
    list(d = found$d * operator$unit, u = vectors[[1L]], v = vectors[[2L]]),
    operator[c("center", "scale")], found[c("residuals", "iterations", "converged")]
  )
  warning_if_unconverged(result, "gpuSvd", tol)
}

is_wide <- function(x) nrow(x) < ncol(x)

# A value for each column, or FALSE. `usual` is what TRUE asks for.
column_setting <- function(asked, x, usual, name) {
  values <- column_statistic(asked, x, usual, name)
  if (is.null(values)) {
    return(FALSE)
  }
  check_finite(values, name)
  setNames(rep_len(as.vector(values), ncol(x)), column_names(x))
}

# Products with scale(x, center, scale) / `unit`, which is of an ordinary size. `forth` takes
# columns as long as the shorter side of `x` to the longer one, and `back` is its transpose.
scaled_operator <- function(x, center, scale) {
  is_own_mean <- identical(center, TRUE)
  center <- column_setting(center, x, column_means(x), "center")
  # Centring first spares the products a cancellation, and leaves a sparse matrix sparse.
  if (is_own_mean) x <- centred(x)
  shift <- if (is_own_mean) as.vector(column_means(x)) else rep_len(unname(center) + 0, ncol(x))
  scale <- column_setting(scale, x, spreads_about(x, shift), "scale")
  check_rescalable(scale)
  divisors <- rep_len(if (is.numeric(scale)) unname(scale) else 1, ncol(x))
  unit <- taming_scale(pmax(line_sizes(x, 2L), abs(shift)) / divisors)
  x <- divided_lines(x, divisors * unit, 2L)
  shift <- back_on_device(as.matrix(shift / divisors / unit), list(values_of(x)))
  products <- list(
    function(v) by_line(with_labels(x %*% v, NULL), "-", flattened(crossprod(shift, v)), 2L),
    function(u) with_labels(crossprod(x, u), NULL) - tcrossprod(shift, column_sums(u))
  )
  names(products) <- if (is_wide(x)) c("back", "forth") else c("forth", "back")
  c(products, list(x = x, shift = shift, unit = unit, center = center, scale = scale))
}

# The root mean square of each column about `shift`, as scale() has it.
spreads_about <- function(x, shift) {
  gaps <- (as.vector(column_means(x)) - shift) * sqrt(nrow(x) / max(1, nrow(x) - 1))
  Mod(complex(real = if (nrow(x) > 1L) as.vector(colSds(x)) else 0, imaginary = gaps))
}

# Whether the cross product costs less than the iterations that it is likely to save.
repays_cross_product <- function(x, k) {
  is_full_enough <- if (is_sparse(x)) count_entries(x) >= length(x) / 20 else is_dense(x)
  is_full_enough && length(x) >= 2^22 && ncol(x) <= min(64 * k, nrow(x) / 4, 8192) &&
    ncol(x)^2 <= cells_to_spare(x)
}

cells_to_spare <- function(x) min(2^28, cpp_memory(cpp_context(values_of(x)))$budget / 128)

# A sparse matrix is made dense a few rows at a time.
dense_cross_product <- function(x) {
  if (!is_sparse(x)) {
    return(with_labels(crossprod(x), NULL))
  }
  summed_over_bands(x, function(band, rows) {
    total <- 0
    for (some in balanced_rows(rep(ncol(x), length(rows)), 2 * cells_to_spare(x))) {
      part <- cpp_to_dense(consecutive_rows(band, some))
      total <- total + crossprod(part)
      cpp_discard(part)
    }
    total
  })
}

# The first `k` right vectors, to half their digits. NULL if they are not worth finding, or if
# rounding may have put them in another order.
guessed_vectors <- function(operator, k) {
  x <- operator$x
  if (!repays_cross_product(x, k)) {
    return(NULL)
  }
  products <- dense_cross_product(x)
  shifted <- tcrossprod(operator$shift, unname(column_sums(x)) - nrow(x) / 2 * c(operator$shift))
  parts <- eigen(products - (shifted + t(shifted)), symmetric = TRUE)
  largest <- max(parts$values[1L], diag(products))
  if (parts$values[k] > sqrt(epsilon_of(products)) * largest) {
    deepcopy(parts$vectors[, seq_len(k), drop = FALSE])
  }
}

# Both bases are kept orthonormal, and the cross product gives at most a start, so a small singular
# value is as accurate as a large one.
bidiagonal_lanczos <- function(operator, k, tol, maxit) {
  short <- min(dim(operator$x))
  right_noise <- noise_source(short, operator$x)
  left_noise <- noise_source(max(dim(operator$x)), operator$x)
  advance <- local_progress("iterating", maxit)
  right <- right_noise(0L)
  left <- images <- left_noise(0L)
  block <- guessed_vectors(operator, k)
  widest <- if (is.null(block)) widest_basis(short, k) else k
  block <- block %or% right_noise(k)
  iterations <- 0L
  repeat {
    while (ncol(right) < widest && iterations < maxit) {
      block <- leading_block(block, short, min(k, short - ncol(right)))
      block <- orthonormal_to(right, block, right_noise)
      right <- cpp_join(list(right, block), TRUE)
      block <- operator$forth(block)
      images <- cpp_join(list(images, block), TRUE)
      block <- orthonormal_to(left, block, left_noise)
      left <- cpp_join(list(left, block), TRUE)
      block <- operator$back(block)
      iterations <- iterations + 1L
      advance()
    }
    ritz <- base::svd(as.matrix(crossprod(left, images)))
    kept <- seq_len(max(k, ncol(right) %/% 3))
    right <- nearest_orthonormal(right %*% ritz$v[, kept, drop = FALSE])
    images <- operator$forth(right)
    found <- list(
      d = ritz$d[seq_len(k)], right = leading_block(right, short, k),
      left = nearest_orthonormal(left %*% ritz$u[, seq_len(k), drop = FALSE])
    )
    block <- operator$back(found$left) - by_line(found$right, "*", found$d, 2L)
    gaps <- leading_block(images, nrow(images), k) - by_line(found$left, "*", found$d, 2L)
    residuals <- pmax(column_lengths(block), column_lengths(gaps)) / max(found$d[1L], 1e-300)
    if (all(residuals <= tol) || iterations >= maxit) break
    # The left basis is made anew from its products, so that rounding does not build up in it.
    left <- orthonormal_to(left_noise(0L), images, left_noise)
    widest <- widest_basis(short, k)
    iterations <- iterations + 1L
  }
  c(found, list(residuals = residuals, iterations = iterations, converged = all(residuals <= tol)))
}

# The operator's cross product times `basis`, a few columns at a time.
cross_product_times <- function(operator, basis) {
  starts <- seq(1L, ncol(basis), 256L)
  advance <- local_progress("multiplying in bands", length(starts))
  blocks <- lapply(starts, function(start) {
    advance()
    operator$back(operator$forth(basis[, start:min(start + 255L, ncol(basis)), drop = FALSE]))
  })
  cpp_join(blocks, TRUE)
}

# Every singular value. A cross product keeps half the digits of those that are not far below its
# largest. If some are, only the leading ones are kept, and the directions of the rest are measured
# again by themselves, until all that is left is rounding.
all_singular_values <- function(operator) {
  epsilon <- epsilon_of(values_of(operator$x))
  basis <- identity_like(values_of(operator$x), min(dim(operator$x)))
  products <- cross_product_times(operator, basis)
  squares <- eigen(products, symmetric = TRUE, only.values = TRUE)$values
  largest <- squares[1L]
  if (min(squares) < sqrt(epsilon) * largest) {
    squares <- NULL
    repeat {
      parts <- eigen(products, symmetric = TRUE)
      is_kept <- parts$values >= parts$values[1L] / 256 | parts$values[1L] <= epsilon^2 * largest
      squares <- c(squares, parts$values[is_kept])
      if (all(is_kept)) break
      basis <- basis %*% parts$vectors[, !is_kept, drop = FALSE]
      products <- crossprod(basis, cross_product_times(operator, basis))
    }
  }
  sqrt(sort(pmax(squares, 0), TRUE)) * operator$unit
}
