# What a release promises. tools/record-release.R writes it down with these functions, and
# test-released.R holds every later version to the record.

promise_rows <- function(kind, values) {
  data.frame(kind = kind, name = names(values), value = unlist(values, use.names = FALSE))
}

# Each as "name" or "name = default".
arguments_of <- function(f) {
  defaults <- vapply(formals(args(f) %or% function(...) NULL), deparse1, "")
  paste0(names(defaults), ifelse(nzchar(defaults), " = ", ""), defaults, collapse = "; ")
}

exported_functions <- function() {
  names <- sort(grep("^\\.__", getNamespaceExports("gpumat"), value = TRUE, invert = TRUE))
  Filter(is.function, sapply(names, getExportedValue, ns = "gpumat", simplify = FALSE))
}

exported_classes <- function() {
  sort(sub("^\\.__C__", "", grep("^\\.__C__", getNamespaceExports("gpumat"), value = TRUE)))
}

slots_of <- function(class) paste(names(getSlots(class)), getSlots(class), collapse = "; ")

result_calls <- alist(
  X + 1, X > 0, I + I, I / I, -L, !L, F32 * 2, F32 + X, X + matrix(1, 3, 3), exp(I), round(X),
  is.na(X), pmax(X, 0), ifelse(L, X, 0), pnorm(X), plogis(X), dnorm(X), qnorm(plogis(X)), pt(X, 2),
  sweep(X, 2, 1:3), scale(X), outer(V, V), kronecker(X, X), cumsum(X), cumsum(I),
  X %*% X, X %*% V, V %*% V, V %o% V, crossprod(X), tcrossprod(V), crossprod(I), t(X), t(V),
  sum(X), sum(I), prod(X), mean(X), range(X), any(L), anyNA(X), norm(X), which(L), which.max(X),
  max.col(X, "first"), colSums(X), rowMeans(X), colMins(I), rowVars(X), apply(X, 1, sum),
  apply(X, 1, median), rowsum(X, c(1, 1, 2)), sort(V), order(V), rev(V), median(X), quantile(X),
  X[], X[, ], X[1, ], X[, 1], X[1, 1], X[1:2, ], X[, 1, drop = FALSE], X[L], X[[2]], V[1:2],
  `[<-`(X, 1, 1, value = 0), `[<-`(I, 1, 1, value = 0.5), head(X, 2), diag(X), diag(V),
  upper.tri(X), cbind(X, 1), rbind(1, X), c(X, 1), rep(V, 2), drop(X[, 1, drop = FALSE]),
  `dim<-`(X, NULL), aperm(X), block(X, 1, 2, 1, 2), slice(V, 1, 2), deepcopy(X),
  as.matrix(X), as.vector(X), as.numeric(X), as.integer(V), as.data.frame(X), as.list(V),
  dim(X), length(X), typeof(F32), summary(V), all.equal(X, X), isSymmetric(X),
  solve(X), solve(X, V), chol(X), chol2inv(X), backsolve(X, V), det(X), determinant(X), rcond(X),
  qr(X), qr(X)$qr, qr.Q(qr(X)), qr.R(qr(X)), qr.coef(qr(X), V), qr.solve(X, V), eigen(X),
  eigen(X)$values, eigen(X)$vectors, svd(X)$d, svd(X)$u, prcomp(X), prcomp(X)$x, prcomp(X)$sdev,
  cov(X), cor(X), cor(V, V), var(V), sd(V), cov2cor(X), mahalanobis(X, 1:3, X), dist(X),
  distance(X, X), as.dist(dist(X)), relu(X), softmax(X), biasAdd(X, 1),
  conv2d(X, X, c(1, 1, 3), c(1, 3)), maxPool(X, c(1, 1, 3), c(1, 2)),
  S, S %*% S, S %*% X, X %*% S, S * 2, S + 1, t(S), S[1:2, ], S[1, ], colSums(S), sum(S), diag(S),
  solve(S, V), gpuSolve(S, V), gpuSolve(S, V)$x, gpuEigs(S, 1)$vectors, as.matrix(S),
  vclRandom(2), identity_matrix(2), gpuMemory(), gpuMemoryLimit(), gpuProfile(X + 1),
  listContexts(), gpuKernel("__kernel void nothing(int a) {}"),
  X + 1:10, X[4, 1], X %*% 1:2, solve(0 * X), vclMatrix("a"), block(X, 0, 1, 1, 1),
  with_option("gpuR.default.type", "float", vclMatrix(1)),
  with_option("gpuR.default.type", "half", vclMatrix(1)),
  with_option("gpumat.fusion", FALSE, X + 1),
  with_option("gpumat.fallback", "allow", apply(X, 1, function(row) 0)),
  with_option("gpumat.fallback", "warn", apply(X, 1, function(row) 0)),
  with_option("gpumat.fallback", "error", apply(X, 1, function(row) 0)),
  with_option("gpumat.fallback", "error", solve(X)),
  with_option("gpumat.fallback", "error", median(X[])),
  with_option("gpumat.engine", "auto", X %*% X),
  with_option("gpumat.engine", "tiled", solve(X %*% X)),
  with_option("gpumat.engine", "host", solve(X)),
  with_option("gpumat.engine", "steam", X %*% X),
  with_option("gpumat.progress", Inf, X + 1)
)

