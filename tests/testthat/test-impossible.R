# A result that cannot exist is refused at once, with our memory error.
skip_without_device()
skip_on_cran()
skip_on_os(c("windows", "mac"))

# Small operands, each of whose results would take at least `side`^2 cells.
setting_up <- quote({
  v <- vclVector(seq_len(side) + 0, type = "float")
  tall <- vclMatrix(v)
  wide <- t(tall)
  two_rows <- rbind(wide, wide * wide)
  ones <- rep(1L, side)
  sparse <- vclSparseMatrix(Matrix::sparseMatrix(1, 1, x = 1, dims = c(side, side)), "float")
  lines <- vclArray(v, c(side, 1, 1))
})

impossible_lines <- alist(
  vclMatrix(0, side, side), gpuVector(1:2, side^2), vclArray(1:2, c(side, side, 2)),
  identity_matrix(side), vclRandom(side, side), vclSample(side, side, ncol = side),
  vclSample(2, side, TRUE, ncol = side), diag(v), rep(v, side), rep(v, each = side),
  rep(v, ones * side), rep(v, length.out = side^2), `length<-`(v, side^2), tall[, ones],
  `[<-`(v, side^2, value = 1), lines[, ones, ], outer(v, v), outer(v, v, atan2), outer(tall, tall),
  v %o% v, tall %o% tall, kronecker(tall, wide), kronecker(v, v), tall %*% wide, crossprod(wide),
  cov(two_rows), cor(two_rows), cor(two_rows, method = "spearman"), var(two_rows),
  dist(tall), dist(tall, "canberra"), distance(tall, tall), gpuKnn(tall, side - 1),
  qr.Q(qr(tall), complete = TRUE), svd(tall, nu = side), toeplitz(v), embed(c(v, v), side),
  batchProduct(lines, aperm(lines, c(2, 1, 3))), conv2d(tall, tall, c(1, 1, 1), 1), gpuGRM(tall),
  as.matrix(sparse), vclMatrix(sparse), sparse + 1, exp(sparse), cor(sparse), sparse[]
)

# What is wrong with each line that is not refused, or is refused only after it has begun.
refusals_run <- bquote({
  .(setting_up)
  unlist(lapply(.(as.expression(impossible_lines)), function(code) {
    costs <- gpuProfile(found <- tryCatch(synchronize(eval(code)), error = identity))
    if (!inherits(found, "gpumat_memory_error") || sum(costs$bytes) > 200 * side) {
      paste(deparse1(code), class(found)[1L], sum(costs$bytes) / side)
    }
  }))
})

test_that("what no host could hold is refused before anything is done", {
  skip_if_not_installed("Matrix")
  expect_null(eval(refusals_run, list(side = 1e6)))
})

test_that("so is what a limit on the address space forbids", {
  skip_without_pocl()
  skip_if_not_installed("Matrix")
  code <- bquote(writeLines(c(.(refusals_run), "done")))
  script <- withr::local_tempfile(lines = c("library(gpumat); side <- 4e4", deparse(code)))
  command <- c("-c", shQuote('ulimit -v 4000000 && exec "$0" "$1"'), shQuote(c(
    file.path(R.home("bin"), "Rscript"), script
  )))
  expect_identical(system2("sh", command, stdout = TRUE, env = "OMP_THREAD_LIMIT=2"), "done")
})
