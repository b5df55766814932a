# Saving matrices in files: their cells, or a reference.
skip_on_cran()
skip_without_device()

lasting_folder <- function(frame = parent.frame()) {
  withr::local_tempdir(tmpdir = dirname(tempdir()), .local_envir = frame)
}

# As integers, its cells take just over 64 MiB. All but the last are 0.
large_file <- function(path, last = 7) {
  writeBin(c(raw(4097 * 4096 - 1), as.raw(last)), path)
  gpuFileMatrix(path, 4097, 4096, "raw")
}

saved <- function(x) serialize(x, NULL, xdr = FALSE)

test_that("a small matrix is saved with its cells, and needs its file no more", {
  withr::local_seed(1)
  x <- genotypes(20, 30, 0.1)
  path <- file.path(lasting_folder(), "x")
  ours <- gpuWrite(x, path)
  bytes <- saved(list(t(ours), ours + 1L, in_bed(x), block(ours, 2, 3, 4, 5), ours))
  unlink(path)
  want <- list(t(x), x + 1L, x, x[2:3, 4:5], x)
  expect_identical(lapply(unserialize(bytes), to_base), want)
  expect_same(unserialize(saved(ours)), x)
})

test_that("a reference is saved only of a large matrix whose file will last", {
  path <- file.path(lasting_folder(), "x")
  x <- large_file(path)
  is_reference <- function(x) length(saved(x)) < 2000
  expect_true(is_reference(t(x)))
  expect_false(is_reference(rows_after(x, 1)))
  expect_false(is_reference(large_file(withr::local_tempfile())))
  gpuWrite(1, path)
  expect_identical(unserialize(saved(x))[4097, 4096], 7L)
})

test_that("a reference takes a copy of its file and no other, and can follow a move", {
  folder <- lasting_folder()
  path <- file.path(folder, "x")
  moved <- file.path(folder, "moved")
  large_file(path)
  time <- as.POSIXct("2024-01-01")
  Sys.setFileTime(path, time)
  x <- gpuFileMatrix(path, 4097, 4096, "raw")
  bytes <- saved(list(whole = t(x), view = block(x, 4096, 4097, 4095, 4096)))
  expect_identical(unserialize(bytes)$whole[4096, 4097], 7L)

  file.copy(path, moved)
  large_file(path, last = 8)
  Sys.setFileTime(path, time)
  loaded <- unserialize(bytes)
  expect_error(loaded$whole[1, 1], "other contents.*gpuRelink", class = "gpumat_file_error")
  unlink(path)
  expect_error(sum(loaded$view), "No such file.*gpuRelink", class = "gpumat_file_error")
  expect_refusals(alist(
    file = gpuRelink(loaded$whole, file_of(1:2)), argument = gpuRelink(1, moved),
    argument = gpuRelink(loaded$whole, NA)
  ))
  loaded <- unserialize(saved(loaded))
  for (object in loaded) gpuRelink(object, moved)
  expect_identical(c(loaded$whole[4096, 4097], sum(loaded$view)), c(7L, 7L))
  expect_identical(unserialize(saved(loaded))$view[2, 2], 7L)

  file.copy(moved, path)
  expect_identical(unserialize(bytes)$whole[4096, 4097], 7L)
})

test_that("one object whose file has changed does not stop the others being saved", {
  path <- file_of(1:4)
  objects <- list(gpuFileMatrix(path, 2, 2, "integer"), vclMatrix(1:2))
  writeBin(1:2, path)
  expect_warning(loaded <- unserialize(saved(objects)), "without its data.*cut short")
  expect_error(loaded[[1]][], "file had changed", class = "gpumat_lost_error")
  expect_same(loaded[[2]], matrix(1:2))
})

test_that("references that earlier versions saved still open", {
  path <- file_of(c(0x6c, 0x1b, 1, 0xe4, 2, 0x1b, 0), "raw")
  calls <- cbind(u = c(a = 2L, b = NA, c = 1L, d = 0L, e = 1L), v = c(0L, 1L, NA, 2L, 2L))
  loaded <- readRDS(test_path("fixtures", "file-references-2.rds"))
  expect_error(gpuRelink(loaded$calls, path), "another time", class = "gpumat_file_error")
  Sys.setFileTime(path, as.POSIXct("2024-01-01", "UTC"))
  for (object in loaded) gpuRelink(object, path)
  want <- list(calls = calls, transposed = t(calls), bytes = matrix(c(228L, 2L, 27L, 0L), 2))
  expect_identical(lapply(loaded, to_base), want)

  large_file(path)
  with_digest <- readRDS(test_path("fixtures", "file-digest-2.rds"))
  expect_identical(gpuRelink(with_digest, path)[4097, 4096], 7L)
})
