# Work whose operands or result do not fit on the device.

skip_without_device()
skip_on_cran()
withr::local_seed(6)

expect_within_budget <- function(budget, ...) {
  local_budget(budget)
  local_poison()
  expect_lines_like_base(...)
  expect_lte(gpuMemory()$peak, gpuMemory()$budget)
}

test_that("every operation works when no operand fits", {
  expect_within_budget(4000, operation_data(), lines = operations, on_host = untiled_operations)
})

test_that("products are right for every shape, layout and type", {
  for (s in list(c(61, 47, 53), c(5, 900, 7), c(700, 3, 90), c(1, 3000, 1), c(400, 30, 1))) {
    data <- list(A = whole(s[1], s[2]), B = whole(s[2], s[3]), b = whole(s[2], s[3]))
    data <- c(data, list(I = in_base_type(data$A, "integer"), N = replace(data$A, 3, NA)))
    for (budget in c(5000, 40000)) {
      expect_within_budget(budget, data, types = c("double", "float"), in_families = "vcl", {
        list(A %*% B, t(B) %*% t(A), A %*% b, (A + 1) %*% B, N %*% B, crossprod(B))
        list(I %*% B, if (ncol(I) < 100) crossprod(I), if (nrow(A) < 100) tcrossprod(A))
      })
    }
  }
})

test_that("a tiled crossprod is exactly symmetric", {
  local_budget(20000)
  for (a in list(noisy(50, 90), noisy(2000, 30))) {
    gram <- crossprod(vclMatrix(a))[]
    expect_identical(gram, t(gram))
    expect_equal(gram, crossprod(a))
  }
})

test_that("a tiled product moves little more than it must", {
  a <- whole(512, 512)
  x <- gpuMatrix(a)
  tall <- gpuMatrix(whole(20000, 10))
  local_budget(0.75 * real_bytes() * length(a))
  moved <- function(code) {
    costs <- profile_costs(code)
    c(cost(costs, "upload", "bytes"), cost(costs, "download", "bytes")) / real_bytes()
  }
  traffic <- moved(x %*% gpuMatrix(-a))
  expect_lte(traffic[1], 5 * length(a))
  expect_identical(traffic[2], length(a) + 0)
  expect_identical(moved(crossprod(tall)), c(length(tall), 0))
  expect_identical(moved(synchronize(exp(x * x + 1) - x)), rep(length(a) + 0, 2))
})

test_that("chains, broadcasts and transposes are right", {
  for (s in list(c(45, 50), c(900, 3), c(2, 700))) {
    data <- list(
      A = whole(s[1], s[2]), B = whole(s[2], s[1]), a = whole(s[1], s[2]), V = whole(s[2], 1)[, 1],
      L = whole(s[1], s[2]) > 0
    )
    expect_within_budget(5000, data, in_families = "vcl", {
      list(A * t(B) - a, t(A) + 0, sweep(A, 2, V), A + seq_len(nrow(A)), A * 1:5 + L)
      list(upper.tri(A) * A, `dim<-`(t(B) + 1, dim(B)) * B, outer(V, 1:9, "-"), c(t(A)) + 1:7)
      sqrt(A)
    })
  }
})

test_that("reductions are right, whichever way their lines cross the tiles", {
  for (s in list(c(45, 50), c(900, 3), c(2, 700))) {
    a <- whole(s[1], s[2])
    data <- list(A = a, N = replace(a, c(5, 1300), c(NaN, NA)), I = in_base_type(a, "integer"))
    expect_within_budget(5000, data, in_families = "vcl", {
      list(sum(A), mean(N, na.rm = TRUE), sum(I), range(A), anyNA(N), is.na(max(N)), all(A > -5))
      list(which.max(A + seq_along(A) %/% 400), which.min(t(A)), max.col(A, "last"), which(A > 3))
      list(rowSums(A * 2), colSums(A), rowSums(t(A)), colMeans(N, TRUE), rowMeans(N, TRUE))
      list(cumsum(A), cumsum(I), cummax(t(A)), apply(A, 2, var))
      via_host(rowsum(A, seq_len(nrow(A)) %% 3))
    })
  }
})

test_that("sums stay compensated from tile to tile", {
  skip_without_double()
  local_budget(4000)
  expect_identical(sum(vclVector(c(1e100, rep(1, 3000), -1e100))), 3000)
})

test_that("indexing and joining work on the host", {
  expect_within_budget(4000, list(A = whole(45, 50), V = whole(45, 1)[, 1]), {
    list(A[-1, ], A[c(3, NA, 1), 50:1], A[, 7], A[A > 3], diag(A), rbind(A, A + 1), cbind(V, A))
    list(`[<-`(A, , 2, value = V), `[<-`(A, 40:2, , value = 1:3), `diag<-`(A, value = 0), A)
  })
})

test_that("filling a matrix on the host copies it once, and leaves older versions alone", {
  skip_without_double()
  local_budget(4000)
  a <- whole(45, 200)
  x <- gpuMatrix(a)
  costs <- profile_costs(for (j in 1:20) {
    x[, j] <- j
    if (j == 1) first <- x
  })
  expect_identical(cost(costs, "convert", "bytes"), real_bytes() * length(a))
  expect_same(x, `[<-`(a, , 1:20, value = rep(1:20, each = 45)))
  expect_same(first, `[<-`(a, , 1, value = 1))
})

test_that("constants and random numbers are the same beyond the budget", {
  draw <- function() withr::with_seed(1, vclRandom(70, 60, "normal")[])
  want <- draw()
  local_budget(4000)
  expect_identical(draw(), want)
  expect_same(vclMatrix(7L, 70, 60), matrix(7L, 70, 60))
})

test_that("long work shows a progress bar", {
  local_budget(4000)
  x <- vclMatrix(whole(45, 50))
  drawn <- function(delay) {
    withr::local_options(gpumat.progress = delay)
    paste(capture.output(invisible(sum(x)), type = "message"), collapse = "")
  }
  expect_match(drawn(0), "working in tiles \\[=+ +\\] +\\d+%.*100%")
  expect_identical(drawn(60), "")
  expect_error(drawn("soon"), "gpumat.progress", class = "gpumat_argument_error")
})

test_that("a launch that might outlast a watchdog runs in slices", {
  withr::local_options(gpumat.engine = "tiled")
  data <- list(A = whole(300, 270), Long = whole(40000, 2), Wide = whole(3, 5000))
  lines <- alist(
    A %*% t(A + 1), crossprod(A), A + 1, rowSums(A), sum(Long), colSums(Wide), cumsum(Long)
  )
  launches <- function(code) cost(profile_costs(outcome(code, data, "vcl")), "kernel")
  whole_launches <- vapply(lines, launches, 0)
  usual <- cpp_set_longest_launch(1e-9)
  withr::defer(cpp_set_longest_launch(usual))
  expect_true(all(vapply(lines, launches, 0) > whole_launches))
  expect_lines_like_base(data, lines = lines, in_families = "vcl")
})
