#' @section Where to start:
#' `vignette("gpumat")`, or `vignette("gpuR")` if you have scripts for gpuR.
#'
#' @section Options:
#' \describe{
#'   \item{`gpuR.default.type`}{The type that double data gets when a constructor's `type` is
#'     `NULL`. Unset, doubles stay doubles.}
#'   \item{`gpumat.fusion`}{`FALSE` evaluates each [element-wise][elementwise] operation at once.}
#'   \item{`gpumat.fallback`}{`"allow"`, `"warn"`, `"error"` or `"strict"`: what a
#'     [trip to the host][fallback] does.}
#'   \item{`gpumat.engine`}{`"auto"`, or the engine to use for [products].
#'     [Factorisations][solve-methods] always use the device's fastest. For them, `"host"` means R's
#'     LAPACK, and any other engine means the device, however small the problem.}
#'   \item{`gpumat.progress`}{The seconds after which long work shows a line of progress. Unset,
#'     1 in an interactive session and otherwise `Inf`.}
#' }
#' The environment variable `GPUMAT_MEMORY_LIMIT` sets each device's [budget][gpuMemoryLimit],
#' `GPUMAT_LOCK_DIR` the folder of the [locks][gpuAcquire], `GPUMAT_BUILDERS` the most processes
#' that build kernels in the background (`vignette("speed")`), and `OMP_THREAD_LIMIT` the most cores
#' that gpumat and PoCL use.
#'
#' @section Errors:
#' Every error inherits from `gpumat_error`, and from `gpumat_<kind>_error` for one of these kinds:
#' `argument`, `shape`, `type`, `subscript`, `numeric`, `derivative`, `memory`, `device`, `kernel`,
#' `lost`, `released`, `file`, `format`, `fallback`, `script` and `platform`. Existing objects are
#' intact after one.
#'
#' @useDynLib gpumat, .registration = TRUE
#' @import methods
#' @importFrom Rcpp evalCpp
#' @evalNamespace source("tools/s4-index.R", local = TRUE)$value$exports
#' @evalRd source("tools/s4-index.R", local = TRUE)$value$method_aliases
#' @keywords internal
"_PACKAGE"

# What this R process knows of its devices. It stays empty until one is needed.
state <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  cpp_set_installation(system.file(package = pkgname))
  # A driver that is still working while the process exits can crash it.
  reg.finalizer(state, function(state) if (is.null(state$unloaded)) cpp_drain_devices(), TRUE)
  register_originals()
  register_s3_entries()
  register_for_misfits()
  for (package in names(joining_hooks)) {
    setHook(packageEvent(package, "onLoad"), joining_hooks[[package]])
    if (isNamespaceLoaded(package)) joining_hooks[[package]]()
  }
}

# The compiled code stays, because objects that are still around need their finalizers.
.onUnload <- function(libpath) {
  cpp_drain_devices()
  cpp_empty_pools()
  for (package in names(joining_hooks)) {
    remove_hook(packageEvent(package, "onLoad"), joining_hooks[[package]])
  }
  state$unloaded <- TRUE
}

.onAttach <- function(libname, pkgname) {
  place <- as.environment("package:gpumat")
  attach_masks(place)
  yield_to_hidden_functions(place)
  # The exports now change nothing for other data, so library() need not list what they hide.
  place$.conflicts.OK <- TRUE
  for (package in names(shim_hooks)) setHook(packageEvent(package, "attach"), shim_hooks[[package]])
}

.onDetach <- function(libpath) {
  for (package in names(shim_hooks)) {
    remove_hook(packageEvent(package, "attach"), shim_hooks[[package]])
    detach_shim(package)
  }
}

remove_hook <- function(event, hook) {
  setHook(event, Filter(function(other) !identical(other, hook), getHook(event)), "replace")
}

# Dispatch gives each method the first. The others are in the defaults of base R's own functions,
# which their masks copy.
utils::globalVariables(c(".Generic", "list.names", "n", "nc", "nr", "nseries", "p", "R"))
