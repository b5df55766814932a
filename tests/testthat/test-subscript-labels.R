skip_without_device()
skip_on_cran()

labelled_reads <- alist(
  m[row = 1, col = 2], m[row = 1:2, ], m[, col = 2], m[1, col = 2], m[row = 3, 2], m[k = 5],
  m[j = 1], m[j = 2, i = 1], m[j = 2, ], m[, i = 2], m[2, i = 3], m[row = 1, , drop = FALSE],
  m[drop = FALSE, j = 1, ], m[x = 1, y = 2], m[y = 1, x = 2], m[value = 2, exact = 3],
  m[[row = 1, col = 2]], m[[j = 2, i = 1]], m[[j = 2]], m[[k = 2, exact = TRUE]], m[[x = 2, y = 3]],
  lapply(list(m), `[`, j = 2, i = 1)[[1]], do.call(`[`, list(m, row = 3, col = 1:2))
)

labelled_writes <- alist(
  m[row = 1, ] <- 7, m[, col = 1] <- 7, m[row = 1, col = 2] <- 7, m[k = 1] <- 7, m[j = 1] <- 7,
  m[j = 2, i = 1] <- 7, m[x = 2, y = 1] <- 7, m[[j = 2, i = 1]] <- 7, m[[k = 2]] <- 7,
  m <- `[<-`(m, 2, 7), m <- `[<-`(m, 2, 3, 7), m <- `[<-`(m, , 3, 7), m <- `[[<-`(m, 2, 3, 7)
)

as_function <- function(...) eval(bquote(function(m) .(as.call(c(as.name("{"), ...)))))
programs <- c(lapply(labelled_reads, as_function), lapply(labelled_writes, as_function, quote(m)))
cells <- function(x) if (length(dim(x)) == 2L) unname(as.matrix(x)) else x[]

test_that("labels on subscripts mean nothing, for any kind of matrix", {
  a <- matrix(1:12 + 0, 3)
  for (f in programs) {
    code <- deparse1(body(f))
    # R dispatches on a subscript that is labelled x, so no method for a sparse matrix is called.
    for (make in c(vclMatrix, gpuMatrix, if (!grepl("x =", code)) vclSparseMatrix)) {
      x <- make(a)
      expect_identical(cells(f(x)), f(a), label = code)
      expect_identical(cells(x), a, label = code)
    }
  }
})

test_that("nor do they for arrays and vectors", {
  on_arrays <- alist(
    m[a = 1, b = 2, c = 3], m[a = 1, , ], m[, b = 2, ], m[k = 1, j = 2, i = 3], m[[a = 1, 2, 3]],
    `[<-`(m, a = 1, , , value = 0), `[<-`(m, , , i = 2, 0)
  )
  a <- array(1:24 + 0, 2:4)
  for (f in lapply(on_arrays, as_function)) expect_identical(cells(f(vclArray(a))), f(a))
  blank_first <- as_function(str2lang("m[i = , 2, 3]"))
  expect_identical(blank_first(vclArray(a)), blank_first(a))
  v <- vclVector(c(4, 5, 6))
  v[at = 2] <- 0
  expect_identical(v[at = 1:3], c(4, 0, 6))
})

test_that("a labelled subscript is evaluated once", {
  x <- vclMatrix(matrix(1:12 + 0, 3))
  count <- 0
  counted <- function(position) {
    count <<- count + 1
    position
  }
  x[j = counted(1), col = counted(2)] <- 0
  expect_identical(x[row = counted(3), i = counted(4)], 12)
  expect_identical(c(count, x[1, 2]), c(4, 0))
})

test_that("compiling and differentiating ignore the labels too", {
  a <- matrix(1:12 + 0, 3)
  for (f in programs) {
    compiled <- gpuCompile(f)
    for (k in 1:3) {
      expect_identical(cells(compiled(vclMatrix(a * k))), f(a * k), label = deparse1(body(f)))
    }
    slopes <- vapply(seq_along(a), function(k) sum(f(replace(a, k, a[k] + 1)) - f(a)), 0)
    total <- gpuGradient(function(m) sum(f(m)))
    expect_equal(as.vector(total(vclMatrix(a))), slopes, label = deparse1(body(f)))
  }
})

test_that("so does a function of each line", {
  a <- matrix(1:12 + 0, 3)
  of_lines <- alist(m[k = 2], m[x = 2], m[[x = 2]], `[<-`(m, x = 2, value = 0), `[<-`(m, 2, 0))
  for (f in lapply(of_lines, as_function)) {
    expect_identical(cells(via_host(apply(vclMatrix(a), 1, f))), apply(a, 1, f))
  }
})
