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

download <- function(x) {
  if (cpp_is_bare(x)) {
    return(cpp_download(x, list(dim = cpp_dim(x))))
  }
  kept <- base_attributes(x)
  if (is_format_1(x)) kept <- c(list(dim = dim(x), dimnames = dimnames(x), names = names(x)), kept)
  cpp_download(x, kept[order(names(kept) != "dim")])
}

set_method("typeof", "deviceArray", function(x) {
  if (is_dense(x)) cpp_type(x) else base::typeof(x)
})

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

set_method("as.vector", "deviceArray", function(x, mode) {
  refuse_flattening_by_matrix(x)
  as.vector(cpp_download(x, list(names = names(x))), mode)
})

local({
  for (name in c("as.numeric", "as.integer", "as.logical", "as.character", "as.complex")) {
    set_method(name, "deviceArray", function(x, ...) callGeneric(cpp_download(x, list()), ...))
  }
})

#' @export
as.matrix.deviceArray <- function(x, ...) as.matrix(download(x))

#' @export
as.array.deviceArray <- function(x, ...) as.array(download(x))

#' @export
as.list.deviceArray <- function(x, ...) as.list(download(x))

#' @export
as.data.frame.deviceArray <- function(x, ...) {
  call_on_copies(as.data.frame, given_arguments(environment(), c("x", "...")))
}

#' @export
summary.deviceArray <- function(object, ...) on_host(summary, reason = "display")

#' @importFrom graphics image
#' @export
image.deviceArray <- function(x, ...) on_host(image, reason = "display")
