#' Skip tests that need a device
#'
#' For the testthat suites of packages that use gpumat.
#'
#' @param type `"gpu"` or `"cpu"`.
#' @return `set_device_context()` makes the first device of that type current, and gives the
#'   previous context. The others give nothing. Each skips the test if its device is missing.
#'   `pocl_check()` skips on PoCL 0.15 and older.
#' @examplesIf requireNamespace("testthat", quietly = TRUE)
#' testthat::test_that("the GPU multiplies", {
#'   has_gpu_skip()
#'   testthat::expect_equal(crossprod(vclMatrix(diag(2)))[], diag(2))
#' })
#' @name skips
NULL

skip_with_fewer <- function(found, needed, what) {
  if (length(found) < needed) testthat::skip(sprintf("needs %d %s", needed, what))
  invisible()
}

#' @rdname skips
#' @export
has_cpu_skip <- function() skip_with_fewer(devices_where("cpu"), 1L, "CPU device")

#' @rdname skips
#' @export
has_gpu_skip <- function() skip_with_fewer(devices_where("gpu"), 1L, "GPU")

#' @rdname skips
#' @export
has_multiple_gpu_skip <- function() skip_with_fewer(devices_where("gpu"), 2L, "GPUs")

#' @rdname skips
#' @export
has_double_skip <- function() {
  testthat::skip_if_not(length(devices()) > 0L && deviceHasDouble(), "needs double precision")
}

#' @rdname skips
#' @export
has_multiple_double_skip <- function() {
  with_double <- which(field(devices_where("gpu"), "has_double", NA))
  skip_with_fewer(with_double, 2L, "GPUs with double precision")
}

#' @rdname skips
#' @export
pocl_check <- function() {
  skip_with_fewer(devices(), 1L, "device")
  version <- platformInfo(currentPlatform()$platform_index)$platformVersion
  testthat::skip_if(grepl("pocl 0\\.(1[0-5]|[0-9])\\b", tolower(version)), "needs a newer PoCL")
}

#' @rdname skips
#' @export
set_device_context <- function(type) {
  contexts <- which(listContexts()$device_type == check_choice(type, c("gpu", "cpu")))
  skip_with_fewer(contexts, 1L, type)
  setContext(contexts[1L])
}
