#' Views and changes in place
#'
#' Device objects are values, as in base R. These are the ways to write through to one.
#'
#' `block()`, `slice()` and `as.vclVector(x, shared = TRUE)` give a view that shares the memory of
#' `object`. From then on, assigning into either changes both, and any variable assigned from them
#' by `y <- x`. So does a function that assigns into its argument, such as `replace()`.
#' `deepcopy()` gives an independent object again.
#'
#' `inplace()` and `permute()` overwrite `x`, and with it any variable assigned from it. `permute()`
#' moves the names too, so it leaves alone a variable that has since been given other attributes. A
#' view stays at its positions, and keeps its names.
#'
#' An object that is written through keeps its type and size. So an integer one takes only whole
#' numbers.
#'
#' @param object,x A device matrix or vector. For `inplace()`, `x` may be a base number, and `y` is
#'   then overwritten.
#' @param rowStart,rowEnd,colStart,colEnd,start,end The first and last positions, counted from 1.
#' @param source Whether to copy the whole object that a view was taken of.
#' @param f An [element-wise][elementwise] function of `x`, or of `x` and `y`.
#' @param y A second argument for `f`.
#' @param MARGIN 1 to permute rows, and 2 for columns.
#' @param order The old position of each new row, column or element.
#' @param ... Must be empty.
#' @return The view or the copy. `inplace()` and `permute()` give the changed object, invisibly.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(0, 4, 4)
#' kept <- deepcopy(x)
#' corner <- block(x, 1, 2, 1, 2)
#' corner[] <- 1:4
#' inplace(`*`, corner, 10)
#' permute(x, 1, 4:1)
#' x
#' kept
#' @export
block <- function(object, rowStart, rowEnd, colStart, colEnd) {
  check_matrix(check_device(object), "object")
  first <- c(check_whole(rowStart, 1, nrow(object)), check_whole(colStart, 1, ncol(object)))
  check_whole(rowEnd, rowStart, nrow(object))
  check_whole(colEnd, colStart, ncol(object))
  view(object, first, c(rowEnd, colEnd))
}

#' @rdname block
#' @export
slice <- function(object, start, end) {
  if (is.matrix(check_device(object))) abort("shape", "`object` is a matrix. Use block().")
  view(object, check_whole(start, 1, length(object)), check_whole(end, start, length(object)))
}

view <- function(object, first, last) {
  part <- function(names, from, to) names[from:to]
  labels <- if (has_labels(object)) Map(part, labels_of(object), first, last)
  with_labels(cpp_view(object, first, last - first + 1), labels)
}

shared_vector <- function(object, type) {
  check_device(object)
  if (family_of(object) != "vcl" || !identical(type %or% typeof(object), typeof(object))) {
    abort("type", "A shared vclVector needs a vclMatrix or vclVector of the same type.")
  }
  cpp_flat_view(object)
}

#' @rdname block
#' @export
deepcopy <- function(object, ..., source = FALSE) {
  refuse_dots(...)
  if (is_device_array(object)) {
    return(shaped_as(cpp_copy(object), object))
  }
  check_device(object)
  if (check_flag(source)) object <- inherit(cpp_view_parent(object), list(object))
  inherit(cpp_copy(object), list(object))
}

#' @rdname block
#' @export
inplace <- function(f, x, y) {
  f <- match.fun(f)
  target <- if (is_device(x) || missing(y)) check_device(x) else check_device(y)
  values <- if (missing(y)) f(x) else f(x, y)
  if (length(values) != length(target)) {
    abort("shape", "`f` gave %.0f values for %.0f cells.", length(values), length(target))
  }
  invisible(write_cells(target, list(NULL), any_operand(values, "f(x)"), in_place = TRUE))
}

#' @rdname block
#' @export
permute <- function(x, MARGIN = 1, order) {
  shape <- extents(check_device(x))
  if (missing(order) && !is.matrix(x)) {
    return(permute(x, 1, MARGIN))
  }
  extent <- shape[check_whole(MARGIN, 1, length(shape))]
  order <- to_base(order)
  if (!is.numeric(order) || length(order) != extent || !setequal(order, seq_len(extent))) {
    abort("argument", "`order` must hold each number from 1 to %.0f once.", extent)
  }
  # An object that shares the cells may have other names, which could not follow them.
  cpp_part_from_aliases(x)
  subscripts <- replace(vector("list", length(shape)), MARGIN, list(order))
  result <- write_cells(x, list(NULL), cpp_extract(x, subscripts, shape), in_place = TRUE)
  labels <- labels_of(x)
  if (length(labels) > 0L) labels[MARGIN] <- list(labels[[MARGIN]][order])
  cpp_relabel(x, labels, TRUE)
  invisible(with_labels(result, labels))
}
