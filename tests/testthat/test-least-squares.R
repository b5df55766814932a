skip_on_cran()
skip_without_device()
skip_without_double()

cars_data <- function() {
  x <- model.matrix(~ wt + I(2 * wt) + factor(cyl) + hp, mtcars)
  list(
    X = x, Bare = unname(x[, -3]), Wide = x[1:4, ], y = stats::setNames(mtcars$mpg, rownames(x)),
    Y = as.matrix(mtcars[c("mpg", "qsec")]), full = mtcars$carb, some = mtcars$carb - 1,
    shift = mtcars$gear, I = matrix(c(rep(1L, 32), 1:32), 32)
  )
}

# What rounding leaves in an aliased column is arbitrary.
without_noise <- function(fit) {
  fit$qr$qr[-seq_len(fit$rank), ncol(fit$qr$qr)] <- 0
  fit$qr$qraux <- fit$qr$qraux[seq_len(fit$rank)]
  fit
}

test_that("lm.fit() and lm.wfit() give base R's list, without leaving the device", {
  local_blocked()
  expect_lines_like_base(c(cars_data(), tidy = without_noise), {
    tidy(lm.fit(X, y))
    lm.fit(Bare, unname(y), offset = shift)
    lm.fit(Bare, Y)
    lm.fit(Bare, Y[, 1, drop = FALSE], tol = 0.1)$coefficients
    lm.fit(I, 32:1)$coefficients
    lm.fit(Wide, y[1:4])[c("coefficients", "rank", "df.residual")]
    lm.fit(Bare * 0, y)[c("coefficients", "residuals", "rank")]
    tidy(lm.wfit(X, y, full, offset = shift))
    lm.wfit(Bare, Y, some)
    tidy(lm.wfit(X, y, some, shift))
    via_host(lm.fit(Bare[, 0], y))
    via_host(lm.wfit(Bare, y, full * 0))
    lm.fit(X, y, singular.ok = FALSE)
    lm.fit(X, y[-1])
    lm.fit(X, replace(y, 2, NA))
    lm.fit(X[0, ], numeric())
    lm.wfit(X, y, -full)
  })
})

test_that("a float is fitted in double", {
  local_blocked()
  data <- cars_data()
  x <- vclMatrix(data$X, type = "float")
  want <- stats::lm.fit(x[], data$y)
  expect_equal(lm.fit(x, data$y)$coefficients, want$coefficients, tolerance = 1e-12)
  got <- lm.fit(x, data$y)
  expect_true(is.vector(got$residuals))
  expect_s3_class(got$qr, "gpuQR")
})

test_that("a fit downloads three vectors, and not its decomposition", {
  local_blocked()
  downloaded <- function(rows) {
    x <- vclMatrix(noisy(rows, 3))
    y <- vclVector(rnorm(rows))
    cost(profile_costs(lm.fit(x, y)), "download", "bytes")
  }
  expect_identical(downloaded(5000) - downloaded(500), 3 * 8 * 4500)
})
