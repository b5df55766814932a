#' Make a matrix on the device
#'
#' `vclRandom()` draws with the counter-based generator Philox-4x32-10. It takes its key from R's
#' own generator, so [set.seed()] makes it repeat. The numbers are not those of `runif()` or
#' `rnorm()`.
#'
#' @param nrow,ncol,x The dimensions. An identity matrix is `x` by `x`.
#' @param distribution `"uniform"` between 0 and 1, without the ends, or standard `"normal"`.
#' @param type As in [vclMatrix()]. Random numbers are `"double"` or `"float"`.
#' @param ctx_id A context, as numbered by [listContexts()]. `NULL` is the current one.
#' @return A `vclMatrix`.
#' @examplesIf nrow(listContexts()) > 0
#' set.seed(1)
#' x <- vclRandom(1000, 3, "normal")
#' crossprod(x) / 1000 - identity_matrix(3)
#' @export
vclRandom <- function(nrow, ncol = 1L, distribution = "uniform", type = NULL, ctx_id = NULL) {
  shape <- c(check_whole(nrow), check_whole(ncol))
  is_normal <- check_choice(distribution, c("uniform", "normal")) == "normal"
  type <- check_choice(resolve_type(type, double()), c("double", "float"), "type", "type")
  context <- open_context(ctx_id)
  cpp_random(shape, is_normal, floor(stats::runif(2L) * 2^32), type, context)
}

#' @rdname vclRandom
#' @export
identity_matrix <- function(x, type = NULL, ctx_id = NULL) {
  diagonal_like(vclVector(type = type, ctx_id = ctx_id), c(check_whole(x), x), TRUE)
}
