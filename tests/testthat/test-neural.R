skip_without_device()
withr::local_seed(13)
local_poison()

geometries <- list(
  geometry(c(3, 7, 6), c(3, 3), padding = c(1, 1)), geometry(c(2, 9, 8), c(2, 3), c(3, 2), c(1, 2)),
  geometry(c(1, 1, 1), c(1, 1)), geometry(c(4, 5, 4), c(5, 4)),
  geometry(c(1, 8, 8), c(2, 2), c(2, 2))
)

case_for <- function(g, images, filters, make = whole) {
  list(
    x = make(images, prod(g$input)), filter = make(filters, g$input[1] * prod(g$kernel)), g = g,
    dout = make(images, filters * length(window_columns(g)))
  )
}

wrap_case <- function(case, family, type) {
  lapply(case, function(x) if (is.matrix(x)) wrap(x, family, type) else x)
}

test_that("convolution and its gradients equal plain loops", {
  for (g in geometries) {
    for (size in list(c(1, 1), c(5, 3), c(8, 4), c(0, 2))) {
      case <- case_for(g, size[1], size[2])
      want <- do.call(loop_conv2d, case)
      for (kind in list(c("vcl", "double"), if (size[1] == 8) c("gpu", "float"))) {
        got <- do.call(device_conv2d, wrap_case(case, kind[1] %or% "base", kind[2]))
        expect_identical(on_host_deeply(got), want)
      }
    }
  }
})

test_that("a long batch of views, integers and missing values is right", {
  case <- case_for(geometries[[1]], 70, 20)
  case$x[3, 50] <- NA
  want <- do.call(loop_conv2d, case)
  x <- t(vclMatrix(t(case$x), type = "integer"))
  got <- on_host_deeply(device_conv2d(x, t(vclMatrix(t(case$filter))), case$g, case$dout))
  expect_same(got[-2], list(y = want$y, dfilter = replace(want$dfilter, is.na(want$dfilter), NA)))
})

test_that("pooling and its gradient equal plain loops, ties included", {
  for (g in geometries) {
    case <- case_for(g, 3, g$input[1])[-2]
    for (is_max in c(TRUE, FALSE)) {
      want <- do.call(loop_pool, c(case, is_max = is_max))
      for (kind in list(c("vcl", "double"), c("gpu", "float"))) {
        got <- do.call(device_pool, c(wrap_case(case, kind[1], kind[2]), is_max = is_max))
        expect_equal(on_host_deeply(got), want, tolerance = tolerance_for(kind[2]))
      }
    }
  }
  odd <- rbind(c(1, NaN, NA, 2), c(NaN, 9, 1, 2), rep(-Inf, 4))
  expect_same(maxPool(vclMatrix(odd, type = "float"), c(1, 2, 2), 2), cbind(c(NA, NaN, -Inf)))
})

test_that("the gradients of a small network equal finite differences", {
  skip_without_double()
  g <- geometries[[2]]
  case <- case_for(g, 2, 2, noisy)
  weights <- noisy(2, 2 * 3 * 4)
  middle <- c(2, 4, 5)
  forward <- function(x, filter) biasAdd(do.call(conv2d, c(list(x, filter), g)), c(0.1, -0.2))
  loss <- function(x, filter) {
    hidden <- relu(forward(x, filter))
    sum(weights * (maxPool(hidden, middle, 2) + avgPool(hidden, middle, 2)))
  }
  z <- forward(case$x, case$filter)
  slopes <- maxPoolBackward(relu(z), weights, middle, 2) +
    avgPoolBackward(relu(z), weights, middle, 2)
  got <- device_conv2d(case$x, case$filter, g, reluBackward(z, slopes))
  for (turn in 1:3) {
    dx <- 1e-6 * noisy(nrow(case$x), ncol(case$x))
    df <- 1e-6 * noisy(nrow(case$filter), ncol(case$filter))
    change <- loss(case$x + dx, case$filter + df) - loss(case$x - dx, case$filter - df)
    predicted <- sum(got$dx * dx) + sum(got$dfilter * df)
    expect_equal(1e6 * change / 2, 1e6 * predicted, tolerance = 1e-6)
  }
})

test_that("biasAdd, relu and softmax equal their formulas", {
  a <- replace(labelled(eighths(4, 6)), 5, NA)
  for (family in c("base", names(families))) {
    x <- wrap(a, family)
    expect_same(biasAdd(x, 1:3), a + rep(1:3, each = 8))
    expect_same(relu(x), pmax(a, 0))
    expect_same(reluBackward(x, a + 1), ifelse(a > 0, a + 1, 0))
    expect_equal(softmax(x + 1000)[], exp(a) / rowSums(exp(a)))
  }
})

test_that("the workspace does not grow with the batch, which may exceed the budget", {
  g <- geometries[[1]]
  case <- case_for(g, 200, 2)
  want <- do.call(loop_conv2d, case)
  ours <- wrap_case(case, "vcl", NULL)
  local_budget(1e7)
  before <- gpuMemory()$used
  y <- do.call(conv2d, c(unname(ours[1:2]), g))
  expect_identical(gpuMemory()$peak - before, real_bytes() * length(y))
  rm(y, ours)
  local_budget(real_bytes() * length(case$x) / 4)
  expect_identical(on_host_deeply(do.call(device_conv2d, wrap_case(case, "gpu", NULL))), want)
  pooled <- on_host_deeply(device_pool(case$x, g, TRUE, case$x))
  expect_equal(pooled, loop_pool(case$x, g, TRUE, case$x))
  expect_lte(gpuMemory()$peak, gpuMemory()$budget)
})

test_that("shapes that do not agree are named", {
  x <- vclMatrix(0, 2, 32)
  f <- matrix(0, 3, 18)
  refuses <- function(code, text, kind = "shape") {
    expect_error(code, text, fixed = TRUE, class = sprintf("gpumat_%s_error", kind))
  }
  refuses(conv2d(x, f, c(2, 4, 5), 3), "`x` is 2 x 32, but it needs C x H x W = 2 x 4 x 5 = 40")
  refuses(conv2d(x, f, c(2, 4, 4), 2), "`filter` is 3 x 18, but it needs C x R x S = 2 x 2 x 2")
  refuses(conv2d(x, f, c(2, 4, 4), 5), "`kernel` is 5 x 5, which is larger than the padded image")
  refuses(conv2dBackwardData(f, x, c(2, 4, 4), 3), "`dout` is 2 x 32, but it needs")
  refuses(conv2dBackwardFilter(x, f, c(2, 4, 4), 3), "`dout` has 3 rows, but `x` has 2")
  refuses(maxPoolBackward(x, x, c(2, 4, 4), 2), "2 x 3 x 3 = 18 columns")
  refuses(biasAdd(x, 1:3), "`bias` has 3 values")
  refuses(reluBackward(x, f), "2 x 32 but the right is 3 x 18")
  refuses(maxPool(x, c(2, 4, 4), 2, padding = 2), "`padding`", "argument")
  refuses(conv2d(x, f, c(2, 4, 4), 3, stride = 0), "`stride`", "argument")
  refuses(conv2d(x, f, c(4, 4), 3), "`input`", "argument")
})
