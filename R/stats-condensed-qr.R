# The `qr` of a model that was fitted to the R factors of bands of rows. Its R is that of all the
# rows, but it has no Q. Base R's functions of Q all start from nrow(qr$qr), which is refused here,
# and those of R ask only for the lesser dimension. See ?gpuGlmFit.

# The result of least_squares() for a system that stands for so many `condensed_rows`.
as_of_all_rows <- function(solved) {
  rows <- solved$condensed_rows
  r <- solved$top * upper.tri(solved$top, TRUE)
  solved$qr$qr <- structure(r, class = "gpuCondensedQR")
  solved$qr$qraux[] <- NA
  # Past the rank, any effects with the same sum of squares are those of some Q.
  is_fitted <- seq_along(solved$effects) <= solved$qr$rank
  rest <- sqrt(sum(solved$effects[!is_fitted]^2))
  solved$effects <- as.matrix(c(solved$effects[is_fitted], rest, double(rows))[seq_len(rows)])
  solved
}

#' @export
dim.gpuCondensedQR <- function(x) structure(attr(x, "dim"), class = "gpuCondensedDim")

#' @export
`[.gpuCondensedDim` <- function(x, i) {
  if (!missing(i) && identical(as.vector(seq_along(x)[i]), 1L)) {
    abort("argument", paste(
      "This fit of a streamed or distributed matrix keeps R but not Q, which has a row for each",
      "observation. See ?gpuGlmFit for the leverages."
    ))
  }
  NextMethod()
}

#' @export
print.gpuCondensedQR <- function(x, ...) print(unclass(x), ...)

#' @export
str.gpuCondensedQR <- function(object, ...) str(unclass(object), ...)
