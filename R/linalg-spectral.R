#' Eigenvalues, singular values and principal components
#'
#' `eigen()` of a symmetric matrix reduces it to a tridiagonal one, and solves that by divide and
#' conquer. A matrix that is not symmetric goes through a [host copy][fallback].
#'
#' `svd()` finds the polar decomposition by the QDWH iteration, and then the eigenvectors of its
#' symmetric factor. That never squares the matrix, so each singular value is off by only a few
#' roundings of the largest one, as LAPACK's are. `prcomp()` and `norm(x, "2")` are built on it.
#'
#' As between any two LAPACKs, a vector's sign may differ from base R's.
#'
#' @inheritSection solve-methods Where the work runs
#' @section A few vectors only:
#' See [gpuSvd()] and [gpuEigs()]. [irlba and RSpectra][packages] also take device matrices, and
#' their products run there.
#' @return Base R's lists. Values are base vectors, and matrices of vectors stay on the device.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(USArrests, type = "float")
#' eigen(cor(x))
#' svd(x, nu = 0)
#' summary(prcomp(x, scale. = TRUE))
#' @name spectral
#' @aliases eigen svd
#' @include dense-classes.R
NULL

# It reads the lower triangle, as base R does.
eigen_blocked <- function(x, with_vectors) {
  result <- cpp_symmetric_eigen(x, with_vectors)
  if (with_vectors) structure(result, class = "eigen") else result
}

declare("eigen", takes = c("dense", "complex"), function(x, symmetric, only.values) {
  x <- with_labels(as_column_matrix(x), NULL)
  if (missing(symmetric)) {
    # The check's own kernels are built while the builders start.
    if (is_dense(x) && cubic_work(x) >= least_device_work("eigen")) cpp_foresee("eigen", list(x))
    symmetric <- is_symmetric_to_rounding(x)
  }
  arguments <- list(check_flag(symmetric), check_flag(only.values))
  if (!symmetric) {
    result <- with_lapack("eigen", base::eigen, list(x), arguments, "no method")
    return(keeping("vectors")(result, list(x)))
  }
  blocked <- function(x) if (is_square(x)) eigen_blocked(x, !only.values)
  factorise("eigen", base::eigen, list(x), arguments, cubic_work(x), blocked, keeping("vectors"))
})

# Base R's measure, with the rounding of the matrix's own type.
is_symmetric_to_rounding <- function(x) {
  if (!is_square(x)) {
    return(FALSE)
  }
  x <- 1 * x
  gaps <- abs(x - if (is.complex(x)) Conj(t(x)) else t(x))
  total <- sum(gaps)
  !isTRUE(total > 0 && total > 100 * epsilon_of(x) * sum(abs(x) * (gaps > 0)))
}

declare("svd", takes = c("dense", "cluster", "complex"), function(x, nu, nv, given) {
  all <- min(NROW(x), NCOL(x))
  singular_parts(x, given$nu %or% all, given$nv %or% all)
})

#' @export
singular_parts.deviceArray <- function(x, nu, nv) {
  x <- as_column_matrix(x)
  blocked <- function(x) {
    is_up_to <- function(count, most) is_number(count) && count %in% 0:most
    if (is_up_to(nu, nrow(x)) && is_up_to(nv, ncol(x))) Filter(Negate(is.null), cpp_svd(x, nu, nv))
  }
  on_lapack <- function(x, nu, nv) {
    if (isTRUE(max(nu, nv) > min(dim(x)))) reserve_on_host(sum(dim(x)^2))
    base::svd(x, nu, nv)
  }
  factorise("svd", on_lapack, list(x), list(nu, nv), cubic_work(x), blocked, keeping("u", "v"))
}
