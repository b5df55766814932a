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
summaries <- list(
  "0" = alist(
    scale(X)[, ], scale(X, FALSE)[, ], cor(X), cor(H, use = "pairwise"), cor(H, use = "complete"),
    cor(X[, 1:2], X), cor(S)
  ),
  "1" = alist(
    mean(X), mean(H, na.rm = TRUE), colMeans(X), rowMeans(X), sum(X[, 4, drop = FALSE]),
    cumsum(X[, 4, drop = FALSE])[40], sd(X), colSds(H, na.rm = TRUE), rowSds(X / 2),
    attr(scale(X), "scaled:scale"), norm(X / 64, "F"), prcomp(X / 64)$sdev, distances(X / 8),
    distances(X / 16, "manhattan"), distances(X / 2, "maximum"), apply(X, 2, sd),
    distances(X / 8, "minkowski", p = 7), mean(S), colMeans(S), colSds(S), sd(S),
    apply(A, 2:3, mean), apply(A, 3, sd), rowMeans(A, dims = 2), mean(S, 0.25)
  ),
  "2" = alist(cov(X), colVars(X), var(c(X)), cov(H, use = "pairwise"), cov(S), rowVars(S))
)

order_statistics <- list(
  "0" = alist(order(X), rank(X), cor(X, method = "spearman"), findInterval(X, sort(X))),
  "1" = alist(
    median(X), quantile(X, 1:9 / 10), colMedians(X), colQuantiles(H, na.rm = TRUE), mad(X / 2),
    rowMads(X / 2), colMads(X / 2), apply(A, 3, median), colDiffs(X / 2), colCumsums(X / 256)
  )
)

groups <- list(
  "0" = alist(proportions(X / 256, 2), cut(X, 3, FALSE), cov.wt(X, 1:40, TRUE)$cor),
  "1" = alist(
    tapply(X, c(col(m)), mean), ave(c(X), c(col(m))), weighted.mean(X, seq_along(m)), mean(X, 0.1),
    colWeightedMeans(X, 1:40), colWeightedSds(X, 1:40), colIQRs(X / 2), colMedians(S),
    apply(X, 2, function(v) mean(v[-1]) / 2 - sd(v) / 2)
  ),
  "2" = alist(cov.wt(X, 1:40)$cov, tapply(X, c(col(m)), var))
)

transforms <- list(
  "0" = alist(Arg(Z), Z / Conj(Z), acf(X, 2, plot = FALSE)$acf),
  "1" = alist(
    fft(X / 512), mvfft(X[1:37, ] / 256, TRUE), mvfft(P / 2), fft(t(P) / 4), Mod(Z / 2), mean(Z),
    convolve(drop(X[, 1, drop = FALSE]), wave),
    convolve(drop(X[, 1, drop = FALSE]), wave[1:2], type = "open"), colMeans(cbind(Z)),
    filter(X / 4, c(0.5, -0.25), "recursive"), filter(X / 2, c(1, -1), circular = TRUE)
  ),
  "2" = alist(convolve(X[, 2] / 8, X[, 3] / 8), Z * Z, acf(X, 2, "cov", FALSE)$acf)
)

batches <- list(
  "0" = alist(batchSolve(Q, Q / 2), abs(batchEigen(Q / 2)$vectors), batchDeterminant(Q)$sign),
  "1" = alist(batchEigen(Q / 2)$values, batchProduct(Q, diag(3)), batchSolve(diag(3) + 1, Q)),
  "2" = alist(batchCrossprod(Q))
)

chains <- list(
  "1" = alist(
    gpuCompile(function(x) crossprod(x, sign(x %*% diag(4)[, 3])) / 2)(X[rep(1:40, 16), ] / 1024),
    gpuCompile(function(x) rowSums(abs(x %*% diag(4) / 8)))(X)
  ),
  "2" = alist(gpuCompile(function(x) crossprod(x, x %*% rep(1 / 64, 4)))(X))
)

points <- list(
  "0" = alist(
    gpuKnn(X / 4, 2)$index, gpuKmeans(X, X[c(1, 2, 40), ])$cluster,
    withr::with_seed(1, gpuKmeans(X / 4, 3)$cluster)
  ),
  "1" = alist(
    gpuKnn(X / 4, 2)$distance, gpuKmeans(X, X[c(1, 2, 40), ])$centers, gpuSvd(X / 64, 2)$d,
    prcomp(S / 64, rank. = 1)$sdev
  ),
  "2" = alist(unlist(gpuKmeans(X, X[c(1, 2, 40), ])[c("withinss", "totss")]))
)

