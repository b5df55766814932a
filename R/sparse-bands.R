# Sparse matrices of any size. A large one is a list of bands of rows, each an ordinary sparse
# matrix that the allocator brings to the device in its turn. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

# The vectors that it inherits are empty, and only tell its type and device. C++ takes it for a
# matrix that does not fit.
setClass("vclBandedSparseMatrix", contains = "vclSparseMatrix", slots = c(bands = "list"))

is_banded <- function(x) .hasSlot(x, "bands")

# Transposing takes about this many bytes for each entry, with all its steps.
room_per_entry <- 32

# Smaller bands would be nothing but launches.
least_band_limit <- 2^11

# Ranking a larger one would not fit any card, with all its steps.
most_band_limit <- 2^29

# The most entries and rows, together, that stay in one piece in a context, or in that of a sparse
# matrix.
band_limit <- function(where) {
  context <- if (isS4(where)) cpp_context(where@values) else where
  room <- min(cpp_memory(context)$budget / room_per_entry, cpp_largest_block(context) / 8)
  max(least_band_limit, min(room, most_band_limit))
}

# The row numbers of each band, for rows that have so many entries. Bands are cut to half the
# limit, so that a sum of two still fits.
balanced_rows <- function(sizes, limit) {
  reached <- cumsum(sizes + 1)
  total <- max(0, reached)
  if (total <= limit) {
    return(list(seq_along(sizes)))
  }
  shares <- seq(0, total, length.out = ceiling(2 * total / limit) + 1)
  edges <- unique(findInterval(shares, reached))
  Map(`:`, edges[-length(edges)] + 1L, edges[-1L])
}

band_heights <- function(bands) vapply(bands, function(band) band@Dim[1L], 0L)

band_weight <- function(band) length(band@values) + as.double(band@Dim[1L])

# The row numbers of each.
rows_of_bands <- function(bands) {
  heights <- band_heights(bands)
  Map(seq.int, cumsum(heights) - heights + 1L, length.out = heights)
}

# The bands as they are, without names. It needs no device.
stored_bands <- function(x) {
  if (!is_banded(x)) {
    return(list(with_dimnames(x, NULL)))
  }
  belongs <- function(band) {
    is_sparse(band) && !is_banded(band) && identical(band@Dim[2L], x@Dim[2L])
  }
  if (!all(vapply(x@bands, belongs, NA)) || sum(band_heights(x@bands)) != x@Dim[1L]) {
    abort("format", "This sparse matrix is malformed: its bands must make up its dimensions.")
  }
  x@bands
}

entry_vectors <- function(x) lapply(stored_bands(x), slot, "values")

count_entries <- function(x) sum(vapply(entry_vectors(x), length, 0))

row_sizes <- function(x) {
  unlist(lapply(stored_bands(x), function(band) diff(as.vector(band@starts))))
}

# Bands that fit the budget, which may have been lowered since `x` was made.
fitting_bands <- function(x) {
  unlist(lapply(stored_bands(x), function(band) {
    if (band_weight(band) <= least_band_limit || band_weight(band) <= band_limit(band)) {
      return(list(band))
    }
    cpp_check_sparse(band)
    lapply(balanced_rows(row_sizes(band), band_limit(band)), consecutive_rows, x = band)
  }))
}

is_one_fitting_band <- function(x) !is_banded(x) && band_weight(x) <= band_limit(x)

# It is always a new object, so that releasing it leaves the others whole.
one_band_of <- function(bands) {
  first <- bands[[1L]]
  if (length(bands) == 1L) cpp_with_values(first, first@values) else cpp_sparse_join(bands, FALSE)
}

# One matrix of the rows of all the `parts`, without names. NULL if a part is.
from_bands <- function(parts) {
  if (length(parts) == 1L || any(vapply(parts, is.null, NA))) {
    return(if (length(parts) == 1L) parts[[1L]])
  }
  bands <- unlist(lapply(parts, stored_bands))
  rows <- sum(as.double(band_heights(bands)))
  if (rows > .Machine$integer.max) abort("shape", "A matrix cannot have %.0f rows.", rows)
  weights <- vapply(bands, band_weight, 0)
  runs <- runs_within(weights, room_in_band(sum(weights), bands[[1L]]))
  bands <- unname(lapply(split(bands, runs), one_band_of))
  if (length(bands) == 1L) {
    return(bands[[1L]])
  }
  empty <- function(type) make_vector(logical(), NULL, type, "vcl", cpp_context(bands[[1L]]@values))
  new("vclBandedSparseMatrix",
    starts = empty("integer"), columns = empty("integer"), values = empty(typeof(bands[[1L]])),
    Dim = c(as.integer(rows), bands[[1L]]@Dim[2L]), bands = bands
  )
}

# Bands of this weight spend little of their time on launches.
ample_band <- 2^23

