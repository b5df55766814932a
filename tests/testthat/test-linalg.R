# Arguments, structures, names and errors, on the blocked path and through LAPACK.

skip_without_device()
skip_on_cran()

data <- samples()
data <- c(data, list(
  S = crossprod(data$Y), s = crossprod(data$Y), P = labelled(data$Q),
  B = labelled(data$X[1:4, 1:2]), R = chol(crossprod(data$Y)), K = matrix(c(2L, 1L, 1L, 3L), 2),
  M = replace(data$Q, 6, NA), D = cbind(data$Y, e = data$Y[, 1] - data$Y[, 2])[, c(1, 2, 5, 3)],
  Inf4 = replace(data$Q, 1, Inf), hilbert = hilbert, tiny = if (has_double()) 1e-300 else 1e-30,
  parts = function(x) lapply(x, function(part) if (isS4(part)) part[] else part),
  unsigned = function(x) lapply(x, function(part) if (is.matrix(part)) abs(part) else part)
))

for (engine in c("tiled", "host")) {
  like_base <- function(what, block) {
    withr::local_options(gpumat.engine = engine)
    lines <- as.list(substitute(block))[-1L]
    test_that(paste(what, "with the", engine, "engine"), {
      unusual <- "(det|chol)\\(M|triangular = T|Q, M|pivot = T|X \\* 0|LAPACK"
      expect_lines_like_base(data, lines = lines, on_host = if (engine == "host") "" else unusual)
    })
  }

  like_base("solve, det and rcond are as in base R", {
    list(
      solve(P), solve(P, U), solve(P, B), solve(s, B), solve(P, 1:4), solve(K), solve(t(P), t(S))
    )
    list(det(P), det(K), parts(determinant(-S, FALSE)), det(D[1:4, ] * 0), det(M), det(O))
    list(
      rcond(Q), rcond(Q, "I"), rcond(X), rcond(t(X), "1"), rcond(R, triangular = TRUE), rcond(Q * 0)
    )
    list(solve(Q, M), solve(Q, tol = 0), solve(Q * tiny) * tiny, solve(O, 5))
    solve(X)
    solve(Q, V)
    solve(Q * 0)
    solve(w(hilbert(13)))
    solve(Q, tol = 0.5)
    solve(E)
    det(X)
  })

  like_base("chol and the triangular solvers are as in base R", {
    list(chol(S), chol(K), chol(S * upper.tri(S, TRUE)), chol(O), chol(S, pivot = TRUE))
    list(chol2inv(R), chol2inv(Q), chol2inv(R, 2), chol2inv(X))
    list(backsolve(R, U), backsolve(Q, B), backsolve(s, B, 3), backsolve(X, V, transpose = TRUE))
    list(
      forwardsolve(Q, B), forwardsolve(Q, U, upper.tri = TRUE),
      forwardsolve(Q, 1:4, transpose = TRUE)
    )
    chol(-S)
    chol(X)
    chol(M)
    chol2inv(R * 0)
    backsolve(R * 0, U)
    backsolve(R, U[1:3])
  })

  like_base("qr and its kin are as in base R", {
    list(parts(qr(Y)), parts(qr(t(Y)))[c("qr", "rank", "pivot")], parts(qr(V)), qr(D)$pivot)
    list(qr.Q(qr(Y)), qr.Q(qr(Y), TRUE), qr.Q(qr(Q), Dvec = 1:4), qr.R(qr(Y)), qr.R(qr(Y), TRUE))
    list(qr.qy(qr(Y), V), qr.qty(qr(Y), Y), qr.qty(qr(x), V), qr.qy(qr(Q), 1:4))
    via_host(list(qr.X(qr(Y)), kappa(qr(X))))
    list(qr.coef(qr(Y), V), qr.coef(qr(D), Y), qr.coef(qr(t(Y)), U), qr.coef(qr(X * 0), V))
    list(qr.fitted(qr(D), V), qr.fitted(qr(Y), Y, 2), qr.resid(qr(D), Y), qr.resid(qr(X * 0), V))
    list(qr.solve(Y, V), qr.solve(P), qr.solve(t(X), U), qr.solve(x, V), solve(qr(P), U))
    list(qr.coef(qr(Y, LAPACK = TRUE), V), qr.Q(qr(X, LAPACK = TRUE)))
    qr.solve(D, V)
    qr.solve(X)
    qr.coef(qr(X), U)
    qr(M)
  })

  like_base("eigen, svd and prcomp are as in base R", {
    list(
      unsigned(eigen(S)), eigen(S, only.values = TRUE), unsigned(eigen(Q, TRUE)), class(eigen(K))
    )
    list(via_host(parts(eigen(Q))), via_host(parts(eigen(R))), unsigned(eigen(O)))
    list(unsigned(svd(Y)), unsigned(svd(t(X))), unsigned(svd(X, 5, 1)), unsigned(svd(t(X), 0, 2)))
    list(svd(V, 0, 0), norm(X, "2"), svd(J, 0, 0)$d[1])
    list(unsigned(prcomp(Y, rank. = 3)), unsigned(prcomp(X, FALSE, FALSE, TRUE, tol = 0.6)))
    list(summary(prcomp(Y))$importance, abs(predict(prcomp(Y), Y)))
    eigen(X)
    eigen(M)
    svd(Inf4)
    svd(E)
    prcomp(J * 0, scale. = TRUE)
  })
}

