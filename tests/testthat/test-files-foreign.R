# Raw matrices, and bigmemory's and bigstatsr's.
skip_on_cran()
skip_without_device()

big_in <- function(folder, x, type = "double") {
  withr::local_options(bigmemory.typecast.warning = FALSE)
  bigmemory::as.big.matrix(x, type,
    backingfile = "m.bin", backingpath = folder, descriptorfile = "m.desc"
  )
}

test_that("the constructors take raw matrices", {
  x <- labelled(matrix(c(0:13, 255L), 5))
  bytes <- `storage.mode<-`(x, "raw")
  for (make in families) expect_same(make(bytes), x)
  expect_same(vclVector(c(bytes), type = "float"), c(x) + 0)
  expect_same(unserialize(serialize(gpuMatrix(bytes), NULL)), x)
})

test_that("they take bigmemory's of every type, with or without its file", {
  skip_if_not_installed("bigmemory")
  skip_on_os("windows")
  x <- matrix(c(NA, -7:6), 5, dimnames = list(letters[1:5], LETTERS[1:3]))
  for (type in c("char", "short", "integer", "float", "double")) {
    folder <- withr::local_tempdir()
    big <- big_in(folder, x, type)
    part <- bigmemory::sub.big.matrix(big, 2, 4, 2)
    for (turn in c("with", "without")) {
      expect_equal(gpuMatrix(big)[], x, info = paste(type, turn))
      expect_equal(vclMatrix(part)[], x[2:4, 2:3], info = paste(type, turn))
      unlink(folder, recursive = TRUE)
    }
  }
  expect_same(gpuMatrix(bigmemory::as.big.matrix(x, "integer")), x)
  expect_refusals(alist(argument = gpuMatrix(unserialize(serialize(big, NULL)))))
})

test_that("they take bigstatsr's of every type, with or without its file", {
  skip_if_not_installed("bigstatsr")
  types <- c("unsigned char", "unsigned short", "integer", "float", "double")
  all <- lapply(types, function(type) {
    cells <- matrix(if (startsWith(type, "unsigned")) 241:255 else c(NA, -7:6), 5)
    suppressWarnings(bigstatsr::as_FBM(cells, type))
  })
  coded <- bigstatsr::FBM.code256(2, 2, code = c(0:2, rep(NA, 253)), init = as.raw(0:3))
  for (big in c(all, coded)) {
    want <- `storage.mode<-`(big[], "double")
    expect_equal(gpuMatrix(unserialize(serialize(big, NULL)))[], want)
    unlink(big$backingfile)
    expect_equal(gpuMatrix(big)[], want)
  }
})

# An object of the file itself is refused after a write, and one of a copy keeps its values.
expect_writes_noticed <- function(big, path) {
  for (value in 2:3) {
    before <- sum(big[, ])
    x <- gpuMatrix(big)
    expect_identical(cpp_is_in_file(x), cpp_watch_mapped_writes(path))
    expect_identical(sum(x), before)
    big[1, 1] <- value
    if (cpp_is_in_file(x)) {
      expect_error(sum(x), "has changed", class = "gpumat_file_error")
    } else {
      expect_identical(c(sum(x), x[1, 1]), c(before, value - 1))
    }
    expect_identical(sum(gpuMatrix(big)), before + 1)
  }
}

test_that("a write to their matrix never goes unnoticed, on a disk or in memory", {
  skip_if_not_installed("bigmemory")
  for (home in c(tempdir(), Filter(dir.exists, "/dev/shm"))) {
    folder <- withr::local_tempdir(tmpdir = home)
    expect_writes_noticed(big_in(folder, matrix(1, 30, 20)), file.path(folder, "m.bin"))
  }
  skip_if_not_installed("bigstatsr")
  big <- bigstatsr::FBM(30, 20, init = 1)
  expect_writes_noticed(big, big$backingfile)
})

test_that("another matrix's file of the same name is never taken", {
  skip_if_not_installed("bigmemory")
  skip_on_os("windows")
  withr::local_dir(withr::local_tempdir())
  first <- big_in(".", matrix(1, 3, 2))
  withr::local_dir(withr::local_tempdir())
  expect_identical(sum(gpuMatrix(first)), 6)
  second <- big_in(".", matrix(7, 3, 2))
  expect_identical(c(sum(gpuMatrix(first)), sum(gpuMatrix(second))), c(6, 42))
  rm(first)
  file.rename(c("m.bin", "m.desc"), c("old.bin", "old.desc"))
  third <- big_in(".", matrix(9, 3, 2))
  expect_identical(c(sum(gpuMatrix(second)), sum(gpuMatrix(third))), c(42, 54))
})
