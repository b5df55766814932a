# Each rule against differences, in its first and second derivatives.
skip_without_device()

v <- c(0.31, 0.74, 0.52, 0.18, 0.93, 0.66)
m <- matrix(c(v, rev(v)^2), 4, dimnames = list(letters[1:4], LETTERS[1:3]))
square <- matrix(c(2.1, 0.3, -0.5, 0.6, 1.7, 0.2, 0.4, -0.8, 3.2), 3)
data <- list(
  Y = c(0, 3, 1, 0, 7, 2), X = matrix(cos(1:24), 6), W = matrix(sin((1:12)^2), 4),
  y = c(0, 3, 1, 0, 7, 2), group = c(2L, 6L, 2L, 1L, 2L, 6L, 4L),
  Group = c(2L, 6L, 2L, 1L, 2L, 6L, 4L), level = factor(c("b", "a", "b", "c", "a", "b")),
  Gaps = c(1, NA, 3, 2, NA, 5)
)

calls_on_p <- function(names) lapply(names, function(name) call(name, quote(p)))

test_that("element-wise functions have derivatives", {
  unary <- setdiff(names(unary_derivatives), c("acosh", "relu"))
  expect_derivatives(v / 2 - 0.03, lines = calls_on_p(unary))
  expect_derivatives(v, data = data, {
    acosh(1 + p) - +p
    p * Y / (1 + p) - Y / p
    p^p + Y^p + p^Y + p^2 + p^-0.5 + 2^p
    (5 * p) %% 0.7 + 7.3 %% (2 + p) + p %/% 0.4 + floor(3 * p) + round(p) + sign(p)
    log(p) + log(p, 3) + log(2, 1 + p)
    atan2(p, rev(p) - 0.5) + psigamma(1 + p, 2) + factorial(p) + lfactorial(p)
    beta(p, rev(p)) + lbeta(p, 2) + lchoose(8 + p, Y) + choose(8 + p, Y)
    besselK(1 + p, 1.3) + besselK(p, 0, TRUE) + besselI(p, Y) + besselI(p, 0.5, TRUE)
    pmax(p, 0.4) * pmin(0.6, p, rev(p)) + pmax(Gaps / 5, p, na.rm = TRUE)
    ifelse(y == 0, p, p^2) + ifelse(p > 0.5, 1, exp(p)) + ifelse(Y, p[1], p[2])
  })
})

test_that("recycled operands sum their slopes", {
  expect_derivatives(v, data = data, {
    p * X + p[1] + X / p[2:3]
    dnorm(X, p[1:2], p[4:6])
    dnorm(X, p[1:5], matrix(p, 2))
    pmax(X, p[1:3])
    sum(p[1] + X) * p[0:1]
    c(p[0] * 2, p[1])
  })
})

test_that("densities have derivatives by every continuous argument", {
  densities <- alist(
    dnorm(p, p[1], p[2]), dlogis(p, p[1], p[2]), dcauchy(p, p[1], p[2]), dlnorm(p, p[1], p[2]),
    dexp(p, p[1]), dgamma(p, p[1], p[2]), dgamma(p, 2, scale = p[2]), dchisq(p, 1 + p[1]),
    dweibull(p, p[1], p[2]), dbeta(p, p[1], p[2]), dt(p, 1 + p[1]), dt(p, Inf), df(p, p[1], p[2]),
    dunif(p, -p[1], 1 + p[2]), dpois(Y, p), dbinom(Y, 7, p * 0.9), dgeom(Y, p * 0.9),
    dnbinom(Y, p[1], p * 0.9), dnbinom(Y, p[1], mu = p)
  )
  expect_derivatives(v, data = data, lines = lapply(densities, function(code) {
    bquote(.(code) + .(`$<-`(code, "log", TRUE)))
  }))
})

test_that("tails and quantiles have derivatives, in every form", {
  laws <- alist(
    norm(p[1], p[2]), logis(p[1], p[2]), cauchy(p[1], p[2]), lnorm(p[1], p[2]), exp(p[1]),
    gamma(2.5, p[1]), gamma(2.5, scale = p[1]), chisq(3), weibull(1 + p[1], p[2]), beta(2, 3), t(4),
    f(3, 5), unif(-p[1], 1 + p[2])
  )
  in_both_forms <- function(kind, law, first, logged = first) {
    name <- as.name(paste0(kind, law[[1L]]))
    given <- as.list(law)[-1L]
    other <- as.call(c(name, logged, given, lower.tail = FALSE, log.p = TRUE))
    call("+", as.call(c(name, first, given)), call("*", 2, other))
  }
  expect_derivatives(v, data = data, lines = c(
    lapply(laws, in_both_forms, kind = "p", first = quote(p)),
    lapply(laws, in_both_forms, kind = "q", first = quote(p * 0.7), logged = quote(-p)),
    lapply(alist(pois(p), binom(9, p * 0.9)), in_both_forms, kind = "p", first = quote(Y))
  ))
})

