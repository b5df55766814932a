# Results and subscripts that stay on the device.
skip_without_device()
skip_on_cran()

data <- c(samples(), list(P = c(4L, 1L, NA, 4L), R = c(2, 5, 2), G = c(2L, 7L, 2L, -1L, 7L)))

staying <- alist(
  Y[, 2], Y[2, ], X[X > 0], V[2:3], V[P], which(V > 0), max.col(X, "first"), sort(V), order(X),
  rank(V), rev(V), diff(Y), unique(U), duplicated(U), tabulate(J), findInterval(U, -3:0),
  p.adjust(plogis(V)), apply(Y, 2, median), apply(Y, 1, cumsum), pt(Y, 3)
)

test_that("results are base R's by default, and the same values on the device by request", {
  scope <- list2env(lapply(data, wrap, "gpu"))
  is_on_device <- function(lines) vapply(lines, function(code) is_device(eval(code, scope)), NA)
  expect_false(any(is_on_device(staying)))
  withr::local_options(gpumat.results = "device")
  expect_true(all(is_on_device(staying)))
  expect_s4_class(order(scope$V), "igpuVector")
  expect_false(any(is_on_device(alist(X[1, 1], V[2], X[], median(X), quantile(X), which.max(V)))))
  expect_lines_like_base(data, lines = staying, in_families = "vcl")
  withr::local_options(gpumat.results = "gpu")
  expect_error(sort(scope$V), "gpumat.results", class = "gpumat_argument_error")
})

test_that("subscripts on the device read and write as base R's do", {
  expect_lines_like_base(data, in_families = "vcl", {
    list(Y[P, ], t(X)[, R], X[R, P], X[V > 0, 2], X[P], t(X)[P], V[R], X[R + 0.5, ], X[-R, ])
    list(X[cbind(R, w(1:3))], X[w(integer()), ], X[R - 2], X[R * 9], X[w(c(TRUE, FALSE)), ])
    list(`[<-`(X, P, , value = 0), `[<-`(X, R, 2, value = 1:3), replace(t(X), R, 7:9))
    list(replace(V, V > 0, 1:3), replace(X, cbind(R, 1), 1:3))
    list(rowsum(Y, G), rowsum(I, V > 0), rowsum(X, G, FALSE))
    X[R + 1, ]
    `[<-`(X, P, 1, value = 1:4)
  })
})

test_that("a few numbered groups are summed and counted without a sort", {
  set.seed(1)
  a <- whole(20011, 3)
  for (type in device_types()) {
    x <- vclMatrix(a, type = type)
    for (numbers in list(1L, c(2L, 5L, 31L), 1:200)) {
      group <- numbers[sample(length(numbers), nrow(a), TRUE)]
      g <- vclVector(group)
      costs <- gpuProfile(got <- list(rowsum(x, g)[], tabulate(g, 40)))
      expect_identical(got, list(rowsum(a, group), tabulate(group, 40)))
      expect_false("sort" %in% costs$op)
    }
  }
})

test_that("other groups, and sums that are not finite, are as in base R too", {
  x <- cbind(1:4, c(NA, 1, NaN, 2), c(Inf, 1, 2, 3))
  expect_lines_like_base(list(X = x, G = c(1L, 3L, 3L, 1L)), in_families = "vcl", {
    list(rowsum(X, G), rowsum(X, G, na.rm = TRUE), rowsum(t(t(X) * 2), rev(G)))
    list(rowsum(X[, 1, drop = FALSE], G - 1L), rowsum(X, -G), rowsum(X, G * 1000L))
    list(tabulate(G - 2L), tabulate(c(G, NA), 2), tabulate(G * 1000L))
  })
})

test_that("a step of k-means moves only a few numbers, and a range of rows none", {
  withr::local_options(gpumat.results = "device", gpumat.fallback = "strict")
  set.seed(1)
  a <- rbind(diag(3), -1, noisy(3000, 3))
  x <- vclMatrix(a)
  step <- function(x) {
    nearest <- max.col(tcrossprod(x, x[1:4, ]), "first")
    centres <- unname(rowsum(x, nearest)) / tabulate(nearest, 4)
    colSums(x - centres[nearest, ]) + colSums(x[order(x[, 1])[1:100], ] * x[x[, 2] > 0, 3][1:100])
  }
  costs <- gpuProfile(got <- step(x))
  expect_lt(cost(costs, "upload", "bytes") + cost(costs, "download", "bytes"), 200)
  expect_equal(got[], step(a), tolerance = 1000 * tolerance_for(typeof(x)))
  expect_identical(cost(gpuProfile(x[101:2900, 2:3]), "upload"), 0)
})

test_that("ifelse() waits once, and a plain sum launches nothing else", {
  x <- vclVector(c(-1, 2))
  expect_identical(cost(gpuProfile(ifelse(x > 0, x, 0)), "download"), 1)
  expect_identical(cost(gpuProfile(sum(x * x)), "kernel"), 1)
})
