# Many small matrix problems at once.
skip_on_cran()
skip_without_device()

batch_noise <- function(...) as_float(array(rnorm(prod(...)), c(...)))

member <- function(x, i) if (length(dim(x)) == 3L) matrix(x[, , i], nrow(x)) else x

# `f` of each member, as an array.
by_member <- function(f, ...) {
  count <- max(vapply(list(...), function(x) c(dim(x), 1)[3], 0), na.rm = TRUE)
  each <- lapply(seq_len(count), function(i) as.matrix(do.call(f, lapply(list(...), member, i))))
  array(unlist(each), c(dim(each[[1]]), count))
}

definite <- function(n, count) as_float(by_member(crossprod, batch_noise(3 * n, n, count)))

# No member is then small enough for the kernels.
local_in_turn <- function(frame = parent.frame()) {
  usual <- cpp_set_longest_launch(1e-12)
  withr::defer(cpp_set_longest_launch(usual), frame)
}

for (type in device_types()) {
  test_that(paste("each member gets base R's result, in", type), {
    withr::local_seed(1)
    withr::local_options(gpumat.fallback = "strict")
    local_poison()
    tolerance <- 100 * tolerance_for(type)
    expect_near <- function(got, want) expect_equal(got[], want, tolerance = tolerance)
    for (shape in list(c(1, 3), c(2, 1), c(7, 70), c(32, 4), c(if (is_llvmpipe()) 33 else 91, 2))) {
      n <- shape[1]
      s <- definite(n, shape[2])
      a <- s[n:1, , , drop = FALSE]
      b <- batch_noise(n, 3, shape[2])
      ours <- lapply(list(a = a, b = b, s = s), wrap, pick(names(families)), type)
      expect_near(batchProduct(ours$a, ours$b), by_member(`%*%`, a, b))
      expect_near(batchCrossprod(ours$b), by_member(crossprod, b))
      expect_near(batchSolve(ours$a, b), by_member(solve, a, b))
      expect_near(batchSolve(ours$a), by_member(solve, a))
      expect_near(batchChol(ours$s * c(upper.tri(diag(n), TRUE))), by_member(chol, s))
      found <- batchDeterminant(ours$a)
      expect_near(found$modulus, c(by_member(function(a) determinant(a)$modulus, a)))
      expect_identical(found$sign, c(by_member(function(a) determinant(a)$sign, a)))
      e <- batchEigen(ours$s * c(lower.tri(diag(n), TRUE)))
      expect_near(e$values, matrix(by_member(function(s) eigen(s)$values, s), n))
      expect_near(batchProduct(ours$s, e$vectors), sweep(e$vectors[], 2:3, e$values[], "*"))
      expect_near(batchCrossprod(e$vectors), array(diag(n), dim(s)))
    }
  })
}

test_that("a matrix is recycled, names are kept, and a batch may be empty", {
  withr::local_seed(1)
  a <- definite(3, 2)
  m <- member(a, 1)
  expect_equal(batchProduct(t(vclMatrix(m[, 1:2])), a)[], by_member(`%*%`, t(m[, 1:2]), a))
  expect_equal(batchSolve(m, vclArray(a))[], by_member(solve, m, a))
  expect_equal(batchSolve(a, 1:3)[], by_member(solve, a, matrix(1:3)))
  expect_equal(batchDeterminant(a, FALSE)$modulus, c(by_member(det, a)))
  expect_null(batchEigen(a, only.values = TRUE)$vectors)
  dimnames(a) <- list(row = letters[1:3], col = LETTERS[1:3], gene = c("x", "y"))
  expect_identical(dimnames(batchChol(a)), dimnames(a))
  expect_identical(dimnames(batchSolve(a, a)), dimnames(a)[c(2, 2, 3)])
  expect_identical(dimnames(batchEigen(a)$values), list(NULL, gene = c("x", "y")))
  expect_identical(dimnames(batchCrossprod(vclArray(a))), dimnames(a)[c(2, 2, 3)])
  expect_same(batchCrossprod(array(0L, c(0, 2, 3))), array(0, c(2, 2, 3)))
  expect_same(batchChol(a[, , 0]), a[, , 0])
  large <- array(whole(256, 512), c(256, 256, 2))
  expect_same(batchCrossprod(large, large[, , 1]), by_member(crossprod, large, large[, , 1]))
  with_na <- replace(unname(a), 2, NA)
  got <- batchProduct(vclArray(with_na, type = "float"), m)[]
  expect_identical(which(is.na(got) & !is.nan(got)), c(2L, 5L, 8L))
})

