# The words of the errors and warnings that users meet most.
skip_without_device()
skip_on_cran()

test_that("messages give the sizes, and say what to do", {
  x <- vclMatrix(labelled(matrix(c(4, 1, 2, 1, 5, 3), 3)))
  v <- vclVector(1:4)
  freed <- vclVector(1)
  gpuRelease(freed)
  mistakes <- alist(
    x %*% x, crossprod(x, v), x + t(x), x + 1:7, x + 1:4, x[4, ], x[, "z"], x[1, 1, 1],
    x[1:2, ] <- 1:3, cbind(x, diag(2)), colSums(v), scale(x, 1:3), solve(x),
    solve(crossprod(x) * 0), chol(-crossprod(x)), sqrt(-x)[], block(x, 1, 4, 1, 1), sum(freed),
    vclMatrix("a"), vclMatrix(iris), vclMatrix(1, type = "half"), vclMatrix(1, nrow = -1),
    gpuMemoryLimit("lots"), withr::with_options(list(gpumat.fallback = "error"), pretty(x)),
    vclSparseMatrix(x) %*% x, gpuSolve(x, 1:3)
  )
  local_blocked()
  expect_snapshot_output(for (code in mistakes) {
    condition <- tryCatch(eval(code), condition = identity)
    said <- c(class(condition)[1L], conditionMessage(condition))
    writeLines(c(deparse1(code), paste0("  ", said)))
  })
})
