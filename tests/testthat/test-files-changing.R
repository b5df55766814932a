# What becomes of a matrix in a file when the file, or its path, changes.
skip_on_cran()
skip_without_device()

test_that("an object keeps its file, whatever replaces or removes the path", {
  x <- matrix(1:600, 30)
  takers <- list(unlink, function(path) gpuWrite(-x, path), function(path) {
    other <- file_of(-x)
    Sys.setFileTime(other, file.mtime(path))
    file.rename(other, path)
  })
  for (budget in c(1e6, 1500)) {
    for (take in takers) {
      local({
        local_budget(budget)
        path <- file_of(x)
        Sys.setFileTime(path, as.POSIXct("2024-01-01"))
        ours <- gpuFileMatrix(path, 30, 20, "integer")
        pending <- ours[, -2] + 1L
        take(path)
        expect_same(pending, x[, -2] + 1L)
        expect_same(ours, x)
      })
    }
  }
})

test_that("a write in place is noticed however soon it follows the last", {
  for (turn in 1:10) {
    path <- file_of(1:4)
    ours <- gpuFileMatrix(path, 2, 2, "integer")
    writeBin(5:8, path)
    expect_error(ours[], "has changed", class = "gpumat_file_error")
  }
})

test_that("gpuWrite() follows links, also to a new file, and keeps permissions", {
  skip_on_os("windows")
  withr::local_dir(withr::local_tempdir())
  dir.create("inner")
  file.symlink(c("inner/second", "../cells", "circle"), c("first", "inner/second", "circle"))
  gpuWrite(1:2, "first")
  Sys.chmod("cells", "640", use_umask = FALSE)
  gpuWrite(3:4, "first")
  expect_identical(readBin("cells", 0L, 9L), 3:4)
  expect_identical(Sys.readlink(c("first", "inner/second")), c("inner/second", "../cells"))
  expect_identical(format(file.mode("cells")), "640")
  expect_error(gpuWrite(1:2, "circle"), "circle", class = "gpumat_file_error")
})

test_that("objects share descriptors, give them back, and leave R its own", {
  skip_on_os(c("windows", "mac"))
  script <- withr::local_tempfile(lines = c(
    "paths <- replicate(150, tempfile())",
    "for (i in 1:150) writeBin(i, paths[i])",
    "Sys.setFileTime(paths, Sys.time() - 9)",
    "open <- function(path) gpumat::gpuFileMatrix(path, 1, 1, 'integer')",
    "same <- lapply(rep(paths[1], 150), open)",
    "for (path in paths) last <- open(path)",
    "kept <- list()",
    "refusal <- tryCatch(for (path in paths) kept <- c(kept, list(open(path))), error = identity)",
    "writeLines('room', tempfile())",
    "cat(length(kept) > 90, last[], refusal$message, sep = '\\n')"
  ))
  rscript <- file.path(R.home("bin"), "Rscript")
  under <- function(limit) {
    system2("sh", c("-c", shQuote(c(paste(limit, '; exec "$@"'), "sh", rscript, script))), TRUE)
  }
  expect_match(toString(under("ulimit -n 200")), "^TRUE, 150, .*Objects hold 100 files.*ulimit")
  expect_identical(under("ulimit -Sn 200"), c("TRUE", "150"))
})

test_that("a full disk is an error that leaves the old file as it was", {
  skip_on_os(c("windows", "mac"))
  folder <- withr::local_tempdir()
  path <- file.path(folder, "kept")
  writeLines("old", path)
  script <- withr::local_tempfile(lines = c(
    "x <- gpumat::vclMatrix(0L, 4096, 2048)",
    "say <- function(error) cat(conditionMessage(error))",
    "tryCatch(gpumat::gpuWrite(x, commandArgs(TRUE)), gpumat_file_error = say)"
  ))
  rscript <- file.path(R.home("bin"), "Rscript")
  # A full disk sends no signal. Ignoring the limit's is not enough, as LLVM sets its own handler.
  limited <- c("ulimit -f 16000; exec env --block-signal=XFSZ \"$@\"", "sh", rscript)
  said <- system2("sh", c("-c", shQuote(c(limited, script, path))), stdout = TRUE)
  expect_match(said, 'Cannot write ".*kept": File too large', all = FALSE)
  expect_identical(list.files(folder, all.files = TRUE, no.. = TRUE), "kept")
  expect_identical(readLines(path), "old")
})

test_that("a file that is changed in place or cut short is named, even if it was read before", {
  x <- matrix(1:600, 30)
  spoilers <- list(
    "cut short from 2400 to 8 bytes" = function(path) writeBin(1:2, path),
    "has changed" = function(path) Sys.setFileTime(path, Sys.time() + 5)
  )
  for (budget in c(1e6, 1500)) {
    for (cause in names(spoilers)) {
      local({
        local_budget(budget)
        path <- file_of(x)
        ours <- gpuFileMatrix(path, 30, 20, "integer")
        expect_identical(sum(ours), sum(x))
        spoilers[[cause]](path)
        for (line in alist(sum(ours), ours[1, 1], crossprod(ours), ours[])) {
          expect_error(eval(line), paste0(basename(path), ".*", cause), class = "gpumat_file_error")
        }
      })
    }
  }
  path <- file_of(x)
  expect_error(gpuFileMatrix(path, 30, 20), "2400 bytes, where 30 x 20 cells of 64 bits need 4800")
  expect_refusals(alist(
    file = gpuFileMatrix(tempfile(), 1, 1),
    file = gpuFileMatrix(path, 3, 2), file = gpuFileMatrix(tempdir(), 1, 1),
    file = gpuWrite(x, tempdir()), file = gpuWrite(x, file.path(tempfile(), "x")),
    argument = gpuWrite(x, "folder/"), shape = gpuWrite(array(0, 1:3), path),
    argument = gpuFileMatrix(NA, 1, 1), argument = gpuFileMatrix(path, -1, 1),
    type = gpuFileMatrix(path, 1, 1, "text"), type = gpuWrite(letters, path)
  ))
})
