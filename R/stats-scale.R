# scale(), which is documented with the element-wise operations.

#' @export
scale.deviceArray <- function(x, center = TRUE, scale = TRUE) {
  x <- as_column_matrix(x)
  center <- column_statistic(center, x, colMeans(x, na.rm = TRUE))
  if (!is.null(center)) x <- by_line(x, "-", center, 2L)
  scale <- column_statistic(scale, x, {
    counts <- reduce_lines("integer_sum", !is.na(x), 2L)
    sqrt(colSums(x^2, na.rm = TRUE) / pmax(counts - 1L, 1L))
  })
  if (!is.null(scale)) x <- by_line(x, "/", scale, 2L)
  if (!is.null(center)) attr(x, "scaled:center") <- to_base(center)
  if (!is.null(scale)) attr(x, "scaled:scale") <- to_base(scale)
  x
}

#' @export
scale.clusterArray <- scale.deviceArray

# What `center` or `scale` asks for: nothing, the usual statistic, or the user's own. Unlike base R,
# it takes one value for all the columns.
column_statistic <- function(asked, x, usual, name = deparse(substitute(asked))) {
  if (is.logical(asked) && !is_ours(asked)) {
    return(if (check_flag(asked, name)) usual)
  }
  if (!length(asked) %in% c(1L, ncol(x))) {
    abort("shape", "`%s` has %.0f values, but `x` has %d columns.", name, length(asked), ncol(x))
  }
  as_operand(asked, name)
}
