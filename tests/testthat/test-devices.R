test_that("attaching prints nothing and starts no driver", {
  skip_if_not(file.exists("/proc/self/maps"), "needs /proc")
  code <- 'library(gpumat); cat(any(grepl("OpenCL", readLines("/proc/self/maps"))))'
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = ":"))
  rscript <- file.path(R.home("bin"), "Rscript")
  output <- system2(rscript, c("-e", shQuote(code)), stdout = TRUE, stderr = TRUE)
  expect_identical(output, "FALSE")
})

test_that("without a driver there are no devices, and errors say what to install", {
  skip_on_os(c("mac", "windows"))
  found <- in_new_process(no_drivers(), code = list(
    counts = c(detectGPUs(), detectCPUs(), nrow(listContexts())),
    errors = lapply(expression(vclMatrix(1), gpuMemory(), currentDevice()), function(call) {
      tryCatch(eval(call), gpumat_device_error = conditionMessage)
    })
  ))
  expect_identical(found$counts, c(0L, 0L, 0L))
  expect_match(unlist(found$errors), "apt-get install")
})

test_that("the strongest GPU is the default, and a CPU only when there is none", {
  device <- function(kind, vendor, units, shared = FALSE) {
    list(
      kind = kind, vendor = vendor, compute_units = units, clock_mhz = 1500,
      shares_host_memory = shared, available = TRUE
    )
  }
  cpu <- device("cpu", "AMD", 256, shared = TRUE)
  integrated <- device("gpu", "Intel", 96, shared = TRUE)
  expect_identical(strongest(list(cpu, cpu)), 1L)
  expect_identical(strongest(list(cpu, integrated)), 2L)
  expect_identical(strongest(list(integrated, cpu, device("gpu", "NVIDIA", 4))), 3L)
  expect_identical(strongest(list(device("gpu", "Intel", 512), device("gpu", "NVIDIA", 82))), 2L)
})

test_that("a driver under NVIDIA's name is found without being registered, and only once", {
  skip_without_pocl()
  skip_if_not(file.exists("/proc/self/maps"), "needs /proc")
  pocl <- sub("^[^/]*", "", grep("/libpocl\\.so", readLines("/proc/self/maps"), value = TRUE))
  folder <- withr::local_tempdir()
  file.symlink(pocl[1], file.path(folder, "libnvidia-opencl.so.1"))
  file.symlink(file.path(dirname(pocl[1]), "pocl"), folder)
  withr::local_envvar(LD_LIBRARY_PATH = paste(folder, Sys.getenv("LD_LIBRARY_PATH"), sep = ":"))
  expect_identical(in_new_process(crossprod(vclMatrix(2))[], no_drivers()), matrix(4))
  expect_identical(in_new_process(detectPlatforms()), detectPlatforms())

  # Nor does it need a loader: this one has none of the entry points.
  file.symlink(getLoadedDLLs()[["stats"]][["path"]], file.path(folder, "libOpenCL.so.1"))
  expect_identical(in_new_process(vclMatrix(2)[]), matrix(2))
})

test_that("a real NVIDIA driver is found without being registered", {
  skip_if_not(any(grepl("NVIDIA", listContexts()$platform)), "needs an NVIDIA card")
  expect_identical(in_new_process(crossprod(vclMatrix(2))[], no_drivers()[1]), matrix(4))
})

test_that("objects stay on their context, and mixing two says how to move", {
  skip_without_pocl()
  found <- in_new_process(POCL_DEVICES = "pthread pthread", {
    x <- vclMatrix(diag(2))
    setContext(2)
    y <- vclMatrix(diag(2))
    list(
      contexts = c(crossprod(x)@.context_index, y@.context_index),
      mixed = tryCatch(x %*% y, gpumat_device_error = conditionMessage),
      moved = (x %*% vclMatrix(y, ctx_id = 1))[]
    )
  })
  expect_identical(found$contexts, 1:2)
  expect_match(found$mixed, "ctx_id = 1")
  expect_identical(found$moved, diag(2))
})

skip_without_device()

test_that("the device functions agree with one another", {
  contexts <- listContexts()
  expect_named(
    contexts, c("context", "platform", "platform_index", "device", "device_index", "device_type")
  )
  own <- contexts[currentContext(), ]
  expect_identical(
    currentDevice(),
    list(device = own$device, device_index = own$device_index + 1L, device_type = own$device_type)
  )
  expect_identical(platformInfo(currentPlatform()$platform_index)$platformName, own$platform)
  expect_identical(deviceType(), own$device_type)
  expect_identical(detectGPUs(), sum(contexts$device_type == "gpu"))
  expect_identical(sum(vapply(seq_len(detectPlatforms()), detectCPUs, 0L)), detectCPUs())

  info <- if (own$device_type == "gpu") gpuInfo() else cpuInfo()
  expect_identical(info$deviceName, own$device)
  expect_identical(info$double_support, deviceHasDouble())
  expect_identical("cl_khr_fp64" %in% info$deviceExtensions, has_double())
  expect_length(info$maxWorkItemSizes, info$maxWorkItemDim)
  expect_identical(tryCatch(assert_has_double(), gpumat_type_error = isTRUE), has_double())
  expect_identical(setContext(set_device_context(own$device_type)), currentContext())
})

test_that("an index that names nothing is an error", {
  for (index in list(99L, 0L, -1L, NA_integer_, 1:2, "1")) {
    for (f in c(detectGPUs, detectCPUs, platformInfo, setContext, deviceType, cpuInfo, gpuInfo)) {
      expect_error(f(index), class = "gpumat_error")
    }
  }
})

test_that("the skip helpers skip just when their device is missing", {
  skips <- function(helper) inherits(tryCatch(helper(), skip = identity), "skip")
  expect_identical(skips(has_gpu_skip), detectGPUs() < 1)
  expect_identical(skips(has_cpu_skip), detectCPUs() < 1)
  expect_identical(skips(has_multiple_gpu_skip), detectGPUs() < 2)
  expect_false(skips(pocl_check))
})
