#' Nearest neighbours
#'
#' Finds the `k` rows of `x` that are nearest to each row of `query`, exactly, by Euclidean
#' [distance()]. It takes a few queries at a time, so the matrix of all distances never exists. Of
#' equally distant points, the earlier comes first.
#'
#' @param x A matrix with a row for each point, on a device or not.
#' @param k How many neighbours.
#' @param query Other points with the same columns. `NULL` means those of `x`, and then no point is
#'   its own neighbour.
#' @return A list of two base matrices, with a row for each query and its nearest neighbour first:
#'   `index`, of row numbers in `x`, and `distance`.
#' @examplesIf nrow(listContexts()) > 0
#' found <- gpuKnn(vclMatrix(scale(USArrests), type = "float"), 3)
#' rownames(USArrests)[found$index["Texas", ]]
#' @export
gpuKnn <- function(x, k, query = NULL) {
  x <- finite_matrix(as_operand(x, "x"), "x")
  is_own <- is.null(query)
  query <- if (is_own) {
    x
  } else {
    finite_matrix(as_operand(query, "query"), "query", typeof(x), cpp_context(x))
  }
  if (ncol(x) != ncol(query) || ncol(x) == 0L) {
    text <- "`x` has %d columns and `query` has %d, but they need the same, and at least one."
    abort("shape", text, ncol(x), ncol(query))
  }
  found <- nearest_rows(x, query, check_whole(k, 1, nrow(x) - is_own) + is_own)
  if (is_own) {
    is_other <- !is_self(found$index)
    found <- lapply(found, function(all) matrix(all[is_other], k))
  }
  lapply(found, function(columns) `rownames<-`(t(columns), rownames(query)))
}

# One cell of each column. A point's copies can crowd it out, and then it is the last.
is_self <- function(index) {
  found <- index == col(index)
  found[nrow(index), colSums(found) == 0] <- TRUE
  found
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
  by_sorting <- function(x) rows_after(ordered_columns(x), 0L, k)
  if (nrow(x) <= 2 * k * group_length) {
    return(by_sorting(x))
  }
  x <- in_whole_groups(x)
  minima <- reduce_lines("min", cpp_reshape(x, c(group_length, length(x) / group_length)), 2L)
  groups <- least_in_columns(cpp_reshape(minima, c(nrow(x) / group_length, ncol(x))), k)
  before <- (flattened(sorted_columns(groups)) - 1L) * group_length
  before <- broadcast(before, before, 2L, c(group_length, length(before)))
  rows <- cpp_reshape(before + cpp_line_numbers(before, 1L), c(k * group_length, ncol(x)))
  cells_in_columns(rows, by_sorting(cells_in_columns(x, rows)))
}

# Base matrices with a column for each query.
nearest_rows <- function(x, query, k) {
  points <- in_whole_groups(with_labels(x, NULL))
  query <- with_labels(query, NULL)
  # A sort of all the distances would need four times their room, and they get half the budget.
  cells <- min(2^28, gpuMemoryLimit(ctx_id = cpp_context(x)) / 8 / cpp_type_bytes(typeof(x)))
  width <- max(1, cells %/% nrow(points))
  advance <- local_progress(ceiling(nrow(query) / width))
  # Nothing is read until the end, so that the device need not wait for R.
  parts <- lapply(seq(0, by = width, length.out = ceiling(nrow(query) / width)), function(skipped) {
    distances <- distance(points, rows_after(query, skipped, min(width, nrow(query) - skipped)))
    on.exit(cpp_discard(distances))
    index <- least_in_columns(distances, k)
    advance()
    list(index = deepcopy(index), distance = cells_in_columns(distances, index))
  })
  joined <- function(name, none) {
    matrix(c(none, unlist(lapply(parts, function(part) download(part[[name]])))), k)
  }
  list(index = joined("index", integer()), distance = joined("distance", double()))
}
