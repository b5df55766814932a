types <- c("logical", "integer", "float", "double")

test_that("R's classes and the compiled table have the same types", {
  expect_setequal(element_types, c(types, "fcomplex", "dcomplex"))
  expect_identical(vapply(types, cpp_type_bytes, 0L, USE.NAMES = FALSE), c(4L, 4L, 4L, 8L))
})

test_that("device types promote to the wider, and base R's doubles do not widen a float", {
  with_each <- function(f) vapply(types, f, "", USE.NAMES = FALSE)
  ours <- function(type) with_each(function(y) cpp_common_type(c(type, y), "logical", FALSE))
  expect_identical(ours("logical"), types)
  expect_identical(ours("integer"), c("integer", "integer", "float", "double"))
  expect_identical(ours("float"), c("float", "float", "float", "double"))
  widened <- c("double", "double", "float", "double")
  expect_identical(with_each(function(type) cpp_common_type(type, "double", FALSE)), widened)
  expect_identical(with_each(function(type) cpp_common_type(type, character(), TRUE)), widened)
})
