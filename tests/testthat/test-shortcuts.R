# The shortcuts that small steps take, at the edges of what each accepts.
skip_without_device()

test_that("subscripts in range, and those just outside it, are base R's", {
  expect_lines_like_base(samples(), types = c("double", "float"), {
    list(X[5, ], X[, 4], X[2.9, ], X[5.5, ], X[5, 4], X[1.5, 4.5], X[20], X[c(20, 1, 1)], X[21])
    list(X[0, ], X[-1, 2], X[NA_integer_, ], X[NA_real_, 1], X[TRUE, 2], X[NULL, 2], X[2, NULL])
    list(X[2, , drop = FALSE], X[2, 3, drop = FALSE], X[c(a = 2), ], X[factor(7), ], X[1:2, 3])
    list(X[cbind(2, 3)], X[matrix(1:3)], U[2], U[c(4, 4.5)], U[5], U[integer()], O[1, ], O[1, 1])
    list(I[2, ], L[, 1], L[2], I[1, 1], X[, 1, drop = FALSE][2:3, ], X[1, , drop = FALSE][, 2:3])
    list(X[order(U), ], X[, order(U)], U[order(U)], Q[order(U)])
    X[6, ]
    X[, 5]
    X[1, 5]
    U[1, ]
    U[1, 1]
    Q[order(X), ]
  })
})

test_that("sweep() of bare operands is base R's", {
  expect_lines_like_base(samples(), on_host = "1:3", warnings = FALSE, {
    list(sweep(X, 2, U), sweep(X, 1L, 1:5, "/"), sweep(X, 2, U > -3, "*"), sweep(X, 2, U, "pmax"))
    list(sweep(I, 2, 1:4, "%/%"), sweep(L, 2, U > -3, "&"), sweep(L, 2, U > -3, "pmin"))
    list(sweep(X, 2, colMeans(X), ">"), sweep(X, 1, V), sweep(X, 2, 2), sweep(O, 1, 2, "^"))
    sweep(X, 2, 1:3)
    sweep(X, 3, U)
    sweep(X, 2)
  })
})

test_that("reductions and readings of bare operands are base R's", {
  expect_lines_like_base(samples(), {
    list(colSums(N), rowMeans(I), rowSums(L), colMeans(Y), rowSums(Y), colSums(E), colMeans(E))
    list(mean(X), mean(I), mean(L), mean(Z), -L, +L, -I, log(abs(X) + 1), log(Y^2 + 1))
    list(any(L), all(L), all(L | TRUE), any(L & FALSE), any(L & NA), all(L | NA, na.rm = TRUE))
    list(any(Z > 0), all(Z > 0), as.vector(U), as.vector(U, "character"), as.matrix(L))
    list(as.matrix(U), as.vector(X))
    colSums(U)
  })
})

test_that("a line is one download, and positions that came from the device do not go up again", {
  x <- vclMatrix(whole(6, 5))
  rows <- order(x[, 1L, drop = FALSE])
  costs <- gpuProfile(x[2, ])
  expect_identical(c(cost(costs, "download"), cost(costs, "upload")), c(1, 0))
  for (code in alist(x[rows, ], x[rows])) {
    expect_identical(cost(gpuProfile(synchronize(eval(code))), "upload"), 0)
  }
})
