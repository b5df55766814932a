#' Draw a category for each row
#'
#' One draw for each row of a matrix of weights, as a Gibbs sampler assigns observations to the
#' components of a mixture. It has the law of `apply(prob, 1, function(p) sample(length(p), 1,
#' prob = p))`, and the generator of [vclRandom()].
#'
#' @param prob A device or base matrix. The weights of a row need not add up to 1, but they must be
#'   finite, none negative and not all zero.
#' @param log Whether `prob` has the logarithms of the weights, which may then be of any size.
#' @return A [plain][results] vector of column numbers.
#' @examplesIf nrow(listContexts()) > 0
#' set.seed(1)
#' y <- vclVector(faithful$eruptions)
#' fit <- cbind(dnorm(y, 2, 0.3, log = TRUE), dnorm(y, 4.3, 0.4, log = TRUE))
#' tabulate(vclCategorical(fit, log = TRUE))
#' @export
vclCategorical <- function(prob, log = FALSE) {
  prob <- check_matrix(as_data(prob, "prob"), "prob")
  if (nrow(prob) == 0L) {
    return(integer())
  }
  shares <- shares_of_largest(prob, check_flag(log))
  if (!is_device(shares)) shares <- vclMatrix(shares, type = widest_type(currentContext()))
  # The category that arrives first, when each waits an exponential time at the rate of its weight.
  context <- cpp_context(shares)
  waits <- cpp_random("rexp", list(1L), dim(prob), random_key(), typeof(shares), context)
  plain_if_vector(flattened(reduce_lines("which_max", shares / waits, 1L)))
}

# Each weight over the largest of its row. Base R's are divided before they may become floats.
shares_of_largest <- function(prob, is_log) {
  refuse <- function() {
    abort("argument", "Each row of `prob` needs finite weights, none negative and not all zero.")
  }
  if (ncol(prob) == 0L) refuse()
  if (is_device(prob)) {
    prob <- as_floating(cpp_reshape(prob, dim(prob)))
    largest <- reduce_lines("max", prob, 1L)
  } else {
    largest <- prob[cbind(seq_len(nrow(prob)), base::max.col(prob, "first"))]
  }
  is_usable <- is.finite(largest)
  if (!is_log) is_usable <- is_usable & largest > 0 & prob >= 0
  if (!isTRUE(all(is_usable))) refuse()
  if (is_log) exp(prob - largest) else prob / largest
}
