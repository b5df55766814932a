# What gpuGradient() and gpuHessian() take and give, and what they refuse.
skip_without_device()

x <- cbind(1, sin(1:30), cos((1:30)^2))
y <- (sin(3 * (1:30)) > 0) + 0
b <- c(0.3, -0.2, 0.5)
logistic_loss <- function(b, X = x) -sum(plogis((2 * y - 1) * X %*% b, log.p = TRUE))
logistic_slope <- c(crossprod(x, plogis(x %*% b) - y))

test_that("a gradient has the form of its argument, in every family and type", {
  gradient <- gpuGradient(logistic_loss)
  forms <- list(setNames(b, c("u", "v", "w")), matrix(b, dimnames = list(NULL, "b")))
  for (family in names(families)) {
    for (type in device_types(c("double", "float"))) {
      X <- wrap(x, family, type)
      for (given in c(forms, lapply(forms, wrap, family, type))) {
        got <- gradient(given, X)
        expect_equal(attr(got, "value"), logistic_loss(b), tolerance = 10 * tolerance_for(type))
        attr(got, "value") <- NULL
        expect_identical(list(class(got), typeof(got)), list(class(given), typeof(given)))
        want <- replace(to_base(given), 1:3, logistic_slope)
        expect_equal(to_base(got), want, tolerance = 10 * tolerance_for(type))
      }
    }
  }
})

test_that("it may be by a list, an array, whole numbers or nothing", {
  f <- function(p) sum(p$a^2 * p$rest[[1]]) + p$rest$c
  got <- gpuGradient(f)(list(a = vclVector(c(1, 2)), rest = list(3L, c = 1), unused = diag(2)))
  expect_identical(attr(got, "value"), 16)
  expect_identical(as.vector(got$a), c(6, 12))
  expect_identical(got[-1L], list(rest = list(5, c = 1), unused = matrix(0, 2, 2)))
  cube <- array(1:8, c(2, 2, 2))
  expect_identical(gpuGradient(function(p) sum(p^2))(cube), structure(2 * cube, value = 204))
  expect_identical(gpuGradient(function(p) sum(p))(double()), structure(double(), value = 0))
  expect_identical(gpuGradient(function(p) 3)(1:2), structure(c(0, 0), value = 3))
})

test_that("a Hessian is symmetric, named, and where its argument is", {
  weights <- c(dlogis(x %*% b))
  want <- crossprod(x, weights * x)
  hessian <- gpuHessian(logistic_loss)
  got <- hessian(c(u = b[1], v = b[2], w = b[3]))
  labels <- rep(list(c("u", "v", "w")), 2)
  expect_equal(got, structure(want, dimnames = labels, value = logistic_loss(b)))
  expect_identical(c(got), c(t(got)))
  on_device <- hessian(vclVector(b), vclMatrix(x))
  expect_s4_class(on_device, "vclMatrix")
  expect_equal(as.vector(on_device), c(want), tolerance = 1e-5)
  expect_identical(c(gpuHessian(function(p) sum(p))(b)), double(9))
  expect_output(print(hessian), "compiled Hessian of.*2 replayed")
})

test_that("a loop of descent needs one recording, and reads its data twice", {
  X <- vclMatrix(x)
  gradient <- gpuGradient(logistic_loss)
  p <- vclMatrix(0, 3, 1)
  for (i in 1:40) p <- p - 0.2 * gradient(p, X)
  expect_equal(as.vector(p), glm.fit(x, y, family = binomial())$coefficients, tolerance = 1e-4)
  counts <- derivative_counts(gradient)
  expect_identical(c(counts$replays, counts$recorded), c(40, 1))
  costs <- replay_costs(gradient, p, X)
  expect_lte(costs[["launches"]], 4)
  expect_identical(costs[c("uploads", "waits")], c(uploads = 0, waits = 1))
})

