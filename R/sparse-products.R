# Products with a sparse operand, and transposes. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

#' @export
product.vclSparseMatrix <- function(op, x, y) {
  cpp_sparse_product(op, x, y, TRUE) %or% labelled_sparse_product(op, x, y)
}

labelled_sparse_product <- function(op, x, y) {
  left <- uploaded_beside(x, y, "x")
  right <- uploaded_beside(y, x, "y")
  result <- cpp_sparse_product(op, left, right, FALSE) %or% product_in_parts(op, left, right)
  labels <- product_labels(result, op, left, right)
  if (is_sparse(result)) with_dimnames(result, labels) else with_labels(result, labels)
}

# For operands that conform, but do not fit together.
product_in_parts <- function(op, x, y) {
  turns <- op == c("crossprod", "tcrossprod")
  like <- list(Find(is_sparse, list(x, y))@values)
  # A vector is a row or a column, whichever conforms.
  as_factor <- function(v, side, inner) {
    if (is_sparse(v)) {
      return(v)
    }
    if (!is_device(v)) v <- back_on_device(v + 0, like)
    is_row <- !is.matrix(v) && (length(v) == inner) == (turns[side] == (side == 2L))
    if (is_row) t(v) else as_column_matrix(v)
  }
  turned <- function(x, is_turned) if (is_turned) t(x) else x
  if (is_sparse(x)) {
    y <- as_factor(y, 2L, x@Dim[2L - turns[1L]])
    return(times_in_parts(x, turns[1L], turned(y, turns[2L])))
  }
  x <- as_factor(x, 1L, y@Dim[1L + turns[2L]])
  t(times_in_parts(y, !turns[2L], turned(x, !turns[1L])))
}

# `x %*% y`, or crossprod() if it `is_crossed`, for a sparse `x`. It goes a band at a time, and
# takes a dense `y` a few columns at a time.
times_in_parts <- function(x, is_crossed, y) {
  x <- with_dimnames(x, NULL)
  y <- relabelled(y, NULL)
  bands <- fitting_bands(x)
  if (is_sparse(y)) {
    return(times_by_bands(x, is_crossed, y, bands))
  }
  column_cells <- as.double(max(band_heights(bands))) + ncol(x)
  column_bytes <- column_cells * cpp_type_bytes(floating_type_of(list(x, y)))
  width <- max(1, cpp_memory(cpp_context(x@values))$budget %/% (4 * column_bytes))
  if (ncol(y) <= width) {
    return(times_by_bands(x, is_crossed, y, bands))
  }
  groups <- unname(split(seq_len(ncol(y)), (seq_len(ncol(y)) - 1L) %/% width))
  cpp_join(lapply(groups, function(columns) {
    times_by_bands(x, is_crossed, y[, columns, drop = FALSE], bands)
  }), TRUE)
}

times_by_bands <- function(x, is_crossed, y, bands) {
  if (is_crossed) {
    return(summed_over_bands(x, bands = bands, function(band, rows) {
      times_band("crossprod", band, for_rows(y, rows))
    }))
  }
  parts <- each_band(x, function(band, rows) times_band("%*%", band, y), bands)
  if (is_sparse(y)) from_bands(parts) else end_to_end(parts)
}

# A sparse `y` may still be too large, and then its own bands take their turns. The host gets what
# no cutting makes fit.
times_band <- function(op, band, y) {
  result <- cpp_sparse_product(op, band, y, FALSE)
  if (is.null(result) && is_sparse(y) && !is_one_fitting_band(y)) {
    across <- if (op == "crossprod") band else t(band)
    result <- summed_over_bands(y, function(part, rows) {
      sides <- list(consecutive_rows(across, rows), part)
      cpp_sparse_product("crossprod", sides[[1L]], part, FALSE) %or%
        by_matrix_package("crossprod", sides)
    })
  }
  result %or% by_matrix_package(op, list(band, y))
}

#' @export
transposed.vclSparseMatrix <- function(x) {
  turned <- function(band, rows) cpp_sparse_transpose(band) %or% by_matrix_package("t", list(band))
  with_dimnames(cpp_sparse_transpose(x) %or% side_by_side(each_band(x, turned)), rev(x@Dimnames))
}
