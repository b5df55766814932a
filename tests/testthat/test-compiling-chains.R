# A shallow product, a chain and a sum or a thin product run as one kernel in a replay.
skip_without_device()

# A replay of `f` gives base R's result, and launches that kernel in place of the products.
expect_fused <- function(f, ..., types = "double", in_families = "vcl") {
  want <- f(...)
  for (type in device_types(types)) {
    for (family in in_families) {
      compiled <- gpuCompile(f)
      inputs <- lapply(list(...), wrap, family, type)
      info <- paste(deparse1(body(f)), family, type, toString(dim(..1)))
      expect_same(do.call(compiled, inputs), want, info)
      costs <- profile_costs(do.call(compiled, inputs))
      expect_identical(cost(costs[costs$op == "chain_sums", ], "kernel"), 1, info = info)
      expect_false(any(costs$op %in% c("gemm", "gemv")), info = info)
    }
  }
}

gradient <- function(x, y, b) crossprod(x, y - pmax(x %*% b, -2))

test_that("a pair of products around a chain reads its matrix once", {
  withr::local_seed(1)
  expect_fused(gradient, whole(1000, 5), c(whole(1000, 1)), whole(5, 1),
    types = c("double", "float"), in_families = names(families)
  )
  for (shape in list(c(2, 1, 1), c(9001, 24, 1), c(300, 25, 1), c(517, 256, 1), c(70, 3, 300))) {
    x <- whole(shape[1], shape[2])
    expect_fused(gradient, x, rev(x[, 1]), whole(shape[2], shape[3]))
  }
  expect_fused(function(x, b) t(x) %*% (x %*% b > 0), whole(50, 3), whole(3, 5))
  expect_fused(function(x, b) crossprod(x[-1, -1], drop(x[-1, -1] %*% b)), whole(50, 4), 1:3 + 0)
  expect_fused(function(x, z, b) crossprod(abs(x %*% b), z), whole(99, 40), whole(99, 2), 1:40 + 0)
})

test_that("the matrix of a chain never exists for its sums and thin products", {
  withr::local_seed(2)
  x <- whole(301, 3)
  y <- whole(130, 3)
  expect_fused(function(x, y, v) abs(outer(x[, 1], y[, 2]) - tcrossprod(x, y)) %*% v, x, y, y)
  expect_fused(function(x, y, v) crossprod(tcrossprod(x, y)^2, v), x, y, x[, 1])
  expect_fused(function(x, y, v) tcrossprod(v, abs(tcrossprod(x, y))), x, y, t(y))
  expect_fused(function(x, y) rowSums(abs(tcrossprod(x, y))), x, y)
  expect_fused(function(x, y) colSums(tcrossprod(x, y) * x[, 2]), x, y, types = "float")
  expect_fused(function(x, y) sum(tcrossprod(x, y)^2), x, y)
})

test_that("nor does it exist in the call that records", {
  withr::local_seed(8)
  # A card has so many work-groups that their partial sums take megabytes.
  x <- whole(if (deviceType() == "gpu") 2000 else 700, 3)
  smooth <- function(x, v) {
    k <- abs(outer(rowSums(x^2), rowSums(x^2), "+") - 2 * tcrossprod(x, x))
    cbind(k %*% v, 0 + rowSums(k)) + sum(k * 2)
  }
  inputs <- lapply(list(x, x[, 1]), wrap)
  local_budget(2^26)
  before <- gpuMemory()$used
  expect_same(do.call(gpuCompile(smooth), inputs), smooth(x, x[, 1]))
  expect_lt(gpuMemory()$peak - before, nrow(x)^2 * 2)
})

with_value <- function(x, y, b) {
  z <- x %*% b
  value <- colSums(abs(z) / 4)
  rbind(crossprod(x, y - pmax(z, -2)), value + 0)
}

test_that("a sum and a thin product of the same lines share a launch", {
  withr::local_seed(6)
  for (shape in list(c(9001, 24, 1), c(517, 200, 1), c(300, 7, 9), c(131, 5, 300))) {
    x <- whole(shape[1], shape[2])
    b <- whole(shape[2], shape[3])
    expect_fused(with_value, x, rev(x[, 1]), b, types = c("double", "float"))
    expect_fused(with_value, x, replace(x[, 1], 3, NA), b)
    expect_fused(with_value, x, x[, 1], replace(b, 2, NA))
  }
})