test_that("it follows branches, loops, defaults and outer variables", {
  power <- 2
  f <- function(p, turns = 3, start = p[1], how = c("add", "multiply")) {
    if (p[1] < 0) {
      return(-p[2])
    }
    how <- match.arg(how)
    for (i in seq_len(turns)) start <- if (how == "add") start + p[2]^power else start * p[2]
    start
  }
  for (gradient in list(gpuGradient(f), run_as_it_is(gpuGradient(f)))) {
    power <- 2
    expect_identical(gradient(c(1, 2)), structure(c(1, 12), value = 13))
    expect_identical(gradient(c(-1, 2)), structure(c(0, -1), value = -2))
    expect_identical(gradient(c(1, 2), how = "m"), structure(c(8, 12), value = 8))
    power <- 3
    expect_identical(gradient(c(1, 2), 1, 0), structure(c(0, 12), value = 8))
  }
})

test_that("the function's side effects happen as in one call of it", {
  local_handlers_seen()
  count <- 0
  last <- NULL
  notes <- new.env()
  frame <- data.frame(a = c(1, 2, 4), kind = c("u", "v", "u"))
  functions <- list(
    function(p) sum(p^2) * rnorm(1) / runif(1),
    function(p) {
      count <<- count + 1
      cat("at", p, sprintf("%.2f", sum(p)), "\n")
      message(format(print(p * 2)))
      if (any(p > 0)) warning("positive")
      sum(p^2)
    },
    function(p) {
      last <<- p^2
      notes$cubes <- p^3
      sum(last + notes$cubes)
    },
    function(p, ...) sum(model.matrix(~ a + kind, subset(frame, a > 0)) %*% p, ...)^2,
    function(p) sum(suppressWarnings(log(p)), sqrt(p), na.rm = TRUE),
    function(p) tryCatch(sum(chol(diag(p))), error = function(error) 100) + p[1],
    function(p) {
      stopifnot(is.numeric(p), isTRUE(all.equal(length(p), 3)))
      twice <- Vectorize(function(i) 2 * i)
      for (i in 1:2) count <- count + twice(i)
      sum(p) * count
    },
    function(p) stop("the user's own")
  )
  for (f in functions) {
    value_and_count <- function(f, read) {
      count <<- 0
      list(read(f(b)), count)
    }
    want <- observed(value_and_count(f, identity))
    for (derivative in list(gpuGradient(f), gpuHessian(f))) {
      got <- observed(value_and_count(derivative, function(found) attr(found, "value")))
      expect_equal(got, want, info = deparse1(f))
    }
    same_draws <- function(f) function(p) observed(c(f(p)))$result[[2L]]$value[[3L]]
    if (!identical(f, functions[[length(functions)]])) {
      count <- 0
      want <- by_differences(same_draws(f), b)
      expect_equal(same_draws(gpuGradient(f))(b), want, tolerance = 1e-7)
    }
  }
})

test_that("data that is changed later in the call does not change the derivative", {
  X <- vclMatrix(diag(2))
  corner <- block(X, 1, 1, 1, 1)
  f <- function(p) {
    before <- sum(X %*% p)
    corner[1, 1] <- 5
    before + sum(X %*% p)
  }
  expect_identical(c(gpuGradient(f)(c(1, 1))), c(6, 2))
})

test_that("a step without a rule is an error that names it", {
  method_of_mine <- function(x) UseMethod("method_of_mine")
  method_of_mine.default <- function(x) x^2
  stash <- NULL
  lines <- alist(
    Re(fft(p)), pgamma(1, p[1]), pchisq(1, p[1], ncp = 2), qr.Q(qr(p)), mean(p, trim = 0.2),
    rnorm(1, p[1]), besselK(1, p[1]), chol(diag(3) + p %o% p, pivot = TRUE), method_of_mine(p),
    eigen(rbind(p, 1:3, 3:1))$values, integrate(function(t) t^p[1], 0, 1)$value,
    as.numeric(format(p, digits = 15)), lm.fit(x, x %*% p)$coefficients, get("p"),
    tryCatch(approxfun(1:3, p)(2), error = function(error) 0), local(p), mean(p, 0.2),
    gpuGradient(function(q) sum(q^2))(p), rowSums(data.frame(p, p)), apply(p %o% p, 1, max, 0),
    rowRanks(p %o% p, ties.method = "average"), do.call("[", c(list(p %o% p), alist(, 1))),
    c(is.null(assign("stash", p^2, parent.env(environment()))), stash)
  )
  for (code in lines) {
    gradient <- gpuGradient(eval(bquote(function(p) sum(.(code)) + p[1])))
    expect_error(gradient(b), class = "gpumat_derivative_error", info = deparse1(code))
  }
  expect_error(gpuGradient(function(p) -pgamma(1, p[1]))(b), "`pgamma(1, p[1])`", fixed = TRUE)
  # It is no error if the value does not depend on it.
  expect_identical(c(gpuGradient(function(p) if (pgamma(1, p[1]^2) < 9) sum(p))(b)), c(1, 1, 1))
})

