skip_without_device()
skip_on_cran()

special <- c(-Inf, -7.5, -2, -1, -0.5, 0, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 20, Inf, NaN, NA)
operators <- getGroupMembers("Ops", recursive = TRUE)

test_that("operators agree on every pair of special values", {
  pairs <- expand.grid(A = special, B = special)
  # Where NA meets NaN, base R leaves the result to the processor.
  pairs <- pairs[!(is.na(pairs$A) & is.na(pairs$B)), ]
  expect_lines_like_base(as.list(pairs),
    lines = calls_of(operators, f(A, B)), in_families = "vcl", types = c("double", "float")
  )
})

test_that("operators agree on integers and logicals, overflow included", {
  most <- .Machine$integer.max
  pairs <- expand.grid(
    A = c(-most, -7L, -1L, 0L, 1L, 2L, most, NA), B = c(-3L, -1L, 0L, 1L, 2L, NA)
  )
  data <- c(pairs, samples())
  expect_lines_like_base(data, lines = calls_of(operators, f(A, B)), in_families = "vcl")
  expect_lines_like_base(data, lines = calls_of(c("+", "/", "<", "&"), f(L, I), f(I, X), f(L, 2.5)))
  expect_lines_like_base(data, lines = calls_of(c("-", "+", "!", "abs", "sqrt"), f(L), f(I), f(Y)))
})

test_that("mathematical functions agree on special values", {
  functions <- c(
    grep("^cum", getGroupMembers("Math"), invert = TRUE, value = TRUE), "round", "signif", "is.na",
    "is.nan", "is.finite", "is.infinite", "plogis", "pnorm", "dnorm", "Re", "Im", "Mod", "Arg"
  )
  data <- list(A = special)
  lines <- calls_of(setdiff(functions, "Arg"), f(A))
  expect_lines_like_base(data, lines = lines, in_families = "vcl", types = c("double", "float"))
  expect_lines_like_base(samples(), lines = calls_of(c("floor", "sign", "is.na", "is.nan"), f(I)))
  expect_lines_like_base(samples(), lines = calls_of("Arg", f(X)))
})

test_that("functions of several numbers agree", {
  set.seed(1)
  ties <- c(0.25, if (has_double()) c(0.15, 0.35, 2.675))
  data <- c(samples(), list(A = special, R = as_real(c(rnorm(200) * 10^(-4:5), ties))))
  expect_lines_like_base(data, in_families = "vcl", {
    round(R, 1)
    round(R, 2)
    round(R, -2)
    round(Y, 0:1)
    signif(R, 3)
    log(abs(Y), 3)
    log(A, base = 2)
    log(abs(X), abs(x))
    pnorm(A * 20, log.p = TRUE)
    pnorm(Y, 1, 2, lower.tail = FALSE)
    pnorm(0.5, Y, 0:3)
    pnorm(1, 0, A)
    plogis(A * 100, log.p = TRUE, lower.tail = FALSE)
    plogis(x, V, 2)
    dnorm(x, Y, 2)
    dnorm(A, 1, 2, log = TRUE)
    dnorm(1, 1, A)
    dnorm(Z)
  })
})

test_that("recycling, its warnings and its errors are base R's", {
  expect_lines_like_base(samples(), on_host = "NULL", lines = calls_of(
    c("-", ">="), f(X, x), f(x, X), f(X, V), f(V, X), f(X, U), f(X, 1:3), f(1:3, V), f(V, U),
    f(X, Q), f(t(X), Y), f(U, x), f(X, 1:40), f(O, U), f(U, O), f(O, 1), f(E, 1), f(E, 1:2),
    f(X, Z), f(Z, 1), f(E, Z), f(O, Z), f(X, NULL), f(t(X), t(x)), f(t(X), U), f(t(Y), t(X))
  ))
})

test_that("names and other attributes flow as in base R", {
  expect_lines_like_base(samples(), lines = calls_of(
    c("*", "=="), f(Y, X), f(X, Y), f(V, 2), f(1:5, V), f(V, 1:10), f(X, V), f(scale(Y), 2),
    f(X, Y[]), f(w(1:5), V[])
  ))
})