test_that("the steps after a sum join its last launch, and a ratio of sums the chain after it", {
  withr::local_seed(5)
  data <- list(X = whole(3000, 5), Y = whole(3000, 1), B = whole(5, 1))
  compiled <- expect_lines_replayed(data, types = c("double", "float"), {
    B + crossprod(X, Y - X %*% B) / 4
    ({
      for (i in 1:3) B <- B + sign(g <- crossprod(X, sign(Y - X %*% B))) * (g > B)
      B
    })
    Y * (sum(Y^2) / sum(B^2)) + Y
    list(g <- crossprod(X, X %*% B), sum(X %*% B) + 1, g + crossprod(X, abs(X %*% B)), g %*% t(g))
  })
  skip_without_double()
  launches <- function(f) do.call(replay_costs, c(f, lapply(data, wrap)))[["launches"]]
  expect_identical(vapply(compiled[1:2], launches, 0), c(2, 6))
  expect_identical(launches(compiled[[3]]), launches(gpuCompile(function(X, Y, B) {
    list(Y * sum(Y^2) + sum(B^2))
  })))
})

test_that("the results of one size share a launch", {
  withr::local_seed(7)
  data <- list(X = whole(300, 5), Y = whole(300, 5), V = whole(300, 1), I = matrix(1:1500, 5))
  compiled <- expect_lines_replayed(data, types = c("double", "float"), {
    list(z <- X + Y, z * X > 0, abs(z) - Y, I + 1L, z)
    list(X + 1, V * 2, Y - X, V + 1, t(X) + I)
    list(X + 1, X + 2, X + 3, X + 4, X + 5, X + 6, X + 7, abs(X), t(X * 2))
  })
  launches <- function(f) do.call(replay_costs, c(f, lapply(data, wrap)))[["launches"]]
  expect_identical(vapply(compiled[1:2], launches, 0), c(1, 2))
})

test_that("missing and infinite values reach the cells that they would", {
  withr::local_seed(3)
  x <- whole(600, 5)
  y <- c(whole(600, 1))
  b <- whole(5, 1)
  for (odd in c(NA, NaN, Inf)) {
    expect_fused(gradient, x, replace(y, 600, odd), b, types = c("double", "float"))
    expect_fused(function(x, b) crossprod(x, is.na(x %*% b)), replace(x, 700, odd), b)
    expect_fused(function(x, z, b) crossprod(z, x %*% b), x, replace(x, 3, odd), b)
  }
  many <- whole(5, 260)
  for (odd in c(NA, NaN, Inf)) {
    expect_fused(gradient, replace(x, 700, odd), y, many)
    expect_fused(function(x, z, b) crossprod(z, x %*% b), x, replace(x, 3, odd), many)
  }
  both <- lapply(list(replace(x, 1:2, c(NaN, NA)), y, b), wrap)
  expect_same(do.call(gpuCompile(gradient), both), matrix(NA_real_, 5, 1))
})

test_that("a product that is also used elsewhere, or does not fit, is still right", {
  withr::local_seed(4)
  data <- list(X = whole(40, 3), B = whole(3, 1), W = whole(3, 40), Y = whole(40, 40))
  lines <- expression(
    list(crossprod(X, abs(X %*% B)), X %*% B, sum(X %*% B), (X %*% B)[2:3, ], max(X %*% W)),
    list(rowSums(X %*% W + Y), rowSums(X %*% W + t(X %*% W)), crossprod(X %*% B)),
    list(crossprod(X, X %*% B + X %*% (B + 1)), colSums(X %*% W / rowSums(abs(X %*% W) + 1))),
    list(crossprod(X, X %*% B - (X %*% B)[1]), crossprod(X %*% B, abs(X %*% B)), X %*% W %*% Y),
    list(s <- sum(abs(X %*% B)), crossprod(X, X %*% B / s), s + max(X %*% B)),
    list(rowSums(abs(X %*% W)), crossprod(X, X %*% W), colSums(X %*% W), abs(X %*% W) %*% X)
  )
  expect_lines_replayed(data, lines = lines, in_families = "vcl")
  local_budget(12000)
  expect_lines_replayed(data, lines = lines, in_families = "gpu")
})