test_that("a member that fails is named, or is NA alone", {
  withr::local_seed(1)
  a <- array(diag(3), c(3, 3, 4), list(NULL, NULL, c("w", "x", "y", "z")))
  a[, , "x"] <- 0
  a[, , "y"] <- tcrossprod(c(0.1, 0.7, 0.3)) + tcrossprod(c(0.9, 0.2, 0.6))
  error <- expect_error(batchSolve(a), '2 \\("x"\\).*exactly', class = "gpumat_numeric_error")
  expect_identical(error$members, 2:3)
  expect_same(batchSolve(a, singular = "NA"), replace(a, 10:27, NA))
  expect_error(batchChol(-a), "Member 1.*minor of order 1", class = "gpumat_numeric_error")
  expect_identical(batchDeterminant(a)$modulus[c("w", "x")], c(w = 0, x = -Inf))
  a <- replace(a[, , c(1, 4)], 1, NA)
  expect_error(batchEigen(a), "Member 1.*missing", class = "gpumat_numeric_error")
  expect_same(batchChol(a, "NA"), replace(a, 1:9, NA))
  expect_identical(batchDeterminant(a)$sign, c(w = NA, z = 1L))
  deficient <- by_member(`%*%`, batch_noise(8, 7, 50) / 3, batch_noise(7, 8, 50))
  expect_true(all(is.na(batchSolve(deficient, 1:8, "NA"))))
  bare <- vclArray(1, c(3, 4, 2))
  expect_refusals(alist(
    shape = batchProduct(a, diag(2)), shape = batchSolve(a, array(1, c(3, 1, 5))),
    shape = batchChol(a[-1, , ]), shape = batchChol(array(1, rep(2, 4))),
    shape = batchProduct(bare, bare), shape = batchCrossprod(bare, bare[, , c(1, 1, 1)]),
    argument = batchChol(a, "skip")
  ))
})

test_that("one kernel multiplies any shape, and those built for a shape give the same bits", {
  withr::local_seed(1)
  withr::defer(cpp_set_stand_ins(currentContext(), NA))
  local_poison()
  a <- replace(batch_noise(6, 5, 70), c(2, 40, 2000), c(NA, NaN, Inf))
  b <- replace(batch_noise(5, 9, 70), 100, NA)
  large <- replace(batch_noise(70, 40, 2), 3, NA)
  cases <- list(
    list(`%*%`, batchProduct, a, b), list(`%*%`, batchProduct, a[, , 1], b),
    list(crossprod, batchCrossprod, a, a[, 1:2, 3]), list(crossprod, batchCrossprod, large, large),
    list(`%*%`, batchProduct, batch_noise(32, 32, 3), batch_noise(32, 32, 3))
  )
  multiply <- function() lapply(cases, function(case) case[[2]](case[[3]], case[[4]])[])
  cpp_set_stand_ins(currentContext(), TRUE)
  # With and without local memory.
  expect_lte(cost(gpuProfile(general <- multiply()), "compile"), 2)
  want <- lapply(cases, function(case) by_member(case[[1]], case[[3]], case[[4]]))
  expect_null(differences(general, want, allowing_floats(1e-12)))
  cpp_set_stand_ins(currentContext(), FALSE)
  expect_equal(cost(gpuProfile(special <- multiply()), "compile"), length(cases))
  expect_identical(special, general)
})

test_that("a batch takes one launch, and goes beyond the budget", {
  withr::local_seed(1)
  a <- definite(4, 300)
  x <- vclArray(a)
  expect_identical(cost(profile_costs(batchSolve(x, singular = "NA")), "kernel"), 1)
  local_budget(9000)
  expect_equal(batchSolve(x, diag(4))[], by_member(solve, a))
  expect_equal(batchProduct(x, x + 1)[], by_member(`%*%`, a, a + 1))
})

test_that("members that might outlast a watchdog are factored in turn, with the same results", {
  withr::local_seed(1)
  s <- definite(5, 4)
  dimnames(s) <- list(letters[1:5], LETTERS[1:5], NULL)
  s[, , 2] <- 0
  s[3, 3, 4] <- NA
  b <- batch_noise(5, 2, 4)
  lines <- alist(
    batchSolve(s, b, "NA"), batchSolve(s, singular = "NA"), batchSolve(s[, , 1], b),
    batchSolve(s, 1:5, "NA"), batchDeterminant(s), batchEigen(s, TRUE, "NA"),
    batchChol(replace(s, 2, NA), "NA"),
    abs(batchEigen(replace(s, 6, NA)[, , -2], singular = "NA")$vectors),
    tryCatch(batchSolve(s), gpumat_numeric_error = function(error) error$members)
  )
  results <- function(family, type) {
    found <- lapply(lines, eval, list(s = wrap(s, family, type), b = wrap(b, family, type)))
    list(lapply(found, class), on_host_deeply(found))
  }
  at_once <- lapply(device_types(), function(type) lapply(names(families), results, type))
  local_in_turn()
  in_turn <- lapply(device_types(), function(type) lapply(names(families), results, type))
  expect_null(differences(in_turn, at_once, 100 * tolerance_for("float")))
  expect_error(batchChol(-s), "Member 1.*not positive definite", class = "gpumat_numeric_error")
  expect_false("batch_eigen" %in% kernel_costs(batchEigen(s[, , 1]))$op)
})

test_that("no launch takes a whole eigenproblem of side 600 on a device with slow doubles", {
  skip_without_double()
  skip_if("tensor" %in% own_engines(), "the card may have fast doubles")
  costs <- kernel_costs(found <- batchEigen(diag(600:1 + 0), only.values = TRUE))
  expect_false("batch_eigen" %in% costs$op)
  expect_equal(c(found$values[]), 600:1)
})
