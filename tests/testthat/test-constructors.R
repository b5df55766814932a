skip_without_device()
withr::local_seed(1)

test_that("every family, type and shape makes the round trip, with NA", {
  for (type in element_types) {
    for (shape in list(c(1, 1), c(3, 5), c(129, 2), c(1, 130), c(0, 3), c(3, 0), c(0, 0))) {
      x <- whole(shape[1], shape[2])
      x[seq_along(x) %% 3 == 1] <- NA
      expect_like_base(identity, x, types = type)
      expect_like_base(t, x, types = type)
      expect_like_base(identity, c(x), types = type)
      expect_like_base(t, c(x), types = type)
      for (f in list(as.matrix, as.vector, dim, length, nrow, dimnames, names)) {
        expect_like_base(f, x, types = type)
        expect_like_base(f, c(x), types = type)
      }
    }
  }
})

test_that("NaN, NA and infinities stay apart", {
  expect_like_base(identity, c(NA, NaN, Inf, -Inf, 0, NA_real_ + 1, -NA_real_))
  expect_same(vclVector(c(1e39, 16777217), type = "float"), c(Inf, 16777216))
})

test_that("objects have gpuR's classes and slots", {
  for (prefix in names(element_types)[element_types %in% device_types(element_types)]) {
    for (root in c("gpuMatrix", "vclMatrix", "gpuVector", "vclVector")) {
      x <- get(root)(1:4, type = element_types[[prefix]])
      expect_identical(c(class(x)), paste0(prefix, root))
      expect_s4_class(x, root)
      expect_identical(typeof(x), element_types[[prefix]])
      expect_true(validObject(x))
    }
  }
  expect_identical(x@.context_index, currentContext())
  expect_identical(x@.device, currentDevice()$device)
  expect_identical(x@.platform_index, currentPlatform()$platform_index)
})

test_that("the type is the data's own, unless gpuR's option is set", {
  types <- function() vapply(list(1, 1L, TRUE), function(x) typeof(vclMatrix(x)), "")
  expect_identical(types(), c(real_type(), "integer", "logical"))
  x <- vclMatrix(1)
  withr::local_options(gpuR.default.type = "float")
  expect_identical(types(), c("float", "integer", "logical"))
  expect_identical(typeof(vclMatrix(nrow = 1, ncol = 1)), "float")
  expect_identical(typeof(gpuMatrix(x)), real_type())
})

test_that("arguments work as in matrix()", {
  calls <- list(
    list(1:6), list(1:6, 2), list(1:6, ncol = 2), list(1:6, 2, byrow = TRUE), list(1:2, 4, 3),
    list(2.5, 2, 3), list(NA, 2, 2), list(1, 0, 3), list(integer(), 0, 3), list(double(), 2, 2),
    list(integer(), ncol = 2), list(diag(2), 1), list(1:4, 2, dimnames = list(1:2)),
    list(1:4, 2, dimnames = list(a = c("x", "y"), b = factor(c("u", "v")))),
    list(1:4, 2, dimnames = list(NULL, NULL)), list(1:4, 2, dimnames = list(a = NULL, b = NULL))
  )
  for (make in families) {
    for (arguments in calls) {
      want <- do.call(matrix, arguments)
      if (identical(dimnames(want), list(NULL, NULL))) dimnames(want) <- NULL
      expect_same(do.call(make, arguments), want, deparse1(arguments))
    }
    expect_warning(x <- make(1:5, 2, 3), "sub-multiple")
    expect_same(x, suppressWarnings(matrix(1:5, 2, 3)))
    expect_same(make(nrow = 2, ncol = 3), matrix(0, 2, 3))
  }
})

test_that("vectors recycle to their length and keep their names", {
  for (make in vector_families) {
    expect_same(make(length = 3), double(3))
    expect_same(make(2L, 3), rep(2L, 3))
    expect_same(make(1:2, 5), rep_len(1:2, 5))
    expect_same(make(c(a = 1, b = 2)), c(a = 1, b = 2))
    expect_same(make(diag(2)), c(diag(2)))
    expect_same(make(length = 0), double())
  }
  for (f in list(t, as.matrix, as.vector)) expect_like_base(f, c(a = 1, b = 2))
})

