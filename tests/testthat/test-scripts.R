# Unchanged scripts, with BLAS and LAPACK on the device. tools/test-blas holds each routine to its
# contract.
skip_on_cran()
skip_without_device()
skip_without_double()
skip_on_os(c("windows", "mac"))

# The `value` of `code` in a new R, and the `report` of its calls.
in_script <- function(code, force = TRUE, ...) {
  withr::local_envvar(...)
  saved <- withr::local_tempfile()
  lines <- deparse(call("saveRDS", call("local", code), quote(commandArgs(TRUE))))
  capture.output(report <- gpuRscript(withr::local_tempfile(lines = lines), saved, force))
  list(value = readRDS(saved), report = report)
}

routines_for <- function(found, reason) sort(found$report$routine[found$report$reason == reason])

everything <- quote({
  set.seed(1)
  a <- matrix(rnorm(300 * 270), 300)
  s <- crossprod(a)
  low <- suppressWarnings(chol(crossprod(a[1:7, 1:20]), pivot = TRUE, tol = 1e-9))
  e <- eigen(s[1:70, 1:70])
  d <- svd(t(a[1:70, 1:40]))
  list(
    a %*% s, tcrossprod(a), backsolve(s, t(a)), solve(s, t(a)), determinant(s), chol2inv(chol(s)),
    chol(s, pivot = TRUE), low[1:7, ], suppressWarnings(chol(diag(3:1), TRUE, tol = 1.5)),
    attributes(low), e$values, abs(e$vectors), d$d,
    d$u %*% t(d$v), rcond(s[270:1, ] + a[1:270, ]), rcond(a[1:9, 1:9], "I")
  )
})

test_that("every routine gives R's own answers on the device, beyond the budget too", {
  want <- withr::with_preserve_seed(eval(everything))
  found <- in_script(everything)
  expect_equal(found$value, want)
  expect_named(found$report, c("routine", "where", "reason", "calls", "seconds"))
  expect_identical(unique(found$report$where), "device")
  expect_length(routines_for(found, "forced"), 11L)

  found <- in_script(everything, GPUMAT_MEMORY_LIMIT = "300 KiB")
  expect_equal(found$value, want)
  expect_true("dpstrf" %in% routines_for(found, "too large"))
  expect_true(all(c("dgemm", "dgesv", "dpotrf", "dtrsm") %in% routines_for(found, "forced")))
})

test_that("R's own library takes what is not finite, singular or forked, with its inputs intact", {
  code <- quote({
    a <- matrix(c(2, 1, 1, 3), 2)
    said <- function(code) tryCatch(code, error = conditionMessage)
    list(
      a %*% a, backsolve(a, c(NA, 1)), det(replace(a, 2, Inf)), said(solve(a * 0)), said(chol(-a)),
      parallel::mclapply(1:2, function(i) crossprod(a * i), mc.cores = 2)
    )
  })
  found <- in_script(code)
  expect_identical(found$value, eval(code))
  expect_identical(routines_for(found, "not finite"), c("dgetrf", "dtrsm"))
  expect_identical(routines_for(found, "singular"), c("dgesv", "dpotrf"))
  expect_identical(found$report$calls[found$report$reason == "forked"], 2)
})

test_that("it takes everything if there is no device, or a driver's call fails", {
  code <- quote(solve(matrix(c(2, 1, 1, 3), 2), 1:2))
  found <- in_script(code, TRUE, no_drivers())
  expect_identical(list(found$value, unique(found$report$reason)), list(eval(code), "no device"))

  failing <- bquote({
    dyn.load(Sys.getenv("OPENCL_LAYERS"))
    cases <- expand.grid(countdown = 1:14, kind = c(0, 2, 3))
    unique(lapply(seq_len(nrow(cases)), function(case) {
      for (name in c("kind", "countdown")) .C("fault_set", name, as.double(cases[case, name]))
      round(.(code), 12)
    }))
  })
  found <- in_script(failing, TRUE, OPENCL_LAYERS = fault_layer())
  expect_equal(found$value, list(eval(code)))
  expect_true("device failed" %in% found$report$reason)
})

