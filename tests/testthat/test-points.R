# k-means and nearest neighbours.
skip_on_cran()
skip_without_device()

by_lloyd <- function(x, centers, iter.max = 100) {
  stats::kmeans(x, centers, iter.max, algorithm = "Lloyd")
}

states <- scale(USArrests)[, ]

test_that("from the same centres, gpuKmeans() is kmeans()", {
  withr::local_options(gpumat.fallback = "strict")
  for (type in device_types()) {
    for (x in list(states, unname(states[, 1, drop = FALSE]), states * 1e18, states + 100)) {
      want <- by_lloyd(x, x[1:4, ])
      for (make in families) {
        got <- gpuKmeans(make(x, type = type), x[1:4, ])
        expect_equal(got, want, tolerance = 100 * tolerance_for(type))
      }
    }
  }
  expect_warning(got <- gpuKmeans(states, states[1:4, ], 2), "did not converge in 2 iterations")
  expect_equal(got, suppressWarnings(by_lloyd(states, states[1:4, ], 2)))
  expect_equal(dim(fitted(got)), dim(states))
  expect_output(print(got), "K-means clustering with 4 clusters")
  expect_warning(got <- gpuKmeans(states, rbind(states[1:2, ], 99)), "empty cluster")
  expect_identical(unname(got$centers[3, ]), rep(99, 4))
})

test_that("floats far from the origin, or beside an outlier, are clustered as in double", {
  withr::local_seed(2)
  near <- c(0, 1, 2, 10, 11, 12)
  cases <- list(
    list(matrix(rep(c(293.15, 293.155), each = 5000) + rnorm(1e4, sd = 1e-3)), c(1, 5001)),
    list(noisy(900, 2) + 1e5, 1:500), list(matrix(c(near, 9.96921e36)), c(7, 1, 4)),
    list(matrix(c(near * 1e-30, near + 50, near * 1e30 + 1e33, 3e38, -3e38)), c(1 + 3 * 0:6, 20))
  )
  for (case in cases[c(TRUE, TRUE, !is_llvmpipe(), !is_llvmpipe())]) {
    x <- as_float(case[[1]])
    starts <- unique(x[case[[2]], , drop = FALSE])
    want <- by_lloyd(x, starts)
    got <- gpuKmeans(vclMatrix(x, type = "float"), starts)
    expect_identical(got[c("cluster", "iter")], want[c("cluster", "iter")])
    expect_lt(max(abs(got$centers / want$centers - 1)), 1e-9)
    expect_true(all(abs(got$withinss - want$withinss) <= 1e-5 * want$withinss))
    expect_equal(got$totss, want$totss, tolerance = 1e-5)
  }
  expect_setequal(gpuKmeans(vclMatrix(c(near, 1e37), type = "float"), 3, nstart = 3)$size, c(1, 3))
})

test_that("drawn starts find clusters of very different sizes, and follow the seed", {
  withr::local_seed(1)
  sizes <- c(400L, 40L, 4L, 2L, 1L)
  x <- noisy(sum(sizes), 2) + 1e3 * rep(1:5, sizes)
  expect_setequal(gpuKmeans(x, 5)$size, sizes)
  expect_equal(gpuKmeans(states, 1)$betweenss, 0, tolerance = 1e-4)
  seeded <- function(nstart) withr::with_seed(2, gpuKmeans(states, 7, nstart = nstart))
  expect_identical(seeded(1), seeded(1))
  expect_lt(seeded(6)$tot.withinss, seeded(1)$tot.withinss)
})

test_that("gpuKmeans() gives the same on a cluster and beyond the budget", {
  seeded <- function(x) withr::with_seed(1, gpuKmeans(x, 3))
  want <- seeded(states)
  expect_equal(seeded(clusterMatrix(local_cluster("PSOCK"), states)), want)
  local_budget(1500)
  expect_equal(seeded(states), want)
})

test_that("the nearest centre is exact where floats cannot tell, and the first of equals", {
  skip_without_double()
  withr::local_seed(1)
  for (count in c(1, 5, 33, 140)) {
    for (unit in c(1, 2^-90, 2^70)) {
      centres <- (whole(count, 3) + whole(count, 3) * 2^-22) * unit
      x <- (whole(600, 3) + whole(600, 3) * 2^-22) * unit
      want <- apply(x, 1, function(point) which.min(colSums((t(centres) - point)^2)))
      expect_same(nearest_centres(vclMatrix(x), centres), want, paste(count, unit))
    }
  }
})

