skip_without_device()

test_that("a block and its parent write through to each other, for every type", {
  for (family in names(families)) {
    for (type in element_types) {
      a <- in_base_type(labelled(matrix(c(0, 1, 1), 6, 5)), type)
      x <- wrap(a, family, type)
      before <- deepcopy(x)
      b <- block(x, 2, 5, 2, 4)
      inner <- block(b, 2L, 3L, 2L, 3L)
      expect_s4_class(b, paste0(class(x), "Block"))
      expect_same(b, a[2:5, 2:4])
      inner[] <- 0
      x[2, 2] <- NA
      written <- replace(a, cbind(c(3, 4, 3, 4, 2), c(3, 3, 4, 4, 2)), c(rep(FALSE, 4), NA))
      expect_same(x, written)
      expect_same(b, written[2:5, 2:4])
      expect_same(unname(deepcopy(inner, source = TRUE)), unname(written))
      expect_same(before, a)
    }
  }
})

test_that("a view is an operand like any other", {
  a <- whole(7, 6)
  part <- a[2:6, 3:5]
  b <- block(vclMatrix(a), 2, 6, 3, 5)
  expect_same(crossprod(b) + 1, crossprod(part) + 1)
  expect_same(colSums(b * b), colSums(part^2))
  expect_same(c(b), c(part))
  expect_same(b[c(7, 2)], part[c(7, 2)])
  expect_same(t(b), t(part))
})

test_that("slices and shared vectors write through", {
  v <- gpuVector(1:6)
  s <- slice(v, 2, 4)
  s[s > 2] <- 0
  expect_same(v, c(1L, 2L, 0L, 0L, 5L, 6L))
  for (x in list(vclMatrix(1:6, 2), t(vclMatrix(1:6, 3, byrow = TRUE)))) {
    flat <- as.vclVector(x, shared = TRUE)
    flat[3] <- 9L
    expect_same(x, matrix(c(1L, 2L, 9L, 4L, 5L, 6L), 2))
  }
  expect_error(as.vclVector(block(x, 1, 1, 1, 2), shared = TRUE), class = "gpumat_shape_error")
  expect_error(as.vclVector(v, shared = TRUE), class = "gpumat_type_error")
})

test_that("what is written through keeps its type and size", {
  x <- vclVector(1:4)
  s <- slice(x, 1, 2)
  expect_error(s[1] <- 0.5, "cannot change the type", class = "gpumat_type_error")
  expect_error(s[3] <- 1L, "cannot grow", class = "gpumat_type_error")
  expect_error(inplace(`/`, x, 2), class = "gpumat_type_error")
  expect_error(slice(x, 3, 5), class = "gpumat_argument_error")
  expect_error(block(x, 1, 1, 1, 1), class = "gpumat_shape_error")
  expect_same(x, 1:4)
})

test_that("inplace() overwrites its object, and leaves earlier results alone", {
  for (family in names(families)) {
    a <- whole(4, 3)
    x <- wrap(a, family)
    earlier <- t(x)
    add <- `+`
    inplace(add, x, x)
    inplace(`-`, 1, x)
    inplace("abs", x)
    inplace(`*`, block(x, 1, 2, 1, 3), 10)
    expect_same(x, abs(1 - 2 * a) * c(10, 10, 1, 1))
    expect_same(earlier, t(a))
    whole_numbers <- wrap(1:3, family)
    expect_same(inplace(`*`, whole_numbers, 2), c(2L, 4L, 6L))
  }
})

test_that("permute() reorders in place", {
  a <- whole(4, 3)
  x <- vclMatrix(a, type = "float")
  permute(x, 1, c(2, 4, 1, 3))
  permute(x, MARGIN = 2, order = 3:1)
  expect_same(x, a[c(2, 4, 1, 3), 3:1])
  v <- gpuVector(1:3)
  permute(v, order = c(3, 1, 2))
  expect_same(v, c(3L, 1L, 2L))
  expect_error(permute(v, order = c(1, 1, 2)), class = "gpumat_argument_error")
})

test_that("identity_matrix() has every type", {
  for (type in element_types) expect_same(identity_matrix(3, type), in_base_type(diag(3), type))
  expect_same(identity_matrix(0), diag(0))
})

test_that("vclRandom() repeats under set.seed() and has its distribution", {
  for (type in c("double", "float")) {
    draw <- function(...) withr::with_seed(1, vclRandom(500, 40, ..., type = type))[]
    expect_identical(draw(), draw())
    expect_gt(suppressWarnings(ks.test(c(draw()), "punif"))$p.value, 0.01)
    expect_gt(suppressWarnings(ks.test(c(draw("normal")), "pnorm"))$p.value, 0.01)
    expect_lt(max(abs(cor(draw("normal")) - diag(40))), 0.2)
  }
  expect_false(identical(vclRandom(3, 3)[], vclRandom(3, 3)[]))
  expect_error(vclRandom(2, 2, type = "integer"), class = "gpumat_type_error")
})

test_that("permute moves the names with the values", {
  a <- labelled(whole(3, 2))
  x <- vclMatrix(a)
  other <- x + 0
  permute(x, 1, c(3, 1, 2))
  expect_same(x, a[c(3, 1, 2), ])
  expect_same(other, a)
})
