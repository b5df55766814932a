# The value that a variable of a user's function has for every line at once. It is an environment,
# which R's own `for`, `while` and `switch` refuse.
#
# * `cells` is a bare device matrix, whose rows (`margin` 1) or columns are the lines.
# * `names` are those that all lines share. If they may differ, it is a list of a `pool` of names
#   and, where they are known, the lines of `codes` that pick from it.
# * `shape` is as in lines-products.R.
# * `kept`, if there is one, marks the cells that each line has. The others are NA.
new_lines <- function(cells, margin = 2L, names = NULL, kept = NULL) {
  if (!cpp_is_bare(cells)) cells <- cpp_reshape(cells, dim(cells))
  if (!is.null(kept)) cells <- fill_where(cells, !kept, NA)
  list2env(list(cells = cells, margin = margin, names = names, kept = kept), parent = emptyenv())
}

is_lines <- is.environment

# A result cannot have these, unless it is a single value, whose name apply() drops.
unknown_names <- list(is_unknown = TRUE)

size_of <- function(x) if (is_lines(x)) dim(x$cells)[3L - x$margin] else length(x)

names_of <- function(x) if (is_lines(x)) x$names else names(x)

# That of lines like `x` with `size` cells each.
shape_for <- function(x, size) replace(dim(x$cells), 3L - x$margin, size)

with_cells <- function(x, cells, names = x$names) new_lines(cells, x$margin, names, x$kept)

# Lines like `x` with one of the `values` each.
one_each <- function(values, x, names = NULL) {
  new_lines(cpp_reshape(values, shape_for(x, 1L)), x$margin, names)
}

columns_of <- function(x) with_lines_as_columns(x$cells, x$margin)

from_columns <- function(columns, x, names = NULL) {
  new_lines(with_lines_as_columns(columns, x$margin), x$margin, names)
}

is_numbers <- function(x) is_plain_number(x) && all(names(attributes(x)) == "names")

# Any value as lines `like` those.
lines_like <- function(x, like) {
  if (is_lines(x)) {
    return(x)
  }
  insist(is_numbers(x), length(x) > 0L)
  cells <- broadcast(unname(x), like$cells, 3L - like$margin, shape_for(like, length(x)))
  new_lines(cells, like$margin, names(x))
}

# Lines of one length.
whole_lines <- function(x) {
  insist(is_lines(x), is.null(x$kept))
  x
}

# The cells of `x` as an operand beside lines `like` those, of that `size`.
recycled_cells <- function(x, like, size) {
  if (!is_lines(x) && length(x) == 1L) {
    insist(is_numbers(x))
    return(unname(x))
  }
  x <- lines_like(x, like)
  if (size_of(x) == size) {
    return(x$cells)
  }
  insist(size_of(x) == 1L, is.null(x$kept))
  broadcast(flattened(x$cells), like$cells, like$margin, shape_for(like, size))
}

along <- function(x, margin, positions) {
  subscripts <- replace(list(NULL, NULL), margin, list(positions))
  cpp_extract(x, subscripts, replace(dim(x), margin, length(positions)))
}

some_lines <- function(x, chosen) with_cells(x, along(x$cells, x$margin, chosen))

# A plain vector with the names of a line, whose values are its positions. Base R's own subscripts
# of it say which cells they pick.
positions_of <- function(x) {
  names <- names_of(x)
  setNames(seq_len(size_of(x)), if (!is.list(names)) names)
}

# The same `positions` of every line. NA gives NA.
picked_alike <- function(x, positions) {
  insist(is.null(x$kept), length(positions) > 0L, is_numbers(positions))
  names <- names(positions)
  if (is.list(x$names)) {
    insist(!anyNA(positions))
    names <- list(pool = x$names$pool, codes = picked_alike(x$names$codes, positions))
  }
  new_lines(along(x$cells, 3L - x$margin, unname(positions)), x$margin, names)
}

# Each line's own `positions`, which are in range.
picked_by_line <- function(x, positions) {
  rows <- columns_of(positions)
  pick <- function(x) cells_in_columns(columns_of(whole_lines(x)), rows)
  names <- x$names
  if (is.character(names)) names <- list(pool = names, codes = lines_like(match(names, names), x))
  if (!is.null(names)) names$codes <- from_columns(pick(names$codes), x)
  from_columns(pick(x), x, names)
}

# NULL unless all lines have the same names.
shared_names <- function(x) {
  if (!is.list(x$names)) {
    return(x$names)
  }
  insist(!identical(x$names, unknown_names))
  if (!is.null(x$names$codes)) {
    codes <- columns_of(x$names$codes)
    first <- codes[, 1L]
    if (all(codes == first)) x$names$pool[first]
  }
}

# c() of values, some of which are lines.
joined_lines <- function(...) {
  parts <- Filter(Negate(is.null), list(...))
  insist(!names(parts) %in% c("recursive", "use.names"))
  like <- Find(is_lines, parts)
  parts <- lapply(parts, function(x) whole_lines(lines_like(x, like)))
  if (length(parts) == 1L && is.null(names(parts))) {
    return(with_cells(like, like$cells))
  }
  shared <- lapply(parts, shared_names)
  differ <- vapply(parts, function(x) is.list(x$names), NA) & lengths(shared) == 0L
  blanks <- Map(function(x, names) setNames(raw(size_of(x)), names), parts, shared)
  cells <- cpp_join(lapply(unname(parts), `[[`, "cells"), like$margin == 1L)
  new_lines(cells, like$margin, if (any(differ)) list() else names(unlist(blanks)))
}
