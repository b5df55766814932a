skip_without_device()
withr::local_seed(2)

products <- list(
  function(x, y) x %*% y, function(x, y) crossprod(x, y), function(x, y) tcrossprod(x, y)
)

test_that("vectors and matrices conform exactly where they do in base R", {
  shapes <- list(c(1, 1), c(1, 3), c(3, 1), c(3, 3), c(2, 3), c(3, 2))
  operands <- c(lapply(shapes, function(s) whole(s[1], s[2])), list(2, c(1, 2), c(1, -2, 3)))
  for (x in operands) {
    for (y in operands) {
      for (f in c(products, function(x, y) x %o% y)) {
        expect_like_base(f, x, y, in_families = "vcl", types = "double")
      }
    }
    expect_like_base(crossprod, x)
    expect_like_base(tcrossprod, x)
  }
})

test_that("empty operands give empty results or zeros", {
  for (s in list(c(0, 3, 2), c(2, 0, 3), c(2, 3, 0), c(0, 0, 0))) {
    expect_like_base(products[[1]], whole(s[1], s[2]), whole(s[2], s[3]))
    expect_like_base(crossprod, whole(s[1], s[2]))
  }
  expect_like_base(products[[1]], double(), double())
})

test_that("every pairing works, and vcl wins over gpu, and gpu over base", {
  square <- whole(3, 3)
  pairs <- list(list(square, t(square)), list(1:3, square))
  order <- c("base", "gpu", "vcl")
  sides <- expand.grid(x = 1:3, y = 1:3)[-1, ]
  for (side in split(sides, seq_len(nrow(sides)))) {
    for (pair in pairs) {
      for (f in products) {
        result <- f(wrap(pair[[1]], order[side$x]), wrap(pair[[2]], order[side$y]))
        expect_s4_class(result, paste0(order[max(side)], "Matrix"))
        expect_same(result, do.call(f, pair))
      }
    }
    expect_same(wrap(square, order[side$x]) %*% wrap(1:3, order[side$y]), square %*% 1:3)
    expect_same(wrap(1:2, order[side$x]) %o% wrap(1:3, order[side$y]), 1:2 %o% 1:3)
  }
  expect_identical(vclVector(1:3) %*% gpuVector(1:3), matrix(14))
})

test_that("types promote, and a base operand does not widen a float", {
  x <- matrix(c(1, 0, NA, 1), 2)
  for (left in real_types) {
    for (right in real_types) {
      result <- vclMatrix(x, type = left) %*% t(gpuMatrix(x, type = right))
      is_float <- "float" %in% c(left, right) && !"double" %in% c(left, right)
      expect_identical(typeof(result), if (is_float) "float" else real_type())
      expect_same(result, x %*% t(x))
    }
  }
  expect_s4_class(x %*% vclMatrix(x, type = "float"), "fvclMatrix")
  most <- .Machine$integer.max
  expect_same(crossprod(vclMatrix(most)), as_real(crossprod(most)))
})

test_that("dimnames pass through as in base R", {
  x <- matrix(1:6, 2, dimnames = list(row = c("a", "b"), col = c("u", "v", "w")))
  y <- matrix(1:6, 2, dimnames = list(NULL, c("p", "q", "r")))
  for (f in products) {
    for (pair in list(list(x, y), list(x, t(y)), list(t(y), x), list(c(k = 1, l = 2), x))) {
      expect_like_base(f, pair[[1]], pair[[2]])
    }
    named <- array(1:3, 3, list(k = c("i", "j", "k")))
    row <- x[1, , drop = FALSE]
    for (other in list(row, t(row))) {
      want <- tryCatch(f(other, named), error = function(error) NULL)
      if (!is.null(want)) expect_same(f(vclMatrix(other), named), want)
    }
  }
  expect_like_base(crossprod, x)
  expect_like_base(function(x, y) x %o% y, c(a = 1, b = 2), 1:3)
})

test_that("errors give the shapes or name the operand", {
  x <- vclMatrix(0, 2, 3)
  expect_error(x %*% x, "`x` is 2 x 3 but `y` is 2 x 3", class = "gpumat_shape_error")
  expect_error(crossprod(x, 1:3), "crossprod.*vector of length 3", class = "gpumat_shape_error")
  expect_error(x %*% letters[1:3], "`y`", class = "gpumat_type_error")
  withr::local_options(gpumat.engine = "fastest")
  expect_error(crossprod(x), "gpumat.engine", class = "gpumat_argument_error")
})

test_that("the shape picks the routine, and nothing but the result is allocated", {
  x <- vclMatrix(whole(40, 30))
  y <- vclMatrix(whole(40, 30))
  v <- vclVector(1:40 + 0)
  routines <- list(
    dot = quote(crossprod(v)), gemv = quote(t(x) %*% v), gemv = quote(v %*% x),
    gemm = quote(t(x) %*% y), gemm = quote(x %*% t(y)), syrk = quote(crossprod(x)),
    syrk = quote(t(x) %*% x), syrk = quote(x %*% t(x)), syrk = quote(tcrossprod(t(x)))
  )
  for (i in seq_along(routines)) {
    result <- NULL
    local_budget(1e6)
    before <- gpuMemory()$used
    costs <- profile_costs(result <- eval(routines[[i]]))
    expect_identical(costs$op[costs$phase == "kernel"], names(routines)[i])
    expect_identical(cost(costs, "kernel"), 1)
    expect_identical(gpuMemory()$peak - before, real_bytes() * length(result))
  }
})

test_that("real data agrees with base R", {
  skip_if_not_installed("Matrix")
  error <- in_new_process({
    utils::data("KNex", package = "Matrix", envir = environment())
    library(Matrix)
    x <- as.matrix(KNex$mm)
    norm(crossprod(vclMatrix(KNex$mm))[] - crossprod(x)) / norm(crossprod(x))
  })
  expect_lt(error, tolerance_for(real_type()) / 10)
})