test_that("data frames, tables and time series give their numbers and names", {
  counts <- table(cylinders = mtcars$cyl, gears = mtcars$gear)
  for (make in families) {
    expect_same(make(mtcars), as_real(as.matrix(mtcars)))
    expect_same(make(airquality), as_real(as.matrix(airquality)))
    expect_same(make(counts), unclass(counts))
    expect_same(make(table(mtcars$cyl)), unclass(as.matrix(table(mtcars$cyl))))
    expect_same(make(EuStockMarkets), as_real(EuStockMarkets[seq_len(nrow(EuStockMarkets)), ]))
    expect_same(make(Nile), matrix(c(Nile)))
  }
  expect_same(vclVector(table(c("a", "b", "a"))), c(a = 2L, b = 1L))
})

test_that("any family and type converts to any other", {
  x <- matrix(c(0, 1, NA, -2, NaN, 3), 2, dimnames = list(c("a", "b"), NULL))
  types <- device_types(real_types)
  pairs <- expand.grid(
    from = types, to = types, source = names(families), target = names(families),
    stringsAsFactors = FALSE
  )
  for (pair in split(pairs, seq_len(nrow(pairs)))) {
    source <- wrap(x, pair$source, pair$from)
    want <- in_base_type(in_base_type(x, pair$from), pair$to)
    result <- families[[pair$target]](source, type = pair$to)
    expect_s4_class(result, paste0(substr(pair$to, 1, 1), pair$target, "Matrix"))
    expect_same(result, want, toString(pair))
    expect_same(vector_families[[pair$target]](t(source), type = pair$to), c(t(want)))
  }
  expect_s4_class(as(vclMatrix(x), "gpuMatrix"), real_class("gpuMatrix"))
  expect_s4_class(as.vclVector(gpuMatrix(x), "float"), "fvclVector")
  expect_same(as(as(x, "vclMatrix"), "matrix"), x)
})

test_that("narrowing to integer truncates and warns as base R does", {
  for (data in list(c(-1.9, 2.9, 3e9), vclVector(c(-1.9, 2.9, 3e9)))) {
    expect_warning(x <- vclVector(data, type = "integer"), "integer range")
    expect_same(x, c(-1L, 2L, NA))
  }
})

test_that("matrices of many chunks travel intact, whole or as views", {
  for (x in list(whole(1031, 1543), whole(700001, 3), whole(2, 600001))) {
    expect_like_base(identity, x)
    expect_like_base(t, x)
    inner <- dim(x) - 1
    expect_same(cpp_block(vclMatrix(x), c(2, 2), inner), x[-1, -1, drop = FALSE])
    expect_same(t(cpp_block(vclMatrix(x), c(2, 2), inner)), t(x[-1, -1, drop = FALSE]))
  }
})

test_that("changing the source or a download leaves the object alone", {
  source <- diag(2)
  x <- gpuMatrix(source)
  source[1] <- 5
  copy <- x[]
  copy[2] <- 7
  expect_same(x, diag(2))
})

test_that("bad arguments give classed errors that name the cause", {
  expect_error(vclMatrix(iris), "`Species` is factor", class = "gpumat_type_error")
  expect_error(vclMatrix(data.frame(n = 1, id = "a")), "`id` is character")
  for (data in list("a", factor(1), list(1), NULL, Sys.Date(), sum)) {
    expect_error(vclMatrix(data), class = "gpumat_type_error")
    expect_error(gpuVector(data), class = "gpumat_type_error")
  }
  expect_error(vclMatrix(1, type = "half"), '"float".*not "half"', class = "gpumat_type_error")
  for (extent in list(-1, 1.5, 1:2, "2", Inf, 2^31)) {
    expect_error(vclMatrix(1, extent), "`nrow`", class = "gpumat_argument_error")
  }
  expect_error(vclMatrix(1:4, 2, dimnames = list("a")), class = "gpumat_shape_error")
  expect_error(vclMatrix(array(1, c(2, 2, 2))), "3 dimensions", class = "gpumat_shape_error")
  expect_error(vclMatrix(1, ctx_id = 99), "`ctx_id`", class = "gpumat_argument_error")
  error <- tryCatch(vclMatrix("a"), error = identity)
  expect_identical(conditionCall(error), quote(vclMatrix("a")))
})

test_that("an object without data is an error, never a crash", {
  expect_error(new("dvclMatrix")[], class = "gpumat_error")
})

test_that("one value on the device fills any shape", {
  expect_same(vclMatrix(vclVector(5L), 2, 3), matrix(5L, 2, 3))
  expect_same(gpuVector(vclVector(5L), 4, type = "float"), rep(5, 4))
})
