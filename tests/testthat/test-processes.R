# Forking, unloading and quitting.

skip_without_device()
skip_on_cran()

test_that("a forked child of a process that used the device gets an error, and can still read", {
  skip_on_os("windows")
  seen <- in_new_process({
    x <- vclMatrix(volcano)
    backed <- gpuMatrix(volcano)
    garbage <- list(x + 1, crossprod(x))
    total <- sum(backed)
    in_child <- function(code) {
      job <- parallel::mcparallel(tryCatch(code, error = identity))
      parallel::mccollect(job, wait = FALSE, timeout = 20)[[1]]
    }
    list(
      errors = lapply(alist(x + 1, sum(x), x[], vclMatrix(1), synchronize()), function(code) {
        in_child(eval(code))
      }),
      read = in_child({
        rm(garbage)
        gc()
        backed[2:1, 3]
      }),
      after = sum(x)
    )
  })
  for (error in seen$errors) {
    expect_s3_class(error, "gpumat_device_error")
    expect_match(conditionMessage(error), "makeCluster")
  }
  expect_identical(seen$read, volcano[2:1, 3])
  expect_identical(seen$after, sum(volcano))
})

test_that("children can use the device if their parent never has", {
  skip_on_os("windows")
  file <- withr::local_tempfile()
  saveRDS(vclMatrix(volcano), file)
  seen <- in_new_process(
    {
      x <- readRDS(Sys.getenv("FILE"))
      print(x)
      parallel::mclapply(1:2, function(i) x * i, mc.cores = 2)
    },
    FILE = file
  )
  expect_identical(on_host_deeply(seen), list(volcano, volcano * 2))
})

test_that("objects outlive the package being unloaded", {
  seen <- in_new_process({
    kept <- vclMatrix(volcano) + 1
    garbage <- vclMatrix(volcano)
    folder <- find.package("gpumat")
    unloadNamespace("gpumat")
    library.dynam.unload("gpumat", folder)
    rm(garbage)
    gc()
    library(gpumat)
    list(kept, sum(kept))
  })
  expect_identical(on_host_deeply(seen), list(volcano + 1, sum(volcano + 1)))
})

test_that("R quits cleanly with work queued, and after unloading", {
  busy <- "library(gpumat); options(gpumat.engine = 'tiled', gpuR.default.type = 'float')
    x <- crossprod(vclRandom(400, 400))"
  unload <- "unloadNamespace('gpumat'); library.dynam.unload('gpumat', find.package('gpumat'))"
  for (code in c(busy, paste(busy, unload, "invisible(gc())", sep = "; "))) {
    script <- withr::local_tempfile()
    writeLines(code, script)
    ended <- callr::rscript(script, show = FALSE, fail_on_status = FALSE)
    expect_identical(
      ended[c("status", "stdout", "stderr")], list(status = 0L, stdout = "", stderr = "")
    )
  }
})
