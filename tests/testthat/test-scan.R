skip_without_device()
skip_on_cran()
withr::local_seed(23)

count <- 160
g <- genotypes(count, 12, missing = 0.03)
g[] <- ifelse(is.na(g), NA, rbinom(length(g), 2, 0.3))
covariates <- data.frame(age = rnorm(count, 1000), site = gl(3, 1, count))
covariates$age[5] <- NA
signal <- 0.6 * replace(g[, 1], is.na(g[, 1]), 0) + as.integer(covariates$site) / 4 - 1
cases <- replace(rbinom(count, 1, plogis(signal)), 9, NA)
tolerance <- if (has_double()) 1e-7 else 5e-3

by_glm <- function(x, y, family, data = covariates) {
  t(apply(x, 2, function(column) {
    fit <- suppressWarnings(glm(y ~ ., family, cbind(data, column)))
    c(coef(summary(fit))["column", ], nobs(fit))
  }))
}

expect_like_glm <- function(found, ...) {
  got <- as.matrix(found[c("estimate", "std.error", "statistic", "p.value", "n")])
  expect_equal(unname(got), unname(by_glm(...)), tolerance = tolerance)
  expect_true(all(is.na(found$reason)))
}

test_that("each column's model is glm()'s, in every family, and without the host", {
  withr::local_options(gpumat.fallback = "strict")
  responses <- list(
    list(1e3 + signal + rnorm(count), gaussian()), list(cases, binomial()),
    list(factor(cases), binomial("probit")), list(rpois(count, exp(signal)), poisson()),
    list(cbind(rbinom(count, 3, plogis(signal)), 2), quasibinomial()),
    list(rgamma(count, 5, exp(-signal)), Gamma("log"))
  )
  for (case in responses) {
    found <- gpuGlmScan(vclMatrix(g), case[[1]], covariates, case[[2]])
    expect_like_glm(found, g, case[[1]], case[[2]])
  }
})

test_that("it takes any matrix, any form of covariates, and a family of the user's", {
  want <- gpuGlmScan(g, cases, covariates, "binomial")
  expect_identical(want$term, colnames(g))
  design <- model.matrix(~., model.frame(~., covariates, na.action = na.pass))
  own <- replace(binomial(), "variance", list(function(mu) c(mu * (1 - mu))))
  expect_equal(gpuGlmScan(g, cases, design, own), want, tolerance = tolerance)
  local_budget(2^17)
  for (x in list(in_bed(g), vclSparseMatrix(g), gpuMatrix(g, type = "float"))) {
    expect_equal(gpuGlmScan(x, cases, covariates, binomial), want, tolerance = tolerance)
  }
  expect_like_glm(gpuGlmScan(g[, 1:2], signal), g[, 1:2], signal, gaussian(), covariates[0])
  expect_identical(dim(gpuGlmScan(g[, 0], signal)), c(0L, 7L))
})

test_that("a column without an estimate gets NA and the reason", {
  carriers <- replace(double(count), which(cases == 1)[1:3], 1)
  x <- cbind(2, NA, c(Inf, g[-1, 1]), covariates$site == 2, carriers, cases, g[, 1] * 1e20)
  found <- gpuGlmScan(x, cases, covariates, binomial)
  reasons <- c("constant", "constant", "infinite", "collinear", "separation", NA)
  expect_identical(found$reason[-6], reasons)
  expect_true(found$reason[6] %in% c("separation", "did not converge"))
  expect_identical(is.na(found$p.value), 1:7 < 7)
  expect_like_glm(found[7, ], x[, 7, drop = FALSE], cases, binomial())
  hurried <- gpuGlmScan(g, cases, NULL, binomial, list(maxit = 2))
  expect_identical(hurried$reason[1], "did not converge")
  expect_identical(gpuGlmScan(c(1, 2, NA), c(1, 3, 2))$reason, "too few observations")
})

test_that("a covariate that a column's missing values alias is dropped, as glm() drops it", {
  x <- replace(g[, 1:2], covariates$site == 3, NA)
  y <- signal + rnorm(count)
  expect_like_glm(gpuGlmScan(x, y, covariates), x, y, gaussian())
})

test_that("bad arguments are refused", {
  expect_error(gpuGlmScan(g, 1:3), "160 rows", class = "gpumat_shape_error")
  expect_error(gpuGlmScan(g, cases, 1:3), "covariates", class = "gpumat_shape_error")
  expect_error(gpuGlmScan(g, cases + 1, NULL, binomial), "0 <= y <= 1", class = "gpumat_error")
  expect_error(gpuGlmScan(g, cases, NULL, "none"), class = "gpumat_argument_error")
  expect_error(gpuGlmScan(g, cases * NA), class = "gpumat_numeric_error")
})
