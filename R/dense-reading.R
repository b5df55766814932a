#' Read a device object
#'
#' `x[]`, `as.matrix()`, `as.vector()`, `as.numeric()`, `as.data.frame()` and their kin bring the
#' values to the host, with floats as doubles. `dim()`, `length()`, `dimnames()`, `names()`,
#' `typeof()` and `object.size()` move no data. Nor does `t()`, whose result shares the memory of
#' `x`.
#'
#' @param x A device matrix or vector.
#' @return As for a base matrix or vector, except that `typeof()` may give `"float"`.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(matrix(1:6, 2, dimnames = list(c("a", "b"), NULL)), type = "float")
#' typeof(x)
#' dim(t(x))
#' x[]
#' @name reading
#' @aliases typeof
#' @include dense-classes.R
NULL

# An object that was saved in format 1 is no R vector: only its pointer knows its shape and values.
is_format_1 <- function(x) is_device(x) && !is.atomic(x)

# Those of base R's own object, in an order in which they can be set.
kept_attributes <- function(x) {
  kept <- base_attributes(x)
  if (is_format_1(x)) kept <- c(list(dim = dim(x), dimnames = dimnames(x), names = names(x)), kept)
  kept[base::order(names(kept) != "dim")]
}

download <- function(x) {
  cpp_download(x, if (cpp_is_bare(x)) list(dim = cpp_dim(x)) else kept_attributes(x))
}

element_type <- function(x) {
  switch(kind_of(x),
    dense = ,
    array = cpp_type(x),
    sparse = cpp_type(x@values),
    cluster = x@type,
    base::typeof(x)
  )
}

declare("typeof", element_type,
  takes = c(any_object, "qr"), vectors = "host", recalls = Inf,
  shortcut = quote(element_type(x))
)

# R would answer these by itself, but for objects of format 1.
set_method("dim", "deviceArray", function(x) cpp_dim(x))
set_method("length", "deviceArray", function(x) cpp_length(x))
set_method("is.matrix", "deviceArray", function(x) length(cpp_dim(x)) == 2L)
set_method("is.array", "deviceArray", function(x) length(cpp_dim(x)) > 0L)
set_method("is.numeric", "deviceArray", function(x) typeof(x) %in% c("integer", "float", "double"))

set_method("dimnames", "deviceArray", function(x) {
  if (!is.null(cpp_dim(x)) && has_labels(x)) cpp_labels(x)
})

set_method("names", "deviceArray", function(x) {
  if (is_format_1(x) && !is.matrix(x)) labels_of(x)[1L][[1L]] else attr(x, "names")
})

# All of the values, as a dense base object.
plain_copy <- function(x) {
  copy_for_caller(x, if (is_sparse(x)) sparse_corner(x, x@Dim) else to_base(x))
}

# The values alone.
plain_cells <- function(x, names = NULL) {
  if (is_sparse(x) || is_distributed(x)) {
    return(setNames(c(plain_copy(x)), names))
  }
  copy_for_caller(x, cpp_download(x, list(names = names)))
}

declare_reading <- function(names, definition, ...) {
  declare(names, definition, takes = any_object, vectors = "host", ...)
}

# No policy minds a copy of it.
is_small_and_bare <- function(x) is_bare_object(x) && cpp_length(x) <= few_cells()

declare_reading("as.vector", function(x, mode = "any") {
  refuse_flattening_by_matrix(x)
  as.vector(plain_cells(x, names(x)), mode)
}, shortcut = quote(
  if (is_small_and_bare(x) && is.null(cpp_dim(x)) && identical(mode, "any")) cpp_download(x, NULL)
))

declare_reading(
  c("as.numeric", "as.integer", "as.logical", "as.character", "as.complex"),
  function(op, x, ...) original_of(op)(plain_cells(x), ...)
)

declare_reading(c("as.array", "as.list"), function(op, x, ...) original_of(op)(plain_copy(x)))

declare_reading("as.matrix", function(x, ...) as.matrix(plain_copy(x)),
  shortcut = quote(if (is_small_and_bare(x) && !is.null(cpp_dim(x))) download(x))
)

# A vector's column is named after the code that gave it.
declare_reading("as.data.frame", function(x, ..., matched_call) {
  given <- given_arguments(environment(), c("x", "..."))
  given$code[[1L]] <- matched_call$x
  given$values[[1L]] <- plain_copy(x)
  call_on_copies(as.data.frame, given)
})
