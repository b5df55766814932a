# Mesa's software device, which tools/test-rusticl runs on.
skip_without_device()
skip_if_not(is_llvmpipe(), "needs llvmpipe")

test_that("work that llvmpipe would cut short is refused, and its operands are intact", {
  ends <- vclMatrix(rbind(rep(1, 1e6), 0))
  member <- vclMatrix(diag(400) + 1)
  expect_refusals(alist(device = distance(ends, ends, "manhattan")[], device = batchEigen(member)))
  expect_identical(sum(ends), 1e6)
  expect_identical(distance(ends[, 1:1000], ends[, 1:1000], "manhattan")[2, 1], 1000)
})
