#' Read a device object
#'
#' `x[]`, `as.matrix()`, `as.vector()`, `as.numeric()`, `as.data.frame()` and their kin bring the
#' values to the host, with floats as doubles. So do `summary()` and `image()`.
#' `dim()`, `length()`, `dimnames()`, `names()` and `typeof()` move no data. Nor does `t()`,
#' whose result shares the memory of `x`.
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

download <- function(x) {
  shape <- if (is.null(dim(x))) {
    list(names = names(x))
  } else {
    list(dim = dim(x), dimnames = dimnames(x))
  }
  cpp_download(x, c(shape, extra_attributes(x)))
}

set_device_method("typeof", function(x) cpp_type(x))
setMethod("dim", "deviceMatrix", function(x) cpp_dim(x))
setMethod("length", "deviceArray", function(x) cpp_length(x))
setMethod("dimnames", "deviceMatrix", function(x) if (length(x@.labels) > 0L) x@.labels)
setMethod("names", "deviceVector", function(x) if (length(x@.labels) > 0L) x@.labels[[1L]])

setMethod("is.matrix", "deviceMatrix", function(x) TRUE)
setMethod("is.array", "deviceMatrix", function(x) TRUE)
setMethod("is.numeric", "deviceArray", function(x) typeof(x) != "logical")

setMethod("as.vector", "deviceArray", function(x, mode) {
  as.vector(cpp_download(x, list(names = names(x))), mode)
})

local({
  for (name in c("as.numeric", "as.integer", "as.logical", "as.character", "as.complex")) {
    setMethod(name, "deviceArray", function(x, ...) callGeneric(cpp_download(x, list()), ...))
  }
})

#' @export
as.matrix.deviceArray <- function(x, ...) as.matrix(download(x))

#' @export
as.array.deviceArray <- function(x, ...) as.array(download(x))

#' @export
as.list.deviceArray <- function(x, ...) as.list(download(x))

#' @export
as.data.frame.deviceArray <- function(x, ...) call_on_copies(as.data.frame)

#' @export
summary.deviceArray <- function(object, ...) call_on_copies(summary)

#' @importFrom graphics image
#' @export
image.deviceArray <- function(x, ...) call_on_copies(image)
