skip_on_cran()
skip_without_device()

fitted_with_warnings <- function(call, method) {
  call$method <- method
  said <- character()
  fit <- withCallingHandlers(eval(call, globalenv()), warning = function(warning) {
    said <<- c(said, sub("^(glm.fit|gpuGlmFit): ", "", conditionMessage(warning)))
    invokeRestart("muffleWarning")
  })
  list(fit = fit, said = setdiff(said, "NaNs produced"))
}

expect_like_glm <- function(call, tolerance = 1e-8) {
  call <- substitute(call)
  want <- fitted_with_warnings(call, "glm.fit")
  got <- withr::with_options(
    list(gpumat.fallback = "strict"), fitted_with_warnings(call, gpuGlmFit)
  )
  # What rounding leaves in an aliased column is arbitrary.
  is_full <- !anyNA(coef(want$fit))
  others <- c("call", "method", "control", "family", if (!is_full) c("qr", "R"))
  parts <- setdiff(names(want$fit), others)
  expect_identical(names(got$fit), names(want$fit))
  if (!is.null(got$fit$qr)) got$fit$qr <- to_base(got$fit$qr)
  expect_equal(got$fit[parts], want$fit[parts], tolerance = tolerance, info = deparse1(call))
  expect_identical(got$said, want$said)
}

test_that("every standard family and link gives glm.fit()'s result", {
  skip_without_double()
  local_blocked()
  expect_like_glm(glm(mpg ~ wt + I(2 * wt) + hp, gaussian, mtcars, weights = carb - 1))
  expect_like_glm(glm(case ~ spontaneous + induced + education, binomial, infert))
  expect_like_glm(glm(cbind(ncases, ncontrols) ~ agegp + alcgp, binomial("probit"), esoph))
  expect_like_glm(glm(factor(am) ~ wt, quasibinomial("cloglog"), mtcars))
  expect_like_glm(glm(am ~ wt, binomial("cauchit"), mtcars, mustart = rep(0.4, 32)))
  expect_like_glm(
    glm(case ~ spontaneous + induced, binomial("log"), infert, start = c(-2, 0.1, 0.1))
  )
  expect_like_glm(glm(carb ~ hp + offset(log(gear)), poisson, mtcars))
  expect_like_glm(glm(breaks ~ wool * tension - 1, quasipoisson("sqrt"), warpbreaks))
  expect_like_glm(glm(Ozone ~ Wind + Solar.R, Gamma, airquality, na.action = na.exclude))
  expect_like_glm(glm(mpg ~ wt, inverse.gaussian, mtcars, etastart = 1 / mpg^2))
})

test_that("it warns, shortens its steps and fails where glm.fit() does", {
  skip_without_double()
  local_blocked()
  expect_like_glm(glm(wt > 3.3 ~ wt, binomial, mtcars), 1e-4)
  expect_like_glm(glm(carb ~ hp, poisson, mtcars, control = list(maxit = 2)))
  expect_like_glm(glm(am ~ wt, binomial("log"), mtcars, start = c(-1, 0), maxit = 3))
  expect_like_glm(glm(carb - 1 ~ hp, poisson("identity"), mtcars, start = c(1, 0.01), maxit = 3))
  x <- cbind(1, mtcars$wt)
  failing <- alist(
    numeric = gpuGlmFit(x, mtcars$am, family = binomial("log")),
    numeric = gpuGlmFit(x, mtcars$am, family = binomial("log"), start = c(1, 1)),
    numeric = gpuGlmFit(cbind(x, 2), mtcars$mpg, singular.ok = FALSE),
    numeric = gpuGlmFit(replace(x, 3, NA), mtcars$mpg),
    numeric = gpuGlmFit(x, replace(mtcars$mpg, 3, NA)),
    argument = gpuGlmFit(x, mtcars$mpg, family = binomial()),
    argument = gpuGlmFit(x, mtcars$mpg, family = "binomial"),
    argument = gpuGlmFit(x, mtcars$mpg, -mtcars$wt),
    numeric = gpuGlmFit(x, mtcars$mpg, start = c(NA, 1)),
    shape = gpuGlmFit(x, NULL), shape = gpuGlmFit(x, mtcars$mpg, double()),
    shape = map_op("ifelse", vclMatrix(x) > 0, double(), 0, extents = dim(x)),
    shape = gpuGlmFit(x, x), shape = gpuGlmFit(x, 1:3), shape = gpuGlmFit(x, mtcars$mpg, start = 1)
  )
  suppressWarnings(expect_refusals(failing))
})

