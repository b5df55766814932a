# Another package, built against gpumat.h.

skip_without_device()
skip_on_cran()
skip_on_os(c("windows", "mac"))
skip_if_not_installed("RViennaCL")
skip_if_not_installed("callr")

# Those that are the same as today's need no build of their own.
headers <- c(
  system.file("include", package = "gpumat"),
  dir(test_path("fixtures"), "^release-", full.names = TRUE)
)
text_of <- function(folder) lapply(dir(folder, "\\.h$", full.names = TRUE), readLines)
headers <- headers[!duplicated(lapply(headers, text_of))]

# The headers link to nothing of ours, so a build against a release's is what its users still have.
build_borrower <- function(header_folder, folder) {
  source <- file.path(folder, "source")
  dir.create(source)
  file.copy(dir(test_path("borrower"), full.names = TRUE), source, recursive = TRUE)
  file.copy(dir(header_folder, "\\.h$", full.names = TRUE), file.path(source, "src"))
  flags <- c(paste0("CXX", c("", 14, 17), "FLAGS = -O0 -w"), "PKG_CPPFLAGS = -I.")
  writeLines(flags, file.path(folder, "Makevars"))
  callr::rcmd(
    "INSTALL", c("-l", folder, source),
    env = c(R_MAKEVARS_USER = file.path(folder, "Makevars")), fail_on_status = TRUE
  )
  dyn.load(file.path(folder, "borrower", "libs", "borrower.so"))
}

for (header in headers) {
  library <- build_borrower(header, withr::local_tempdir())
  borrowed <- function(name, ...) .Call(getNativeSymbolInfo(name, library), ...)

  test_that(paste(basename(header), "- ViennaCL sees every layout, and gives ordinary objects"), {
    skip_without_double()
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

  test_that(paste(basename(header), "- nothing is copied, and results count in the budget"), {
    skip_without_double()
    x <- vclMatrix(whole(50, 40))
    before <- used_after_gc()
    costs <- gpuProfile(result <- borrowed("halved", x))
    expect_false(any(costs$phase %in% c("upload", "download") | costs$op == "copy"))
    expect_identical(used_after_gc() - before, 8 * 50 * 40)
    old <- gpuMemoryLimit(12 * 50 * 40)
    withr::defer(gpuMemoryLimit(old))
    expect_error(borrowed("halved", x), class = "gpumat_memory_error")
  })

  test_that(paste(basename(header), "- an object stays on the device just while it is pinned"), {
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

  test_that(paste(basename(header), "- the wrong kind of object is an R error"), {
    skip_without_double()
    expect_error(borrowed("halved", diag(2)), class = "gpumat_argument_error")
    expect_error(borrowed("halved", vclMatrix(1L)), "takes double", class = "gpumat_type_error")
    expect_error(borrowed("halved", vclMatrix(0, 0, 3)), "empty")
  })
}
