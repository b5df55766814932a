# Members of a batch that are too large for its kernels, each by the method for one matrix.

# For each factorisation: the cells of a member that it `reads`, the `heights` of its results for a
# side and a number of right-hand sides, and a list of those results.
member_methods <- list(
  solve = list(
    reads = identity, heights = function(n, sides) n * sides,
    results = function(a, b) list(if (is.null(b)) solve(a) else solve(a, b))
  ),
  determinant = list(
    reads = identity, heights = function(n, sides) 2L,
    results = function(a, b) list(unlist(determinant(a), use.names = FALSE))
  ),
  chol = list(
    reads = function(a) ifelse(lower.tri(a), 0, a), heights = function(n, sides) n * n,
    results = function(a, b) list(chol(a))
  ),
  eigenvalues = list(
    reads = function(a) ifelse(upper.tri(a), 0, a), heights = function(n, sides) n,
    results = function(a, b) eigen(a, symmetric = TRUE, only.values = TRUE)[1L]
  ),
  eigen = list(
    reads = function(a) ifelse(upper.tri(a), 0, a), heights = function(n, sides) c(n, n * n),
    results = function(a, b) unclass(eigen(a, symmetric = TRUE))
  )
)

# NULL for no batch. One of a single member is recycled.
member_of <- function(batch, number) {
  if (is.null(batch)) {
    return(NULL)
  }
  members <- cpp_reshape(batch$cells, c(prod(batch$shape[1:2]), batch$shape[3L]))
  cpp_reshape(members[, min(number, batch$shape[3L]), drop = FALSE], batch$shape[1:2])
}

# What cpp_batch_factor() would give.
factored_in_turn <- function(what, a, b) {
  method <- member_methods[[what]]
  side <- a$shape[1L]
  heights <- method$heights(side, b$shape[2L] %or% side)
  failing <- function(code) list(code = code, results = lapply(heights, rep, x = NA_real_))
  members <- lapply(seq_len(max(a$shape[3L], b$shape[3L])), function(number) {
    x <- method$reads(member_of(a, number))
    if (!all_finite(x)) {
      return(failing(-1L))
    }
    tryCatch(
      list(code = 0L, results = method$results(x, member_of(b, number))),
      gpumat_numeric_error = function(error) failing(side + 1L)
    )
  })
  like <- in_common_type(lapply(list(a, b %or% a), member_of, 1L))[[1L]]
  as_column <- function(x) if (is_device(x)) cpp_reshape(x, length(x)) else cells_beside(x, like)
  results <- lapply(seq_along(heights), function(part) {
    do.call(cbind, lapply(members, function(member) as_column(member$results[[part]])))
  })
  c(list(vclVector(vapply(members, `[[`, 0L, "code"), ctx_id = cpp_context(like))), results)
}
