# Reading and replacing the cells of a sparse matrix. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

# The rows (margin 1) or columns of the identity that pick `positions` out of `x`.
selector <- function(x, positions, margin) {
  extent <- x@Dim[margin]
  count <- length(positions)
  rows <- if (margin == 1L) {
    list(starts = 0:count, columns = positions - 1L, Dim = c(count, extent))
  } else {
    starts <- c(0L, cumsum(tabulate(positions, extent)))
    list(starts = starts, columns = order(positions) - 1L, Dim = c(extent, count))
  }
  rows$values <- rep(TRUE, count)
  place_rows(rows, if (is_floating(x)) "logical" else "float", cpp_context(x@values))
}

rows_of_band <- function(band, positions) {
  if (all(diff(positions) == 1L)) {
    return(consecutive_rows(band, positions))
  }
  cast(selector(band, positions, 1L) %*% band, typeof(band))
}

# `f` of each band that holds some of the `rows`: of the band, of their numbers in it, and of their
# places in `rows`. The results are `parts`, and `order` puts those back unless it is NULL.
by_holding_band <- function(bands, rows, f) {
  before <- cumsum(c(0L, band_heights(bands)))
  holders <- findInterval(rows - 1L, before)
  places <- unname(split(seq_along(rows), holders))
  parts <- lapply(places, function(places) {
    k <- holders[places[1L]]
    f(bands[[k]], rows[places] - before[k], places)
  })
  list(parts = parts, order = if (is.unsorted(holders)) order(unlist(places)))
}

sparse_rows_at <- function(x, positions) {
  if (length(positions) == 0L || is_one_fitting_band(x) && !anyDuplicated(positions)) {
    return(rows_of_band(x, positions))
  }
  bands <- fitting_bands(x)
  from_bands(lapply(balanced_rows(row_sizes(x)[positions], band_limit(x)), function(cut) {
    found <- by_holding_band(bands, positions[cut], function(band, rows, places) {
      rows_of_band(band, rows)
    })
    picked <- from_bands(found$parts)
    if (is.null(found$order)) picked else rows_of_band(in_one_piece(picked), found$order)
  }))
}

sparse_columns_at <- function(x, positions) cast(x %*% selector(x, positions, 2L), typeof(x))

# The cell in each of those rows and columns, as a device vector. NULL if it does not fit.
sparse_cells <- function(x, rows, columns) {
  if (is_one_fitting_band(x) || length(rows) == 0L) {
    return(cpp_sparse_cells(stored_bands(x)[[1L]], rows - 1L, columns - 1L))
  }
  found <- by_holding_band(fitting_bands(x), rows, function(band, rows, places) {
    cpp_sparse_cells(band, rows - 1L, columns[places] - 1L)
  })
  if (!any(vapply(found$parts, is.null, NA))) {
    cells <- end_to_end(found$parts)
    if (is.null(found$order)) cells else cells_at(cells, found$order)
  }
}

#' @export
diagonal_cells.vclSparseMatrix <- function(x) {
  along <- seq_len(min(x@Dim))
  sparse_cells(x, along, along) %or%
    back_on_device(unname(by_matrix_package("diag", list(x))), list(x@values))
}

is_mask_of <- function(i, x) {
  is_logical <- if (is_host_sparse(i)) !is(i, "dMatrix") else typeof(i) == "logical"
  is_logical && identical(dim(i), dim(x))
}

# A single subscript as a matrix with a row for each cell. NULL unless it is a mask, positions or
# such a matrix, and all within `x`.
cells_listed_by <- function(i, x) {
  if (is_mask_of(i, x) && !anyNA(i)) i <- which(sparse_beside(i, x@values))
  i <- host_subscript(i, length(x))
  if (is.numeric(i) && !is.object(i) && isTRUE(all(i >= 1 & i <= length(x)))) {
    cells <- if (identical(dim(i)[-1L], 2L)) i else arrayInd(trunc(c(i)), x@Dim)
    if (all(t(cells) <= x@Dim)) `storage.mode<-`(cells, "integer")
  }
}

listed_cells <- function(x, i) {
  cells <- cells_listed_by(i, x)
  # Matrix 1.5 would wrap a position that is past the end.
  if (is.null(cells) && is.null(dim(i))) {
    positions <- positions_in(to_base(i), length(x), NULL)
    known <- base::which(!is.na(positions))
    return(listed_cells(x, positions[known])[match(seq_along(positions), known)])
  }
  values <- if (!is.null(cells)) sparse_cells(x, cells[, 1L], cells[, 2L])
  plain_if_vector(values) %or% sparse_fallback("[", list(x, i))
}

