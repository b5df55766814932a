skip_without_device()
skip_on_cran()

expect_pairs_near <- function(name, first, second, ..., type = "double", tolerance = 1e-11) {
  pairs <- expand.grid(first, second)
  if (type == "float") pairs[] <- lapply(pairs, as_float)
  run <- function(pairs) suppressWarnings(get(name)(pairs[[1]], pairs[[2]], ...)[])
  got <- run(lapply(pairs, vclVector, type = type))
  want <- run(pairs)
  if (type == "float") want <- as_float(want)
  least <- if (startsWith(name, "l")) 1 else if (type == "float") 1e-30 else 1e-290
  is_near <- got == want | abs(got - want) <= tolerance * pmax(abs(want), least) & is.finite(want)
  is_right <- is_near %in% TRUE | is.na(got) & is.na(want) & is.nan(got) == is.nan(want)
  wrong <- utils::capture.output(cbind(pairs, got, want)[!is_right, ])
  expect(all(is_right), paste(c(name, wrong), collapse = "\n"))
}

edges <- c(-1, 0, Inf, NA, NaN)

test_that("the Bessel functions are R's, for small and large arguments and orders", {
  skip_without_double()
  x <- c(1e-12, 1e-8, 1e-4, 0.03, 0.9, 2, 7.5, 40, 600)
  orders <- c(0, 1e-9, 0.3, 0.5, 1, 1.3, 2.5, 17, -0.3, -2, -3.6)
  for (name in bessel_functions) {
    expect_pairs_near(name, c(edges, x), c(orders, NA))
    expect_pairs_near(name, c(edges, x, 1900, 2100, 9e3), orders, expon.scaled = TRUE)
    expect_pairs_near(name, c(1500, 3000), c(200, 700), expon.scaled = TRUE)
  }
})

test_that("they go on where R's stop, and keep their Wronskian", {
  skip_without_double()
  x <- vclVector(c(1e-200, 1e6, 1e12, 1e300))
  product <- function(i, k) x * besselI(x, i, TRUE) * besselK(x, k, TRUE)
  expect_equal((product(0.25, 1.25) + product(1.25, 0.25))[], rep(1, 4), tolerance = 1e-12)
  expect_identical(besselK(vclVector(1.7e308), 1.7e308, TRUE)[], Inf)
})

test_that("so are the beta function, binomial coefficients, psigamma() and atan2()", {
  skip_without_double()
  sizes <- c(edges, 1e-200, 1e-3, 0.5, 1, 2, 7.25, 14, 16, 300, 1e7, 1e200)
  for (name in c("beta", "lbeta", "atan2")) expect_pairs_near(name, sizes, sizes)
  n <- c(-1, 0, NA, NaN, -40, -2.5, 0.5, 1, 5, 31.5, 45, 70, 1000, 1e9)
  for (name in c("choose", "lchoose")) expect_pairs_near(name, n, c(-1, 0:3, 2.4, 29:33, 44:46, NA))
  expect_identical(choose(vclVector(40), 0:40)[], choose(40, 0:40))
  expect_pairs_near("psigamma", c(edges, 1e-3, 0.7, 3, 25, 1e4, 1e15), c(-1, 0:5, 12, 101, NA))
  expect_pairs_near("psigamma", c(-0.01, -0.3, -7.75), 0:5)
})

test_that("in float, they are as good as floats allow", {
  x <- c(1e-6, 0.03, 0.9, 7.5, 39, 45)
  for (name in bessel_functions) {
    expect_pairs_near(name, x, c(0, 0.3, 1.3, 4), TRUE, type = "float", tolerance = 2e-5)
  }
  for (name in c("beta", "lbeta", "psigamma", "choose")) {
    expect_pairs_near(name, x, c(1, 2, 3), type = "float", tolerance = 2e-5)
  }
  expect_s4_class(lbeta(vclVector(1, type = "float"), 3), "fvclVector")
})

test_that("arguments, attributes and warnings are base R's", {
  expect_lines_like_base(samples(), types = c("double", "float"), {
    list(atan2(Y, x), atan2(x = V, y = 1), choose(5, J), lbeta(2, abs(Y) + 1), beta(Z, 1))
    list(besselK(nu = abs(V), x = 2), besselI(L, 1, expon.scaled = TRUE), psigamma(abs(Y) + 1))
    choose(5, U / 2)
    lbeta(X, 1)
    besselK(X, 1)
    choose(X, "a")
  })
})

test_that("a Matern kernel is one launch, and a compiled function replays it", {
  matern <- function(r, nu = 1.3) 2^(1 - nu) / gamma(nu) * r^nu * besselK(r, nu)
  r <- vclVector(c(0.25, 3))
  expect_identical(cost(gpuProfile(matern(r)), "kernel"), 1)
  expect_as_uncompiled(matern, function(f) list(f(r), f(r + 1)), 2, allowing_floats(1e-12))
})