test_that("non-central densities have derivatives by their shapes", {
  expect_derivatives(c(0.7, 3, 14), {
    c(dchisq(c(0.2, 5, 420), p, ncp = c(0, 3, 400), log = TRUE), dchisq(2, p[1], ncp = p[2]))
    dbeta(c(0.1, 0.6, 0.97), p, rev(p), ncp = c(2, 0.1, 300), log = TRUE)
    df(c(0.3, 2, 9), p, 2 + rev(p), ncp = 4)
    dt(c(-1, 0.5, 6), p, ncp = c(1, -0.5, 5), log = TRUE)
  })
})

test_that("non-central laws have derivatives by their first argument and by ncp", {
  laws <- alist(chisq(1.5), beta(2, 0.7), f(3, 5), t(4))
  call_of <- function(kind, law, first, ...) {
    as.call(c(as.name(paste0(kind, law[[1L]])), first, as.list(law)[-1L], ...))
  }
  densities <- lapply(laws, call_of, kind = "d", quote(p * 0.8), ncp = quote(rev(p)), log = TRUE)
  expect_derivatives(v, lines = densities)
  # R's own values of these are too rough to hold a device's to.
  expect_derivatives(v, placed = "plain", lines = c(
    lapply(laws, call_of, kind = "p", first = quote(p * 0.8), ncp = 2, lower.tail = FALSE),
    alist(dt(p - 0.5, 3, -p[1]), qchisq(p * 0.7, 3, 1))
  ))
})

test_that("order statistics and weighted ones have derivatives", {
  skip_if_not_installed("matrixStats")
  endings <- setdiff(c(names(column_definitions), names(running_definitions)), "OrderStats")
  expect_derivatives(m + 1:12 / 97, lines = calls_on_p(outer(c("row", "col"), endings, paste0)))
  expect_derivatives(v, data = data, {
    c(quantile(p, c(0, 0.3, 1)), IQR(p), mad(p), mad(p, p[1] / 2, 1), quantile(p^2, p[2]))
    quantile(p * Gaps, 0.4, na.rm = TRUE) * mad(p * Gaps, na.rm = TRUE)
    c(rowMedians(p * X * cbind(1, Gaps, 1, 1), na.rm = TRUE), colOrderStats(p * X, which = 2))
    c(rowQuantiles(p * X, probs = 0.4), colMads(p * X, center = p[1:4]), rowDiffs(p * X, lag = 2))
    colWeightedVars(p * X * Gaps, 1 + p, na.rm = TRUE) * colWeightedMeans(X, p * y)
    ave(p, level) * ave(p, level, FUN = cumprod)
  })
  expect_derivatives(m, data = data, {
    cov.wt(p)$cov + cov.wt(p, p[, 1], cor = TRUE)$cor + cov.wt(W, p[, 2], method = "ML")$cov
    cov.wt(p, p[, 1])$center * cov.wt(p, center = p[1, ])$cov + cov.wt(p, center = FALSE)$cov
  })
  expect_equal(c(gpuGradient(function(p) sum(rowCumprods(t(p))))(c(2, 0, 3, 0))), c(1, 8, 0, 0))
})

test_that("filters, powers and exponentials have derivatives", {
  expect_derivatives(v, data = data, {
    as.numeric(filter(p, p[1:3]))[2:5] * as.numeric(filter(p^2, p[1:2], sides = 1))[3:6]
    as.vector(filter(p * X, p[1:4], circular = TRUE))
    as.numeric(filter(p * Gaps, p[1:2]))[3]
    as.numeric(filter(Y, p[1:2], "recursive")) + as.numeric(filter(p, 0.5, "r", init = p[1]))
    as.vector(filter(p * X, p[1:2], "recursive", init = matrix(c(p, 1, 2), 2)))
    as.numeric(filter(p[1:2], p[1:3], "recursive", init = p[4:6]))
  })
  skip_if_not_installed("Matrix")
  expect_derivatives(square / 2, {
    p %^% 5 + p %^% 1 * p %^% 0
    as.matrix(Matrix::expm(p)) + Matrix::expm(-2 * p)[1, 2]
  })
})