test_that("bad input is refused", {
  expect_refusals(alist(
    argument = gpuGradient(sum), argument = gpuHessian(1), argument = gpuGradient(function() 1),
    argument = gpuGradient(function(...) 1), argument = gpuGradient(function(p) p)(b),
    argument = gpuGradient(function(p) "a")(b), argument = gpuGradient(function(p) 1)("a"),
    argument = gpuGradient(function(p) 1)(1i), argument = gpuHessian(function(p) 1)(list(1))
  ))
})

test_that("it survives saving, and works beyond the budget", {
  gradient <- unserialize(serialize(gpuGradient(function(b, X) sum(tanh(X %*% b)^2)), NULL))
  large <- matrix(sin(1:60000), ncol = 3)
  want <- c(gradient(b, large))
  X <- vclMatrix(large)
  local_budget(3e5)
  expect_equal(c(gradient(b, X)), want, tolerance = 1e-4)
})

test_that("code may nest as deeply as people write it", {
  terms <- Reduce(function(sum, i) bquote(.(sum) + p^.(i)), 2:50, quote(p))
  expect_identical(c(gpuGradient(as.function(list(p = NULL, terms)))(1)), 1275)
  total <- function(f) sum(sapply(1:2, f))
  nested <- function(p) total(function(i) total(function(j) total(function(k) p * i * j * k)))
  expect_identical(c(gpuGradient(nested)(1)), 27)
})

test_that("the derivative of distances makes no matrix of pairs on the host", {
  x <- vclMatrix(sin(1:1200), 400, 3)
  gradient <- gpuGradient(function(p) sum(exp(-distance(x * p, x, "sqEuclidean"))))
  costs <- profile_costs(gradient(1))
  expect_lt(cost(costs, "upload", "bytes") + cost(costs, "download", "bytes"), 4 * 400^2)
})

test_that("a Cholesky factor's slope by halves is the same", {
  skip_without_double()
  withr::local_seed(1)
  r <- chol(crossprod(matrix(rnorm(220), 20)))
  g <- matrix(rnorm(121), 11)
  by_halves <- gpuCompile(function(g, r) cholesky_slope(g, r, least = 2L))
  expect_equal(by_halves(vclMatrix(g), vclMatrix(r))[], cholesky_slope(g, r))
  expect_equal(cholesky_slope(g, r, least = 2L), cholesky_slope(g, r))
})

test_that("squared distances have their slopes far from the origin, and beside an odd point", {
  skip_without_double()
  near <- matrix(sin(1:12), 6)
  for (x in list(near + 1e9, rbind(near, NA), rbind(near, 1e20))) {
    f <- function(x) sum(exp(-distance(x, x, "sqEuclidean")[1:6, 1:6]))
    gaps <- lapply(1:2, function(j) outer(x[1:6, j], x[1:6, j], "-"))
    weights <- exp(-gaps[[1]]^2 - gaps[[2]]^2)
    want <- sapply(gaps, function(gap) -4 * rowSums(weights * gap))
    expect_equal(gpuGradient(f)(vclMatrix(x))[][1:6, ], want, tolerance = 1e-12)
  }
})
