#' Print a device object
#'
#' An object of up to 1000 cells is shown whole. Of a larger one, only a corner is shown and
#' downloaded: 10 rows and 6 columns, or 30 elements.
#'
#' @param x,object A device matrix or vector.
#' @param n,width How many rows and columns to show. For a vector, `n` is how many elements.
#' @param digits As in [print()].
#' @param max.level,vec.len,digits.d As in [utils::str()].
#' @param ... Passed on to [print()], and ignored by `str()`.
#' @return `print()` gives `x` and `str()` gives `NULL`, invisibly.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(volcano)
#' print(x, n = 3, width = 10)
#' str(x)
#' @include dense-classes.R
#' @export
print.deviceArray <- function(x, ..., n = NULL, width = NULL) {
  if (!is_dense(x)) {
    print(download(x), ...)
    return(invisible(x))
  }
  place <- tryCatch(cpp_device_name(x), gpumat_error = identity)
  if (!is.character(place)) {
    writeLines(sprintf("<%s> %s", class(x), conditionMessage(place)))
    return(invisible(x))
  }
  whole <- extents(x)
  shown <- extents_to_show(whole, n, width)
  writeLines(sprintf("<%s> %s on %s", class(x), format_extents(whole), place))
  print(corner(x, shown), ...)
  in_slices <- function(shape) if (length(shape) > 3L) c(shape[1:2], prod(shape[-1:-2])) else shape
  print_hidden(in_slices(whole) - in_slices(shown))
  invisible(x)
}

# A few screens.
most_cells_shown_whole <- 1000

extents_to_show <- function(whole, n, width) {
  corner <- if (length(whole) == 1L) 30 else c(10, 6, 2, rep(1, length(whole)))
  usual <- if (prod(pmax(whole, 1)) <= most_cells_shown_whole) whole else corner
  most <- c(n %or% usual[1L], width %or% usual[2L], usual[-1:-2])[seq_along(whole)]
  pmin(whole, vapply(most, check_whole, 0, 0, Inf, "n` and `width"))
}

print_hidden <- function(hidden) {
  nouns <- if (length(hidden) == 1L) "element" else c("row", "column", "slice")[seq_along(hidden)]
  more <- sprintf("%.0f more %s%s", hidden, nouns, ifelse(hidden == 1, "", "s"))[hidden > 0]
  if (length(more) > 0L) writeLines(paste("...", paste(more, collapse = " and ")))
}

set_method("show", "deviceArray", function(object) print.deviceArray(object))

#' @rdname print.deviceArray
#' @importFrom utils str
#' @export
str.deviceArray <- function(object, max.level = NA, vec.len = 5L, digits.d = 3L, ...) {
  if (!is_dense(object)) {
    return(str(download(object), max.level, ...))
  }
  whole <- extents(object)
  count <- min(length(object), ceiling(vec.len))
  shown <- pmin(whole, ceiling(count / pmax(1, strides_of(whole))))
  values <- vapply(corner(object, shown)[seq_len(count)], format, "", digits = digits.d)
  ranges <- toString(ifelse(whole > 0, sprintf("1:%.0f", whole), "0"))
  writeLines(paste(
    c("", class(object), sprintf("[%s]", ranges), values, if (count < length(object)) "..."),
    collapse = " "
  ))
  invisible()
}

format_extents <- function(extents) paste(sprintf("%.0f", extents), collapse = " x ")

corner <- function(x, shown) {
  labels <- Map(utils::head, labels_of(x), shown[seq_along(labels_of(x))])
  values <- if (is_device(x)) {
    cpp_read_corner(x, shown)
  } else {
    cpp_read(x, for_axes(lapply(shown, seq_len), extents(x)))
  }
  if (!is.array(x)) {
    return(setNames(values, unlist(labels)))
  }
  array(values, shown, any_labels(labels))
}

# A table without row numbers, from named lists of text: one aligned left and one right.
print_columns <- function(left, right) {
  align <- function(columns, side) {
    Map(function(name, cells) format(c(name, cells), justify = side), names(columns), columns)
  }
  writeLines(do.call(paste, c(unname(c(align(left, "left"), align(right, "right"))), sep = "  ")))
}
