test_that("the report names what there is, and tests the device", {
  skip_without_device()
  lines <- capture.output(problems <- gpuSitrep())
  for (label in c("loader", "drivers", "devices", "engines .*tiled", "budget", "self-test +pass")) {
    expect_match(lines, paste0("^", label), all = FALSE)
  }
  expect_length(problems, (detectGPUs() == 0) + !has_double())
})

test_that("each problem comes with its remedy", {
  skip_on_cran()
  report <- function(...) in_new_process(withVisible(gpuSitrep()), ...)
  absent <- report(no_drivers())
  expect_false(absent$visible)
  expect_identical(absent$value[["No driver offers a device."]], remedy_for("driver"))
  expect_match(names(absent$value), "CUDA_VISIBLE_DEVICES", all = FALSE)
  skip_without_device()
  problems <- report(GPUMAT_MEMORY_LIMIT = "lots")$value
  expect_match(problems[["The self-test failed."]], "GPUMAT_MEMORY_LIMIT")
})

test_that("every system has every remedy", {
  for (system in remedies) expect_named(system, c("loader", "driver", "gpu"))
})

test_that("PoCL keeps to the limit on threads", {
  skip_without_pocl()
  expect_identical(in_new_process(cpuInfo()$numberOfCores, OMP_THREAD_LIMIT = "1"), 1L)
})
