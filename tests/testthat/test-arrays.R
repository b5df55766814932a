# Arrays of any rank.
skip_on_cran()
skip_without_device()

array_samples <- function() {
  withr::local_seed(1)
  cells <- function(...) array(eighths(prod(...), 1), c(...))
  labels <- list(u = c("a", "b"), v = NULL, w = c("p", "q", "r", "s"))
  list(
    A = array(cells(24), 2:4, labels), B = cells(2, 3, 4), b = cells(2, 3, 4), Z = cells(2:4) * 1i,
    Four = cells(3, 1, 2, 5), I = array(c(NA, 1:23), 2:4), E = cells(2, 0, 3), M = eighths(2, 4),
    Line = array(1:3 / 2, 3, list(k = c("x", "y", "z"))), V = c(1, -2, 0.5)
  )
}

expect_array_lines <- function(...) {
  expect_lines_like_base(array_samples(), ..., types = c("double", "float"))
}

test_that("the constructors follow array()", {
  expect_s4_class(gpuArray(1:8, c(2, 2, 2)), "igpuArray")
  expect_s4_class(vclArray(1:8, c(2, 4), type = "float"), "fvclMatrix")
  expect_same(vclArray(1:3, 2:4, list(1:2)), array(1:3, 2:4, list(1:2, NULL, NULL)))
  expect_same(vclArray(c(a = 1L)), array(1L, 1, list("a")))
  expect_same(vclArray(dim = 1:3), array(0, 1:3))
  x <- vclArray(Titanic, type = "float")
  expect_same(gpuArray(x), unclass(Titanic))
  expect_same(vclMatrix(x, 4), matrix(Titanic, 4))
  expect_same(unserialize(serialize(deepcopy(x), NULL)), unclass(Titanic))
  expect_identical(list(typeof(x), dim(x), is.array(x)), list("float", dim(Titanic), TRUE))
  expect_output(print(x), "<fvclArray> 4 x 2 x 2 x 2.*Survived = Yes")
  expect_output(print(vclArray(0L, c(11, 2, 50))), "1 more row and 48 more slices")
  expect_output(str(x), "fvclArray \\[1:4, 1:2, 1:2, 1:2\\] 0 0 35")
  gpuRelease(x)
  expect_refusals(alist(
    released = x + 1, shape = mvfft(vclArray(1:2)),
    argument = vclArray(1, -1), argument = vclArray(1, "a"),
    shape = vclArray(1, 1:3, list(1:2)), type = vclArray("a", 1:3)
  ))
})

test_that("element-wise work and reductions are base R's", {
  expect_array_lines({
    list(A + B, b - A, 2 * I, A * V, -A, exp(A), round(A), log(abs(A) + 1, 2), A > B, !(I > 3))
    list(is.na(I), pmax(A, 0), ifelse(A > 0, B, 0), plogis(A), pt(A, 3), Mod(Z * A), Line / 2)
    list(sum(A), range(I, na.rm = TRUE), mean(B), anyNA(I), cumsum(I), c(A, 1), which.max(Line))
    list(pmax(0, A), dnorm(0, A), median(A), sd(B), sort(A, TRUE), rev(I), order(I, B), rank(Line))
    list(tabulate(I), findInterval(A, -1:1))
    list(which(A > 0), which(A > 0, arr.ind = TRUE), sum(E))
    list(B * A, 1:4 / B, I %/% 2L, I^2, w(V) - A, Line + Line, `attr<-`(B, "unit", "m") + A)
    B + structure(1:24, unit = "m")
    B + 1:5
    B + 1:48
    B + w(array(1, 4:2))
    A + Four
    A + M
  })
  x <- vclArray(1, 2:4)
  expect_identical(cost(profile_costs(sum(exp(x * x) + 1)), "kernel"), 1)
})