released_matrix <- function() matrix(c(4, 1, 2, 1, 5, 3, 2, 3, 9), 3)

# The first class of the call's value, or of the condition that it signals.
class_of_result <- function(code, family) {
  m <- released_matrix()
  data <- list(
    X = wrap(m, family), F32 = wrap(m, family, "float"), I = wrap(m, family, "integer"),
    L = wrap(m > 2, family), V = wrap(c(3, 1, 2), family), S = vclSparseMatrix(m),
    with_option = function(name, value, code) {
      withr::with_options(stats::setNames(list(value), name), code)
    }
  )
  class(tryCatch(eval(code, data, globalenv()), error = identity, warning = identity))[1L]
}

current_promises <- function() {
  classes <- stats::setNames(nm = exported_classes())
  results <- lapply(names(families), function(family) {
    found <- lapply(result_calls, class_of_result, family)
    names(found) <- vapply(result_calls, deparse1, "")
    promise_rows(paste(family, "result"), found)
  })
  rbind(
    promise_rows("arguments", lapply(exported_functions(), arguments_of)),
    promise_rows("slots", lapply(classes, slots_of)),
    promise_rows("extends", lapply(classes, function(name) paste(extends(name), collapse = "; "))),
    do.call(rbind, results)
  )
}

# An object of every dense class, named by it.
objects_of_every_class <- function() {
  objects <- list()
  for (make in c(families, vector_families)) {
    for (type in c("double", "float", "integer", "logical")) {
      x <- make(labelled(released_matrix() - 2), type = type)
      part <- if (is.matrix(x)) block(deepcopy(x), 2, 3, 1, 2) else slice(deepcopy(x), 2, 5)
      objects[c(class(x), class(part))] <- list(x, part)
    }
  }
  objects
}

# What a user's workspace may hold besides.
compound_objects <- function() {
  x <- vclMatrix(labelled(released_matrix()))
  source <- "__kernel void add_one(__global float* x, unsigned int x_size) {
    if (get_global_id(0) < x_size) x[get_global_id(0)] += 1;
  }"
  file <- withr::local_tempfile(lines = source)
  arguments <- setup_opencl("vclVector", "INOUT", list("add_one"), "x")
  list(
    scaled = scale(x), qr = qr(x), eigen = eigen(x), svd = svd(x), prcomp = prcomp(x),
    sparse = vclSparseMatrix(x), kernel = gpuKernel(source),
    gpur_kernel = custom_opencl(file, arguments, "float", new.env()), memory = gpuMemory(),
    profile = gpuProfile(x + 1), bandwidth = gpuBandwidth(4096, 1),
    benchmark = gpuBenchmark(8, 1, "sum\\(a")
  )
}
