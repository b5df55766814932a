skip_without_device()

test_that("each size is timed in each direction", {
  local_clock(step = 1e-6)
  costs <- profile_costs(rates <- gpuBandwidth(list(4096, "64 KiB"), times = 2))
  expect_identical(rates$direction, rep(c("upload", "download", "device"), 2))
  expect_identical(rates$bytes, rep(c(4096, 65536), each = 3))
  expect_equal(rates$gb_per_second, rep(c(4.096, 65.536), each = 3))
  moved <- vapply(c("upload", "download", "kernel"), cost, 0, costs = costs, what = "bytes")
  expect_identical(unname(moved), c(4, 3, 6) * (4096 + 65536))
  expect_output(print(rates), "block +upload +download +device\n +4 KiB")
  withr::local_pdf(NULL)
  expect_identical(plot(rates), rates)
})

test_that("it asks for no more than is free", {
  local_budget(1e6)
  x <- vclVector(0L, 2e5)
  before <- gpuMemory()
  expect_identical(unique(gpuBandwidth(times = 1)$bytes), 2^14)
  expect_identical(gpuMemory()[c("used", "spills")], before[c("used", "spills")])
  expect_error(gpuBandwidth("1 GB"), "no room", class = "gpumat_memory_error")
  expect_error(gpuBandwidth("lots"), "`sizes`", class = "gpumat_argument_error")
})
