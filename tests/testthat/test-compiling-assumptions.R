# A replay takes its checks and conditions for granted, and reads them all at its end.
skip_without_device()
skip_without_double()
skip_on_cran()
withr::local_seed(1)
withr::local_options(gpumat.engine = "tiled")

x <- vclMatrix(noisy(12, 12))
s <- crossprod(x) + diag(12)

waits_of <- function(f, ...) replay_costs(gpuCompile(f), ...)[["waits"]]

test_that("any number of checks and steady conditions cost one wait", {
  bodies <- alist(
    ifelse(ifelse(x > 0, x + 1, 2 * x) > 1, x * x, -x),
    x[max.col(x, "first"), ][, max.col(t(x), "first")],
    x[which.max(x[, 1]), ] * x + x[which.min(x)] + sort(x[, 2], decreasing = TRUE),
    x[findInterval(x[, 1], sort(x[, 1])), ],
    if (sum(x^2) > 1 && !anyNA(x)) if (max(x) < 100) x + 1,
    forwardsolve(t(chol(crossprod(x) + 1)), x) + chol2inv(chol(tcrossprod(x) + 1))
  )
  for (code in bodies) {
    f <- as.function(c(list(x = NULL), code))
    expect_as_uncompiled(f, function(f) list(f(x), f(t(x))), 2, tolerance = 1e-8)
    expect_identical(waits_of(f, x), 1, info = deparse1(code))
  }
})

test_that("triangular factors and positions are replayed in each family and type", {
  data <- list(S = s[], B = noisy(12, 3), V = c(noisy(12, 1)), named = c(a = 2, b = 3, c = 1))
  expect_lines_replayed(data, types = c("float", "double"), {
    chol(S)
    backsolve(chol(S), B, transpose = TRUE)
    forwardsolve(S, V, k = 5)
    chol2inv(chol(S), 4)
    list(which.max(V), which.min(B), sort(V), sort(B > 0))
  })
  extremes <- function(v) list(which.max(v), sort(v))
  expect_as_uncompiled(extremes, function(f) {
    lapply(list(data$named, c(a = 4, b = 3, c = 5)), function(v) f(vclVector(v)))
  })
})

test_that("a factor beyond the budget is replayed, and refused if it does not exist", {
  large <- vclMatrix(crossprod(noisy(90, 80)) + diag(80))
  local_budget(80^2 * real_bytes())
  f <- function(m) backsolve(chol(m), m[, 1:2])
  expect_as_uncompiled(f, function(f) lapply(list(large, large * 2), f), 2, tolerance = 1e-9)
  expect_as_uncompiled(f, function(f) lapply(list(large, -large), f), 1)
})

test_that("statistics of lines and of all cells are replayed, as missing values come and go", {
  of_lines <- grep("^(row|col)[A-Z]", device_functions, value = TRUE)
  calls <- c(
    lapply(of_lines[!endsWith(of_lines, "OrderStats")], function(f) call(f, quote(M))),
    alist(
      rowOrderStats(M, which = 2), colWeightedMeans(M, abs(M[, 1])), rowCounts(M > 0), norm(M),
      rowVars(M, na.rm = TRUE), colLogSumExps(M, rows = 2:4), rowQuantiles(M, probs = 0.3),
      var(c(M)), var(M), sd(M), median(M), median(M, TRUE), range(M), range(M, 9), sd(M[, 1]),
      var(M[, 1], M[, 2]), sort(M, TRUE), sort(M, na.last = TRUE), which.max(M[1, ])
    )
  )
  m <- noisy(5, 4)
  variants <- list(m, -m, replace(m, 2, NA), replace(m, 7, Inf), m * 1e30, round(m), m)
  for (type in device_types()) {
    inputs <- lapply(variants, vclMatrix, type = type)
    for (code in calls) {
      f <- as.function(c(list(M = NULL), code))
      expect_as_uncompiled(f, function(f) lapply(inputs, f), tolerance = 10 * tolerance_for(type))
    }
  }
  standardised <- function(x) (x - median(x)) / var(c(x)) - rowMedians(x) * colVars(x)
  expect_identical(waits_of(standardised, x), 1)
})

test_that("a check that fails gives the function's own answer or error", {
  after_good <- function(f, good, ...) {
    for (bad in list(...)) expect_as_uncompiled(f, function(f) lapply(list(good, bad, good), f))
  }
  positions <- lapply(list(3:1, c(1, 13, 2), c(0, 1, 2), -(1:3), c(NA, 1, 1e9)), function(i) {
    vclVector(as.double(i))
  })
  for (f in c(function(i) x[i + 0, ], function(i) x[i + 0], function(i) replace(x, i + 0, 7))) {
    do.call(after_good, c(f, positions[c(1, 2, 3, 4)]))
  }
  after_good(function(i) x[i + 0], positions[[1]], positions[[5]])
  missing <- list(x + NA, replace(x, 2, NA))
  for (f in c(function(m) ifelse(m > 0, m, 0), function(m) which.max(m), function(m) sort(m))) {
    do.call(after_good, c(f, list(x), missing))
  }
  after_good(function(m) chol(m + 0), s, -s, replace(s, 13, NA), replace(s, 1, Inf))
  after_good(function(m) backsolve(m + 0, x), s, replace(s, 14, 0), replace(s, 13, NaN))
})

test_that("a way that the function does not take forces no argument, and gives no warning", {
  lazy <- function(m, other) if (sum(m) > 0) other else m
  expect_as_uncompiled(lazy, function(f) list(f(s, 1), f(-s, stop("forced"))))
  big <- vclVector(rep(.Machine$integer.max, 2L))
  guarded <- c(
    function(m, k) if (min(m) > 0) sum(log(m)) else 0,
    function(m, k) ifelse(m > 0, log(m), 0),
    function(m, k) if (k[1] > 0 && min(m) > 0) cumsum(k) else k
  )
  for (f in guarded) {
    expect_as_uncompiled(f, function(f) list(f(abs(x), vclVector(1:2)), f(-abs(x), big), x[]))
  }
})

test_that("nor does it force an outer variable that has become a promise", {
  home <- environment()
  guarded <- function(m) if (sum(m) > 0) outer_function(m * number) else m
  for (name in c("number", "outer_function")) {
    expect_as_uncompiled(guarded, replays = 2, function(f) {
      list2env(list(number = 2, outer_function = function(m) m + 1), home)
      first <- f(s)
      delayedAssign(name, stop("forced"), assign.env = home)
      list(first, f(-s))
    })
  }
})

test_that("a condition that goes both ways is waited for, and wastes no work", {
  f <- gpuCompile(function(m) if (sum(m) > 0) m %*% m else -m)
  for (m in list(s, -s, s)) f(m)
  negated <- synchronize(-s)
  expect_false("gemm" %in% profile_costs(f(negated))$op)
  expect_identical(replay_counts(f)[c("recorded", "replays")], list(recorded = 2, replays = 4))
})
