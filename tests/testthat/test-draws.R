# Random numbers, by goodness of fit. Every seed is fixed, and every test is at the level 1e-4.
skip_without_device()
skip_on_cran()
withr::local_seed(1)

draws <- 20000

expect_fits <- function(counts, chances, info) {
  expected <- sum(counts) * chances
  p <- pchisq(sum((counts - expected)^2 / expected), length(counts) - 1, lower.tail = FALSE)
  expect(isTRUE(p > 1e-4), paste(info, "has the p-value", p))
}

# In bins of about equal chance, with narrower ones in the tails.
expect_drawn_from <- function(distribution, type, ...) {
  x <- vclRandom(draws, 1, distribution, type, ...)[]
  law <- drawn_laws[[distribution]]
  edges <- unique(get(paste0("q", law))(c(0.002, 1:19 / 20, 0.998), ...))
  below <- get(paste0("p", law))(edges, ...)
  edges <- edges[below < 1]
  counts <- tabulate(findInterval(x, edges, left.open = TRUE) + 1L, length(edges) + 1L)
  expect_fits(counts, diff(c(0, below[below < 1], 1)), paste(distribution, type, toString(c(...))))
}

for (type in device_types()) {
  test_that(paste("each distribution fits in", type), {
    expect_drawn_from("uniform", type, min = -2, max = 5)
    expect_drawn_from("normal", type, mean = 3, sd = 0.5)
    expect_drawn_from("exponential", type, rate = 4)
    for (shape in c(0.2, 1, 2.5, 1e6)) {
      expect_drawn_from("gamma", type, shape = shape, scale = 3)
      expect_drawn_from("beta", type, shape1 = min(shape, 300), shape2 = 4)
      expect_drawn_from("t", type, df = 2 * shape)
    }
    expect_drawn_from("chisq", type, df = 3)
    for (mean in c(0.3, 9.5, 10, 70, 1e6)) {
      expect_drawn_from("poisson", type, lambda = mean)
      expect_drawn_from("binomial", type, size = ceiling(mean * 4), prob = 0.25)
      expect_drawn_from("binomial", type, size = ceiling(mean * 2), prob = 0.6)
    }
  })
}

# By the share of the interval's mass that lies above each draw, which is uniform.
test_that("the truncated normal fits, on narrow intervals and far into either tail", {
  intervals <- list(
    c(-Inf, Inf), c(0, Inf), c(-0.5, Inf), c(-1, 1.25), c(0.25, 0.5), c(3, 3.125), c(40, Inf),
    c(-Inf, -9), c(-31, -30.875)
  )
  for (type in device_types()) {
    for (ends in intervals) {
      x <- vclRandom(draws, 1, "truncnorm", type,
        mean = 1, sd = 2, lower = 1 + 2 * ends[1], upper = 1 + 2 * ends[2]
      )
      z <- (x[] - 1) / 2
      expect_true(all(z >= ends[1] & z <= ends[2]))
      side <- if (ends[2] < 0) 1 else -1
      tail <- function(z) exp(pnorm(side * z, log.p = TRUE) - max(pnorm(side * ends, log.p = TRUE)))
      shares <- (tail(z) - tail(ends[2])) / (tail(ends[1]) - tail(ends[2]))
      counts <- tabulate(findInterval(shares, 1:19 / 20) + 1L, 20)
      expect_fits(counts, 1 / 20, paste(type, toString(ends)))
    }
    # So far from the mean, the excess over the bound is exponential.
    x <- vclRandom(draws, 1, "truncnorm", type, mean = vclVector(-1e12), lower = 0)[]
    expect_fits(tabulate(ceiling(20 * pexp(x, 1e12)), 20), 1 / 20, paste(type, "a far mean"))
  }
  expect_warning(
    x <- vclRandom(4, 1, "truncnorm", sd = c(1, 0, 1, 1), lower = c(2, 1, 3, NA), upper = 2)[],
    "NaNs produced"
  )
  expect_same(c(x), c(2, 1, NaN, NA))
})

test_that("each row gets a category by its own weights, of any size", {
  weights <- rbind(c(1, 0, 2, 5), c(4, 3, 0, 1))[rep(1:2, draws), ]
  expect_categories <- function(drawn, info) {
    expect_true(is.vector(drawn, "integer"))
    counts <- c(tabulate(drawn[c(TRUE, FALSE)], 4), tabulate(drawn[c(FALSE, TRUE)], 4))
    chances <- c(t(weights[1:2, ])) / 16
    expect_identical(sum(counts[chances == 0]), 0L)
    expect_fits(counts[chances > 0], chances[chances > 0], info)
  }
  for (type in device_types(c("double", "float", "integer"))) {
    expect_categories(vclCategorical(gpuMatrix(weights, type = type)), type)
  }
  expect_categories(vclCategorical(weights * c(1e-300, 3e307)), "base weights")
  expect_categories(vclCategorical(vclMatrix(log(weights) + c(-4e3, 900)), log = TRUE), "logs")
  expect_identical(vclCategorical(vclMatrix(matrix(0, 0, 3))), integer())
  expect_identical(vclCategorical(vclMatrix(t(c(0, 0, 2)))), 3L)
  expect_refusals(alist(
    shape = vclCategorical(1:3), argument = vclCategorical(vclMatrix(rbind(1:2, 0))),
    argument = vclCategorical(vclMatrix(t(c(1, -1)))), argument = vclCategorical(t(c(1, NA))),
    argument = vclCategorical(vclMatrix(t(c(1, NaN))), TRUE),
    argument = vclCategorical(t(c(1, Inf))),
    argument = vclCategorical(vclMatrix(t(c(-Inf, -Inf))), TRUE),
    argument = vclCategorical(matrix(0, 2, 0))
  ))
  x <- vclMatrix(weights[1:3000, ])
  drawn <- withr::with_seed(3, vclCategorical(x))
  local_budget(40000)
  expect_identical(withr::with_seed(3, vclCategorical(x)), drawn)
})

