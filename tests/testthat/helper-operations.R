# One use of every kernel and every path through the back end. The tests that run under Oclgrind
# and under faults go through this list, so a new operation joins them by being added here.

operation_data <- function() {
  withr::local_seed(1)
  list(
    A = whole(37, 34), B = whole(34, 37), V = c(whole(34, 1)), I = matrix(c(NA, 1:19), 5),
    Long = whole(8300, 2), Wide = whole(3, 261), N = replace(whole(5, 5), 7, NA),
    Triangle = upper.tri(diag(17), TRUE) + 0, Deficient = cbind(1:6, 2 * 1:6, c(1, 0)),
    Images = whole(12, 9), Filter = whole(1, 4), Slopes = whole(12, 4), Column = whole(2100, 1),
    Rings = diag(3 * 1:66) + (abs(outer(1:66, 1:66, "-")) == 1) / 8
  )
}

operations <- alist(
  construct = w(matrix(1:6 + 0, 2)),
  fill = diag(w(c(1, 2))),
  gemm = A %*% B,
  gemm_with_na = N %*% N,
  syrk = crossprod(A),
  split_k = crossprod(Long),
  residues = by_residues(crossprod(Deficient * 99)),
  small_whole_numbers = by_residues(I[-1, ] %*% Deficient[1:4, ]),
  gemv = list(A %*% V, V %*% B),
  around_chain = compiled(function(x, v) crossprod(x, abs(x %*% v)))(A, V),
  chain_sums = compiled(function(x) rowSums(abs(tcrossprod(x, x + 1))))(Deficient),
  many_chains = compiled(function(x) {
    z <- tcrossprod(x, x[1:3, ])
    rowSums(abs(z)) + pmax(z, 0) %*% x[1:3, ]
  })(t(Wide)[, 1:2]),
  two_results = compiled(function(x) list(x + 1, abs(x) > 2))(A),
  split_chain = compiled(function(x, b) b - crossprod(x, abs(x %*% b)))(Column, w(matrix(2))),
  gradient = gpuGradient(function(x) sum(pmax(x[c(1, 1, 3), ], 0)^2))(Deficient) + 0,
  map = abs(A * 2 - 1) + 1:37,
  transposing_map = A + t(B),
  convert = I * 0.5,
  broadcast = sweep(A, 2, V),
  reduce = list(max(A), rowSums(A), colSums(A)),
  short_reduce = colSums(Wide),
  split_reduce = sum(Long),
  grouped_reduce = rowsum(A, 1:37 %% 3),
  bins = rowsum(A, w(1:37 %% 3L + 1L)),
  many_bins = rowsum(V, w(1:34 * 20L)),
  groups = tapply(V, w(1:34 %% 3L), max),
  own_function = if (isS4(A) && !deviceHasDouble()) rowMaxs(A) else apply(A, 1, function(v) max(v)),
  scan = cumsum(Long),
  which = which(A > 2),
  gather = list(A[c(5, 1, 2), -3], A[c(9, 70, 3)]),
  picks = list(A[w(c(5L, 1L)), ], replace(V, w(2:3), 9)),
  sort = list(apply(Deficient, 2, order), order(Column)),
  search = findInterval(V, 0:2),
  column_scan = apply(Deficient, 2, cumsum),
  distribution = round(qt(pt(V, 3, log.p = TRUE), 3, log.p = TRUE)),
  special = round(besselK(abs(V) + 1, 1.3) * choose(V, 2)),
  filter = lapply(c("convolution", "recursive"), function(how) c(filter(A, c(1, -1), how)[])),
  write = list(`[<-`(A, c(5, 1, 2), 2, value = 9), A),
  join = cbind(A, 1, t(B)),
  solve = solve(Triangle[, 17:1], 1:17),
  tall_lu = with_cooperating(0L, solve(Triangle[, 17:1], 1:17)),
  chol = chol(crossprod(Triangle)),
  gram_qr = round(qr.fitted(qr(Deficient[, -1]), Deficient)),
  tall_qr = round(qr.R(qr(Long[1:300, ]))),
  qr = round(qr.fitted(qr(Deficient), Deficient)),
  eigen = round(eigen(w(diag(2, 3) + 1))$values) + dim(eigen(w(diag(2)))$vectors)[1],
  merged_eigen = round(eigen(Rings)$values),
  svd = round(svd(w(rbind(diag(3:4), 0)))$d),
  cor = round(cor(Deficient[, 1:2], use = "pairwise.complete.obs")),
  distance = as.vector(dist(A, "manhattan")),
  centres = if (isS4(A)) nearest_centres(Deficient, rbind(0, 4:6, 4:6)) else rep(1:2, c(2, 4)),
  neighbours = if (isS4(A)) c(gpuKnn(Deficient, 1, t(3:1))$index) else 1L,
  screening = screened(Long[1:32, ], Long[33:64, ]),
  assumptions = compiled(function(x) x[max.col(x, "first"), ] + x[which.max(x)])(Deficient),
  random = if (isS4(A)) all(vclRandom(9, 5) < 1) else TRUE,
  rejection = if (isS4(A)) all(vclRandom(9, 1, "poisson", lambda = c(2, 20)) >= 0) else TRUE,
  truncated = if (isS4(A)) all(vclRandom(9, 1, "truncnorm", lower = c(-1, 9)) >= -1) else TRUE,
  file = crossprod(cbind(stored(A)[37:1, -2] + 1, 1)),
  packed = stored(abs(A), "raw") + 1L,
  complex = round(crossprod(sqrt(w(matrix(c(-4, 9, 2i, 0), 2))))),
  fft = lapply(list(fft(A[1:6, 1:4]), mvfft(B[1:17, 1:2])), round),
  convolve = round(convolve(V[1:6], w(3:1), type = "filter")),
  array = aperm(w(array(1:24, 2:4)))[-1, , 2:1],
  batches = lapply(batches(crossprod(Deficient + diag(6)[, 1:3])), round, 2),
  kernel = twice(t(I)),
  conv2d = layer("conv2d", Images, Filter, dout = Slopes),
  pool = layer("pool", Images, is_max = TRUE, dout = Slopes),
  # These come last, since a tight budget makes them load Matrix, which slows R's collector.
  spmv = lapply(list(1:261, cbind(1:261, 1)), function(y) sparse(Wide) %*% y),
  spgemm = as.matrix(tcrossprod(sparse(w(rbind(1, diag(1:40 + 0)))))),
  sparse_map = as.matrix((sparse(Deficient - 1) + sparse(Deficient - 2)) * 1:6),
  sparse_lines = if (isS4(A)) colMaxs(sparse(Deficient - 1)) else c(5, 11, 0),
  sparse_sums = colSums(sparse(abs(A) + 1)),
  sparse_join = as.matrix(rbind(cbind(sparse(Deficient - 1), 1), 2)),
  sparse_cells = sparse(Deficient - 1)[, 2],
  iterate = round(solve(sparse(w(diag(c(2, 4)))), c(6, 4)))
)