# The weight up to which the parts of a matrix are joined. Beyond the budget, joining moves them to
# the device and back.
room_in_band <- function(total, band) {
  limit <- band_limit(band)
  is_resident <- 8 * total <= cpp_memory(cpp_context(band@values))$budget
  if (total <= limit) limit else min(limit / 2, if (!is_resident) ample_band)
}

# The same number for neighbours that are small enough to become one band.
runs_within <- function(weights, room) {
  fill <- function(held, weight) if (held + weight > room) weight else held + weight
  held <- Reduce(fill, weights, 0, accumulate = TRUE)
  cumsum(held[seq_along(weights)] + weights > room)
}

# Some `rows` that follow each other, in one piece and without names.
consecutive_rows <- function(x, rows) {
  bands <- stored_bands(x)
  if (length(rows) == 0L) {
    return(cpp_sparse_rows(bands[[1L]], 0L, 0L))
  }
  heights <- band_heights(bands)
  before <- cumsum(heights) - heights
  skipped <- pmax(0L, rows[1L] - 1L - before)
  counts <- pmin(heights, rows[length(rows)] - before) - skipped
  one_band_of(lapply(which(counts > 0L), function(k) {
    if (counts[k] == heights[k]) bands[[k]] else cpp_sparse_rows(bands[[k]], skipped[k], counts[k])
  }))
}

# For work that has no bands. It is an error from 2^31 entries on.
in_one_piece <- function(x) {
  if (is_sparse(x) && is_banded(x)) with_dimnames(one_band_of(stored_bands(x)), x@Dimnames) else x
}

# What goes with a band's `rows`, of a matrix, of a value for each row, or of one for all.
for_rows <- function(x, rows) {
  if (is_sparse(x)) {
    consecutive_rows(x, rows)
  } else if (length(x) == 1L || NROW(x) == length(rows)) {
    x
  } else if (is_device_vector(x)) {
    rows_after(x, rows[1L] - 1L, length(rows))
  } else if (is.matrix(x)) {
    x[rows, , drop = FALSE]
  } else {
    x[rows]
  }
}

# A list of `f` of each band and its row numbers.
each_band <- function(x, f, bands = fitting_bands(x)) {
  if (length(bands) == 1L) {
    return(list(f(bands[[1L]], seq_len(x@Dim[1L]))))
  }
  advance <- local_progress("working through the bands", length(bands))
  Map(function(band, rows) {
    advance()
    # Making a band's transpose again takes less time than moving it to the host and back.
    on.exit(cpp_forget_transpose(band))
    f(band, rows)
  }, bands, rows_of_bands(bands))
}

# The matrix of `f` of each band, with the names of `x`. NULL if `f` gives that.
map_bands <- function(x, f, bands = fitting_bands(x)) {
  result <- from_bands(each_band(x, f, bands))
  if (!is.null(result)) with_dimnames(result, x@Dimnames)
}

# The same pattern and names, with `f` of the entries.
map_values <- function(x, f) {
  if (!is_banded(x)) {
    return(with_values(x, f(x@values)))
  }
  map_bands(x, function(band, rows) cpp_with_values(band, f(band@values)), stored_bands(x))
}

# The sum of `f` of each band, which holds one term at a time.
summed_over_bands <- function(x, f, bands = fitting_bands(x)) {
  total <- NULL
  each_band(x, bands = bands, function(band, rows) {
    term <- f(band, rows)
    total <<- if (is.null(total)) term else total + term
    NULL
  })
  total
}

# The bands' dense results, one below the other.
end_to_end <- function(parts) if (length(parts) == 1L) parts[[1L]] else cpp_join(parts, FALSE)

# A value for each line, from `f` of each band. For columns, the `reducer` combines those.
over_bands <- function(x, margin, f, reducer = "sum", na.rm = FALSE) {
  parts <- each_band(x, f)
  if (margin == 1L || length(parts) == 1L) {
    return(end_to_end(parts))
  }
  cpp_reduce_lines(reducer, cpp_join(lapply(parts, as_column_matrix), TRUE), 1L, na.rm)
}

# The `parts` have one type and the same rows. Each is cut once, while it is on the device.
side_by_side <- function(parts) {
  if (length(parts) == 1L) {
    return(parts[[1L]])
  }
  columns <- sum(vapply(parts, ncol, 0))
  if (columns > .Machine$integer.max) abort("shape", "A matrix cannot have %.0f columns.", columns)
  limit <- band_limit(parts[[1L]])
  cuts <- list(seq_len(nrow(parts[[1L]])))
  if (sum(vapply(parts, count_entries, 0), nrow(parts[[1L]])) > limit) {
    cuts <- balanced_rows(Reduce(function(sizes, part) sizes + row_sizes(part), parts, 0), limit)
  }
  pieces <- lapply(parts, function(part) lapply(cuts, consecutive_rows, x = part))
  from_bands(lapply(seq_along(cuts), function(k) cpp_sparse_join(lapply(pieces, `[[`, k), TRUE)))
}