test_that("pmax, pmin and ifelse agree", {
  lines <- calls_of(
    c("pmax", "pmin"), f(N, 0), f(0, N), f(N, 0, na.rm = TRUE), f(Y, x, V), f(V, X), f(I, L),
    f(X, 1:3), f(Z, 1), f(X), f(c(1, NA), 0, na.rm = TRUE)
  )
  expect_lines_like_base(samples(), on_host = "X, 1:3|Z", lines = lines)
  expect_lines_like_base(samples(), {
    ifelse(Y > 0, X, 0.1 * x)
    ifelse(L, I, 0L)
    ifelse(N, 1:3, U)
    ifelse(V > -9, 1L, stop("unused"))
    via_host(ifelse(V > 0, "up", "down"))
    ifelse(x > 0, X, 0)
    ifelse(E > 0, 1, 2)
    ifelse(TRUE, 1, stop("unused"))
  })
})

test_that("sweep, scale, outer and kronecker agree", {
  expect_lines_like_base(samples(), {
    sweep(Y, 2, U)
    sweep(Y, 1, V, "/")
    sweep(I, 2, 1:4, `*`)
    sweep(X, 2, 3, pmax)
    sweep(t(X), 2, colMeans(t(X)), ">")
    via_host(sweep(X, 2, 1:3))
    via_host(sweep(X, 2, 1:4, function(a, b) a - b^2))
    scale(Y)
    scale(N[, -2], scale = FALSE)
    scale(I, center = FALSE)
    scale(X, 1:4, U)
    scale(V)
    scale(X, 1:3)
    outer(V, U)
    outer(w(1:3), 1:2)
    outer(1:3, V, "-")
    outer(U, U, pmin)
    via_host(outer(U, V, function(a, b) a + 2 * b))
    via_host(outer(Q, 1:2))
    outer(Z, U, "+")
    kronecker(Q, Y)
    kronecker(diag(2), I, "+")
    kronecker(I, J)
    via_host(kronecker(U, Q))
    Q %x% diag(2)
  })
})

test_that("results keep the family and promote the type", {
  made <- function(family, type) wrap(matrix(1, 2, 2), family, type)
  expect_s4_class(made("gpu", "float") + 1, "fgpuMatrix")
  expect_s4_class(matrix(1, 2, 2) * made("gpu", "float"), "fgpuMatrix")
  expect_s4_class(made("gpu", "float") + made("vcl", "double"), real_class("vclMatrix"))
  expect_s4_class(made("vcl", "integer") + made("gpu", "float"), "fvclMatrix")
  expect_s4_class(made("gpu", "integer") / 2L, real_class("gpuMatrix"))
  expect_s4_class(vclVector(1:2) > made("gpu", "float"), "lvclMatrix")
  expect_s4_class(scale(made("gpu", "float")), "fgpuMatrix")
  expect_s4_class(outer(vclVector(1:2, type = "float"), c(1.5, 2), "+"), "fvclMatrix")
  expect_error(
    made("vcl", "float") + matrix(1, 3, 2), "2 x 2 .* 3 x 2", class = "gpumat_shape_error"
  )
})

test_that("a result takes the labels of the first operand that has its shape", {
  data <- list(
    X = matrix(1:4 + 0, 2, dimnames = list(side = c("a", "b"), NULL)), Z = diag(2),
    Y = matrix(4:1 + 0, 2, dimnames = list(NULL, c("u", "v"))), V = c(p = 1, q = 2), U = 3
  )
  expect_lines_like_base(data, {
    list(X + Y, Y > X, Z - Y, V * Z, V * X, -V, sqrt(X), is.na(Y), c(r = 1) + V, U + c(r = 1))
    list(pmax(X, 2), pmin(U, c(r = 1)), Z * c(a = 1, b = 2, c = 3, d = 4), V + 1:4)
  })
})

test_that("one value on the device is swept out of every column", {
  x <- matrix(1:6, 2)
  expect_same(sweep(vclMatrix(x), 2, vclVector(5L)), x - 5L)
})
