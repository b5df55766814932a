#' Count and describe devices
#'
#' @param platform_idx A platform, counted from 1. For the counts, `NULL` means all of them.
#' @param device_idx,gpu_idx A device on the platform of `context_idx`, counted from 1. `gpuInfo()`
#'   counts only its GPUs, and `cpuInfo()` only its CPUs. `NULL` means the context's own device,
#'   or else the first of the right kind.
#' @param context_idx A context, as numbered by [listContexts()].
#' @param severity Unused, and kept for gpuR's scripts.
#' @return
#' * `detectPlatforms()`, `detectGPUs()`, `detectCPUs()`: a count, which is 0 without OpenCL.
#' * `platformInfo()`, `gpuInfo()`, `cpuInfo()`: a list of what the driver reports. Sizes are in
#'   bytes and `clockFreq` is in MHz.
#' * `deviceType()`: `"gpu"`, `"cpu"` or `"other"`.
#' * `deviceHasDouble()`: whether the device has double precision. `assert_has_double()` gives an
#'   error if it has not.
#' @examples
#' detectGPUs()
#' @examplesIf detectCPUs() > 0
#' cpuInfo()$deviceName
#' deviceHasDouble()
#' @name gpuInfo
NULL

check_platform <- function(platform_idx) {
  if (length(platforms()) == 0L) count_or_advise()
  check_whole(platform_idx, 1, length(platforms()))
}

devices_where <- function(kind = NULL, platform = NULL) {
  Filter(function(device) {
    device$kind == (kind %or% device$kind) &&
      device$platform_index == (platform %or% device$platform_index)
  }, devices())
}

count_devices <- function(kind, platform_idx) {
  if (!is.null(platform_idx)) check_platform(platform_idx)
  length(devices_where(kind, platform_idx))
}

find_device <- function(device_idx, context_idx, kind = NULL) {
  own <- devices()[[check_context(context_idx)]]
  if (is.null(device_idx) && own$kind == (kind %or% own$kind)) {
    return(own)
  }
  found <- devices_where(kind, if (!is.null(device_idx)) own$platform_index)
  if (length(found) == 0L) abort("device", "There is no %s. See listContexts().", toupper(kind))
  found[[check_whole(device_idx %or% 1L, 1, length(found), "device_idx")]]
}

words <- function(text) strsplit(text, " +")[[1L]]

report_device <- function(device) {
  list(
    deviceName = device$name, deviceVendor = device$vendor, numberOfCores = device$compute_units,
    maxWorkGroupSize = device$max_group_size, maxWorkItemDim = length(device$max_item_sizes),
    maxWorkItemSizes = device$max_item_sizes, deviceMemory = device$memory,
    clockFreq = device$clock_mhz, localMem = device$local_memory,
    maxAllocatableMem = device$max_allocation, available = if (device$available) "yes" else "no",
    deviceExtensions = words(device$extensions), double_support = device$has_double
  )
}

#' @rdname gpuInfo
#' @export
gpuInfo <- function(device_idx = NULL, context_idx = currentContext()) {
  report_device(find_device(device_idx, context_idx, "gpu"))
}

#' @rdname gpuInfo
#' @export
cpuInfo <- function(device_idx = NULL, context_idx = currentContext()) {
  report_device(find_device(device_idx, context_idx, "cpu"))
}

#' @rdname gpuInfo
#' @export
platformInfo <- function(platform_idx = 1L) {
  platform <- platforms()[[check_platform(platform_idx)]]
  list(
    platformName = platform$name, platformVendor = platform$vendor,
    platformVersion = platform$version, platformExtensions = words(platform$extensions)
  )
}

#' @rdname gpuInfo
#' @export
detectPlatforms <- function() length(platforms())

#' @rdname gpuInfo
#' @export
detectGPUs <- function(platform_idx = NULL) count_devices("gpu", platform_idx)

#' @rdname gpuInfo
#' @export
detectCPUs <- function(platform_idx = NULL) count_devices("cpu", platform_idx)

#' @rdname gpuInfo
#' @export
deviceType <- function(device_idx = NULL, context_idx = currentContext()) {
  find_device(device_idx, context_idx)$kind
}

#' @rdname gpuInfo
#' @export
deviceHasDouble <- function(gpu_idx = NULL, context_idx = currentContext()) {
  find_device(gpu_idx, context_idx)$has_double
}

#' @rdname gpuInfo
#' @export
assert_has_double <- function(device_idx = NULL, context_idx = currentContext(), severity = NULL) {
  device <- find_device(device_idx, context_idx)
  if (!device$has_double) {
    abort("type", '%s has no double precision. Use type = "float".', device$name)
  }
  invisible(TRUE)
}