test_that("any other family works, and a changed one is not taken for its namesake", {
  skip_without_double()
  local_blocked()
  expect_like_glm(glm(carb ~ hp, quasi(power(1 / 3), "mu^2"), mtcars))
  expect_like_glm(glm(carb ~ hp, replace(poisson(), "dev.resids", Gamma()["dev.resids"]), mtcars))
  expect_like_glm(glm(mpg ~ wt, replace(quasi(), "dev.resids", list(function(y, mu, wt) {
    (y - mu)^2 - 100
  })), mtcars))
  expect_like_glm(glm(mpg ~ 0 + offset(wt), gaussian, mtcars))
  expect_like_glm(glm(mpg ~ wt + hp + qsec, gaussian, mtcars[1:3, ]))
})

test_that("the methods of glm objects work on the result, in every type", {
  local_blocked()
  want <- glm(case ~ spontaneous + induced, binomial, infert)
  uses <- function(fit) {
    list(
      coef(summary(fit)), predict(fit, infert[1:5, ], se.fit = TRUE), cooks.distance(fit),
      anova(fit)$Deviance, confint.default(fit), AIC(fit)
    )
  }
  withr::local_pdf(NULL)
  for (type in device_types()) {
    withr::local_options(gpuR.default.type = type)
    got <- update(want, method = gpuGlmFit)
    expect_equal(uses(got), uses(want), tolerance = if (type == "float") 1e-3 else 1e-10)
    expect_silent(plot(got))
  }
})

test_that("more iterations move no more of the data, and long fits show progress", {
  skip_without_double()
  local_blocked()
  withr::local_seed(1)
  x <- vclMatrix(noisy(4000, 3))
  y <- rbinom(4000, 1, 0.5)
  fit <- function(maxit) gpuGlmFit(x, y, family = binomial(), control = list(1e-30, maxit))
  moved <- function(maxit) {
    costs <- profile_costs(suppressWarnings(fit(maxit)))
    cost(costs, "download", "bytes") + cost(costs, "upload", "bytes")
  }
  expect_lt(moved(3) - moved(1), 4000)
  withr::local_options(gpumat.progress = 0)
  drawn <- capture.output(invisible(suppressWarnings(fit(2))), type = "message")
  expect_match(paste(drawn, collapse = ""), " 50%")
})

test_that("it fits a matrix beyond the budget, and one on a cluster", {
  x <- model.matrix(~ spontaneous + induced + I(2 * induced), infert)
  weights <- rep_len(0:3, nrow(x))
  table_of <- function(f, x) {
    fit <- f(x, infert$case, weights, family = binomial())
    coef(suppressWarnings(stats::summary.glm(fit)))
  }
  want <- table_of(stats::glm.fit, x)
  tolerance <- if (has_double()) 1e-10 else 1e-3
  distributed <- clusterMatrix(local_cluster("PSOCK"), x)
  expect_equal(table_of(gpuGlmFit, distributed), want, tolerance = tolerance)
  local_budget(6000)
  expect_equal(table_of(gpuGlmFit, gpuMatrix(x)), want, tolerance = tolerance)
})

test_that("a fit to bands of rows has R and the effects, and refuses what needs Q", {
  withr::local_seed(1)
  x <- cbind(1, noisy(3000, 2))
  y <- rpois(3000, 2)
  want <- stats::glm.fit(x, y, family = poisson())
  tolerance <- if (has_double()) 1e-8 else 1e-3
  distributed <- clusterMatrix(local_cluster("PSOCK"), x)
  streamed <- gpuWrite(vclMatrix(x), withr::local_tempfile())
  local_budget(1e5)
  for (design in list(distributed, streamed)) {
    fit <- structure(gpuGlmFit(design, y, family = poisson()), class = c("glm", "lm"))
    expect_equal(abs(base::qr.R(fit$qr)), abs(qr.R(want$qr)), tolerance = tolerance)
    expect_length(fit$effects, 3000)
    squares <- function(effects) c(unname(effects[1:3])^2, sum(effects[-(1:3)]^2))
    expect_equal(squares(fit$effects), squares(want$effects), tolerance = tolerance)
    leverages <- as.vector(rowSums((design %*% solve(fit$R))^2)) * fit$weights
    expect_equal(leverages, hat(want$qr), tolerance = tolerance)
    expect_output(str(fit), "qraux")
    expect_refusals(alist(
      argument = hat(fit$qr), argument = hatvalues(fit), argument = cooks.distance(fit),
      argument = qr.Q(fit$qr), argument = qr.X(fit$qr), argument = qr.resid(fit$qr, y),
      argument = qr.coef(fit$qr, y), argument = qr.qty(fit$qr, vclVector(y)),
      argument = solve(fit$qr, y)
    ))
  }
})
