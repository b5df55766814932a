# Products of distributed objects. See ?clusterMatrix.

#' @include cluster-class.R
NULL

#' @export
transposed.clusterArray <- function(x) {
  abort("argument", "Only rows can be distributed. Write t(x) %%*%% y as crossprod(x, y).")
}

packed_crossprod <- function(x) {
  gram <- download(crossprod(x))
  list(labels = dimnames(gram), bytes = cpp_pack_symmetric(gram))
}

gram_of_parts <- function(x) {
  pieces <- from_parts("packed_crossprod", x)
  gram <- cpp_sum_packed(lapply(pieces, `[[`, "bytes"), x@cols)
  dimnames(gram) <- pieces[[1L]]$labels
  gram
}

# As a column, a vector of one element is not mistaken for a row.
crossprod_of_parts <- function(x, y) {
  crossprod(as_column_matrix(x), as_column_matrix(y))
}

distributed_crossprod <- function(x, y) {
  if (is_distributed(x) && identical(x, y)) {
    return(gram_of_parts(as_column_matrix(x)))
  }
  distributed <- Find(is_distributed, list(x, y))
  sum_over_parts("crossprod_of_parts", aligned(x, distributed), aligned(y, distributed))
}

times_small <- function(x, y) {
  x <- as_column_matrix(x)
  if (!is.matrix(y)) y <- if (length(y) == x@cols) as.matrix(y) else t(y)
  if (nrow(y) != x@cols) {
    text <- "non-conformable arguments: `x` is %s, but the other factor has %d rows."
    abort("shape", text, format_extents(dim(x)), nrow(y))
  }
  on_parts("%*%", list(x, y))
}

#' @export
product.clusterArray <- function(op, x, y) {
  if (op == "crossprod" || op == "%*%" && !is.matrix(x) && length(x) == NROW(y)) {
    distributed_crossprod(x, y)
  } else if (op == "%*%" && !is_distributed(x)) {
    distributed_crossprod(t(host_operand(x)), y)
  } else if (is_distributed(y)) {
    refuse_distributed(paste("The second factor of", op))
  } else {
    times_small(x, if (op == "%*%") host_operand(y) else t(as.matrix(host_operand(y))))
  }
}
