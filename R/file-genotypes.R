#' Genotypes in a PLINK file
#'
#' Opens a `.bed` file as a [matrix in a file][gpuFileMatrix], with a row for each sample and a
#' column for each variant. A cell counts the first allele (the fifth column of the `.bim`), and is
#' `NA` for a missing call. Genotypes take two bits each on their way to the device.
#'
#' @param path The `.bed` file, with or without that ending. The `.fam` and `.bim` files of the same
#'   name must be beside it.
#' @return An integer `gpuMatrix`. Its dimnames are the second columns of those two files.
#' @seealso [gpuGRM()], and `vignette("genotypes", "gpumat")`
#' @examplesIf nrow(listContexts()) > 0
#' stem <- tempfile()
#' writeBin(as.raw(c(0x6c, 0x1b, 0x01, 0x38, 0x06)), paste0(stem, ".bed"))
#' writeLines(sprintf("family %s 0 0 1 -9", c("a", "b", "c")), paste0(stem, ".fam"))
#' writeLines(sprintf("1 rs%1$d 0 %1$d A G", 1:2), paste0(stem, ".bim"))
#' gpuBedMatrix(stem)
#' @export
gpuBedMatrix <- function(path) {
  full_path(path)
  stem <- sub("\\.bed$", "", path)
  bed <- paste0(stem, ".bed")
  check_bed(full_path(bed))
  labels <- list(plink_names(paste0(stem, ".fam"), 5:6), plink_names(paste0(stem, ".bim"), 3:4))
  encoding <- list(type = "integer", bits = 2, table = c(2L, NA, 1L, 0L))
  whose <- " (by the lines of its .fam and .bim)"
  with_labels(file_matrix(bed, lengths(labels), encoding, 3, whose = whose), labels)
}

# Runs R's own reader of that file, and gives its failures our class.
reading_file <- function(path, code) {
  cpp_file_stamp(path)
  refuse <- function(cause) abort("file", 'Cannot read "%s": %s.', path, conditionMessage(cause))
  tryCatch(code, error = refuse, warning = refuse)
}

check_bed <- function(path) {
  start <- reading_file(path, as.integer(readBin(path, raw(), 3L)))
  if (identical(start, c(0x6cL, 0x1bL, 0L))) {
    abort("file", '"%s" is stored by sample. Rewrite it with plink --make-bed.', path)
  }
  if (!identical(start, c(0x6cL, 0x1bL, 1L))) {
    abort("file", '"%s" is not a PLINK .bed file: it does not start with 6c 1b 01.', path)
  }
}

# `numbers` are two columns that hold them.
plink_names <- function(path, numbers) {
  fields <- replace(vector("list", 6L), c(2L, numbers), "")
  lines <- reading_file(full_path(path), scan(
    path, fields,
    quote = "", na.strings = character(), flush = TRUE, multi.line = FALSE, quiet = TRUE
  ))
  # Up to three lines too many would otherwise pass for samples, in the padding of each variant.
  has_words <- function(line) !any(grepl("^([-+.0-9]|NA$)", vapply(lines[numbers], `[`, "", line)))
  if (has_words(1L) && !has_words(2L) || lines[[numbers[1L]]][1L] %in% c("SEX", "Sex", "sex")) {
    abort("file", '"%s" has a header line, which PLINK does not allow. Remove it.', path)
  }
  lines[[2L]]
}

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
  labels <- list(rownames(x), rownames(x))
  x <- with_labels(x, NULL)
  # In one pass: 2 for any other number, and else 1 for a missing call.
  worst <- max(0L, fill_where(2L * (x < 0L | x > 2L), is.na(x), 1L))
  if (worst == 2L) abort("numeric", "`x` must count an allele from 0 to 2, or be NA.")
  means <- as.vector(colMeans(x, na.rm = TRUE))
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
  means <- rowMeans(products)
  products - outer(means, means, "+") + mean(means)
}
