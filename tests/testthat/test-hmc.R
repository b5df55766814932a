# The sampler, on posteriors that are known.
skip_without_device()

spread_out <- function(rows, chains = 64) matrix(rnorm(rows * chains), rows)

# The draws' means and standard deviations, in units of the true standard deviations.
expect_moments <- function(draws, means, sds, tolerance = 0.06) {
  expect_lt(max(abs(apply(draws, 3, mean) - means) / sds), tolerance)
  expect_lt(max(abs(apply(draws, 3, sd) / sds - 1)), tolerance)
}

test_that("it finds a correlated normal law whose scales span a million", {
  withr::local_seed(1)
  sds <- 10^c(-3, -1, 0, 3)
  means <- c(0.5, -1, 2, 500)
  correlations <- 0.8^abs(outer(1:4, 1:4, "-"))
  precision <- vclMatrix(solve(correlations))
  log_density <- function(x) {
    z <- (x - means) / sds
    -colSums(z * (precision %*% z)) / 2
  }
  init <- `rownames<-`(spread_out(4), letters[1:4])
  expect_silent(draws <- gpuHmc(log_density, init, 150, 250))
  expect_identical(dim(draws), c(150L, 64L, 4L))
  expect_identical(dimnames(draws)$variable, letters[1:4])
  expect_moments(draws, means, sds)
  expect_lt(max(abs(cor(matrix(draws, ncol = 4)) - correlations)), 0.05)
  sampler <- attr(draws, "sampler")
  expect_lt(max(abs(sampler$scales / sds - 1)), 0.3)
  skip_if_not_installed("posterior")
  summary <- posterior::summarise_draws(draws)
  expect_identical(summary$variable, letters[1:4])
  expect_gt(min(summary$ess_bulk), 4000)
  expect_gt(min(summary$ess_bulk) / (64 * sampler$gradients), 0.015)
})

test_that("it finds a skewed posterior, with further arguments, in floats", {
  withr::local_seed(2)
  # The logarithm of a Poisson rate, whose posterior is Gamma(3, 2).
  log_density <- function(x, count, exposure) drop(count * x - exposure * exp(x))
  init <- vclMatrix(spread_out(1), type = "float")
  draws <- gpuHmc(log_density, init, 150, 100, count = 3, exposure = 2)
  expect_moments(draws, digamma(3) - log(2), sqrt(trigamma(3)))
})

test_that("it follows the seed, and takes one chain or a density that cannot be compiled", {
  normal <- function(x) -colSums(x^2) / 2
  calls <- 0
  counted <- function(x) {
    calls <<- calls + 1
    normal(x)
  }
  sample_with <- function(seed, f) {
    withr::with_seed(seed, suppressWarnings(gpuHmc(f, matrix(0, 2, 1), 3, 3)))
  }
  first <- sample_with(1, normal)
  expect_identical(sample_with(1, normal), first)
  expect_false(identical(sample_with(2, normal), first))
  expect_equal(sample_with(1, counted), first, tolerance = 1e-4)
  expect_gt(calls, 6)
})

test_that("it warns of divergences, and of chains that disagree", {
  withr::local_seed(3)
  apart <- function(x) -colSums((abs(x) - 20)^2) / 2
  init <- matrix(c(-20, 20), 1, 8)
  expect_warning(gpuHmc(apart, init, 20, 0), "chains disagree", class = "gpumat_warning")
  walled <- function(x) -colSums(x^2 + 1e9 * pmax(x, 0)^2) / 2
  warnings <- capture_warnings(draws <- gpuHmc(walled, matrix(-0.01, 1, 8), 20, 0))
  expect_match(warnings, "paths diverged", all = FALSE)
  expect_lt(max(draws), 1e-3)
})

test_that("a step within a path neither waits nor computes the density", {
  X <- vclMatrix(matrix(sin(1:200), 50))
  log_density <- function(b) colSums(plogis(X %*% b, log.p = TRUE)) - colSums(b^2)
  mover <- hamiltonian_mover(log_density, list())
  chains <- mover$start(vclMatrix(0, 4, 8))
  costs_of <- function(steps) {
    tuning <- list(step = 0.01, length = 0.01 * steps / 0.75, scales = rep(1, 4))
    costs <- profile_costs(mover$move(chains, tuning, 1))
    c(cost(costs, "kernel"), cost(costs, "download") + cost(costs, "wait") + cost(costs, "upload"))
  }
  costs_of(3)
  expect_true(all((costs_of(12) - costs_of(2)) / 10 <= c(4, 0)))
})

test_that("bad input is refused", {
  normal <- function(x) -colSums(x^2)
  expect_refusals(alist(
    argument = gpuHmc(1, diag(2)), shape = gpuHmc(normal, 1:2),
    numeric = gpuHmc(normal, diag(NaN, 2)), numeric = gpuHmc(function(x) colSums(log(x)), diag(2)),
    argument = gpuHmc(normal, diag(2), draws = 0), argument = gpuHmc(normal, diag(2), warmup = -1),
    shape = gpuHmc(function(x) sum(x), diag(2)),
    derivative = gpuHmc(function(x) colSums(pgamma(1, 1 + x^2)), diag(2)),
    memory = gpuHmc(normal, matrix(0, 100, 1000), draws = 2e9)
  ))
})
