platforms <- function() {
  if (is.null(state$platforms)) {
    pass_on_thread_limit()
    state$platforms <- cpp_platforms()
  }
  state$platforms
}

devices <- function() {
  if (length(platforms()) == 0L) list() else state$devices %or% (state$devices <- cpp_devices())
}

field <- function(records, name, template) vapply(records, `[[`, template, name)

has_own_driver <- function(devices) !vapply(devices, function(x) isTRUE(x$is_translated), NA)

# A card of its own beats one that shares the host's memory, which beats a CPU. Makers count
# compute units differently, so each unit is weighed by its usual number of lanes.
strongest <- function(devices) {
  vendor <- field(devices, "vendor", "")
  lanes <- ifelse(grepl("NVIDIA|Apple", vendor), 128, ifelse(grepl("Intel", vendor), 8, 64))
  order(
    field(devices, "available", NA), field(devices, "kind", "") == "gpu",
    has_own_driver(devices), !field(devices, "shares_host_memory", NA),
    lanes * field(devices, "compute_units", 0) * field(devices, "clock_mhz", 0),
    decreasing = TRUE
  )[1L]
}

check_context <- function(id, name = deparse(substitute(id))) {
  as.integer(check_whole(id %or% currentContext(), 1, count_or_advise(), name))
}

count_or_advise <- function() {
  if (length(devices()) == 0L) {
    abort("device", "No OpenCL device was found. %s", remedy_for("driver"))
  }
  length(devices())
}

cache_folder <- function() path.expand(tools::R_user_dir("gpumat", "cache"))
build_record_path <- function() file.path(cache_folder(), "built-programs")

# A context that is about to be used. The first time, it gets GPUMAT_MEMORY_LIMIT and its tuning.
open_context <- function(ctx_id = NULL) {
  context <- if (is.null(ctx_id)) currentContext() else check_context(ctx_id)
  if (!any(context == state$open)) {
    cpp_set_build_record(enc2utf8(build_record_path()))
    budget <- budget_from_environment()
    cpp_begin_starting(context)
    if (!is.null(budget)) cpp_set_budget(context, budget)
    apply_tuning(read_tuning(context), context)
    state$open <- c(state$open, context)
  }
  context
}

#' Choose a device
#'
#' Each OpenCL device has one context, numbered from 1. New objects go to the current context,
#' which at first is the strongest GPU, or a CPU if there is no GPU. Existing objects stay where
#' they are.
#'
#' @param id A context, as numbered by `listContexts()`.
#' @return
#' * `listContexts()`: a data frame with a row for each device, and none without OpenCL.
#'   As in gpuR, its `platform_index` and `device_index` count from 0.
#' * `currentContext()`: the context's number. `setContext()` gives the previous one, invisibly.
#' * `currentDevice()` and `currentPlatform()`: a list with the name and the index, from 1.
#' @seealso [gpuInfo()] for what a device can do.
#' @examples
#' listContexts()
#' @examplesIf nrow(listContexts()) > 0
#' previous <- setContext(1)
#' currentDevice()
#' setContext(previous)
#' @export
listContexts <- function() {
  all <- devices()
  platform <- field(all, "platform_index", 0L)
  data.frame(
    context = seq_along(all), platform = field(platforms()[platform], "name", ""),
    platform_index = platform - 1L, device = field(all, "name", ""),
    device_index = field(all, "device_index", 0L) - 1L, device_type = field(all, "kind", "")
  )
}

#' @rdname listContexts
#' @export
currentContext <- function() {
  if (is.null(state$context)) {
    count_or_advise()
    state$context <- strongest(devices())
  }
  state$context
}

#' @rdname listContexts
#' @export
setContext <- function(id = 1L) {
  previous <- currentContext()
  state$context <- check_context(id)
  invisible(previous)
}

#' @rdname listContexts
#' @export
currentDevice <- function() {
  device <- devices()[[currentContext()]]
  list(device = device$name, device_index = device$device_index, device_type = device$kind)
}

#' @rdname listContexts
#' @export
currentPlatform <- function() {
  index <- devices()[[currentContext()]]$platform_index
  list(platform = platforms()[[index]]$name, platform_index = index)
}

#' Wait for the device
#'
#' Operations return as soon as they are queued, and [element-wise][elementwise] ones wait until
#' their result is needed. Reading a result waits for it. To time an operation, end it with
#' `synchronize()`.
#'
#' @param x An object to evaluate and wait for. Without it, `synchronize()` evaluates every pending
#'   result in the current context that no other operation has consumed.
#' @return `x`, invisibly.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(rnorm(1e4), 100)
#' system.time(synchronize(x %*% x + 1))
#' @export
synchronize <- function(x = NULL) {
  for (values in value_holders(x)) {
    if (is_dense(values)) cpp_evaluate(values) else cpp_synchronize(currentContext())
  }
  invisible(x)
}
