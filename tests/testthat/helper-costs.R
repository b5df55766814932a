# Costs are counted, never timed.

cost <- function(costs, phase, what = "calls") sum(costs[costs$phase == phase, what])

local_budget <- function(bytes, frame = parent.frame()) {
  gc()
  old <- gpuMemoryLimit(gpuMemory()$used + bytes)
  withr::defer(gpuMemoryLimit(old), frame)
}

# Every block holds NaNs when it is handed out, so nothing can lean on what it held before.
local_poison <- function(frame = parent.frame()) {
  cpp_poison_blocks(TRUE)
  withr::defer(cpp_poison_blocks(FALSE), frame)
}

used_after_gc <- function() {
  gc()
  gpuMemory()$used
}

# Runs `code` after library(gpumat) in a new R process, with these environment variables. With
# `helpers`, it sees what a test sees.
in_new_process <- function(code, ..., helpers = FALSE, stdout = NULL) {
  skip_if_not_installed("callr")
  run <- function(code, folder) {
    library(gpumat)
    scope <- globalenv()
    if (!is.null(folder)) {
      library(testthat)
      scope <- new.env(parent = asNamespace("gpumat"))
      source_test_helpers(folder, scope)
    }
    eval(code, scope)
  }
  arguments <- list(call("local", substitute(code)), if (helpers) normalizePath(test_path()))
  callr::r(run, arguments, env = c(callr::rcmd_safe_env(), ...), stdout = stdout)
}

# Hides every driver. NVIDIA's needs no registration, so its cards are hidden as well.
no_drivers <- function(frame = parent.frame()) {
  c(OCL_ICD_VENDORS = withr::local_tempdir(.local_envir = frame), CUDA_VISIBLE_DEVICES = "")
}

own_engines <- function() setdiff(cpp_engines(currentContext()), "clblast")

skip_without_pocl <- function() {
  skip_on_cran()
  skip_if_not(identical(listContexts()$platform, "Portable Computing Language"), "needs PoCL alone")
}

# Stops gpumat's clock. It then moves by `step` seconds whenever it is read, or by the function
# that this gives.
local_clock <- function(step = 0, frame = parent.frame()) {
  time <- 0
  advance <- function(seconds = step) time <<- time + seconds
  real <- now
  withr::defer(utils::assignInNamespace("now", real, "gpumat"), frame)
  utils::assignInNamespace("now", function() advance(), "gpumat")
  advance
}

local_handlers_seen <- function(frame = parent.frame()) {
  old <- cpp_see_handlers(TRUE)
  withr::defer(cpp_see_handlers(old), frame)
}
