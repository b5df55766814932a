#' Sort, rank and count
#'
#' These run on the device with base R's arguments, ties, `NA` and names, for every type and beyond
#' the [budget][gpuMemory] too:
#' * `sort()`, `order()`, `rank()`, `rev()` and `diff()`;
#' * `median()`, `quantile()` and `mad()`;
#' * `unique()`, `duplicated()` and `anyDuplicated()` of a vector, `tabulate()` and
#'   `findInterval()`;
#' * `p.adjust()`, and Spearman's `cor()` and `cov()`;
#' * `apply()` with `sort`, `order`, `rank`, `rev`, `diff`, `cumsum`, `median`, `quantile` or `mad`,
#'   and [matrixStats' functions][rowMedians].
#'
#' The sort is stable. Partial sorts, random ties, `incomparables`, Hommel's method, keys that are
#' not numbers and lines of 2^30 values or more go through a [host copy][fallback].
#'
#' @return Base R's values. Sorted values, positions and counts are [plain][results].
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(USArrests)
#' quantile(x)
#' apply(x, 2, median)
#' head(apply(x, 2, rank), 3)
#' @name sorting
#' @aliases order rank tabulate findInterval p.adjust
#' @include core-table.R dense-classes.R
NULL

# Sums of two positions must fit an integer.
is_sortable <- function(x) is_dense(x) && cpp_length(x) < 2^30

flattened <- function(x) cpp_reshape(x, cpp_length(x))

sorted_columns <- function(x, decreasing = FALSE) cpp_sort(x, decreasing, FALSE)[[1L]]

ordered_columns <- function(x, decreasing = FALSE) cpp_sort(x, decreasing, TRUE)[[2L]]

cells_at <- function(x, positions) cpp_extract(x, list(positions), extents(positions))

# The cell of the same column of `x` for each of a matrix of row numbers.
cells_in_columns <- function(x, rows) {
  cells_at(x, rows + (cpp_line_numbers(rows, 2L) - 1L) * NROW(x))
}

# A view of `count` rows, or values, that follow the first `skipped`.
rows_after <- function(x, skipped, count = NROW(x) - skipped) {
  cpp_block(x, c(skipped + 1, 1), replace(extents(x), 1L, count))
}

reversed_columns <- function(x) cells_in_columns(x, NROW(x) + 1L - cpp_line_numbers(x, 1L))

count_missing <- function(x) integer_sum(map_op("is.na", x), FALSE)

# A vector that ends in `missing` values for NA, with those where `na.last` wants them.
placing_missing <- function(x, missing, na.last) {
  if (isTRUE(na.last) || missing == 0L) {
    return(x)
  }
  present <- rows_after(x, 0L, length(x) - missing)
  if (is.na(na.last)) present else c(rows_after(x, length(present)), present)
}

is_flag <- function(x) isTRUE(x) || isFALSE(x)

is_na_place <- function(x) is.logical(x) && length(x) == 1L

# The values of `x` at `positions`, with their names.
picked <- function(x, positions) {
  with_labels(cells_at(x, positions), list(if (!is.null(names(x))) names(x)[download(positions)]))
}

# An array of one dimension keeps it through sort() and rev(), and so may an empty one.
loses_its_dim <- function(x) is_device(x) || length(dim(x)) > 2L && length(x) > 0L

declare("sort", takes = any_rank, function(x, decreasing = FALSE, na.last = NA) {
  if (!is_sortable(x) || !loses_its_dim(x) || !is_flag(decreasing) || !is_na_place(na.last)) {
    return(NULL)
  }
  values <- flattened(x)
  arranged <- if (is.null(names(x))) sorted_columns else ordered_columns
  # Sorting evaluates a pending chain, which counting first would compute twice.
  result <- arranged(values, decreasing)
  result <- placing_missing(result, count_missing(values), na.last)
  if (is.null(names(x))) result else picked(x, result)
})

# The last key is sorted first, since the sort keeps ties in order.
order_by <- function(keys, na.last, decreasing) {
  positions <- NULL
  for (i in rev(seq_along(keys))) {
    key <- if (is.null(positions)) keys[[i]] else cells_at(keys[[i]], positions)
    step <- ordered_columns(key, decreasing[i])
    if (isFALSE(na.last)) step <- placing_missing(step, count_missing(key), FALSE)
    positions <- if (is.null(positions)) step else cells_at(positions, step)
  }
  if (!is.na(na.last)) {
    return(positions)
  }
  cells_at(positions, cpp_which(cells_at(!Reduce(`|`, lapply(keys, is.na)), positions)))
}