test_that("subscripts and assignment are base R's", {
  expect_array_lines({
    list(A[, , 1], A[1, , ], A["b", 2, ], A[2, 2, 2], A[, , 2:3])
    A[-1, c(3, 3, NA), , drop = FALSE]
    list(A[, , c(TRUE, FALSE)], A[0, , ], Four[, , , 2], Four[1, , , ], Z[, 2, ], E[, , 1], A[, , ])
    list(A[5:6], A[A > 0], A[b > 0], A[cbind(1:2, 3, 4)], A[[2, 1, "q"]], A[[7]], A[, w(2:3), 1])
    list(`[<-`(A, , 2, , value = M), `[<-`(I, c(1, 1), , 4, value = 1:6 / 2), `[<-`(A, value = 0))
    list(replace(A, A > 0, NA), replace(A, cbind(1, 2, 3), 9), replace(B, 1:24, A))
    list(drop(Four), `dim<-`(A, c(4, 6)), `dim<-`(A, NULL), `dimnames<-`(B, list(1:2)))
    list(`[<-`(E, value = 5), `[[<-`(A, 2, value = 0L), `[[<-`(A, 1, 2, "q", value = 7))
    `dim<-`(M, c(2, 2, 2))
    list(head(A, 1), head(Four, c(NA, 1, -1)), tail(A, c(1, 2, 1)), tail(B, 1, keepnums = FALSE))
    A[, 1]
    A[, , 5]
    `[<-`(A, , , 1, value = 1:4)
  })
  expect_s4_class(`dim<-`(vclVector(1:8), c(2, 2, 2)), "ivclArray")
})

test_that("aperm(), sweep() and the margins are base R's", {
  expect_array_lines({
    list(aperm(A), aperm(A, c("w", "u", "v")), aperm(Four, c(2, 1, 4, 3)), aperm(E), aperm(Z))
    list(rowSums(A), rowMeans(A, dims = 2), colSums(I, TRUE), colMeans(Four, dims = 3), colSums(Z))
    list(apply(A, 1, sum), apply(A, 3, max), apply(A, c(3, 1), mean), apply(Four, 2:4, var))
    list(apply(I, 2, sum, na.rm = TRUE), apply(A, "w", median), apply(Z, 2, sum))
    list(apply(I, 3, mad, na.rm = TRUE), apply(replace(B, c(1, 7), c(NaN, Inf)), 3, sd))
    list(apply(A, 1:2, cumsum), apply(A, 2:3, rev), apply(A, c(3, 1), diff), apply(B, 2, sort))
    list(apply(A, 1:2, quantile, 0.3), apply(A, 2:3, quantile, c(0, 1)), apply(A, 3, quantile))
    list(apply(A, 1:2, rank), apply(Four, c(1, 4), order), apply(Four, 2:4, cumsum))
    list(sweep(A, 1, 1:2), sweep(A, 2, V, "*"), sweep(A, 3, 1:4, "/"), sweep(A, c(1, 3), M))
    list(sweep(A, 3:2, t(b[1, , ]), pmax), sweep(A, 2:3, b[1, , ]), sweep(A, 2, 5))
    aperm(A, c(1, 1, 2))
    rowSums(A, dims = 3)
  })
})

test_that("all else is base R's on the host", {
  expect_array_lines(on_host = "", {
    list(apply(A, 1, range), Line[2:3], outer(A, V), rev(Line), unique(I), as.vector(A), A[A[] > 9])
    list(A[cbind(0:1, 1, 1)], replace(A, 1, "a"), E + 1, t(Line), cbind(A, 1), all.equal(A, A))
    list(apply(A, 3, var), `[<-`(A, , 1, 1, value = "a"), data.frame(marginSums(B, 1:2)))
    list(apply(A, 3, diff), apply(A, 1, rev), apply(A, 1:3, sort), apply(I, 1, sort))
    list(apply(A, -1, sum), apply(A, -(2:3), mean))
    list(formatC(A), I(B), ts(Line), rev(E))
    t(A)
    head(A, rep(1, 4))
    A %*% M
  })
})