test_that("several threads may call at once", {
  skip_if(!nzchar(Sys.which("make")) || !dir.exists(R.home("include")), "needs a compiler")
  a <- array(sample(-4:4, 40^2 * 8, TRUE) + 0, c(40, 40, 8))
  found <- in_script(bquote({
    dyn.load(.(built_library("threaded-blas")))
    .C("square_each", .(a), 40L, 8L, squares = .(a))$squares
  }))
  expect_identical(c(found$value), c(apply(a, 3, function(x) x %*% x)))
  expect_identical(found$report$calls[found$report$where == "device"], 8)
})

test_that("a library with 64-bit integers gets its own routine", {
  skip_if(!nzchar(Sys.which("make")), "needs a compiler")
  libraries <- shQuote(c(La_library(), built_library("long-integer-lapack")))
  program <- compiled("plugin-host", "plugin-host", "-ldl")
  withr::local_envvar(gpuBlasEnv(force = TRUE))
  for (scope in c("global", "local")) {
    expect_identical(system2(program, c(libraries, scope), stdout = TRUE), "2 0", info = scope)
  }
})

test_that("unless it is forced, small calls stay on the host and are all counted", {
  found <- in_script(quote(for (i in 1:1000) diag(3) %*% diag(3)), FALSE, GPUMAT_BLAS_FORCE = 1)
  expect_identical(
    as.list(found$report[1:4]),
    list(routine = "dgemm", where = "host", reason = "small", calls = 1000)
  )
})

test_that("paths and arguments stay text, a failure is an error, and nothing is left set", {
  folder <- file.path(withr::local_tempdir(), "a b; $(touch x) 'q'")
  dir.create(folder)
  script <- file.path(folder, "-e.R")
  writeLines("writeLines(commandArgs(TRUE)[-1], commandArgs(TRUE)[1])", script)
  texts <- c("two words", "$HOME `id`", "it's", "*", "")
  before <- Sys.getenv()
  expect_output(gpuRscript(script, c(file.path(folder, "out"), texts)), "no call")
  expect_identical(readLines(file.path(folder, "out")), texts)
  writeLines("x <- diag(2) %*% diag(2); quit(status = 3)", script)
  error <- expect_error(gpuRscript(script), "status 3", class = "gpumat_script_error")
  expect_identical(error$report$routine, "dgemm")
  expect_identical(Sys.getenv(), before)
  expect_refusals(alist(
    file = gpuRscript(tempfile()), argument = gpuRscript(1), argument = gpuRscript(script, NA),
    argument = gpuBlasEnv(NA)
  ))
})

test_that("the variables do the same for any R, and gpuSitrep() says so", {
  expect_output(gpuSitrep(), "BLAS +R's own")
  said <- in_new_process(capture.output(gpuSitrep()), gpuBlasEnv())
  expect_match(said, "BLAS +sent to the device", all = FALSE)
})

test_that("a card without fast doubles is timed, whatever speed its units and clock suggest", {
  skip_without_pocl()
  programs <- withr::local_tempdir()
  boastful <- card_variables(replace(cards[cards$name == "RX 6800", ], "units", 9000L), programs)
  # It is then slower than any BLAS.
  hobbled <- c(POCL_MAX_PTHREAD_COUNT = 1, POCL_EXTRA_BUILD_FLAGS = "-cl-opt-disable -cl-std=CL1.2")
  withr::local_envvar(c(boastful, hobbled))
  # The host goes on until the device has been started, and for one product more.
  code <- bquote({
    a <- matrix(1, 1500, 1500)
    while (length(dir(.(programs))) == 0L) a %*% a
    unique(c(a %*% a))
  })
  found <- in_script(code, FALSE)
  expect_identical(found$value, 1500)
  expect_identical(unique(found$report$where), "host")
  expect_gt(length(kept_programs(programs, "gemm")), 0)
})