test_that("results keep the family and the type, and errors say what is wrong", {
  for (engine in c("tiled", "host")) {
    withr::local_options(gpumat.engine = engine)
    s <- gpuMatrix(data$s, type = "float")
    for (x in list(solve(s), chol(s), qr(s)$qr, eigen(s)$vectors, svd(s)$u, backsolve(s, s))) {
      expect_s4_class(x, "fgpuMatrix")
    }
    expect_s4_class(solve(s, vclMatrix(1:4 + 0)), real_class("vclMatrix"))
    s[3, 3] <- -1
    expect_error(chol(s), "leading minor of order 3", class = "gpumat_numeric_error")
    singular <- vclMatrix(hilbert(9), type = "float")
    expect_error(solve(singular), "singular", class = "gpumat_numeric_error")
  }
})

test_that("irlba and RSpectra take their products from the device", {
  skip_if_not_installed("irlba")
  skip_if_not_installed("RSpectra")
  withr::local_seed(2)
  a <- with_spectrum(0.7^(0:39), 60)
  x <- vclMatrix(a)
  times <- function(v, args) as.vector(x %*% v)
  transposed_times <- function(v, args) as.vector(crossprod(x, v))
  costs <- profile_costs(found <- list(
    irlba::irlba(x, 3, tol = 1e-10, mult = function(a, b) as.matrix(a %*% b))$d,
    RSpectra::svds(times, 3, Atrans = transposed_times, dim = dim(x))$d,
    sqrt(RSpectra::eigs_sym(function(v, args) transposed_times(times(v)), 3, n = ncol(x))$values)
  ))
  for (values in found) expect_equal(values, 0.7^(0:2))
  downloads <- costs[costs$phase == "download", ]
  expect_lte(sum(downloads$bytes) / sum(downloads$calls), 8 * nrow(a))
})

test_that("Matrix keeps its own methods when it is attached first", {
  skip_if_not_installed("Matrix")
  seen <- callr::r(function() {
    library(Matrix)
    m <- Matrix(c(4, 1, 2, 3), 2)
    ask <- function() list(norm(m), rcond(m), det(m), solve(m), qr.R(qr(m)), chol(crossprod(m)))
    before <- ask()
    library(gpumat)
    list(all.equal(ask(), before), solve(vclMatrix(diag(2) * 2))[])
  })
  expect_identical(seen, list(TRUE, diag(2) / 2))
})
