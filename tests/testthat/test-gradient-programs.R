# Random compositions of smooth steps, whose operands are recycled, reshaped and shared.
skip_without_device()

# For each shape of result, steps in which M, V and S stand for a 3 x 3 matrix, 3 values and one.
smooth_steps <- list(
  M = alist(
    M * V, S - M, M / (2 + M^2), t(M), M %*% M / 3, outer(V, V), sweep(M, 2, V, "*"),
    diag(V) + M, cbind(V, S, V), rbind(M[-1, ], V), matrix(V, 3, 3, byrow = TRUE),
    M[c(2, 2, 1), 3:1], solve(crossprod(M) + diag(3)), chol(tcrossprod(M) + diag(3)),
    ifelse(Data > 0, M, V), replace(M, 2:4, V), dnorm(M, V, 1 + S^2), tanh(M),
    plogis(M, S, log.p = TRUE)
  ),
  V = alist(
    rowSums(M), colMeans(M), drop(M %*% V), diag(M), M[, 2], cumsum(V), rev(V), V * S, sin(V),
    c(S, V[-2]), rep(S, 3), apply(M, 1, function(row) sum(row^2)), pnorm(V), V[c(3, 3, 1)]
  ),
  S = alist(sum(M), mean(V), prod(V), V[2], M[2, 3], det(M), sum(V * V), cos(S), log1p(S^2), S * S)
)

leaves <- list(M = alist(p, p, Data), V = alist(p[1:3], p[, 3], Data[1, ]), S = alist(p[5], 0.7))

random_expression <- function(shape, depth) {
  grow <- function(code) {
    if (is.name(code) && as.character(code) %in% names(leaves)) {
      return(random_expression(as.character(code), depth - 1L))
    }
    if (is.call(code)) as.call(lapply(code, grow)) else code
  }
  pick <- function(table) sample(table[[shape]], 1)[[1L]]
  if (depth == 0L) pick(leaves) else grow(pick(smooth_steps))
}

test_that("random programs have the derivatives of their differences", {
  withr::local_seed(1)
  lines <- replicate(if (is_thorough()) 150 else 12, random_expression("M", 3L))
  data <- list(Data = matrix(cos((1:9)^2), 3))
  expect_derivatives(matrix(sin((1:9)^2), 3) / 2, data = data, lines = lines, twice = is_thorough())
})
