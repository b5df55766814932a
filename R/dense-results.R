#' Keep results on the device
#'
#' Some functions are mostly used to get values for plain R. They compute on the device, and then
#' give a base vector or matrix:
#' * [subscripts][indexing] that drop to a vector, such as `x[, j]` and `x[x > 0]`;
#' * `which()` and `max.col()`;
#' * the functions of [sorting], and `apply()` with them or with `cumsum`;
#' * the functions of [distributions], except `dnorm()`, `pnorm()` and `plogis()`;
#' * [fft() and convolve()][fourier];
#' * an operator between a real device object and base R's complex numbers, such as `x * 1i`;
#' * `dim<-` with more than two dimensions.
#'
#' With `options(gpumat.results = "device")` their results stay where they are, as those of all
#' other operations do. Set it when they feed more device work, as in a loop. Single values, such as
#' `x[1, 1]` and `median(x)`, and the quantiles of a vector are base R's either way. The default is
#' `"host"`.
#'
#' A float that comes back is a double, and one that stays is still a float. So `x[, j] == 0.1` can
#' hold only on the device, where `0.1` is rounded too.
#'
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(USArrests)
#' class(order(x[, "Murder", drop = FALSE]))
#' old <- options(gpumat.results = "device")
#' x[order(x[, "Murder"])[1:3], ]
#' options(old)
#' @name results
NULL

keeps_results <- function() {
  place <- getOption("gpumat.results")
  !is.null(place) && check_choice(place, c("host", "device"), name = "gpumat.results") == "device"
}

as_result <- function(x) if (keeps_results()) x else download(x)

# Results that go to the host are doubles, so they must have a double's precision and range. NULL
# if the device cannot give that.
in_result_type <- function(x) {
  if (!is_device(x) || keeps_results() || is.complex(x)) {
    return(x)
  }
  if (deviceHasDouble(context_idx = cpp_context(x))) cast(x, "double")
}