test_that("the slopes of many series stay on the device", {
  withr::local_options(gpumat.fallback = "strict")
  series <- wrap(data$X, type = "float")
  gradient <- gpuGradient(function(p) sum(filter(series, p, "recursive")^2))
  want <- by_differences(function(p) sum(stats::filter(data$X, p, "recursive")^2), v[1:2])
  expect_equal(c(gradient(v[1:2])), want, tolerance = 1e-4)
})

test_that("a recorded derivative follows the options of its steps", {
  method <- "convolution"
  k <- 1
  f <- function(p) {
    cells <- as.numeric(filter(p, p[1:2], method, sides = k, circular = TRUE))
    sum(cells^2 * 1:6, matrix(p[1:4], 2) %^% k, quantile(p, k / 2.7))
  }
  gradient <- gpuGradient(f)
  for (method in c("convolution", "recursive")) {
    for (k in c(1, 2)) expect_equal(c(gradient(v)), by_differences(f, v), tolerance = 1e-7)
  }
})

test_that("reductions and statistics have derivatives", {
  skip_if_not_installed("matrixStats")
  by_lines <- c(outer(c("row", "col"), c(names(line_reductions), "Cumsums"), paste0))
  expect_derivatives(m, lines = calls_on_p(by_lines))
  expect_derivatives(v, data = data, {
    c(sum(p), mean(p), prod(p), max(p), min(p), sd(p), var(p), median(p), range(p))
    c(sum(p, 2, p^2), max(0.5, p[1:2], p[3]), prod(p, p), min(p, 0))
    sum(p * Gaps, na.rm = TRUE) * mean(p * Gaps, na.rm = TRUE) + var(p * Gaps, na.rm = TRUE)
    max(p * Gaps, na.rm = TRUE) + rowMeans(cbind(p, p * Gaps), na.rm = TRUE)
    cumsum(p) * cumprod(p) + cummax(p) * cummin(p)
    sort(p) * sort(p, TRUE) + weighted.mean(p^2, p * y) + proportions(p)
    c(proportions(p * X^2, 2), embed(p, 2), tapply(p, level, prod))
    c(rowsum(p * X, level), rowsum(p, c(3, 1, 3, 3, 10, 1), reorder = FALSE))
  })
  expect_derivatives(m, data = data, {
    cov(p) + cor(p) + var(p, W) + cor(W, p^2) + cov2cor(crossprod(p))
    scale(p) + scale(p, p[1, ], FALSE) + scale(p, FALSE)
    mahalanobis(p, p[1, ], crossprod(p) + diag(3))
    c(norm(p), norm(p, "I"), norm(p, "F"), norm(p, "M"), norm(p, "2"))
    c(apply(p, 1, max), apply(p, 2, "sd"), apply(p, 2, prod), apply(p, 1, mean, na.rm = TRUE))
    c(apply(p, 1, function(row) log(sum(exp(row - max(row))))), apply(p, 2, cumsum))
    c(rowSums(array(p, c(2, 3, 2)), dims = 2), colMeans(array(p^2, c(2, 3, 2)), dims = 2))
  })
})

test_that("cells take their slopes back from wherever they were moved", {
  expect_derivatives(v, data = data, {
    c(0, p, p[-1]^2, p[c(1, 1, 5)], p[y > 0], p[[2]], p[p > 0.5], rev(p), head(p, 2), tail(p, 2))
    p[group] * p[Group] * p[7:1 %% 6 + 1]
    p[level] * p[order(p)]
    c(matrix(p, 2), matrix(p, 2, byrow = TRUE), matrix(p[1:2], 2, 3), matrix(p[1], 2, 2))^2
    c(rep(p, 2), rep(p, each = 2), rep(p[1:2], c(3, 1)), rep_len(p, 8), rep_len(p, 4))^2
    rbind(cbind(1, p, X, p[1], p[1:2]), p[3], c(p, 1, 2))^2
    c(diag(exp(p)), diag(p[1], 2), diag(outer(p, p^2)), diff(p), diff(p, 2, 2))
    outer(p, p[1:2], "/") + outer(p, 1:2, function(a, b) exp(a * b * p[1])) + p %o% p[3:4]
    aperm(array(p, c(2, 3, 2)), c(2, 3, 1))[2:3, , 1]^2
    replace(append(setNames(p, letters[1:6]), 2, 3), 2, p[1])[c("a", "b", "f")]^2
    as.numeric(as.vector(X %*% p[1:4])) * drop(as.matrix(p)) * unname(p)
  })
  expect_derivatives(m, data = data, {
    c(p[2, ], p[, "B"], p[-1, c(1, 1)], p[c("d", "a"), 2:3], p[cbind(1:3, 3:1)], p[7], t(p))^2
    p[group %% 4 + 1, ] * p[Group %% 4 + 1, c(TRUE, FALSE, TRUE)][, 1]
    sweep(p, 2, colSums(p), "/") + sweep(W, 1, p[, 1]) + sweep(p, 2, p[1, ], function(a, b) a * b)
    sweep(array(p, c(2, 3, 2)), c(1, 3), p[1:2, 1:2], "*")
    c(kronecker(p, p[1:2, 1:2]), diff(p), p[upper.tri(p)])
  })
})