# A base key keeps its precision, whatever the others have.
key_beside <- function(key, like) {
  type <- typeof(key)
  if (is_dense(key)) {
    flattened(key)
  } else if (type != "double" || deviceHasDouble(context_idx = cpp_context(like))) {
    construct(key, length(key), NULL, type, family_of(like), cpp_context(like))
  }
}

declare("order", takes = any_rank, function(..., na.last, decreasing, method) {
  keys <- list(...)
  like <- Find(is_dense, keys)
  is_usual <- all(
    all_cellwise(keys), lengths(keys) == length(like), is_sortable(like), is_na_place(na.last),
    is.logical(decreasing), !anyNA(decreasing), length(decreasing) %in% c(1L, length(keys)),
    method[1L] %in% c("auto", "radix", "shell")
  )
  keys <- if (is_usual) lapply(keys, key_beside, like) else list(NULL)
  if (!any(vapply(keys, is.null, NA))) order_by(keys, na.last, rep_len(decreasing, length(keys)))
})

# Missing values rank last, as ties.
column_ranks <- function(x, ties) {
  if (ties == "first") {
    return(ordered_columns(ordered_columns(x)))
  }
  sorted <- sorted_columns(x)
  least <- function(values = x) cpp_count_preceding(sorted, values, FALSE) + 1L
  most <- function() cpp_count_preceding(sorted, x, TRUE)
  switch(ties,
    min = least(),
    max = most(),
    last = least() + most() - column_ranks(x, "first"),
    average = cpp_cast(least() + most(), "double", FALSE) / 2L,
    dense = {
      is_new <- least(sorted) == cpp_line_numbers(x, 1L)
      cells_in_columns(cpp_scan("integer_sum", is_new, TRUE), least())
    }
  )
}

tie_methods <- c("average", "first", "last", "max", "min")

ranks_keeping_na <- function(x, ties) fill_where(column_ranks(x, ties), map_op("is.na", x), NA)

# Base R ranks missing values in the order that they come.
ranks_with_missing <- function(x, ties, na.last) {
  ranks <- column_ranks(x, ties)
  is_missing <- map_op("is.na", x)
  if (!any(is_missing)) {
    return(ranks)
  }
  seen <- cpp_scan("integer_sum", is_missing, TRUE)
  seen <- cpp_reshape(seen, extents(x))
  missing <- broadcast(cpp_reduce_lines("integer_sum", is_missing, 2L, FALSE), x, 2L, extents(x))
  if (na.last) {
    return(map_op("ifelse", is_missing, NROW(x) - missing + seen, ranks, extents = extents(x)))
  }
  map_op("ifelse", is_missing, seen, ranks + missing, extents = extents(x))
}

declare("rank", takes = any_rank, function(x, na.last, ties.method) {
  ties <- tie_methods[pmatch(ties.method[1L], tie_methods)]
  keeps_na <- identical(na.last, "keep")
  if (!is_sortable(x) || is.na(ties) || !(keeps_na || is_na_place(na.last))) {
    return(NULL)
  }
  if (is.na(na.last)) x <- picked(x, cpp_which(!is.na(x)))
  values <- flattened(x)
  ranks <- if (keeps_na) {
    ranks_keeping_na(values, ties)
  } else {
    ranks_with_missing(values, ties, !isFALSE(na.last))
  }
  with_labels(ranks, list(names(x)))
})

declare("rev", takes = c(any_rank, "complex"), vectors = "like_input", function(x) {
  if (length(x) == 0L && is_device(x)) {
    return(x)
  }
  if (is_sortable(x) && loses_its_dim(x)) {
    with_labels(reversed_columns(flattened(x)), list(rev(names(x))))
  }
})

# Of a matrix with more than lag * differences rows.
column_differences <- function(x, lag, differences) {
  labels <- labels_of(x)
  if (length(labels) > 0L) labels[1L] <- list(labels[[1L]][-seq_len(lag * differences)])
  for (turn in seq_len(differences)) x <- rows_after(x, lag) - rows_after(x, 0L, NROW(x) - lag)
  with_labels(x, labels)
}

is_count <- function(x) is_number(x) && x >= 1 && x == trunc(x)

# NULL if there would be none.
usual_differences <- function(x, lag, differences) {
  if (is_count(lag) && is_count(differences) && lag * differences < NROW(x)) {
    column_differences(x, lag, differences)
  }
}

declare("diff", function(x, lag = 1L, differences = 1L) usual_differences(x, lag, differences),
  takes = c("dense", "complex"), vectors = "like_input", on_host = list(to_matrix = TRUE)
)
