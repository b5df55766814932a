skip_without_device()
skip_on_cran()
withr::local_seed(9)

holed <- labelled(noisy(12, 5))
holed[c(2, 15, 16, 40:48)] <- NA
data <- c(
  samples(),
  list(H = holed, h = noisy(12, 2), Flat = cbind(a = 0.1, b = 1:12, c = c(NA, rep(1, 11))))
)

test_that("cov, var and cor are as in base R for every use", {
  for (use in c("all.obs", "complete.obs", "pairwise", "everything", "na.or.complete")) {
    lines <- calls_of(
      c("cov", "cor", "var"), f(Y, use = use), f(H, use = use), f(H, h, use = use),
      f(h, H, use = use), f(Flat, use = use), f(Flat, H, use = use), f(V, I, use = use),
      f(V, V^2, use = use), f(X[1, , drop = FALSE], use = use), f(N * NA, use = use),
      f(X / 0, use = use)
    )
    on_host <- if (use == "pairwise") "X/0|\\(H, use|\\(Flat" else "^$"
    expect_lines_like_base(c(data, use = use), NULL, "vcl", on_host = on_host, lines = lines)
  }
})

test_that("their other arguments and their kin are as in base R", {
  expect_lines_like_base(data, types = c("double", "float"), {
    list(
      var(V), var(c(N), na.rm = TRUE), sd(V), sd(X), sd(N), var(L + 0L, J), cor(t(Y), use = "pair")
    )
    via_host(list(cor(X, method = "spearman"), cov(X, Y, method = "kendall")))
    cov2cor(cov(Y))
    list(
      mahalanobis(Y, U, diag(1:4)), mahalanobis(U, FALSE, Q, TRUE), mahalanobis(x, U, w(diag(4)))
    )
    cor(V)
    cor(X, Q)
    cov(X, use = "none")
    via_host(cov(E))
    cov2cor(X)
    cov2cor(Q * 0)
  })
})

test_that("Pearson's method stays on the device, and loses nothing far from the origin", {
  withr::local_options(gpumat.fallback = "error")
  a <- replace(eighths(300, 6), sample(1800, 100), NA)
  for (type in device_types()) {
    x <- vclMatrix(a + if (type == "float") 2^17 else 2^46, type = type)
    for (use in c("complete.obs", "pairwise.complete.obs")) {
      expect_equal(
        on_device_alone(cov(x, use = use))[], cov(a, use = use), tolerance = tolerance_for(type)
      )
      r <- cor(x * 2^60, use = use)[]
      expect_equal(r, cor(a, use = use), tolerance = tolerance_for(type))
      expect_identical(r, t(r))
    }
  }
})

full_dist <- function(x, ...) unname(as.matrix(stats::dist(x, ...)))

test_that("dist gives base R's object", {
  awkward <- rbind(NA, c(Inf, 1, 2), c(Inf, NA, 0), noisy(3, 3))
  shapes <- list(noisy(600, 2), noisy(2, 3), noisy(1, 3), noisy(0, 3), noisy(3, 0), c(a = 1, b = 4))
  for (a in c(list(data$Y, holed, data$I, awkward), shapes)) {
    for (method in c("euclidean", "man", "maximum", "minkowski", "canberra")) {
      by_rows <- function(x, dist) dist(x, method, upper = TRUE, p = 3)
      expect_equal(by_rows(wrap(a), dist), by_rows(a, stats::dist), tolerance = 1e-13)
    }
  }
  x <- gpuMatrix(data$Y, type = "float")
  expect_equal(c(dist(x, "sqEuclidean")), c(dist(data$Y))^2, tolerance = 1e-6)
  expect_equal(
    as.dist(distance(x, x)), dist(data$Y), tolerance = 1e-6, ignore_attr = c("call", "method")
  )
  expect_identical(hclust(dist(vclMatrix(USArrests)))$merge, hclust(dist(USArrests))$merge)
  expect_error(dist(x, "far"), "euclidean", class = "gpumat_argument_error")
  expect_error(dist(x, "minkowski", p = 0), class = "gpumat_argument_error")
})

test_that("dist computes and downloads little more than half of the distances", {
  x <- vclMatrix(noisy(2100, 1))
  costs <- profile_costs(dist(x))
  for (phase in c("kernel", "download")) {
    expect_lt(cost(costs, phase, "bytes"), 0.58 * real_bytes() * 2100^2)
  }
})

test_that("distance is exact far from the origin, and works beyond the budget", {
  a <- whole(70, 9)
  b <- whole(45, 9)
  far <- if (has_double()) 1e15 else 1e7
  want <- full_dist(rbind(a, b), "manhattan")[1:70, 71:115]
  for (budget in c(1e6, 6000)) {
    local_budget(budget)
    expect_same(distance(vclMatrix(a + far), b + far, "manhattan"), want)
    squares <- dist(vclMatrix(a + 1e6, type = "float"), "sqEuclidean")
    expect_same(c(squares), round(c(dist(a))^2))
    expect_lte(gpuMemory()$peak, gpuMemory()$budget)
  }
  expect_identical(dim(distance(vclMatrix(a)[0, ], b)), c(0L, 45L))
  expect_error(distance(vclMatrix(a), b[, -1]), "9 columns.* 8", class = "gpumat_shape_error")
  expect_error(distance(a, b), class = "gpumat_argument_error")
})
