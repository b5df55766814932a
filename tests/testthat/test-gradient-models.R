# Likelihoods as people write them, against the estimates and standard errors of R's own fits.
skip_without_device()
skip_if_not(deviceHasDouble())

expect_fit <- function(nll, start, estimates, errors, tolerance = 1e-5) {
  gradient <- gpuGradient(nll)
  hessian <- gpuHessian(nll)
  found <- optim(start, nll, gradient, method = "BFGS", control = list(maxit = 500))$par
  for (i in 1:3) found <- found - c(solve(hessian(found), c(gradient(found))))
  kept <- seq_along(estimates)
  expect_equal(found[kept], unname(c(estimates)), tolerance = tolerance)
  if (!is.null(errors)) {
    expect_equal(sqrt(diag(solve(hessian(found))))[kept], unname(c(errors)), tolerance = tolerance)
  }
  counts <- derivative_counts(gradient)
  expect_identical(counts$replays, counts$calls)
  invisible(list(par = found, hessian = hessian(found)))
}

errors_of <- function(fit) sqrt(diag(vcov(fit)))

test_that("logistic regression agrees with glm()", {
  fit <- glm(case ~ spontaneous + induced, binomial, infert, control = list(epsilon = 1e-14))
  X <- vclMatrix(model.matrix(fit))
  nll <- function(p) -sum(dbinom(infert$case, 1, plogis(X %*% p), log = TRUE))
  expect_fit(nll, double(3), coef(fit), errors_of(fit))
})

test_that("a negative binomial model agrees with glm.nb()", {
  skip_if_not_installed("MASS")
  fit <- MASS::glm.nb(Days ~ Eth + Lrn, MASS::quine, control = glm.control(1e-13, 100))
  X <- vclMatrix(model.matrix(fit))
  y <- fit$y
  nll <- function(p) -sum(dnbinom(y, size = exp(p[4]), mu = exp(X %*% p[-4]), log = TRUE))
  found <- expect_fit(nll, c(2, 0, 0, 0), c(coef(fit), log(fit$theta)), NULL)
  # Its errors hold the means fixed for theta, and use the expected information for the others.
  expect_equal(fit$theta / sqrt(found$hessian[4, 4]), fit$SE.theta, tolerance = 1e-4)
  expect_equal(sqrt(diag(solve(found$hessian)))[1:3], unname(errors_of(fit)), tolerance = 0.03)
})

test_that("a partial likelihood agrees with coxph()", {
  skip_if_not_installed("survival")
  lung <- survival::lung[order(-survival::lung$time), ]
  fit <- survival::coxph(survival::Surv(time, status) ~ I(age / 10) + sex, lung, ties = "breslow")
  X <- vclMatrix(cbind(lung$age / 10, lung$sex))
  at_risk <- rank(-lung$time, ties.method = "max")
  nll <- function(p) {
    eta <- as.vector(X %*% p)
    -sum((eta - log(cumsum(exp(eta))[at_risk]))[lung$status == 2])
  }
  expect_fit(nll, double(2), coef(fit), errors_of(fit))
})

test_that("a multinomial model agrees with multinom()", {
  skip_if_not_installed("nnet")
  fit <- nnet::multinom(Species ~ Sepal.Width, iris, trace = FALSE, reltol = 1e-14, maxit = 1000)
  X <- vclMatrix(cbind(1, iris$Sepal.Width))
  chosen <- cbind(seq_len(150), as.integer(iris$Species))
  nll <- function(p) {
    scores <- cbind(0, X %*% matrix(p, 2))
    sum(log(rowSums(exp(scores)))) - sum(scores[chosen])
  }
  expect_fit(nll, double(4), t(coef(fit)), t(summary(fit)$standard.errors), 1e-4)
})

test_that("a factor model agrees with factanal()", {
  fit <- factanal(covmat = ability.cov, factors = 1, control = list(opt = list(factr = 10)))
  S <- vclMatrix(cov2cor(ability.cov$cov))
  nll <- function(p) {
    sigma <- tcrossprod(p[7:12]) + diag(exp(p[1:6]))
    determinant(sigma)$modulus + sum(diag(solve(sigma, S)))
  }
  expect_fit(nll, rep(c(-0.7, 0.5), each = 6), c(log(fit$uniquenesses), fit$loadings), NULL, 1e-4)
})

test_that("a Gaussian process has the gradient of the textbooks, on the device throughout", {
  local_blocked()
  x <- cbind(scale(mtcars$wt), scale(mtcars$hp))
  y <- c(scale(mtcars$mpg))
  X <- vclMatrix(x)
  nll <- function(p) {
    Z <- sweep(X, 2, exp(p[1:2]), "/")
    K <- exp(p[3] - distance(Z, Z, "sqEuclidean") / 2)
    diag(K) <- diag(K) + exp(p[4])
    R <- chol(K)
    sum(log(diag(R))) + sum(backsolve(R, y, transpose = TRUE)^2) / 2
  }
  p <- c(0.2, 0.1, -0.3, -2)
  gaps <- lapply(1:2, function(j) outer(x[, j], x[, j], "-")^2 / exp(2 * p[j]))
  k <- exp(p[3] - (gaps[[1]] + gaps[[2]]) / 2)
  inverse <- solve(k + diag(exp(p[4]), 32))
  weights <- (inverse - tcrossprod(inverse %*% y)) / 2
  changes <- list(k * gaps[[1]], k * gaps[[2]], k, diag(exp(p[4]), 32))
  withr::local_options(gpumat.fallback = "strict")
  expect_equal(c(gpuGradient(nll)(p)), vapply(changes, function(d) sum(weights * d), 0))
})