# Base R cannot do these for subnormal numbers either.
factorisations <- list(
  "0" = alist(
    lm.fit(X[, 1:3] / 64, X[, 4] / 64)$coefficients,
    lm.wfit(X[, 1:3] / 64, X[, 4] / 64, rep(1:2, 20))$coefficients
  ),
  "0.5" = alist(batchChol(Q)),
  "1" = alist(lm.fit(m[, 1:3] + 0 * X[, 1], X[, 4] / 64)$residuals),
  "-1" = alist(gpuGlmFit(X[, 1:3] / 64, m[, 4] > 0, family = binomial())$coefficients / 256)
)

# P has a pulse, and a chirp whose convolution is far larger than its transform.
plain <- list(
  X = m, H = holed, S = mostly_zero, A = array(m, c(10, 4, 4)), Z = m[, 2] + 1i * m[, 4],
  P = cbind(c(7, double(36)), round(8 * exp(1i * pi * (0:36)^2 / 37)) / 8),
  Q = array(c(7, 3, 2, 3, 6, -1, 2, -1, 5), c(3, 3, 2))
)
helpers <- list(
  distances = function(x, ...) as.vector(as.dist(dist(x, ...))), wave = rep(c(1, -1) / 8, 20)
)

# The answers at an ordinary size are base R's, or for gpumat's own functions the device's. The
# scale is a power of two.
expect_right_at_every_size <- function(lines, type, least = -Inf) {
  exponents <- exponents[[type]][exponents[[type]] > if (is_llvmpipe()) -120 else least]
  data <- lapply(exponents, function(exponent) {
    data <- lapply(plain, function(x) wrap(x * 2^exponent, type = type))
    c(replace(data, "S", list(vclSparseMatrix(data$S))), helpers)
  })
  for (degree in as.numeric(names(lines))) {
    powers <- degree * exponents
    most <- largest_exponent[[type]] - if (degree == 2) 8 else 3
    for (code in lines[[as.character(degree)]]) {
      want <- as.vector(eval(code, c(plain, helpers)))
      for (i in which(abs(powers) <= most)) {
        got <- as.vector(eval(code, data[[i]])) / 2^powers[i]
        info <- paste(deparse1(code), "at 2 ^", exponents[i])
        expect_equal(got, want, tolerance = 100 * tolerance_for(type), info = info)
      }
    }
  }
}

topics <- c("summaries", "order_statistics", "groups", "transforms", "batches", "chains", "points")

for (type in device_types()) {
  for (topic in topics) {
    test_that(paste(topic, "are right wherever their answers fit, in", type), {
      skip_if_not_installed("matrixStats")
      expect_right_at_every_size(get(topic), type)
    })
  }
  test_that(paste("factorisations are right for all normal numbers, in", type), {
    expect_right_at_every_size(factorisations, type, least = -1022)
  })
}

# From the least normal number of the type to nearly the greatest.
sizes_of <- function(type) {
  top <- largest_exponent[[type]]
  exponents <- c(2 - top, -top / 2 - 3, -top / 4, 0, top / 4, top / 2, top - 10)
  c(1.25 * 2^exponents, 15 / 8 * 2^(top - 1))
}

# Wherever `want` fits the type. A complex number is judged as a whole.
expect_near_where_it_fits <- function(got, want, type, info) {
  sizes <- range(sizes_of(type))
  tolerance <- c(double = 1e-9, float = 1e-3)[[type]]
  errors <- Mod(got[] / 4 - want / 4) / pmax(Mod(want / 4), sizes[1L] / tolerance)
  fits <- which(pmax(abs(Re(want)), abs(Im(want))) <= sizes[2L])
  wrong <- fits[is.na(errors[fits]) | errors[fits] > tolerance]
  text <- sprintf("%s gives %s for %s", info, format(got[wrong[1L]][]), format(want[wrong[1L]]))
  expect(length(fits) > 0L && length(wrong) == 0L, text)
}

