#' Derivatives of ordinary R functions
#'
#' `gpuGradient()` gives a function that differentiates `f` by its first argument, exactly, at a few
#' times the cost of `f`. `gpuHessian()` gives one for the second derivatives, which takes a pass
#' for each parameter. Both are compiled as by [gpuCompile()], and printing one says how it ran.
#'
#' `f` gives one number. Its first argument may be a plain vector, matrix or array, a device object,
#' or, for a gradient, a list of those. Its data may be plain or on a device. What does not depend
#' on the first argument may be any R code. A value that `f` has kept from an earlier call is a
#' constant, so differentiate a function that has no cache.
#'
#' **A derivative is never silently wrong.** If the value depends on the first argument through a
#' step that has no rule, or through another package's compiled code, that is an error of class
#' `gpumat_derivative_error`, which names the call.
#'
#' @section What has a rule:
#' * **Element-wise**: arithmetic, the `Math` group, `pmax`, `pmin`, `ifelse`, `atan2`, `beta`,
#'   `lbeta`, `choose`, `lchoose`, `psigamma`, and `besselK` and `besselI` by `x`.
#' * **Densities**, by every continuous argument: `dnorm`, `dlogis`, `dcauchy`, `dlnorm`, `dexp`,
#'   `dgamma`, `dchisq`, `dweibull`, `dbeta`, `dt`, `df`, `dunif`, `dpois`, `dbinom`, `dgeom` and
#'   `dnbinom`. The non-central ones are among them.
#' * **Tails and quantiles** of those continuous laws, by their first argument and by a location,
#'   scale or rate. Also `ppois` by the mean, and `pbinom` by the probability.
#' * **Reductions**: `sum`, `mean`, `prod`, `min`, `max`, `var`, `sd`, those of rows and columns,
#'   `rowsum`, running sums, products and extremes, `sort`, `median`, `quantile` of type 7, `IQR`,
#'   `mad`, `weighted.mean`, `proportions`, `cov`, `cov.wt`, `cor` and `scale`. Also gpumat's
#'   versions of [matrixStats' functions][rowMedians], except ranks, without `rows` or `cols`.
#' * **Series**: `embed` and `filter`. Take `as.numeric()` of the `"ts"` that `filter` gives.
#' * **Structure**: subscripts and assignment, `c`, `cbind`, `rbind`, `rep`, `rev`, `t`, `aperm`,
#'   `diag`, `diff`, `matrix`, `array`, `sweep`, `outer`, `kronecker`, `toeplitz`, `seq`, `split`,
#'   `as.list` and `unlist`.
#' * **Matrices**: products, also with a [vclSparseMatrix()] as data, `chol`, `chol2inv`, `solve`,
#'   `backsolve`, `forwardsolve`, `det`, `determinant`, `mahalanobis`, `norm`, symmetric `eigen`,
#'   `svd`, `dist`, [distance()], the [batches], `%^%` and `Matrix::expm`. Of a base matrix, that
#'   last gives a base matrix here.
#' * **Networks**: [conv2d()], pooling, `biasAdd`, `relu` and `softmax`. `maxPool` has no second
#'   derivative.
#' * **Code**: `if`, loops, your own functions, `lapply`, `sapply`, `vapply`, `Map`, `mapply`,
#'   `Reduce`, `do.call`, `with` and `tryCatch`. `tapply` and `ave` take a turn for each group,
#'   and `apply` for each line unless its function is one of the reductions.
#'
#' @section Corners:
#' The derivative is that of the branch which was taken. One that `ifelse()`, `pmax()` or a
#' subscript leaves out adds exactly 0, even if its own derivative is `NaN`. Ties share the
#' derivative of `max()` equally, and give that of `pmax()` to its first argument. That of `abs()`
#' is 0 at 0, as is that of a distance. `chol()` and `eigen(symmetric = TRUE)` read one triangle, so
#' the other has none. Eigenvectors and singular vectors have none where their values repeat.
#'
#' @param f A function that gives one number.
#' @param x A function from `gpuGradient()` or `gpuHessian()`.
#' @param ... Not used.
#' @return A function with the arguments of `f`. A gradient has the form of the first of them, and a
#'   Hessian is a matrix where that is. Either has the value of `f` as its attribute `"value"`.
#'   Arithmetic hands that on, so it is removed from the first argument of the next call.
#' @seealso [gpuHmc()], and `vignette("likelihoods")`.
#' @examplesIf nrow(listContexts()) > 0
#' X <- vclMatrix(cbind(1, mtcars$wt))
#' nll <- function(p) -sum(dpois(mtcars$carb, exp(X %*% p), log = TRUE))
#' fit <- optim(c(0, 0), nll, gpuGradient(nll), method = "BFGS")
#' cbind(estimate = fit$par, error = sqrt(diag(solve(gpuHessian(nll)(fit$par)))))
#' @export
gpuGradient <- function(f) derivative_function(f, "gradient")

#' @rdname gpuGradient
#' @export
gpuHessian <- function(f) derivative_function(f, "hessian")

derivative_function <- function(f, wanted) {
  f <- uncompiled(check_closure(f))
  if (!isTRUE(names(formals(f))[1L] != "...")) {
    abort("argument", "The first argument of `f` must have a name.")
  }
  first <- as.name(names(formals(f))[1L])
  code <- as.call(list(our_name("differentiated"), first, body(f), wanted))
  compiled <- gpuCompile(as.function(c(formals(f), code), environment(f)))
  code <- bquote({
    .(first) <- .(our_name("without_value"))(.(first))
    .(our_name("with_value"))(.(body(compiled)))
  })
  derivative <- as.function(c(formals(f), code), environment(f))
  structure(derivative, class = c("gpuDerivative", "function"))
}

# It changes at each step of a loop, and so would the argument's form.
without_value <- function(x) if (is.null(attr(x, "value", TRUE))) x else `attr<-`(x, "value", NULL)

with_value <- function(found) `attr<-`(found$derivative, "value", as.vector(found$value))

compiled_part <- function(derivative) as.function(list(body(derivative)[[3L]][[2L]]))

#' @rdname gpuGradient
#' @export
print.gpuDerivative <- function(x, ...) {
  compiled <- compiled_part(x)
  call <- body(state_of(compiled)$f)
  cat(sprintf("The compiled %s of\n", sub("hessian", "Hessian", call[[4L]])))
  print(as.function(c(formals(x), list(call[[3L]])), environment(x)))
  print_replays(compiled)
  invisible(x)
}
