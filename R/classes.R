element_types <- c(d = "double", f = "float", i = "integer", l = "logical")

#' The classes of device matrices and vectors
#'
#' There are two families, which share every method and differ in where their data lives.
#' A `vclMatrix` or `vclVector` lives on the device. A `gpuMatrix` or `gpuVector` lives on the
#' host: it holds R's own vector without copying it, and its copy on the device is a cache that
#' gives way when memory is short. A result of that family starts in the cache, and moves to the
#' host when it has to give way.
#'
#' Each has a subclass for each type, with the prefix `d` (double), `f` (float), `i` (integer) or
#' `l` (logical), such as `dvclMatrix`. All inherit from the virtual class `deviceArray`, through
#' `deviceMatrix` or `deviceVector`.
#'
#' @slot address The pointer to the data.
#' @slot .context_index,.platform_index,.device_index The object's device, counted from 1.
#' @slot .platform,.device The names of its platform and device.
#' @slot .labels The dimnames, or a list of a vector's names. Empty if there are none.
#' @seealso [vclMatrix()] makes them.
#' @name deviceArray-class
#' @aliases deviceMatrix-class deviceVector-class
#' @aliases gpuMatrix-class dgpuMatrix-class fgpuMatrix-class igpuMatrix-class lgpuMatrix-class
#' @aliases vclMatrix-class dvclMatrix-class fvclMatrix-class ivclMatrix-class lvclMatrix-class
#' @aliases gpuVector-class dgpuVector-class fgpuVector-class igpuVector-class lgpuVector-class
#' @aliases vclVector-class dvclVector-class fvclVector-class ivclVector-class lvclVector-class
#' @rawNamespace exportClassPattern("^(device|[dfil]?gpu|[dfil]?vcl)(Array|Matrix|Vector)$")
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(1:6, 2)
#' class(x)
#' is(x, "vclMatrix")
NULL

setClass("deviceArray", contains = "VIRTUAL", slots = c(
  address = "externalptr", .context_index = "integer", .platform_index = "integer",
  .device_index = "integer", .platform = "character", .device = "character", .labels = "list"
))

local({
  for (rank in c("Matrix", "Vector")) {
    setClass(paste0("device", rank), contains = c("deviceArray", "VIRTUAL"))
    for (root in paste0(c("gpu", "vcl"), rank)) {
      setClass(root, contains = paste0("device", rank))
      for (prefix in names(element_types)) setClass(paste0(prefix, root), contains = root)
    }
  }
})

# C++ calls this once for each class and device, and copies the answer.
new_prototype <- function(type, family, rank, context) {
  device <- devices()[[context]]
  new(paste0(names(which(element_types == type)), family, rank),
    .context_index = context, .platform_index = device$platform_index,
    .device_index = device$device_index, .platform = platforms()[[device$platform_index]]$name,
    .device = device$name
  )
}

# These two are on every operation's path, where inherits() and S4 dispatch would double its cost.
is_device <- function(x) isS4(x) && !is.null(attr(x, ".context_index"))
has_labels <- function(x) length(attr(x, if (isS4(x)) ".labels" else "dimnames")) > 0L

family_of <- function(x) if (inherits(x, c("gpuMatrix", "gpuVector"))) "gpu" else "vcl"

# A vector's length, or a matrix's dimensions.
extents <- function(x) dim(x) %or% length(x)

# Base R drops dimnames that are all NULL, unless the list itself has names.
with_labels <- function(x, labels) {
  if (!any(lengths(labels)) && is.null(names(labels))) labels <- list()
  attr(x, ".labels") <- labels
  x
}

# One method for a device object on either side or both.
set_binary_method <- function(generic, definition) {
  for (signature in list(c("deviceArray", "ANY"), c("ANY", "deviceArray"), rep("deviceArray", 2))) {
    setMethod(generic, signature, definition, where = topenv())
  }
}
