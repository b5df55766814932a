#' The genomic relationship matrix
#'
#' With `p` a variant's allele frequency and `z` its genotypes less `2 * p`, VanRaden's (2008) first
#' method is `tcrossprod(z) / sum(2 * p * (1 - p))`. GCTA's (Yang and others, 2011) divides each
#' variant by the root of its own `2 * p * (1 - p)`, and takes the mean over the variants. A missing
#' call counts as the variant's mean, and variants that have one allele only are left out.
#'
#' Without missing calls, VanRaden's multiplies the whole numbers themselves and centres afterwards,
#' which is several times faster on a card.
#'
#' @param x Counts of an allele from 0 to 2, or dosages, with a row for each sample: from
#'   [gpuBedMatrix()], on a device or not.
#' @param method Whose matrix.
#' @return A symmetric device matrix, with the row names of `x` on both sides.
#' @seealso `vignette("genotypes", "gpumat")`
#' @examplesIf nrow(listContexts()) > 0
#' set.seed(1)
#' gpuGRM(vclMatrix(rbinom(4 * 500, 2, 0.3), 4))
#' @export
gpuGRM <- function(x, method = c("VanRaden", "GCTA")) {
  method <- classify_errors(match.arg(method))
  x <- check_matrix(as_data(x, "x"))
  if (!is_device(x)) x <- gpuMatrix(x)
  cpp_check_possible(x, nrow(x), nrow(x))
  labels <- list(rownames(x), rownames(x))
  x <- with_labels(x, NULL)
  # In one pass: 2 for any other number, and else 1 for a missing call.
  worst <- max(0L, fill_where(2L * (x < 0L | x > 2L), is.na(x), 1L))
  if (worst == 2L) abort("numeric", "`x` must count an allele from 0 to 2, or be NA.")
  means <- as.vector(column_means(x, na.rm = TRUE))
  variances <- zero_if_missing(means * (1 - means / 2))
  if (!any(variances > 0)) abort("numeric", "No variant of `x` has both alleles.")
  # In float, the late centring would cancel too many digits.
  result <- if (method == "VanRaden" && worst == 0L && floating_type_of(list(x)) == "double") {
    doubly_centred(tcrossprod(x)) / sum(variances)
  } else {
    weights <- if (method == "GCTA") variances * sum(variances > 0) else sum(variances)
    z <- by_line(by_line(x, "-", means, 2L), "/", rep_len(sqrt(weights), ncol(x)), 2L)
    tcrossprod(zero_if_missing(z))
  }
  deepcopy(with_labels(result, labels))
}

# The products of rows, as they would be had each column been centred first.
doubly_centred <- function(products) {
  means <- reduce_lines("mean", products, 1L)
  products - outer(means, means, "+") + mean(means)
}
