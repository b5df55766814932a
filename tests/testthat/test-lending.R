# Another package, built against gpumat.h.

skip_without_device()
skip_on_cran()
skip_on_os(c("windows", "mac"))
skip_if_not_installed("RViennaCL")
skip_if_not_installed("callr")

folder <- withr::local_tempdir()
file.copy(test_path("borrower"), folder, recursive = TRUE)
library <- file.path(folder, "library")
dir.create(library)
writeLines(paste0("CXX", c("", 14, 17), "FLAGS = -O0 -w"), file.path(folder, "Makevars"))
callr::rcmd(
  "INSTALL", c("-l", library, file.path(folder, "borrower")),
  env = c(R_MAKEVARS_USER = file.path(folder, "Makevars")), fail_on_status = TRUE
)
dyn.load(file.path(library, "borrower", "libs", "borrower.so"))
borrowed <- function(name, ...) .Call(name, ..., PACKAGE = "borrower")

test_that("ViennaCL sees every layout, and its results are ordinary objects", {
  m <- whole(9, 7)
  for (family in names(families)) {
    x <- wrap(m, family)
    for (view in list(x, t(x), block(x, 2, 8, 3, 6), t(block(x, 2, 8, 3, 6)), x + 1)) {
      v <- c(whole(ncol(view), 1))
      expect_same(borrowed("times_vector", view, vclVector(v)) + 1, c(view[] %*% v) + 1)
    }
    expect_same(borrowed("halved", block(x, 2, 8, 3, 6)), m[2:8, 3:6] / 2)
  }
})

test_that("nothing is copied, and results count against the budget", {
  x <- vclMatrix(whole(50, 40))
  before <- used_after_gc()
  costs <- gpuProfile(result <- borrowed("halved", x))
  expect_false(any(costs$phase %in% c("upload", "download") | costs$op == "copy"))
  expect_identical(used_after_gc() - before, 8 * 50 * 40)
  old <- gpuMemoryLimit(12 * 50 * 40)
  withr::defer(gpuMemoryLimit(old))
  expect_error(borrowed("halved", x), class = "gpumat_memory_error")
})

test_that("an object stays on the device while it is pinned, and no longer", {
  squeeze <- function() {
    gpuMemoryLimit(gpuMemoryLimit(1))
    gpuMemory()$used
  }
  for (family in names(families)) {
    x <- wrap(matrix(1:6, 2), family)
    earlier <- t(x)
    expect_identical(borrowed("set_first", block(x, 2, 2, 2, 3), 99L, squeeze), 24)
    expect_identical(squeeze(), 0)
    expect_same(x, matrix(c(1:3, 99L, 5:6), 2))
    expect_same(earlier, t(matrix(1:6, 2)))
    expect_error(borrowed("set_first", x, 0L, function() stop("meanwhile")), "meanwhile")
    expect_identical(squeeze(), 0)
  }
})

test_that("the wrong kind of object is an R error", {
  expect_error(borrowed("halved", diag(2)), class = "gpumat_argument_error")
  expect_error(borrowed("halved", vclMatrix(1L)), "takes double", class = "gpumat_type_error")
  expect_error(borrowed("halved", vclMatrix(0, 0, 3)), "empty")
})