test_that("a cell that is overwritten loses its slope", {
  assigned <- function(x, target, value) {
    bquote((function(x) {
      .(target) <- .(value)
      x^2
    })(.(x)))
  }
  expect_derivatives(m, data = data, lines = list(
    assigned(quote(p), quote(x[2, ]), quote(p[1, ] * p[3, ])),
    assigned(quote(p), quote(x["b", c("C", "A")]), quote(p[1, 1])),
    assigned(quote(p), quote(x[c(1, 5, 1)]), quote(p[7:9])),
    assigned(quote(p), quote(x[x > 0.5]), 0),
    assigned(quote(p), quote(diag(x)), quote(exp(p[1, ]))),
    assigned(quote(numeric(8)), quote(x[group]), quote(p[1:7])),
    assigned(quote(p[1:2]), quote(x[3:4]), quote(p[5])),
    assigned(quote(p[1:4]), quote(x[[2]]), quote(p[9])),
    assigned(quote(diag(3)), quote(x[lower.tri(x)]), quote(p[, 1][-1])),
    assigned(quote(W), quote(x[, 2]), quote(p[1:2]))
  ))
})

test_that("products and factorisations have derivatives", {
  expect_derivatives(square, data = data, {
    c(W %*% p, p %*% p, p %*% p[1, ], p[, 1] %*% p, p[1, ] %*% p[2, ], p[1, ] %*% t(p[2, ]))
    c(crossprod(p), crossprod(p[1, ]), crossprod(p, t(W)), crossprod(p[1, ], p))
    c(tcrossprod(p), tcrossprod(p[1, ]), tcrossprod(W, p), tcrossprod(p[1, ], p[2, 1:2]))
    c(solve(p), solve(p, p[1, ]), solve(p, t(W)), det(p), det(p[3:1, ]))
    determinant(p)$modulus * determinant(p, FALSE)$modulus
    chol(p) + chol2inv(p) + chol2inv(chol(crossprod(p)))
    c(backsolve(p, p[1, ]), backsolve(p, p^2, transpose = TRUE), backsolve(p, t(W), 3, FALSE))
    forwardsolve(p, t(p)) + forwardsolve(p, p^2, transpose = TRUE)
    eigen(p, TRUE)$values * eigen(p + t(p), only.values = TRUE)$values
    eigen(p, symmetric = TRUE)$vectors^2 + eigen(crossprod(p))$vectors^2
    svd(W %*% p)$d * svd(p, 0, 0)$d
    c(svd(rbind(p, 1))$u, svd(cbind(p, 1))$v)^2
    c(dist(p), as.matrix(dist(p, "manhattan")), dist(p, "maximum"), dist(p, "minkowski", p = 3))
  })
})

test_that("sparse data, distances and batches have derivatives", {
  skip_if_not_installed("Matrix")
  skip_if_not(deviceHasDouble())
  sparse <- vclSparseMatrix(data$W * (data$W > 0))
  members <- function(p) vclArray(c(p, p^2 + diag(3)), c(3, 3, 2))
  symmetric <- function(p) batchCrossprod(members(p))
  data <- c(data, sparse = sparse, members = members, symmetric = symmetric)
  expect_derivatives(square, data = data, placed = "vcl", {
    c(sparse %*% p, crossprod(sparse, W %*% p), tcrossprod(p, sparse), sparse %*% p[, 1])^2
    distance(vclMatrix(p), W) + distance(vclMatrix(p), W %*% p, "sqEuclidean")
    batchProduct(members(p), p) + batchCrossprod(members(p), members(t(p))) + symmetric(p)
    batchChol(p) + batchEigen(p)$vectors^2
    batchSolve(members(p)) + batchSolve(members(p), p) + batchChol(members(p))
    batchDeterminant(members(p))$modulus * batchDeterminant(-members(p), FALSE)$modulus
    c(batchEigen(members(p))$values, batchEigen(symmetric(p))$vectors^2)
  })
})

