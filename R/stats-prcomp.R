# prcomp(), which is documented in ?spectral and ?gpuSvd.

declare("prcomp", function(x, retx = TRUE, center = TRUE, scale. = FALSE, tol = NULL, rank. = NULL,
                           ...) {
  chkDots(...)
  (if (is_sparse(x)) truncated_components else all_components)(x, retx, center, scale., tol, rank.)
}, takes = any_matrix)

all_components <- function(x, retx, center, scale., tol, rank.) {
  x <- scale(x, center, scale.)
  used <- lapply(
    c(center = "scaled:center", scale = "scaled:scale"), function(name) attr(x, name) %or% FALSE
  )
  check_rescalable(used$scale)
  parts <- svd(x, nu = 0, nv = min(dim(x), if (!is.null(rank.)) check_whole(rank., 1)))
  result <- components(x, parts, used, tol)
  if (check_flag(retx)) result$x <- x %*% result$rotation
  result
}

# A sparse matrix is never centred, so only its leading components can be found.
truncated_components <- function(x, retx, center, scale., tol, rank.) {
  if (is.null(rank.) || length(x) == 0L || !deviceHasDouble(context_idx = cpp_context(x@values))) {
    on_dense <- function(x) stats::prcomp(as.matrix(x), retx, center, scale., tol, rank.)
    return(apply_on_host("prcomp", on_dense, list(x), "sparse"))
  }
  operator <- scaled_operator(finite_matrix(cast(x, "double"), "x"), center, scale.)
  parts <- truncated_svd(operator, min(dim(x), check_whole(rank., 1)))
  scores <- by_line(parts$u, "*", parts$d, 2L)
  parts$d <- all_singular_values(operator)
  result <- components(x, parts, parts[c("center", "scale")], tol)
  labels <- list(rownames(x), colnames(result$rotation))
  scores <- with_labels(scores[, seq_along(labels[[2L]]), drop = FALSE], labels)
  if (check_flag(retx)) result$x <- scores
  result
}

check_rescalable <- function(scale) {
  if (is.numeric(scale) && any(scale == 0)) {
    abort("numeric", "cannot rescale a constant/zero column to unit variance")
  }
}

# All but the scores, from the singular values and right vectors of the scaled `x`.
components <- function(x, parts, used, tol) {
  sdev <- parts$d / sqrt(max(1, nrow(x) - 1))
  count <- min(ncol(parts$v), if (!is.null(tol)) sum(sdev > tol * sdev[1L]))
  rotation <- parts$v[, seq_len(count), drop = FALSE]
  dimnames(rotation) <- list(column_names(x), sprintf("PC%d", seq_len(count)))
  structure(c(list(sdev = sdev, rotation = rotation), used), class = "prcomp")
}
