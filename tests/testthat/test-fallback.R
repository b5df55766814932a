skip_without_device()
skip_on_cran()

test_that("base functions without a device method give base R's answer", {
  expect_lines_like_base(samples(), in_families = "vcl", on_host = "", {
    list(sort(X), sort(V, decreasing = TRUE), order(U), order(U, -U), rank(V), rev(X))
    list(quantile(X, 0.3), median(N, na.rm = TRUE), IQR(X), mad(X), fivenum(U))
    list(unique(J), duplicated(round(V)), anyDuplicated(U), table(J), tabulate(abs(J)), rle(U))
    list(diff(V), diff(Y, 2), cut(U, 2), findInterval(U, -4:0), split(V, V > 0), pretty(X))
    list(format(V), toString(U), paste(U), nchar(U), formatC(U))
    list(match(U, -1), -2 %in% U, setdiff(U, -1), union(U, 1), factor(U))
    list(
      apply(Y, 1, median), apply(X, 2, range), apply(X, 1:2, abs), sapply(V, abs), Reduce(`+`, U)
    )
    list(tapply(V, V > 0, sum), mapply(max, U, 1:4), vapply(U, sign, 0), ave(U, c(1, 1, 2, 2)))
    list(matrix(X, 2), array(U, c(2, 1, 2)), aperm(Y), row(X), col(X), rownames(Y), seq_along(V))
    list(var(V), var(X), sd(X), cov(X, x), cor(x, Y), cov2cor(crossprod(Q)), weighted.mean(U, 1:4))
    list(solve(Q), solve(Q[], U), det(Q), chol(crossprod(X)), svd(X)$d, eigen(crossprod(X))$values)
    list(
      qr.solve(Q, 1:4), backsolve(Q, U), as.dist(Q)[1:3], dist(X)[1:3], prcomp(X)$sdev,
      mahalanobis(X, U[], diag(4))
    )
    list(lm.fit(X, V)$coefficients, t.test(V)[c("p.value", "data.name")], na.omit(N), density(U)$y)
    list(atan2(X, x), choose(5, J), qnorm(plogis(V)), dbinom(1, 2, plogis(X)), fft(U), pt(V, 3))
    list(append(U, 1, 2), replace(V, 1, 0), rep_len(U, 6), prop.table(abs(X), 1), zapsmall(X))
    list(
      X + 1i, U == "-1", U * array(1:8, c(2, 2, 2)), U + ts(1:4), which(V %in% 0), cumsum(rev(U))
    )
    list(cov.wt(X)$cov, kappa(Q), toeplitz(U), embed(U, 2), ecdf(U)(-2))
    list(
      as.table(Y), margin.table(Y, 1), colnames(X, FALSE), nlevels(U), trimws(U),
      jitter(U, 0, 0) * 0
    )
  })
})

test_that("the option and the profile expose a fallback", {
  x <- vclMatrix(whole(5, 4))
  costs <- gpuProfile(density(x))
  expect_identical(costs$op[costs$phase == "host"], "density")
  expect_identical(cost(costs, "host", "bytes"), 20 * real_bytes())
  withr::local_options(gpumat.fallback = "warn")
  expect_warning(format(x), "`format`", class = "gpumat_warning")
  expect_warning(apply(x, 1, toString), "`apply`", class = "gpumat_warning")
  withr::local_options(gpumat.fallback = "error")
  expect_error(pretty(x), class = "gpumat_fallback_error")
  expect_identical(pretty(x[]), pretty(as.matrix(x)))
  withr::local_options(gpumat.fallback = "never")
  expect_error(pretty(x), class = "gpumat_argument_error")
})

test_that("every trip has a reason, and each policy minds those that it should", {
  skip_if_not_installed("Matrix")
  x <- vclMatrix(diag(200) + 1)
  s <- vclSparseMatrix(diag(3))
  with_option <- function(code, ...) withr::with_options(list(...), code)
  without_room <- function(code) {
    local_budget(1)
    gpuMemoryLimit(5e4 * real_bytes())
    with_option(code, gpumat.engine = "tiled")
  }
  trips <- alist(
    "order: no method" = order(x, rep("a", length(x))), "lm: foreign read" = lm(1:200 ~ abs(x)),
    "base R: foreign read" = c(0, x + 0), "qr: too large" = without_room(qr(x)),
    "chol: unusual input" = with_option(chol(x, pivot = TRUE), gpumat.engine = "tiled"),
    "chol: host engine" = with_option(chol(x), gpumat.engine = "host"),
    "ilu0: sparse" = gpuSolve(s, 1:3, "gmres", "ilu0"), "summary: display" = summary(x),
    "kmeans: package's copy" = kmeans(x, 1)
  )
  scope <- as.list(environment())
  for (name in names(trips)) {
    run <- function(policy) {
      with_option(eval(trips[[name]], scope, globalenv()), gpumat.fallback = policy)
    }
    costs <- gpuProfile(run("allow"))
    expect_identical(with(costs, paste0(op, ": ", reason)[nzchar(reason)]), name)
    expect_error(run("strict"), sub(":.*", "", name), class = "gpumat_fallback_error")
    is_fallback <- grepl("no method|foreign", name)
    expect_identical(inherits(try(run("error"), TRUE), "try-error"), is_fallback, info = name)
  }
})

test_that("a few values, an explicit copy and a small factorisation pass even when strict", {
  withr::local_options(gpumat.fallback = "strict")
  x <- vclMatrix(diag(200) + 1)
  expect_identical(sprintf("%.0f", colSums(x))[1], "201")
  expect_identical(c(median(x[]), median(as.matrix(x)), .subset2(x, 1)), c(1, 1, 2))
  expect_equal(solve(x[1:2, 1:2], 1:2)[], c(0, 1))
})

test_that("an error in the user's function keeps its class", {
  fail <- function(row) stop(errorCondition("x", class = "mine"))
  expect_identical(class(expect_error(apply(vclMatrix(1), 1, fail)))[1L], "mine")
})

test_that("a matrix from a fallback goes back to its operand's family and type", {
  expect_s4_class(solve(gpuMatrix(diag(2), type = "float")), "fgpuMatrix")
  expect_s4_class(cor(vclMatrix(matrix(c(1L, 2L, 4L, 3L, 1L, 1L), 3))), real_class("vclMatrix"))
})

test_that("plots keep their labels", {
  heights <- vclVector(c(1, 2, 2, 3))
  expect_identical(hist(heights, plot = FALSE)$xname, "heights")
})
