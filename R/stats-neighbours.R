#' Nearest neighbours
#'
#' Finds the `k` rows of `x` that are nearest to each row of `query`, exactly. It takes a few
#' queries at a time, so the matrix of all distances never exists. Of equally distant points, the
#' earlier comes first.
#'
#' @section UMAP and clusters:
#' With `nn <- gpuKnn(x, k)` and `self <- seq_len(nrow(x))`, uwot and igraph take a line each:
#'
#' ```r
#' uwot::umap(x, nn_method = list(idx = cbind(self, nn$index), dist = cbind(0, nn$distance)))
#' igraph::graph_from_edgelist(cbind(self, c(nn$index)))
#' ```
#'
#' Give uwot a base `x`.
#'
#' @param x A matrix with a row for each point, on a device or not.
#' @param k How many neighbours.
#' @param query Other points with the same columns, in any order if both have the same names.
#'   `NULL` means those of `x`, and then no point is its own neighbour.
#' @param method `"euclidean"`, or `"cosine"` for 1 less the cosine of the angle between two rows.
#'   A row of zeros has no angle, and is an error.
#' @return A list of two base matrices, with a row for each query and its nearest neighbour first:
#'   `index`, of row numbers in `x`, and `distance`.
#' @examplesIf nrow(listContexts()) > 0
#' found <- gpuKnn(vclMatrix(scale(USArrests), type = "float"), 3)
#' rownames(USArrests)[found$index["Texas", ]]
#' @export
gpuKnn <- function(x, k, query = NULL, method = c("euclidean", "cosine")) {
  is_cosine <- classify_errors(match.arg(method)) == "cosine"
  x <- finite_matrix(as_data(x, "x"), "x")
  is_own <- is.null(query)
  query <- if (is_own) {
    x
  } else {
    finite_matrix(as_data(query, "query"), "query", typeof(x), cpp_context(x))
  }
  if (ncol(x) != ncol(query) || ncol(x) == 0L) {
    text <- "`x` has %d columns and `query` has %d, but they need the same, and at least one."
    abort("shape", text, ncol(x), ncol(query))
  }
  places <- match(colnames(x), colnames(query))
  if (isTRUE(is.unsorted(places)) && !anyDuplicated(places)) query <- query[, places, drop = FALSE]
  # Each neighbour has a position and a distance, and both are joined at the end.
  reserve_on_host(3 * check_whole(k, 1, nrow(x) - is_own) * nrow(query))
  if (is_cosine) {
    x <- unit_rows(x, "x")
    query <- if (is_own) x else unit_rows(query, "query")
  }
  found <- nearest_rows(x, query, k + is_own, if (is_own) seq_len(nrow(x)))
  # From differences, a small angle keeps its digits.
  if (is_cosine) found$distance <- pmin(found$distance^2 / 2, 2)
  if (is.null(rownames(query))) found else lapply(found, `rownames<-`, rownames(query))
}

# Each row over its length. Its largest size goes first, so that no square leaves the range.
unit_rows <- function(x, name) {
  sizes <- reduce_lines("max", abs(x), 1L)
  empty <- which(sizes == 0)
  if (length(empty) > 0L) {
    abort("numeric", "Row %d of `%s` is all zeros, so it has no angle.", empty[1L], name)
  }
  x <- by_line(x, "/", sizes, 1L)
  deepcopy(by_line(x, "/", sqrt(row_sums(x^2)), 1L))
}

# Without each column's own point in `selves`. Its copies can crowd it out, and then the last goes.
without_selves <- function(found, selves) {
  places <- cpp_line_numbers(found$index, 1L)
  is_self <- by_line(found$index, "==", selves, 2L) | places == nrow(places)
  places <- rows_after(places, 0L, nrow(places) - 1L)
  places <- places + by_line(places, ">=", reduce_lines("which_max", is_self, 2L), 2L)
  replace(found, 1:2, lapply(found[1:2], cells_in_columns, places))
}

# The least of every so many values stands for them all.
group_length <- 32L

# With rows of Inf up to a whole number of groups.
in_whole_groups <- function(x) {
  lacking <- -nrow(x) %% group_length
  if (lacking == 0L) x else rbind(x, matrix(Inf, lacking, ncol(x)))
}

# The row numbers of each column's `k` least values, in order. These lie in the `k` groups whose
# minima are least, so only those groups are sorted.
least_in_columns <- function(x, k) {
  if (nrow(x) <= 2 * k * group_length) {
    return(least_by_sorting(x, k))
  }
  x <- in_whole_groups(x)
  minima <- reduce_lines("min", cpp_reshape(x, c(group_length, length(x) / group_length)), 2L)
  minima <- cpp_reshape(minima, c(nrow(x) / group_length, ncol(x)))
  rows <- rows_in_groups(least_in_columns(minima, k))
  cells_in_columns(rows, least_by_sorting(cells_in_columns(x, rows), k))
}

least_by_sorting <- function(x, k) rows_after(ordered_columns(x), 0L, k)

# The row numbers of all the `groups` in each column, rising.
rows_in_groups <- function(groups) {
  before <- (flattened(sorted_columns(groups)) - 1L) * group_length
  before <- broadcast(before, before, 2L, c(group_length, length(before)))
  cpp_reshape(before + cpp_line_numbers(before, 1L), c(nrow(groups) * group_length, ncol(groups)))
}

# What a batch may take. A sort of that would need four times its room, and gets half the budget.
room_for_batch <- function(x) min(2^31, gpuMemoryLimit(ctx_id = cpp_context(x)) / 8)