test_that("a compiled sampler draws what it would have drawn", {
  expect_lines_replayed(samples()["X"], in_families = "vcl", {
    vclCategorical(X, log = TRUE)
    vclRandom(5, 4, "truncnorm", mean = X, lower = 0)
  })
})

test_that("R's own generators keep their stream with a device parameter", {
  p <- c(0.25, 0.5, 0.875)
  draw <- function(p) {
    withr::with_seed(4, list(rnorm(6, p), rbinom(3, 9, p), rgamma(3, 2, p), rpois(p, p), runif(1)))
  }
  expect_equal(draw(vclVector(p)), draw(p), tolerance = allowing_floats(1e-15))
})

test_that("parameters are recycled, from the host or the device, and beyond the budget too", {
  means <- c(0, 5, 500)
  draw <- function(lambda) withr::with_seed(2, vclRandom(3, 4000, "poisson", lambda = lambda))
  x <- draw(means)
  expect_equal(rowMeans(x)[], means, tolerance = 0.01)
  local_budget(20000)
  expect_same(draw(gpuVector(means)), x[])
})

test_that("a seed gives the numbers that it always gave", {
  skip_without_double()
  draw <- function(...) withr::with_seed(1, c(vclRandom(1, 2, ...)[]))
  expect_identical(draw(), c(0.17126384626735069, 0.70804103981551092))
  expect_equal(draw("normal"), c(-0.96320044155313367, -0.80426214907144622), tolerance = 1e-14)
})

test_that("bad parameters are named, or give NaN with a warning", {
  calls <- alist(
    vclRandom(2, 2, "gamma"), vclRandom(2, 2, "t", sd = 1), vclRandom(2, 2, "t", df = double()),
    vclRandom(2, 2, "gamma", shape = 1, rate = 1, scale = 1), vclRandom(2, 2, "cauchy"),
    vclSample(3, 4), vclSample(3, 3, prob = c(1, 0, 1)), vclSample(2, prob = c(1, NA)), vclSample(0)
  )
  for (code in calls) expect_error(eval(code), class = "gpumat_argument_error")
  expect_warning(x <- vclRandom(3, 1, "poisson", lambda = c(0, -1, NA))[], "NaNs produced")
  expect_same(c(x), c(0, NaN, NA))
})

test_that("samples have the chances of sample.int()", {
  weights <- c(1, 0, 2, 5)
  expect_fits(tabulate(vclSample(7, draws, TRUE), 7), 1 / 7, "with replacement")
  counts <- tabulate(vclSample(4, draws, TRUE, weights), 4)
  expect_identical(counts[2], 0L)
  expect_fits(counts[-2], weights[-2] / 8, "with weights")

  orders <- vclSample(4, ncol = draws)[]
  expect_true(all(apply(orders, 2, sort) == 1:4))
  counts <- table(colSums(orders * 10^(0:3)))
  expect_length(counts, 24)
  expect_fits(counts, 1 / 24, "permutations")

  pairs <- vclSample(4, 2, prob = vclVector(weights), ncol = draws)[]
  chances <- outer(weights, weights, function(first, second) first / 8 * second / (8 - first))
  diag(chances) <- 0
  counts <- tabulate(pairs[1, ] + 4L * (pairs[2, ] - 1L), 16)
  expect_identical(sum(counts[chances == 0]), 0L)
  expect_fits(counts[chances > 0], chances[chances > 0], "weighted pairs")
})

test_that("only positions with weight are drawn, however little that is", {
  drawn <- vclSample(5, 3, prob = exp(-c(Inf, 0, 720, Inf, 719)), ncol = 2000)[]
  expect_true(all(apply(drawn, 2, sort) == c(2, 3, 5)))
  expect_fits(tabulate(drawn[2, ])[c(3, 5)], c(1, exp(1)) / (1 + exp(1)), "tiny weights")
  expect_identical(c(vclSample(4, 3, prob = c(1e-300, 0, 1e300, 1))[]), c(3L, 4L, 1L))
  expect_identical(c(vclSample(2, 3, TRUE, c(0, 1e-300))[]), rep(2L, 3))
})

test_that("a few of many have the same chances, and cost nothing for the rest", {
  for (weights in list(NULL, rep(c(3, 2), 10))) {
    chances <- prop.table(weights %or% rep(1, 20))
    pairs <- vclSample(20, 2, prob = weights, ncol = draws)[]
    chances <- outer(chances, chances, function(first, second) first * second / (1 - first))
    counts <- matrix(tabulate(pairs[1, ] + 20L * (pairs[2, ] - 1L), 400), 20)
    expect_identical(sum(diag(counts)), 0L)
    expect_fits(counts[!diag(20)], chances[!diag(20)], "pairs of many")
  }
  # So many repeats that the first draws are too few.
  expect_true(all(apply(first_distinct(12, c(12, 30), NULL, currentContext())[], 2, sort) == 1:12))
  expect_lt(sum(gpuProfile(vclSample(1e9, 5)[])$bytes), 1e4)
  expect_identical(dim(vclSample(100, 0, ncol = 2)), c(0L, 2L))
  costs <- gpuProfile(vclSample(1e5, 5, prob = 1 / 1:1e5)[])
  skip_without_double()
  expect_lt(sum(costs$bytes[costs$op == "sort"]), 1e5)
})
