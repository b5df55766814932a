#' The classes of device matrices and vectors
#'
#' There are two families, which share every method and differ in where their data lives.
#' A `vclMatrix` or `vclVector` lives on the device. A `gpuMatrix` or `gpuVector` lives on the
#' host: it holds R's own vector without copying it (but see below), and its copy on the device is
#' a cache that gives way when memory is short. A result of that family starts in the cache, and
#' moves to the host when it has to give way.
#'
#' Each has a subclass for each type, with the prefix `d` (double), `f` (float), `i` (integer), `l`
#' (logical), `z` or `c` ([complex][complex-numbers] of doubles or floats), such as `dvclMatrix`.
#' All inherit from the virtual class `deviceArray`, through `deviceMatrix`, `deviceVector` or, for
#' a [vclArray()] of another rank, `deviceArrayN`. [Views][block] have subclasses, such as
#' `dvclMatrixBlock` and `dvclVectorSlice`. As in gpuR, slices of a `vclVector` also belong to
#' `vclVectorSlice`.
#'
#' Matrices also extend `"matrix"`, arrays `"array"`, and vectors `"numeric"` or the like, so that
#' other packages' methods for those are found. `gpumatObject` stands for any object of ours.
#'
#' Each object is also an R vector of its type, with real `dim`, `dimnames` and `names`: see
#' [fallback]. Other code may change those, or copy the slots to another vector. The vector is then
#' what counts, and not the class or the slots.
#'
#' @section Writes by reference:
#' R never changes a vector that something else holds, but data.table and some compiled code do. So
#' the `gpu` family copies what is at most 64 KiB, and any vector without dimensions once data.table
#' is loaded. A larger matrix is held as it is: do not write to it by reference afterwards. The same
#' goes for a `vclMatrix` that is too large for the device. Results always own their base operands.
#'
#' @slot address Empty, except in an object of [format 1][saving], where it leads to the data.
#' @slot .context_index,.platform_index,.device_index The device that the object was made on,
#'   counted from 1.
#' @slot .platform,.device The names of its platform and device.
#' @slot .labels Likewise empty, except that format 1 keeps its dimnames or names there.
#' @seealso [vclMatrix()] makes them.
#' @name deviceArray-class
#' @include core-table.R core-types.R
#' @evalRd source("tools/s4-index.R", local = TRUE)$value$class_aliases
#' @exportClass gpumatObject
#' @rawNamespace exportClassPattern("^(device|[dfilzc]?gpu|[dfilzc]?vcl)(Array|Matrix|Vector)")
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(1:6, 2)
#' class(x)
#' is(x, "vclMatrix")
NULL

setClass("deviceArray", contains = c("gpumatObject", "VIRTUAL"), slots = c(
  address = "externalptr", .context_index = "integer", .platform_index = "integer",
  .device_index = "integer", .platform = "character", .device = "character", .labels = "list"
))

view_suffixes <- c(Matrix = "Block", Vector = "Slice")

concrete_classes <- local({
  roots <- outer(names(element_types), c("gpu", "vcl"), paste0)
  ranks <- c("Array", names(view_suffixes), paste0(names(view_suffixes), view_suffixes))
  c(outer(roots, ranks, paste0))
})

local({
  parents <- c(Matrix = "deviceMatrix", Vector = "deviceVector", Array = "deviceArrayN")
  for (rank in names(parents)) {
    setClass(parents[[rank]], contains = c("deviceArray", "VIRTUAL"))
    for (root in paste0(c("gpu", "vcl"), rank)) {
      setClass(root, contains = parents[[rank]])
      for (typed in paste0(names(element_types), root)) {
        setClass(typed, contains = root)
        if (rank != "Array") setClass(paste0(typed, view_suffixes[[rank]]), contains = typed)
      }
    }
  }
  setClassUnion("vclVectorSlice", paste0(names(element_types), "vclVectorSlice"))
})

# S4 dispatch adds up the distances to a method's classes. Base R's classes are set so far off that
# a method for ours always comes first. Any other gets a host copy.
local({
  extend <- function(class, base_class) {
    link <- makeExtends(class,
      coerce = function(from) download(from), replace = function(from, value) value,
      package = "gpumat", classDef1 = getClass(class), classDef2 = getClass(base_class)
    )
    link@distance <- 100
    setIs(class, base_class, extensionObject = link, where = topenv())
  }
  extend("deviceMatrix", "matrix")
  for (class in c("deviceMatrix", "deviceArrayN")) extend(class, "array")
  in_base <- c(
    d = "numeric", f = "numeric", i = "integer", l = "logical", z = "complex", c = "complex"
  )
  for (type in names(in_base)) {
    for (root in c("gpuVector", "vclVector")) extend(paste0(type, root), in_base[[type]])
  }
})

# C++ calls this once for each class and device, and copies the answer.
new_prototype <- function(type, family, rank, is_view, context) {
  device <- devices()[[context]]
  prefix <- names(element_types)[element_types == type]
  prototype <- new(paste0(prefix, family, rank, if (is_view) view_suffixes[[rank]]))
  slots <- list(
    .context_index = context, .platform_index = device$platform_index,
    .device_index = device$device_index, .platform = platforms()[[device$platform_index]]$name,
    .device = device$name
  )
  for (name in names(slots)) slot(prototype, name) <- slots[[name]]
  prototype
}

family_of <- function(x) if (inherits(x, c("gpuMatrix", "gpuVector", "gpuArray"))) "gpu" else "vcl"

# A vector's length, or a matrix's dimensions.
extents <- function(x) if (is_dense(x)) cpp_dim(x) %or% cpp_length(x) else dim(x) %or% length(x)

# As R gives lengths: integers if they fit.
as_count <- function(count) if (all(count <= .Machine$integer.max)) as.integer(count) else count
