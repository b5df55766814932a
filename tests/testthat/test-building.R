# Building kernels out of the user's way.

skip_without_device()
skip_if(is_llvmpipe(), "it refuses work-groups, and so builds programs twice")

test_that("a builder delivers the special kernel, and the next process needs none", {
  cache <- withr::local_tempdir()
  first <- with_builders(cache = cache, {
    expect_identical(builds_of(early <- multiply_batches(1L)), c(own = 1, delivered = 0))
    expect_length(live_builders(), 0)
    builds <- builds_of({
      multiply_batches()
      await_builders()
      multiply_batches(1L)
    })
    expect_identical(builds, c(own = 0, delivered = 1))
    cpp_set_stand_ins(currentContext(), FALSE)
    expect_identical(builds_of(late <- multiply_batches(1L)), c(own = 0, delivered = 0))
    expect_identical(late, early)
    early
  })
  second <- with_builders(cache = cache, {
    expect_identical(builds_of(product <- multiply_batches()), c(own = 1, delivered = 0))
    expect_length(live_builders(), 0)
    product
  })
  expect_identical(second, first)
})

for (op in c("solve", "chol", "qr", "eigen", "svd")) {
  test_that(paste("all but the fused programs of", op, "are foreseen"), {
    costs <- with_builders(OP = op, {
      options(gpumat.engine = "tiled")
      cpp_set_stand_ins(currentContext(), TRUE)
      x <- vclMatrix(crossprod(matrix(sin((1:2e4)^2), 200)))
      cpp_foresee(Sys.getenv("OP"), list(x))
      await_builders()
      gpuProfile(eval(call(Sys.getenv("OP"), quote(x)), list(x = x), globalenv()))
    })
    builds <- costs[costs$phase == "compile" & costs$engine != "fused", ]
    expect_identical(unique(builds$op), "builder")
  })
}

test_that("nothing depends on a builder that dies or hangs up", {
  with_builders({
    want <- multiply_batches(1L)
    cpp_foresee("solve", list(vclMatrix(diag(300))))
    expect_true(eventually(function() length(live_builders()) == 2))
    lapply(live_builders(), ps::ps_kill)
    options(gpumat.engine = "tiled")
    expect_equal(solve(vclMatrix(diag(2, 3)))[], diag(0.5, 3))
    await_builders()
    expect_identical(multiply_batches(), want)
    cpp_set_stand_ins(currentContext(), FALSE)
    expect_identical(multiply_batches(1L), want)
  })
  expect_null(with_builders({
    # This copy of the package has its kernels, but no builder.
    copy <- withr::local_tempdir()
    file.copy(system.file("kernels", package = "gpumat"), copy, recursive = TRUE)
    cpp_set_installation(copy)
    options(gpumat.engine = "tiled")
    expect_equal(solve(vclMatrix(diag(2, 3)))[], diag(0.5, 3))
    NULL
  }))
})

test_that("builders are no more than allowed, hold none of R's files, and end with it", {
  skip_on_os("mac")
  for (signal in c(tools::SIGKILL, NA)) {
    noted <- withr::local_tempfile()
    try(silent = TRUE, with_builders(NOTED = noted, SIGNAL = format(signal), {
      note <- file(Sys.getenv("NOTED"), "wb")
      cpp_foresee("svd", list(vclMatrix(diag(300))))
      eventually(function() length(live_builders()) == 2)
      path <- normalizePath(Sys.getenv("NOTED"))
      holds_note <- function(one) path %in% ps::ps_open_files(one)$path
      has_let_go <- eventually(function() !any(vapply(live_builders(), holds_note, NA)))
      serialize(list(ids = vapply(live_builders(), ps::ps_pid, 0L), has_let_go = has_let_go), note)
      close(note)
      if (Sys.getenv("SIGNAL") != "NA") tools::pskill(Sys.getpid(), tools::SIGKILL)
    }))
    found <- unserialize(readBin(noted, "raw", 1e4))
    expect_length(found$ids, 2)
    expect_true(found$has_let_go)
    is_left <- function(id) isTRUE(try(is_alive(ps::ps_handle(id)), silent = TRUE))
    expect_true(eventually(function() !any(vapply(found$ids, is_left, NA))))
  }
})

test_that("a record that is torn, or cannot be written, costs nothing but time", {
  cache <- withr::local_tempdir()
  record <- withr::with_envvar(c(R_USER_CACHE_DIR = cache), build_record_path())
  dir.create(dirname(record), recursive = TRUE)
  writeBin(as.raw(1:13), record)
  expect_identical(with_builders(sum(vclVector(1:10)), cache = cache), 55L)
  expect_identical(file.size(record) %% 8, 0)
  expect_identical(with_builders(sum(vclVector(1:10)), cache = record), 55L)
})

test_that("a long wait says what it is for", {
  lines <- with_builders({
    options(gpumat.progress = 0)
    capture.output(invisible(sum(vclVector(1:10))), type = "message")
  })
  expect_match(paste(lines, collapse = ""), "starting the device.*building kernels.* +\r$")
})
