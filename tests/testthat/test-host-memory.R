skip_without_device()
skip_on_os(c("windows", "mac"))

# Makes gpumat read these files in place of the system's.
local_system <- function(files, frame = parent.frame()) {
  root <- withr::local_tempdir(.local_envir = frame)
  for (name in names(files)) {
    path <- file.path(root, name)
    dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
    writeLines(format(files[[name]], scientific = FALSE, justify = "none"), path)
  }
  cpp_set_system_root(root)
  withr::defer(cpp_set_system_root(""), frame)
  root
}

meminfo <- function(bytes) {
  list("proc/meminfo" = c("MemFree: 1 kB", paste("MemAvailable:", bytes / 1024, "kB")))
}

available <- function() cpp_free_memory(currentContext())[["host"]]

test_that("the host's room is the least that the system and any enclosing group leave", {
  local_system(meminfo(2^30))
  expect_identical(available(), 2^30)
  local_system(c(meminfo(2^30), list(
    "proc/self/cgroup" = "0::/job/step",
    "sys/fs/cgroup/job/step/memory.max" = "max", "sys/fs/cgroup/job/memory.max" = 5e8,
    "sys/fs/cgroup/job/memory.current" = 4e8,
    "sys/fs/cgroup/job/memory.stat" = c("anon 7", "inactive_file 20000000", "active_file 3000000")
  )))
  expect_identical(available(), 123e6)
  local_system(c(meminfo(2^30), list(
    "proc/self/cgroup" = "0::/job", "sys/fs/cgroup/job/memory.max" = 5e8,
    "sys/fs/cgroup/job/memory.high" = 3e8, "sys/fs/cgroup/job/memory.current" = 2e8
  )))
  expect_identical(available(), 1e8)
  local_system(c(meminfo(2^30), list(
    "proc/self/cgroup" = c("5:cpu:/other", "4:memory:/job"),
    "sys/fs/cgroup/memory/memory.limit_in_bytes" = "9223372036854771712",
    "sys/fs/cgroup/memory/job/memory.limit_in_bytes" = 3e8,
    "sys/fs/cgroup/memory/job/memory.usage_in_bytes" = 1e8
  )))
  expect_identical(available(), 2e8)
})

test_that("on a device that shares the host's memory, the budget follows what is available", {
  skip_without_double()
  skip_without_pocl()
  budget <- in_new_process(
    {
      gpumat:::cpp_set_system_root(Sys.getenv("ROOT"))
      gpuMemory()$budget
    },
    ROOT = local_system(meminfo(2^28))
  )
  expect_identical(budget, 2^27)

  local_budget(2^30)
  cpp_empty_pools()
  expect_error(vclMatrix(0, 5000, 5000), "on the host", class = "gpumat_memory_error")
})

test_that("what the host cannot hold now is an error, and harms nothing", {
  skip_without_double()
  local_budget(1e6)
  v <- vclVector(1, 5000)
  local_system(meminfo(2^28))
  for (code in alist(tcrossprod(v), synchronize(outer(v, v, "+")), vclMatrix(0, 5000, 5000))) {
    error <- expect_error(eval(code), "190.7 MiB on the host", class = "gpumat_memory_error")
    expect_identical(
      unclass(error)[c("requested", "available")], list(requested = 2e8, available = 2^27)
    )
  }
  expect_identical(sum(v), 5000)
})

test_that("what nothing could ever hold is refused before anything is done", {
  skip_without_double()
  v <- gpuVector(1:6e5 + 0)
  x <- gpuMatrix(1)
  ones <- rep(1, 6e5)
  lines <- alist(tcrossprod(v), v %o% ones, outer(v, v, "+"), vclMatrix(0, 6e5, 6e5), x[ones, ones])
  costs <- profile_costs({
    for (code in lines) {
      expect_error(eval(code), "2.619 TiB.*neither", class = "gpumat_memory_error")
    }
  })
  expect_identical(cost(costs, "allocate") + cost(costs, "upload") + cost(costs, "kernel"), 0)
  expect_error(vclMatrix(0, 2^31 - 1, 2^31 - 1), "EiB", class = "gpumat_memory_error")
})

test_that("a result that is not written yet counts against the next request", {
  skip_on_cran()
  skip_if_not(file.exists("/proc/self/statm"))
  resident <- function() 4096 * scan("/proc/self/statm", quiet = TRUE)[2]
  local_budget(2^24)
  x <- vclMatrix(1L, 4096, 6400)
  gc()
  # There is room for the result or the transposed part. So the system must see the first by the
  # time the second is made.
  local_system(meminfo(2^27 + 1.5e8))
  before <- resident()
  withr::defer(suppressMessages(untrace("progress_delay", where = asNamespace("gpumat"))))
  growth <- NULL
  suppressMessages(trace("progress_delay", function() growth <<- resident() - before,
    where = asNamespace("gpumat"), print = FALSE
  ))
  joined <- cbind(1L, t(x))
  expect_gt(growth, 0.9e8)
})

test_that("long plain results that take over each other's memory keep their own values", {
  x <- vclMatrix(1L, 2e5, 2)
  kept <- list()
  for (turn in 1:12) {
    sums <- rowSums(x[seq_len(2e5 - (turn %% 5 == 0)), ] * turn)
    if (turn %% 3 == 0) kept <- c(kept, list(sums))
    gc(full = FALSE)
  }
  expect_equal(lapply(kept, unique), list(6, 12, 18, 24))
})
