skip_without_device()
skip_on_cran()
withr::local_seed(1)

series <- c(samples(), list(
  S = replace(eighths(23, 7), c(5, 40, 60, 90), c(NA, NaN, Inf, -Inf)), Long = noisy(300, 2),
  W = c(0.5, -0.25), init = eighths(2, 7),
  # A matrix comes back without the times, which as.ts() restores.
  untimed = function(y) if (is.ts(y)) matrix(y, nrow(y)) else y
))

test_that("both kinds of filter are base R's", {
  expect_lines_like_base(series, types = c("double", "float"), {
    list(untimed(filter(S, 1:3)), untimed(filter(S, 1:4)), untimed(filter(S, W, sides = 1)))
    list(untimed(filter(S, 1:4, circular = TRUE)), untimed(filter(t(X), 1:4, "c", 1, TRUE)))
    list(untimed(filter(S, W, "recursive")), untimed(filter(S, W, "r", init = init)))
    list(untimed(filter(Y, 1:7 / 8, "r")), untimed(filter(I, 2)), untimed(filter(O, 3, "r")))
    list(filter(V, 1:5), filter(V, W, "r", init = w(c(1, NA))), filter(U, 1, "r", init = 2L))
    untimed(filter(L, 1:2, "recursive"))
    filter(S, 1:24)
    filter(S, c(1, NA))
    filter(S, 1, sides = 3)
    filter(S, W, "recursive", init = 1)
    filter(S, 1, "other")
    filter(S, W, "recursive", init = NULL)
    filter(Z, 1)
  })
  expect_s4_class(filter(gpuMatrix(series$X, type = "float"), 1:2), "fgpuMatrix")
})

test_that("many series are one launch, with base R's bits, and go in tiles beyond the budget", {
  skip_without_double()
  x <- noisy(50, 300)
  init <- noisy(3, 300)
  on_device <- vclMatrix(x)
  filters <- function(x) {
    c(filter(x, 1:3 / 7, "recursive", init = init)[], filter(x, 1:3 / 7)[])
  }
  expect_equal(filters(on_device), filters(x), tolerance = 1e-15)
  costs <- gpuProfile(filter(on_device, 0.5, "recursive"))
  expect_identical(cost(costs[costs$op == "filter", ], "kernel"), 1)
  expect_identical(cost(costs, "download"), 0)
  withr::local_options(gpumat.fallback = "strict")
  local_budget(40000)
  expect_equal(filters(on_device), filters(x), tolerance = 1e-15)
})

test_that("a few long series go to the host, or else take several launches", {
  x <- whole(11000, 2)
  want <- matrix(filter(x, -1, "recursive"), ncol = 2)
  for (policy in c("error", "strict")) {
    withr::local_options(gpumat.fallback = policy)
    costs <- gpuProfile(got <- filter(vclMatrix(x), -1, "recursive"))
    expect_identical(cost(costs, "host"), as.double(policy == "error"))
    expect_s4_class(got, "vclMatrix")
    expect_same(got, want)
  }
  withr::local_options(gpumat.fallback = "error")
  local_budget(40000)
  expect_equal(filter(vclVector(x[, 1]), 1:2), filter(x[, 1], 1:2))
})

test_that("acf() is base R's, for few lags and for many", {
  expect_lines_like_base(series, types = c("double", "float"), in_families = "vcl", {
    list(acf(V, plot = FALSE), acf(Y, plot = FALSE), acf(X, 99, "cov", FALSE, demean = FALSE))
    list(acf(Long, 250, plot = FALSE), acf(J, 0, plot = FALSE), acf(U + 1024, 2, "cov", FALSE))
    acf(U * 0, plot = FALSE)
    via_host(list(acf(N, 1, na.action = na.pass, plot = FALSE), acf(U, 2, "partial", FALSE)))
    acf(N)
    acf(V, -1)
    acf(L)
  })
  withr::local_pdf(NULL)
  v <- vclVector(series$U)
  expect_invisible(acf(v, main = "a title"))
  expect_invisible(acf(v, type = "partial"))
  expect_visible(acf(v, plot = FALSE))
})

test_that("embed() is base R's", {
  expect_lines_like_base(series, types = c("double", "float"), {
    list(embed(V), embed(V, 2), embed(V, 5), embed(Y, 3), embed(I, 2), embed(t(X), 4), embed(O))
    list(embed(w(1:4), 2), embed(U > -2, 3), embed(U * 1i, 2))
    embed(V, 6)
    embed(X, 0)
  })
})

test_that("a compiled function may filter", {
  expect_lines_replayed(series["X"], in_families = "vcl", {
    sum(filter(X, 0.5, "recursive")) + embed(X, 2)
  })
})
