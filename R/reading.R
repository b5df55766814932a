#' Read a device object
#'
#' `x[]`, `as.matrix()` and `as.vector()` bring the values to the host, with floats as doubles.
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
#' @aliases typeof typeof,deviceArray-method dim,deviceMatrix-method length,deviceArray-method
#' @aliases dimnames,deviceMatrix-method names,deviceVector-method as.vector,deviceArray-method
#' @aliases [,deviceArray-method [,deviceArray,missing,missing-method
#' @exportMethod typeof dim length dimnames names as.vector "["
#' @include classes.R
NULL

download <- function(x) {
  cpp_download(x, if (is.null(dim(x))) {
    list(names = names(x))
  } else {
    list(dim = dim(x), dimnames = dimnames(x))
  })
}

setGeneric("typeof")
setMethod("typeof", "deviceArray", function(x) cpp_type(x))
setMethod("dim", "deviceMatrix", function(x) cpp_dim(x))
setMethod("length", "deviceArray", function(x) cpp_length(x))
setMethod("dimnames", "deviceMatrix", function(x) if (length(x@.labels) > 0L) x@.labels)
setMethod("names", "deviceVector", function(x) if (length(x@.labels) > 0L) x@.labels[[1L]])

setMethod("[", c("deviceArray", "missing", "missing"), function(x, i, j, ..., drop) download(x))

setMethod("as.vector", "deviceArray", function(x, mode) {
  as.vector(cpp_download(x, list(names = names(x))), mode)
})

#' @export
as.matrix.deviceArray <- function(x, ...) as.matrix(download(x))

#' @export
t.deviceArray <- function(x) {
  labels <- x@.labels
  with_labels(cpp_transpose(x), if (length(labels) == 1L) c(list(NULL), labels) else rev(labels))
}
