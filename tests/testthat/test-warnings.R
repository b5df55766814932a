# A warning that depends on the values belongs to the call that caused it.
skip_without_device()
skip_on_cran()
withr::local_seed(3)

largest <- .Machine$integer.max
data <- list(X = matrix(c(-1, 2, 3e9, 4), 2), I = matrix(c(largest, 1L, 2L, 3L), 2))
warning_lines <- alist(
  log(X), sqrt(X + 0.5), pgamma(2, X), dpois(X + 0.5, 1), I + 1L, cumsum(I),
  sweep(I, 1, 1:2, "*") * 2L
)

count_warnings <- function(code) {
  count <- 0L
  withCallingHandlers(code, warning = function(warning) {
    count <<- count + 1L
    invokeRestart("muffleWarning")
  })
  count
}

# Whether reading `x`, or waiting for the device, brings a warning that was held back.
warns_later <- function(x) {
  force(x)
  old <- cpp_see_handlers(FALSE)
  withr::defer(cpp_see_handlers(old))
  count_warnings(list(x[], synchronize())) > 0L
}

test_that("a handler gets the warning in the call itself, and only then", {
  local_handlers_seen()
  for (family in names(families)) {
    scope <- lapply(data, wrap, family)
    for (code in warning_lines) {
      caught <- tryCatch(eval(code, scope), warning = identity)
      expect_s3_class(caught, "gpumat_warning")
      expect_false(warns_later(quiet <- suppressWarnings(eval(code, scope))), info = deparse1(code))
      expect_equal(quiet[], suppressWarnings(eval(code, data)), tolerance = 1e-6)
    }
    expect_identical(tryCatch(log(scope$X), warning = conditionCall), quote(log(scope$X)))
    expect_identical(count_warnings(log(abs(scope$X))), 0L)
  }
})

test_that("a large result warns at once too, and stays pending", {
  local_handlers_seen()
  local_budget(1e5)
  v <- vclVector(c(-1, 1:299))
  expect_identical(count_warnings(y <- sqrt(outer(v, v, "+"))), 1L)
  expect_lt(gpuMemory()$host, 1e5)
  expect_false(warns_later(y))
  expect_identical(count_warnings(z <- log(y - 1)), 1L)
  expect_false(warns_later(z))
})

test_that("without a handler nothing waits, and a later call's handler gets nothing", {
  script <- withr::local_tempfile(lines = c(
    "library(gpumat); x <- vclVector(c(-1, 4), type = 'float')",
    "launches <- function(code) with(gpumat:::profile_costs(code), sum(phase == 'kernel'))",
    "cat(launches(y <- sqrt(log(x) + 1)), launches(try(log(x + 2))), '')",
    "cat(tryCatch({ sum(sqrt(y)); 'quiet' }, warning = function(w) 'caught'), '')",
    "options(warn = 2); cat(class(try(log(x), silent = TRUE)))"
  ))
  said <- callr::rscript(script, show = FALSE)
  expect_identical(said$stdout, "0 0 quiet try-error")
  expect_match(said$stderr, "Warning.*NaNs produced")
})

test_that("steps that cannot warn still fuse under a handler", {
  local_handlers_seen()
  x <- vclMatrix(data$X)
  expect_identical(cost(profile_costs(suppressWarnings(sum(exp(-x^2) / 2 > x))), "kernel"), 1)
})

test_that("random programs agree with base R when every warning is awaited", {
  local_handlers_seen()
  for (seed in 1:8) expect_random_program(seed)
})
