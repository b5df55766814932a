# Asking about a distributed object, and bringing rows back. See ?clusterMatrix.

#' @include cluster-class.R
NULL

set_method("dim", "clusterMatrix", function(x) as_count(c(sum(x@rows), x@cols)))
set_method("length", "clusterArray", function(x) as_count(sum(x@rows) * x@cols))
set_method("is.matrix", "clusterMatrix", function(x) TRUE)
set_method("is.numeric", "clusterArray", function(x) x@type != "logical")

names_of_rows <- function(x) labels_of(x)[1L][[1L]] %or% character(NROW(x))

row_names <- function(x) if (x@has_row_names) unlist(from_parts("names_of_rows", x))

set_method("names", "clusterVector", function(x) row_names(x))

set_method("dimnames", "clusterMatrix", function(x) {
  if (length(x@labels) > 0L || x@has_row_names) {
    setNames(list(row_names(x), column_names(x)), names(x@labels))
  }
})

#' @export
relabelled.clusterArray <- function(x, labels) {
  with_rows <- function(names) replace(labels, 1L, list(names))
  rows <- labels[1L][[1L]]
  each <- if (is.null(rows)) labels else in_pieces(lapply(split_rows(rows, x@rows), with_rows))
  on_parts("relabelled", list(x, each))
}

stacked <- function(pieces, x) {
  if (!is.matrix(x)) {
    return(unlist(pieces))
  }
  result <- do.call(rbind, pieces)
  labels <- dimnames(result)
  `dimnames<-`(result, if (any(lengths(labels))) setNames(labels, names(x@labels)))
}

gathered <- function(x) with_extras_of_whole(stacked(from_parts("identity", x), x), x)

with_extras_of_whole <- function(result, x) {
  for (name in setdiff(names(attributes(x)), c(slotNames(x), "class"))) {
    attr(result, name) <- attr(x, name)
  }
  result
}

lines_of_part <- function(x, rows) if (is.matrix(x)) x[rows, , drop = FALSE] else x[rows]

columns_of_part <- function(x, columns) x[, columns, drop = FALSE]

# Rows or elements, in any order.
fetch_rows <- function(x, i) {
  count <- sum(x@rows)
  positions <- positions_in(to_base(i), count, if (is.character(i)) row_names(x))
  if (anyNA(positions) || any(positions > count)) abort("subscript", "subscript out of bounds")
  ends <- cumsum(x@rows)
  worker <- factor(findInterval(positions - 1, ends) + 1L, seq_along(ends))
  local <- Map(`-`, split(positions, worker), ends - x@rows)
  pieces <- from_parts("lines_of_part", x, in_pieces(local))
  lines_of_part(stacked(pieces, x), order(order(worker)))
}

#' @export
gathered_cells.clusterArray <- function(x, i, j, ..., drop, count) {
  if (missing(i) && missing(j)) {
    return(plain_copy(x))
  }
  if (count != max(1L, length(dim(x))) || !missing(i) && is_distributed(i)) {
    abort("subscript", "A clusterMatrix takes x[i, j], and a clusterVector x[i], for base i and j.")
  }
  if (!missing(j)) x <- on_parts("columns_of_part", list(x, j))
  result <- if (missing(i)) x else fetch_rows(x, i)
  if (drop) drop(result) else result
}

as_vector_part <- function(x) with_labels(cpp_reshape(x, nrow(x)), list(rownames(x)))

#' @export
dropped.clusterArray <- function(x) if (x@cols == 1L) on_parts("as_vector_part", list(x)) else x

#' @export
print.clusterArray <- function(x, ..., n = NULL, width = NULL) {
  writeLines(sprintf(
    "<%s> %s %s on %d %s, which hold %s", class(x), format_extents(extents(x)), x@type,
    length(x@rows), ngettext(length(x@rows), "worker", "workers"), format_counts(x@rows)
  ))
  shown <- extents_to_show(extents(x), n, width)
  first <- in_pieces(lapply(pmax(0, shown[1L] - cumsum(x@rows) + x@rows), c, shown[-1L]))
  pieces <- tryCatch(from_parts("corner_of_part", x, first), gpumat_error = conditionMessage)
  if (is.character(pieces)) {
    writeLines(pieces)
  } else {
    print(stacked(pieces, x), ...)
    print_hidden(extents(x) - shown)
  }
  invisible(x)
}

corner_of_part <- function(x, shown) corner(x, pmin(shown, extents(x)))

set_method("show", "clusterArray", function(object) print.clusterArray(object))