# What the operations call besides base R. Each does the same for base and device operands.
operation_helpers <- list(
  sparse = function(x) if (isS4(x)) vclSparseMatrix(x) else x,
  stored = function(x, type = NULL) {
    if (!isS4(x)) {
      return(if (is.null(type)) x else in_base_type(x, "integer"))
    }
    if (is.null(type)) gpuWrite(x, tempfile()) else gpuMatrix(`storage.mode<-`(x[], type))
  },
  batches = function(s) {
    if (!isS4(s)) {
      return(list(c(s %*% s), c(solve(s)), c(chol(s)), eigen(s)$values))
    }
    lapply(list(batchProduct(s, s), batchSolve(s), batchChol(s), batchEigen(s)$values), c)
  },
  nearest_centres = nearest_centres,
  screened = function(a, b) {
    if (!isS4(a)) {
      products <- tcrossprod(a, b)
      return(list(apply(products[, 1:3], 2, min), products[2:1, 1]))
    }
    floats <- lapply(list(a, b), cast, "float")
    rows <- cast(a[1:2, 1, drop = FALSE] * 0 + 2:1, "integer")
    list(
      c(as.matrix(cpp_least_products(floats[[1]], floats[[2]], 3L))),
      c(as.matrix(cpp_listed_products(floats[[1]], floats[[2]], rows)))
    )
  },
  compiled = function(f) {
    function(...) withr::with_options(list(gpumat.engine = "auto"), gpuCompile(f)(...))
  },
  by_residues = function(code) withr::with_options(list(gpumat.engine = "residue"), code),
  with_cooperating = function(groups, code) {
    cpp_set_cooperating_groups(groups)
    on.exit(cpp_set_cooperating_groups(-1L))
    code
  },
  twice = function(x) {
    if (!isS4(x)) {
      return(x * 2L)
    }
    gpuKernel("__kernel void twice(__global int* x) {
      if (x[get_global_id(0)] != INT_MIN) x[get_global_id(0)] *= 2;
    }")(x, length(x))
    x
  },
  layer = function(name, x, ...) {
    f <- get(paste0(if (isS4(x)) "device_" else "loop_", name))
    f(x, g = geometry(c(1, 3, 3), c(2, 2)), ...)
  }
)

# These have no tiles, so beyond the budget they go to the host.
untiled_operations <- "qr|eigen|svd|sparse"