#' @export
gathered_cells.vclSparseMatrix <- function(x, i, j, ..., drop, count) {
  check_rank(x, count)
  if (count <= 1L) {
    return(if (missing(i)) as.matrix(x) else listed_cells(x, i))
  }
  lines <- list(
    if (!missing(i)) line_positions(x, i, 1L), if (!missing(j)) line_positions(x, j, 2L)
  )
  if (anyNA(lines, TRUE)) abort("subscript", "A sparse matrix cannot take NA as a subscript.")
  sparse_lines_at(x, lines, !isFALSE(as.logical(drop)))
}

# `lines` has the positions of the rows and of the columns, or NULL for all.
sparse_lines_at <- function(x, lines, drop) {
  all <- Map(function(positions, extent) positions %or% seq_len(extent), lines, x@Dim)
  shape <- lengths(all)
  labels <- Map(function(names, positions) {
    if (is.null(positions)) names else if (length(positions) > 0L) names[positions]
  }, x@Dimnames, lines)
  is_dropped <- drop && any(shape == 1L)
  cells <- if (is_dropped) do.call(sparse_cells, c(list(x), lapply(all, rep_len, prod(shape))))
  if (!is.null(cells)) {
    return(setNames(as.vector(cells), names_left(labels, shape)))
  }
  x <- with_dimnames(x, NULL)
  if (!is.null(lines[[1L]])) x <- sparse_rows_at(x, lines[[1L]])
  if (!is.null(lines[[2L]])) x <- sparse_columns_at(x, lines[[2L]])
  x <- with_dimnames(x, labels)
  if (is_dropped) base::drop(as.matrix(x)) else x
}

#' @export
dropped.vclSparseMatrix <- function(x) dropped(dense_of(x))

# `x` in the type that also holds `value`.
widened_for <- function(x, value) if (is.logical(value)) x else as_floating(x)

# With a single `value` wherever the sparse `mask` is TRUE. NULL if it does not fit.
replaced_where <- function(x, mask, value) {
  replaced <- on_one_pattern(x, mask, FALSE, function(values, mask) fill_where(values, mask, value))
  if (!is.null(replaced) && is_zero(value)) without_zeros(replaced) else replaced
}

#' @export
scattered_cells.vclSparseMatrix <- function(x, i, j, ..., value, count) {
  check_rank(x, count)
  is_masked <- count == 1L && !missing(i) && is_mask_of(i, x) && length(value) == 1L &&
    is_plain_operand(value)
  result <- if (is_masked) {
    replaced_where(widened_for(x, value), sparse_beside(i, x@values), as.vector(value))
  }
  subscripts <- list(if (missing(i)) TRUE else i, if (missing(j)) TRUE else j)[seq_len(count)]
  result %or% assigned_by_matrix(x, lapply(subscripts, known_subscripts, value), value)
}

# Matrix 1.5 refuses to assign to no rows or no columns.
assigned_by_matrix <- function(x, subscripts, value) {
  lines <- if (length(subscripts) == 2L && length(x) > 0L) {
    Map(line_positions, list(x), subscripts, 1:2)
  }
  if (any(lengths(lines) == 0L)) {
    return(x)
  }
  sparse_fallback("[<-", c(list(x), subscripts, list(value = value)))
}

# Base R skips the cells of missing subscripts, and Matrix 1.5 crashes on them.
known_subscripts <- function(i, value) {
  if (!anyNA(i) || is.character(i)) {
    return(i)
  }
  if (length(value) != 1L) abort("subscript", "With missing subscripts, `value` must be one value.")
  i <- if (is_sparse(i)) as.matrix(i) else to_base(i)
  if (!is.numeric(i) && !is.factor(i)) {
    i & !is.na(i)
  } else if (NCOL(i) == 2L) {
    i[!is.na(i[, 1L] + i[, 2L]), , drop = FALSE]
  } else {
    i[!is.na(i)]
  }
}

with_diagonal <- function(x, value) {
  count <- min(x@Dim)
  if (!length(value) %in% c(1L, count)) {
    abort("shape", "The diagonal has %d cells, but `value` has %.0f.", count, length(value))
  }
  x <- widened_for(x, value)
  diagonal <- function(values, type) {
    rows <- list(
      starts = pmin(0:nrow(x), count), columns = seq_len(count) - 1L,
      values = rep_len(as.vector(values), count), Dim = x@Dim
    )
    place_in_bands(rows, type, cpp_context(x@values))
  }
  cleared <- replaced_where(x, diagonal(TRUE, "logical"), FALSE)
  if (!is.null(cleared)) {
    (if (is_floating(x)) `+` else `|`)(cleared, without_zeros(diagonal(value, typeof(x))))
  }
}
