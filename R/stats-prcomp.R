# prcomp(), which is documented in ?spectral.

#' @export
prcomp.deviceArray <- function(x, retx = TRUE, center = TRUE, scale. = FALSE, tol = NULL,
                               rank. = NULL, ...) {
  chkDots(...)
  x <- scale(x, center, scale.)
  used <- lapply(
    c(center = "scaled:center", scale = "scaled:scale"), function(name) attr(x, name) %or% FALSE
  )
  if (is.numeric(used$scale) && any(used$scale == 0)) {
    abort("numeric", "cannot rescale a constant/zero column to unit variance")
  }
  count <- min(dim(x), if (!is.null(rank.)) check_whole(rank., 1))
  parts <- svd(x, nu = 0, nv = count)
  sdev <- parts$d / sqrt(max(1, nrow(x) - 1))
  if (!is.null(tol)) count <- min(count, sum(sdev > tol * sdev[1L]))
  rotation <- parts$v[, seq_len(count), drop = FALSE]
  dimnames(rotation) <- list(column_names(x), sprintf("PC%d", seq_len(count)))
  scores <- if (check_flag(retx)) list(x = x %*% rotation)
  structure(c(list(sdev = sdev, rotation = rotation), used, scores), class = "prcomp")
}

#' @export
prcomp.clusterMatrix <- prcomp.deviceArray