# `f` of a few `queries` at a time, which may take so many `bytes` for each. It gives the `index`,
# the `distance` and any more matrices with a column for each. They become base R's, with a row.
in_batches <- function(queries, selves, bytes, f) {
  width <- max(1, room_for_batch(queries) %/% bytes)
  batches <- seq(0, by = width, length.out = ceiling(nrow(queries) / width))
  advance <- local_progress("finding neighbours", length(batches))
  # Nothing is read until the end, so that the device need not wait for R.
  parts <- lapply(batches, function(skipped) {
    advance()
    count <- min(width, nrow(queries) - skipped)
    found <- f(rows_after(queries, skipped, count))
    if (!is.null(selves)) found <- without_selves(found, selves[skipped + seq_len(count)])
    lapply(found, function(columns) deepcopy(t(columns)))
  })
  sapply(names(parts[[1L]]), simplify = FALSE, function(name) {
    download(end_to_end(lapply(parts, `[[`, name)))
  })
}

nearest_by_differences <- function(x, query, k, selves) {
  points <- in_whole_groups(x)
  in_batches(query, selves, nrow(points) * cpp_type_bytes(typeof(x)), function(batch) {
    distances <- distance(points, batch)
    # The next batch then has its block, without a collection.
    on.exit(cpp_discard(distances))
    index <- least_in_columns(distances, k)
    list(index = index, distance = cells_in_columns(distances, index))
  })
}

# So many more than `k` are measured exactly, so that the bound of the rest is clear of the k-th.
spare_candidates <- 8L

# A product of floats bounds the squared distances from below, and only the points with the least
# bounds are measured. A query `is_sure` if its k-th neighbour is nearer than all the other bounds.
nearest_by_bounds <- function(x, query, k, selves) {
  centre <- column_means(x)
  unit <- power_of_two_near(max(abs(sweep(x, 2L, centre)), abs(sweep(query, 2L, centre))))
  rough <- function(points) cast(sweep(points, 2L, centre) / unit, "float")
  lowered_norms <- function(points) row_sums(points^2) * (1 - (ncol(x) + 8) * 2^-21) - 2^-80
  points <- rough(x)
  filling <- matrix(c(double(ncol(x)), 32 * ncol(x), 0), group_length, ncol(x) + 2L, byrow = TRUE)
  points <- rbind(
    cbind(-2 * points, lowered_norms(points), 1),
    filling[seq_len(-nrow(x) %% group_length), , drop = FALSE]
  )
  count <- k + spare_candidates
  bytes <- max(
    4 * nrow(points) / group_length, 8 * count * group_length,
    count * ncol(x) * cpp_type_bytes(typeof(x))
  )
  in_batches(query, selves, bytes, function(batch) {
    asked <- rough(batch)
    asked <- in_whole_groups(cbind(asked, 1, lowered_norms(asked)))
    minima <- cpp_least_products(points, asked, nrow(batch))
    on.exit(cpp_discard(minima))
    groups <- least_in_columns(minima, count)
    rows <- rows_in_groups(groups)
    bounds <- cpp_listed_products(points, asked, rows)
    places <- least_by_sorting(bounds, count)
    greatest <- function(values, least) cells_in_columns(values, rows_after(least, count - 1L))
    bar <- pmin(greatest(minima, groups), greatest(bounds, places))
    found <- nearest_among(x, batch, sorted_columns(cells_in_columns(rows, places)), k, unit)
    list(
      index = found$index, distance = sqrt(found$squares) * unit,
      is_sure = rows_after(found$squares, k - 1L) < bar & found$is_in_range
    )
  })
}

# The `k` nearest of each query's column of `candidates`, with their `squares` in that `unit`.
nearest_among <- function(x, query, candidates, k, unit) {
  rows_of <- function(points, rows) cpp_extract(points, list(rows, NULL), c(length(rows), ncol(x)))
  gaps <- (rows_of(x, candidates) - rows_of(query, cpp_line_numbers(candidates, 2L))) / unit
  for_each_candidate <- function(terms) cpp_reshape(row_sums(terms), dim(candidates))
  squares <- for_each_candidate(gaps^2)
  places <- rows_after(ordered_columns(squares), 0L, k)
  list(
    index = cells_in_columns(candidates, places), squares = cells_in_columns(squares, places),
    is_in_range = column_sums(for_each_candidate(gaps != 0 & abs(gaps) < 2^-50)) == 0
  )
}

# The floats of all the points must stay on the device.
is_worth_bounding <- function(x, query, k) {
  fits <- 4 * nrow(x) * (ncol(x) + 2) <=
    min(gpuMemoryLimit(ctx_id = cpp_context(x)) / 4, cpp_largest_block(cpp_context(x)) / 2)
  all(fits, nrow(x) > 4 * (k + spare_candidates) * group_length, nrow(query) >= group_length) &&
    taming_scale(x) == 1 && taming_scale(query) == 1
}

# Base matrices with a row for each query. With `selves`, one of the `k` is left out.
nearest_rows <- function(x, query, k, selves) {
  x <- with_labels(x, NULL)
  query <- with_labels(query, NULL)
  if (nrow(query) == 0L) {
    return(list(index = matrix(0L, 0L, k), distance = matrix(0, 0L, k)))
  }
  if (!is_worth_bounding(x, query, k)) {
    return(nearest_by_differences(x, query, k, selves))
  }
  found <- nearest_by_bounds(x, query, k, selves)
  unsure <- which(!found$is_sure)
  if (length(unsure) > 0L) {
    again <- nearest_by_differences(x, query[unsure, , drop = FALSE], k, selves[unsure])
    for (name in names(again)) found[[name]][unsure, ] <- again[[name]]
  }
  found[c("index", "distance")]
}
