# Equal values, and values in bins. They are documented with sorting.

#' @include core-table.R dense-classes.R
NULL

is_repeat <- function(x, from_last) {
  sorted <- cpp_sort(x, FALSE, TRUE)
  equals <- cpp_count_preceding(sorted[[1L]], x, from_last) + !from_last
  repeats <- cells_at(sorted[[2L]], equals) != cpp_line_numbers(x, 1L)
  if (!is_floating(x) || !any(is.nan(x))) {
    return(repeats)
  }
  # The sort takes NA and NaN for one value.
  for (is_kind in list(is.nan(x), is.na(x) & !is.nan(x))) {
    seen <- cumsum(is_kind)
    repeats <- ifelse(is_kind, if (from_last) seen < sum(is_kind) else seen > 1L, repeats)
  }
  repeats
}

# `finish` gets the vector, whether each value is a repeat, and the direction.
declare_repeats <- function(name, finish, ...) {
  declare(name, ..., definition = function(x, incomparables = FALSE, ..., fromLast = FALSE) {
    is_usual <- isFALSE(incomparables) && ...length() == 0L && is_flag(fromLast)
    if (is_usual && is_sortable(x) && !is.matrix(x)) {
      finish(x, is_repeat(flattened(x), fromLast), fromLast)
    }
  })
}

declare_repeats("duplicated", function(x, repeats, from_last) plain_if_vector(repeats),
  vectors = "host"
)

declare_repeats("unique", function(x, repeats, from_last) cells_at(x, cpp_which(!repeats)))

declare_repeats("anyDuplicated", function(x, repeats, from_last) {
  reducer <- if (from_last) "which_max_last" else "which_max"
  if (any(repeats)) cpp_reduce(reducer, repeats, TRUE) else 0L
})

declare("tabulate", takes = any_rank, function(bin, nbins) {
  if (!is_sortable(bin) || !is.numeric(bin) || !is_count(trunc(nbins)) || nbins >= 2^30) {
    return(NULL)
  }
  bin <- flattened(cast(bin, "integer"))
  cpp_bin_totals(bin, nbins, NULL) %or% counted_by_sorting(bin, trunc(nbins))
})

counted_by_sorting <- function(bin, nbins) {
  edges <- cpp_line_numbers(cpp_broadcast(0L, bin, nbins + 1, FALSE), 1L) - 1L
  column_differences(cpp_count_preceding(sorted_columns(bin), edges, TRUE), 1L, 1L)
}

# Both as vectors of one type that holds their values exactly, or NULL if the device has none.
comparable <- function(operands) {
  operands <- lapply(operands, key_beside, Find(is_dense, operands))
  if (!any(vapply(operands, is.null, NA))) {
    types <- unique(types_of(operands))
    lapply(operands, cpp_cast, if (length(types) == 1L) types else "double", FALSE)
  }
}

is_sorted <- function(x) !anyNA(x) && all(rows_after(x, 1L) >= rows_after(x, 0L, length(x) - 1L))

declare("findInterval", operands = 2L, takes = any_rank, function(x, vec, rightmost.closed,
                                                                  all.inside, left.open) {
  is_usual <- all(
    all_cellwise(list(x, vec)), length(vec) >= 2L, length(vec) < 2^30,
    vapply(list(rightmost.closed, all.inside, left.open), is_flag, NA)
  )
  both <- if (is_usual) comparable(list(x = x, vec = vec))
  if (is.null(both) || !is_sorted(both$vec)) {
    return(NULL)
  }
  last <- length(vec)
  found <- cpp_count_preceding(both$vec, both$x, !left.open)
  if (rightmost.closed) {
    end <- rows_after(both$vec, if (left.open) 0L else last - 1L, 1L)
    found <- fill_where(found, both$x == end, if (left.open) 1L else last - 1L)
  }
  if (all.inside) found <- pmin(pmax(found, 1L), last - 1L)
  fill_where(found, is.na(both$x), NA)
})
