# chol() and the triangular solvers. They are documented with solve().

#' @include dense-classes.R
NULL

upper_part <- function(x) deepcopy(fill_where(x, lower.tri(x), 0))

# `x` with its lower triangle reflected into the upper one.
mirrored <- function(x) fill_where(x, upper.tri(x), t(x))

chol_blocked <- function(x) {
  result <- cpp_cholesky(x)
  if (result$minor > 0L) {
    abort("numeric", "the leading minor of order %d is not positive definite", result$minor)
  }
  inherit(result$factor, list(x))
}

declare("chol", on_host = list(to_matrix = TRUE), function(x, pivot = FALSE, ...) {
  factorise("chol", base::chol, list(x), list(pivot = pivot, ...), cubic_work(x), function(x) {
    if (is_square(x) && isFALSE(pivot)) chol_blocked(x)
  })
})

# The leading k x k block, if that can be inverted as a triangle.
invertible_block <- function(x, k) {
  if (is.matrix(x) && is_number(k) && k %in% seq_len(min(dim(x)))) {
    block <- leading_block(x, k, k)
    if (all(diagonal_cells(block) != 0)) block
  }
}

declare("chol2inv", function(x, size) {
  factorise("chol2inv", base::chol2inv, list(x), list(size), cubic_work(x), function(x) {
    r <- invertible_block(x, size)
    if (!is.null(r)) {
      # A replay cannot run the write that identity_like() makes.
      identity <- cast(cpp_line_numbers(r, 1L) == cpp_line_numbers(r, 2L), typeof(r))
      tcrossprod(cpp_solve_triangular(r, identity, FALSE, FALSE))
    }
  })
})

substitute_in <- function(op, f, r, x, k, upper.tri, transpose) {
  arguments <- list(k, check_flag(upper.tri), check_flag(transpose))
  factorise(op, f, list(r, x), arguments, applying_work(r, NCOL(x)), function(r, x) {
    r <- invertible_block(r, k)
    if (!is.null(r) && NROW(x) >= k) {
      sides <- leading_block(as_column_matrix(x), k)
      solved <- cpp_solve_triangular(
        if (transpose) t(r) else r, sides, upper.tri == transpose, FALSE
      )
      shaped_like(solved, x, col_names = NULL)
    }
  })
}

declare("backsolve", operands = 2L, function(r, x, k, upper.tri, transpose) {
  substitute_in("backsolve", base::backsolve, r, x, k %or% 1L, upper.tri, transpose)
})

declare("forwardsolve", operands = 2L, function(l, x, k, upper.tri, transpose) {
  substitute_in("forwardsolve", base::forwardsolve, l, x, k %or% 1L, upper.tri, transpose)
})
