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
  for (system in remedies) expect_named(system, c("loader", "driver", "gpu", "double"))
})

test_that("WSL, a container and Apple each get their own explanation", {
  withr::local_envvar(KUBERNETES_SERVICE_HOST = NA)
  mark <- withr::local_tempfile(lines = "")
  remedies_in <- function(...) remedies[[this_setting(...)]]
  for (lacking in c("driver", "gpu")) {
    wsl <- remedies_in("linux", "5.15.167.4-microsoft-standard-WSL2", mark)
    expect_match(wsl[[lacking]], "on Windows itself")
    expect_match(remedies_in("linux", "6.1.0-18-amd64", mark)[[lacking]], "--gpus all")
  }
  expect_identical(this_setting("linux", "6.1.0-18-amd64", tempfile()), "linux")
  expect_match(remedies_in("macos", "23.4.0", mark)[["double"]], "Apple's own GPUs")
})

test_that("speeds are measured on request", {
  expect_error(gpuSitrep(speeds = "yes"), class = "gpumat_argument_error")
  skip_on_cran()
  skip_without_device()
  withr::local_options(width = 200)
  lines <- capture.output(problems <- gpuSitrep(speeds = TRUE))
  expect_false("The self-test failed." %in% names(problems))
  expect_match(lines, "a %\\*% b in float: [0-9.,]+ GFLOP/s, [0-9.,]+ x base R$", all = FALSE)
  expect_length(grep("x base R$", lines), if (has_double()) 6L else 1L)
})

test_that("PoCL keeps to the limit on threads", {
  skip_without_pocl()
  expect_identical(in_new_process(cpuInfo()$numberOfCores, OMP_THREAD_LIMIT = "1"), 1L)
})
