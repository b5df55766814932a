# Mesa's software device, which tools/test-rusticl runs on.
skip_without_device()
skip_if_not(is_llvmpipe(), "needs llvmpipe")

test_that("work that llvmpipe would cut short is refused, and its operands are intact", {
  ends <- vclMatrix(rbind(rep(1, 1e6), 0))
  member <- vclMatrix(diag(400) + 1)
  expect_equal(c(batchEigen(member)$values[]), c(401, rep(1, 399)), tolerance = 1e-4)
  # The member then goes to the kernel of batches.
  usual <- cpp_set_longest_launch(1e9)
  withr::defer(cpp_set_longest_launch(usual))
  expect_refusals(alist(device = distance(ends, ends, "manhattan")[], device = batchEigen(member)))
  expect_identical(sum(ends), 1e6)
  expect_identical(distance(ends[, 1:1000], ends[, 1:1000], "manhattan")[2, 1], 1000)
})
