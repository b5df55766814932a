# Statistics at every magnitude that a type has, and over many values.
skip_without_device()
skip_on_cran()
withr::local_seed(14)

exponents <- list(
  double = c(-1060, -1000, -600, -520, -100, 0, 100, 500, 520, 1000, 1021),
  float = c(-120, -80, -64, -30, 0, 30, 60, 64, 100, 125)
)
largest_exponent <- c(double = 1024, float = 128)

# Below 8 in size, in steps of an eighth, and with a sum that is far larger than any of them.
m <- cbind(abs(eighths(40, 2)) + 2, eighths(40, 1), c(rep(7, 20), rep(-7, 19), -6))
holed <- replace(m, c(3, 50), NA)
mostly_zero <- m * (row(m) %% 3 == 0 | col(m) == 1)

# By how many times the data's scale enters the answer.
statistics <- list(
  "0" = alist(
    scale(X)[, ], scale(X, FALSE)[, ], cor(X), cor(H, use = "pairwise"), cor(H, use = "complete"),
    cor(X[, 1:2], X), cor(S)
  ),
  "1" = alist(
    mean(X), mean(H, na.rm = TRUE), colMeans(X), rowMeans(X), sum(X[, 4, drop = FALSE]),
    cumsum(X[, 4, drop = FALSE])[40], sd(X), colSds(H, na.rm = TRUE), rowSds(X / 2),
    attr(scale(X), "scaled:scale"), norm(X / 64, "F"), prcomp(X / 64)$sdev, distances(X / 8),
    distances(X / 16, "manhattan"), distances(X / 2, "maximum"), apply(X, 2, sd),
    distances(X / 8, "minkowski", p = 7), mean(S), colMeans(S), colSds(S), sd(S)
  ),
  "2" = alist(cov(X), colVars(X), var(c(X)), cov(H, use = "pairwise"), cov(S), rowVars(S))
)

# Base R works on the data at an ordinary size, and the scale is a power of two.
for (type in device_types()) { # nolint: cyclocomp_linter. It holds a whole test.
  test_that(paste("every statistic whose answer fits is right in", type), {
    skip_if_not_installed("matrixStats")
    distances <- function(x, ...) as.vector(as.dist(dist(x, ...)))
    plain <- list(X = m, H = holed, S = mostly_zero, distances = distances)
    for (exponent in Filter(function(e) e > -120 || !is_llvmpipe(), exponents[[type]])) {
      data <- plain
      data[1:3] <- lapply(plain[1:3], function(x) vclMatrix(x * 2^exponent, type = type))
      data$S <- vclSparseMatrix(data$S)
      for (degree in 0:2) {
        power <- degree * exponent
        if (degree > 0 && abs(power) > largest_exponent[[type]] - c(3, 8)[degree]) next
        for (code in statistics[[degree + 1L]]) {
          got <- as.vector(eval(code, data)) / 2^power
          info <- paste(deparse1(code), "at 2 ^", exponent)
          want <- as.vector(eval(code, plain))
          expect_equal(got, want, tolerance = 100 * tolerance_for(type), info = info)
        }
      }
    }
  })
}

test_that("a sum overflows only if its answer does, in tiles too", {
  huge <- 2^(largest_exponent[[device_types()[1L]]] - 1)
  x <- vclVector(rep(c(huge, -huge, huge / 2), c(3000, 3000, 1)))
  for (budget in c(1e6, 5000)) {
    local_budget(budget)
    sums <- c(sum(x), sum(abs(x)), cumsum(x)[c(1, 2, 6001)])
    expect_identical(sums, c(1 / 2, Inf, 1, Inf, 1 / 2) * huge)
  }
})

test_that("floats do not drift over a million values", {
  x <- as_float(1 + rnorm(1e6, sd = 1e-4))
  v <- vclVector(x, type = "float")
  near <- function(got, want) expect_lt(max(abs(as.vector(got) / want - 1)), 1e-6)
  near(prod(v), prod(x))
  near(cumprod(v), cumprod(x))
  near(cumsum(v), cumsum(x))
  near(colProds(vclMatrix(v)), prod(x))
  skip_on_llvmpipe()
  ends <- rbind(x / 10, 0)
  for (method in c("euclidean", "manhattan")) {
    got <- dist(vclMatrix(ends, type = "float"), method)[2, 1]
    expect_equal(got, c(dist(ends, method)), tolerance = 1e-5)
  }
})
