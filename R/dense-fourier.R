#' The fast Fourier transform
#'
#' `fft()` transforms a device vector, matrix or [array][vclArray] along all of its axes, and
#' `mvfft()` each column of a matrix. As in base R, the inverse is not divided by the length.
#' `convolve()` is made of three transforms.
#'
#' Every length takes time in proportion to `n * log(n)`, and the error grows as `log(n)`. A length
#' with a prime factor over 13 takes about six times as long as its neighbours. Each new length
#' builds a kernel or two.
#'
#' What does not fit the [budget][gpuMemoryLimit] goes in tiles, unless a prime factor of a length
#' is itself too large for that. Then base R does it.
#'
#' @return A device object of complex numbers, with the attributes of the input. It is `"fcomplex"`
#'   if the input is of floats. `convolve()` of real numbers gives real ones.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(volcano, type = "float")
#' blur <- vclMatrix(row(volcano) <= 3 & col(volcano) <= 3, type = "float") / 9
#' Re(fft(fft(x) * fft(blur), inverse = TRUE)) / length(x)
#' @name fourier
#' @aliases fft mvfft convolve
#' @include core-table.R
NULL

# Along the axis of length `n` whose points are `inner` cells apart. NULL if it is too large.
along_axis <- function(x, inner, n, inverse) {
  cpp_fourier(x, inner, n, inverse) %or% in_two_steps(x, inner, n, inverse)
}

# Cooley and Tukey's: the axis as a matrix, whose rows and then columns are transformed.
in_two_steps <- function(x, inner, n, inverse) {
  candidates <- seq_len(sqrt(n))
  rows <- max(candidates[n %% candidates == 0])
  shape <- c(inner, rows, n / rows, length(x) / inner / n)
  halfway <- if (rows > 1) along_axis(x, inner * rows, shape[3L], inverse)
  if (is.null(halfway)) {
    return(NULL)
  }
  places <- back_on_device(seq_len(rows) - 1, list(x))
  angles <- outer(places * (if (inverse) 2 else -2) / n, seq_len(shape[3L]) - 1)
  twiddles <- flattened(from_parts_of(cospi(angles), sinpi(angles)))
  turned <- swept_cells(halfway, shape, 2:3, twiddles, `*`)
  whole <- along_axis(turned, inner, rows, inverse)
  if (!is.null(whole)) permuted_cells(whole, shape, c(1L, 3L, 2L, 4L))
}

# A new object, so that it can be discarded.
as_transformable <- function(z) flattened(if (is.complex(z)) z else as_floating(z))

# The cells, transformed along the first axes, which have these `lengths`.
transformed_cells <- function(z, lengths, inverse) {
  x <- if (is_dense(z) && is_flag(inverse) && length(z) > 0L) as_transformable(z)
  for (axis in seq_along(lengths)) {
    if (is.null(x)) {
      return(NULL)
    }
    last <- x
    x <- along_axis(last, prod(lengths[seq_len(axis - 1L)]), lengths[axis], inverse)
    # The next axis then has its block, without a collection.
    cpp_discard(last)
  }
  x
}

transformed <- function(z, lengths, inverse) {
  x <- transformed_cells(z, lengths, inverse)
  if (!is.null(x)) shaped_as(x, z)
}

declare("fft", function(z, inverse) transformed(z, extents(z), inverse),
  takes = c(any_rank, "complex"), vectors = "device"
)

# Base R would read past the dimensions of an array that has only one.
declare("mvfft", function(z, inverse) transformed(z, nrow(check_matrix(z, "z")), inverse),
  takes = c(any_rank, "complex")
)

# In two equal steps, since the product of the `factors` may be out of range, and so may `x` times
# one of them. They are powers of two.
times_both <- function(x, factors) {
  exponent <- sum(log2(factors))
  if (exponent == 0) x else x * 2^(exponent %/% 2) * 2^(exponent - exponent %/% 2)
}

# The complex cells of the convolution of two device objects, which have the same extents.
circular_convolution <- function(x, y, conj) {
  # A spectrum can be far larger than its values, and than the result.
  units <- vapply(list(x, y), function(v) taming_scales(max(Mod(v)), Re(v)), 0)
  tamed <- Map(function(v, unit) if (unit == 1) v else v / unit, list(x, y), units)
  spectra <- lapply(tamed, transformed_cells, extents(x), FALSE)
  if (!any(vapply(spectra, is.null, NA))) {
    product <- spectra[[1L]] * if (conj) Conj(spectra[[2L]]) else spectra[[2L]]
    sums <- transformed_cells(product / length(x), extents(x), TRUE)
    if (!is.null(sums)) times_both(sums, units)
  }
}

# With `ends`, it has the places where `y` hangs over an end of `x` too.
padded_convolution <- function(x, y, conj, ends) {
  zeros <- function(v) integer(length(v) - 1L)
  sums <- circular_convolution(c(back_on_device(zeros(y), list(x)), x), c(y, zeros(x)), conj)
  if (ends || is.null(sums)) sums else rows_after(sums, length(y) - 1L, length(x) - length(y) + 1L)
}

convolution <- function(x, y, conj, type) {
  if (type == "circular") {
    sums <- if (identical(extents(x), extents(y))) circular_convolution(x, y, conj)
    if (!is.null(sums)) inherit(with_dim(sums, dim(x)), list(x, y))
  } else if (is.null(c(names(x), names(y))) && (type == "open" || length(y) <= length(x))) {
    padded_convolution(x, y, conj, type == "open")
  }
}

declare("convolve", function(x, y, conj, type) {
  type <- match.arg(type, c("circular", "open", "filter"))
  sides <- lapply(list(x, y), function(v) if (is_device(v)) v else back_on_device(v, list(x, y)))
  is_usual <- all(is_flag(conj), vapply(sides, is_device, NA), lengths(sides) > 1L)
  sums <- if (is_usual) convolution(sides[[1L]], sides[[2L]], conj, type)
  if (!is.null(sums)) if (is.numeric(x) && is.numeric(y)) Re(sums) else sums
}, 2L, c("dense", "complex"), "like_input")