by_sorting <- function(x, k, query = NULL) {
  gaps <- apply(query %or% x, 1, function(point) sqrt(colSums((t(x) - point)^2)))
  if (is.null(query)) diag(gaps) <- Inf
  each <- function(f) matrix(apply(gaps, 2, function(d) f(d)[seq_len(k)]), ncol = k, byrow = TRUE)
  list(index = each(order), distance = each(sort))
}

test_that("gpuKnn() is exact, with ties, copies and data far from the origin", {
  withr::local_seed(1)
  withr::local_options(gpumat.fallback = "strict")
  cases <- list(
    list(whole(301, 2), 2), list(whole(70, 1), 1), list(whole(5, 3) + 1e6, 4),
    list(whole(5000, 5), 2, whole(7, 5)), list(whole(33, 2), 33, whole(1, 2)),
    list(whole(100, 3) * 2^90, 1), list(whole(1301, 7) + 1e5, 2, whole(40, 7) + 1e5),
    list(rbind(whole(1300, 2), 1e5), 1, whole(33, 2)),
    list(rbind(whole(1300, 2), 2^122), 1, whole(33, 2))
  )
  for (type in device_types()) {
    for (case in cases) {
      for (make in families) {
        got <- do.call(gpuKnn, replace(case, 1, list(make(case[[1]], type = type))))
        want <- do.call(by_sorting, case)
        expect_identical(got$index, want$index)
        expect_equal(got$distance, want$distance, tolerance = tolerance_for(type))
      }
    }
  }
  expect_identical(rownames(gpuKnn(states, 2)$index), rownames(states))
  expect_identical(gpuKnn(states, 2, states[1:3, c(2:4, 1)]), gpuKnn(states, 2, states[1:3, ]))
  expect_identical(dim(gpuKnn(states, 2, states[0, ])$distance), c(0L, 2L))
})

test_that("bounds settle ordinary queries, so that few distances are taken from differences", {
  withr::local_seed(1)
  x <- noisy(1500, 4) + 100
  costs <- profile_costs(got <- gpuKnn(x, 2, x[1:50, ] + 0.1))
  expect_equal(got, by_sorting(x, 2, x[1:50, ] + 0.1))
  expect_false("distance" %in% costs$op)
})

test_that("screening finds each group's least product, at any depth and number of queries", {
  withr::local_seed(1)
  for (shape in list(c(32, 1, 1), c(544, 17, 130), c(96, 52, 33))) {
    a <- whole(shape[1], shape[2])
    b <- whole(shape[3], shape[2])
    products <- tcrossprod(a, b)
    floats <- lapply(list(a, b), function(x) in_whole_groups(vclMatrix(x, type = "float")))
    least <- cpp_least_products(floats[[1]], floats[[2]], nrow(b))
    expect_identical(c(as.matrix(least)), apply(matrix(products, 32), 2, min))
    rows <- matrix(sample(nrow(a), 3 * nrow(b), TRUE), 3)
    listed <- cpp_listed_products(floats[[1]], floats[[2]], vclMatrix(rows))
    expect_identical(c(as.matrix(listed)), products[cbind(c(rows), c(col(rows)))])
  }
})

test_that("points are screened among themselves in batches, and copies are measured again", {
  withr::local_seed(1)
  x <- rbind(noisy(1400, 3), matrix(0.5, 40, 3))
  local_budget(2^24)
  costs <- profile_costs(got <- gpuKnn(x, 1))
  expect_equal(got, by_sorting(x, 1))
  expect_true(all(c("screen", "distance") %in% costs$op))
})

test_that("the matrix of all distances never exists, even if the points exceed the budget", {
  withr::local_seed(1)
  x <- whole(640, 4)
  local({
    local_budget(640^2 * real_bytes() / 2)
    costs <- profile_costs(got <- gpuKnn(x, 3))
    expect_equal(got, by_sorting(x, 3))
    expect_lt(cost(costs, "download", "bytes"), 640 * 100)
  })
  local_budget(8000)
  expect_equal(gpuKnn(x, 3, x[1:2, ] + 0.5), by_sorting(x, 3, x[1:2, ] + 0.5))
})

test_that("bad points, counts and centres are refused", {
  failing <- alist(
    numeric = gpuKmeans(replace(states, 1, NA), 2), numeric = gpuKnn(states, 1, states / 0),
    shape = gpuKmeans(states[0, ], 1), shape = gpuKmeans(states, diag(2)),
    shape = gpuKnn(states, 1, diag(2)), type = gpuKnn(iris, 1), argument = gpuKnn(states, 50),
    argument = gpuKmeans(states, 51), argument = gpuKmeans(states[c(1, 1, 2), ], 3),
    argument = gpuKmeans(states, states[c(1, 1), ])
  )
  expect_refusals(failing)
})