for (type in device_types()) {
  test_that(paste("complex functions are right all over the plane, in", type), {
    skip_on_llvmpipe()
    # At the last, cosh() overflows but half of it does not.
    parts <- c(sizes_of(type), 1, round(8 * largest_exponent[[type]] * log(2) + 7) / 8)
    z <- c(outer(c(parts, -parts), c(parts, -parts) * 1i, "+"))
    x <- wrap(z, type = type)
    for (name in c("sqrt", "exp", "log", "sin", "cosh", "tan", "asin", "acos", "atan", "asinh")) {
      expect_near_where_it_fits(get(name)(x), suppressWarnings(get(name)(z)), type, name)
    }
    expect_near_where_it_fits(x / (1 + 1i), z / 4 / (1 + 1i) * 4, type, "a quotient")
  })

  test_that(paste("distributions are right at every scale, in", type), {
    skip_on_llvmpipe()
    s <- rep(sizes_of(type), each = 8)
    x <- rep(sizes_of(type), 8)
    top <- max(x)
    is_small <- x / s < 1e-20 & s < top
    # R's own functions overflow for some of these, so they are given the standard law.
    cases <- alist(
      pnorm(-x, sd = s, log.p = TRUE) ~ pnorm(-x / s, log.p = TRUE),
      pnorm(x, -top, s, FALSE, TRUE) ~ pnorm(x / s + top / s, 0, 1, FALSE, TRUE),
      dnorm(x, sd = s, log = TRUE) ~ dnorm(x / s, log = TRUE) - log(s),
      dnorm(16 * s[s < 2], sd = s[s < 2]) ~ exp(dnorm(16, log = TRUE) - log(s[s < 2])),
      dlogis(x, -top, s, TRUE) ~ dlogis(x / s + top / s, log = TRUE) - log(s),
      qnorm(0.875, -top, s) ~ (qnorm(0.875) * (s / 2) - top / 2) * 2,
      qlogis(0.875, -top, s) ~ (qlogis(0.875) * (s / 2) - top / 2) * 2,
      dexp(128 * s[s < 2], 1 / s[s < 2]) ~ exp(-128 - log(s[s < 2])),
      pexp(x[is_small], 1 / s[is_small], log.p = TRUE) ~ (log(x) - log(s))[is_small],
      pgamma(x[is_small], 2, scale = s[is_small], log.p = TRUE) ~
        (2 * (log(x) - log(s)) - log(2))[is_small],
      qgamma(x[x < 1e-9], 0.5, scale = top) ~ (x * top * x / 4 * pi)[x < 1e-9],
      dcauchy(s, 0, s, TRUE) ~ -log(2 * pi) - log(s),
      pweibull(x, 0.5, s, FALSE, TRUE) ~ -sqrt(x) / sqrt(s),
      besselK(s, 0.5, TRUE) ~ sqrt(pi / 2) / sqrt(s),
      besselI(s, 0.5, TRUE) ~ -expm1(-2 * s) / sqrt(2 * pi) / sqrt(s),
      lbeta(s, 1) ~ -log(s),
      pt(0.75, s[s > 1]) ~ pt(0.75, s[s > 1]),
      dt(0.75, s[s > 1]) ~ dt(0.75, pmin(s[s > 1], 1e30))
    )
    local_floats_kept()
    # Picked cells would be plain.
    on_device <- list(
      x = wrap(x, type = type), s = wrap(s, type = type),
      `[` = function(v, i) wrap(v[i], type = type)
    )
    for (case in cases) {
      got <- eval(case[[2L]], on_device)
      expect_near_where_it_fits(got, eval(case[[3L]]), type, deparse1(case[[2L]]))
    }
    drawn <- vclRandom(100, 1, type = type, min = -top, max = top)[] / top
    expect_true(all(abs(drawn) < 1) && min(drawn) < -0.5 && max(drawn) > 0.5)
  })
}

test_that("columns of opposite extremes do not spoil each other's transforms", {
  skip_on_llvmpipe()
  scales <- rep(2^(c(1, -1) * (largest_exponent[[real_type()]] - 4)), each = 37)
  got <- mvfft(wrap(plain$P[, 2] * matrix(scales, 37), type = real_type()))[] / scales
  expect_equal(got, mvfft(plain$P[, c(2, 2)]), tolerance = 100 * tolerance_for(real_type()))
})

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
    got <- dist(vclMatrix(ends, type = "float"), method)[1]
    expect_equal(got, c(dist(ends, method)), tolerance = 1e-5)
  }
})
