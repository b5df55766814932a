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
      qr.solve(Q, 1:4), backsolve(Q, U), as.dist(dist(X))[1:3], prcomp(X)$sdev,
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
  costs <- gpuProfile(sort(x))
  expect_identical(costs$op[costs$phase == "host"], "sort")
  expect_identical(cost(costs, "host", "bytes"), 160)
  withr::local_options(gpumat.fallback = "warn")
  expect_warning(quantile(x), "`quantile`", class = "gpumat_warning")
  expect_warning(apply(x, 1, median), "`apply`", class = "gpumat_warning")
  withr::local_options(gpumat.fallback = "error")
  expect_error(median(x), class = "gpumat_fallback_error")
  expect_identical(median(x[]), median(as.matrix(x)))
  withr::local_options(gpumat.fallback = "never")
  expect_error(median(x), class = "gpumat_argument_error")
})

test_that("a matrix from a fallback goes back to its operand's family and type", {
  expect_s4_class(solve(gpuMatrix(diag(2), type = "float")), "fgpuMatrix")
  expect_s4_class(cor(vclMatrix(matrix(c(1L, 2L, 4L, 3L, 1L, 1L), 3))), "dvclMatrix")
})

test_that("plots keep their labels", {
  heights <- vclVector(c(1, 2, 2, 3))
  expect_identical(hist(heights, plot = FALSE)$xname, "heights")
})

test_that("no function that gpumat makes generic changes for base data", {
  attempt <- function(f, arguments) {
    withr::with_seed(
      1, tryCatch(suppressWarnings(do.call(f, arguments)), error = function(e) "error")
    )
  }
  withr::local_pdf(NULL)
  s <- matrix(c(4, 1, 1, 3), 2)
  for (name in getGenerics(asNamespace("gpumat"))) {
    original <- get0(name, asNamespace("stats"))
    ours <- get0(name, asNamespace("gpumat"), inherits = FALSE)
    if (is.null(original) || is.null(ours)) next
    for (arguments in list(list(s), list(s, 1:2), list(s, s), list(qr(s)), list(qr(s), 1:2))) {
      want <- attempt(original, arguments)
      if (!identical(want, "error")) {
        expect_equal(attempt(ours, arguments), want, ignore_attr = "call", info = name)
      }
    }
  }
})