test_that("layers have derivatives", {
  images <- list(X = matrix(sin((1:64)^2), 2))
  expect_derivatives(matrix(cos((1:16)^2), 2), data = images, placed = "vcl", {
    conv2d(X * p[1, 1], p, c(2, 4, 4), 2, padding = 1)^2
    avgPool(biasAdd(X, p[, 1]), c(2, 4, 4), 2, 2)^2
    softmax(relu(p))
  })
  expect_derivatives(images$X, placed = "vcl", twice = FALSE, {
    maxPool(p, c(2, 4, 4), 2, 2)
  })
})

test_that("functions of functions are followed", {
  data[c("frame", "counts")] <- list(data.frame(a = 1:6, b = v), table(data$level))
  expect_derivatives(v, data = data, {
    sapply(1:3, function(i) sum(p^i)) * unlist(lapply(c(a = 1, b = 2, c = 3), `*`, p[2]))
    sapply(1:3, function(i) c(u = p[i], w = p[i + 1]^2))["w", ]
    vapply(p, exp, 0) + mapply(function(a, b) a * b, p, rev(p)) + unlist(Map("^", p, 2))
    Reduce(`*`, p, accumulate = TRUE) + Reduce(function(a, b) a / 2 + b^2, p, 1)
    do.call(cbind, rev(lapply(1:2, function(i) p^i))[2:1])
    with(c(as.list(setNames(p, LETTERS[1:6])), frame), A * a + B^b)
    sapply(split(p, level), prod) * counts + seq(p[1], p[2], length.out = 3) + toeplitz(p)[4:6]
    with(frame, a * p^b) * frame$b
    eigen(p %o% p + diag(6:1))[[y[3]]] * p[round(1 + 3 * p)]
    tryCatch(log(p), error = function(error) 0)
  })
})

test_that("awkward points have their limits", {
  gradient_at <- function(x, f) {
    placed <- list(x, if (deviceHasDouble()) vclVector(x + 0) else x)
    found <- lapply(placed, function(x) c(suppressWarnings(as.vector(gpuGradient(f)(x)))))
    expect_equal(found[[1L]], found[[2L]])
    found[[1L]]
  }
  expect_identical(gradient_at(-1:1, function(p) sum(ifelse(p > 0, sqrt(p), 0))), c(0, 0, 0.5))
  expect_identical(gradient_at(c(0, 4), function(p) sum(pmax(log(p), 0))), c(0, 0.25))
  expect_identical(gradient_at(c(0, 4), function(p) sqrt(p)[2]), c(0, 0.25))
  expect_identical(gradient_at(0, function(p) sqrt(p)^2), NaN)
  expect_identical(gradient_at(0, function(p) sum(p^(0:2), 0^(p + 1), abs(p))), 1)
  expect_identical(gradient_at(c(2, 0, 3), function(p) prod(p)), c(0, 6, 0))
  expect_identical(gradient_at(c(2, 0, 3, 0), function(p) sum(cumprod(p))), c(1, 8, 0, 0))
  expect_identical(gradient_at(c(1, 3, 3), function(p) max(p)), c(0, 0.5, 0.5))
  expect_identical(gradient_at(0, function(p) dpois(0, p, TRUE) + dbinom(0, 3, p, TRUE)), -4)
  expect_identical(gradient_at(c(0, 1), function(p) pnorm(Inf, p[1], p[2])), c(0, 0))
  expect_equal(gradient_at(-40, function(p) pnorm(p, log.p = TRUE)), 40.024968847, tolerance = 1e-9)
  tails <- gradient_at(c(-800, 40), function(p) sum(plogis(p, log.p = TRUE)))
  expect_equal(log(tails), c(0, -40))
  expect_identical(gradient_at(c(1, 1, 4), function(p) sum(dist(p))), c(-1, -1, 2))
  # A residual of exactly 0 is no reason to lose its second derivative.
  expect_equal(c(gpuHessian(function(p) sum((exp(p) - 1)[1:2]^2))(c(0, 0))), c(2, 0, 0, 2))
  expect_equal(c(gpuHessian(function(p) prod(p))(c(0, 2))), c(0, 1, 1, 0))
  expect_error(gpuHessian(function(p) prod(p))(c(0, 0)), class = "gpumat_derivative_error")
})
