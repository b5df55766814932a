#' Functions that run on a host copy
#'
#' A base function that has no device method works on a copy in R's memory: `sort()`, `quantile()`,
#' `median()`, `unique()`, `plot()`, `fft()`, `apply()` with any function, and so on. So
#' does a device method for input that it does not cover, such as text, complex numbers or an array
#' of three dimensions. [gpuProfile()] shows each as a row with the phase `"host"`.
#'
#' `options(gpumat.fallback = "warn")` makes each a warning, and `"error"` an error of class
#' `gpumat_fallback_error`. Functions that call `as.matrix()` or `as.vector()` themselves, such as
#' `kmeans()`, show only as a download.
#'
#' @section Limits:
#' R gives a package no say in a few places. Use `x[]` there:
#' * as the subscript of a base object, as in `y[mask[]]`;
#' * in `if`, `for`, `cat()`, `sprintf()` and `complete.cases()`, and in `c()` after a base object;
#' * for `is.atomic()`, `is.double()`, `is.logical()`, `is.vector()` and `identical()`, which see an
#'   S4 object;
#' * for other compiled code, which stops with an error.
#' @return The base result. Where that is a matrix of the same kind as the input, as from `aperm()`
#'   or `sweep()`, it goes back to the device.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(volcano)
#' quantile(x)
#' old <- options(gpumat.fallback = "error")
#' try(quantile(x))
#' options(old)
#' @name fallback
#' @eval paste("@aliases", paste(names(s4_fallbacks), collapse = " "))
#' @import stats
#' @include dense-classes.R
NULL

# Evaluates `code`, which works on host copies of device objects that hold `bytes`.
through_host <- function(op, code, bytes = 0) {
  check_fallback(op)
  time_on_host(op, bytes, with_our_class_too(code))
}

check_fallback <- function(op) {
  policy <- getOption("gpumat.fallback", "allow")
  check_choice(policy, c("allow", "warn", "error"), name = "gpumat.fallback")
  text <- sprintf("`%s` has no device method for this input, so it needs a host copy.", op)
  if (policy == "error") abort("fallback", "%s Use x[] to make one yourself.", text)
  if (policy == "warn") warn(text)
}

time_on_host <- function(op, bytes, code) {
  start <- now()
  on.exit(cpp_record_host_work(op, now() - start, bytes))
  code
}

# `f` of host copies of a list of operands.
apply_on_host <- function(op, f, operands) {
  through_host(op, do.call(f, lapply(operands, to_base), quote = TRUE), device_bytes(operands))
}

device_bytes <- function(operands) {
  bytes <- function(x) as.double(length(x)) * cpp_type_bytes(typeof(x))
  sum(vapply(Filter(is_ours, operands), bytes, 0))
}

# The arguments that a running function was given, and the expressions that gave them.
given_arguments <- function(frame, formal_names) {
  is_given <- function(name) name == "..." || !eval(call("missing", as.name(name)), frame)
  given <- Filter(is_given, formal_names)
  symbols <- lapply(given, as.name)
  names(symbols) <- replace(given, given == "...", "")
  listing <- as.call(c(quote(list), symbols))
  list(values = eval(listing, frame), code = as.list(eval(call("substitute", listing), frame))[-1L])
}

# Calls `f` with host copies of the caller's arguments. Each goes by the text that the user wrote,
# so that plots and tests keep their labels.
call_on_copies <- function(f, caller = sys.parent()) {
  given <- given_arguments(sys.frame(caller), names(formals(sys.function(caller))))
  texts <- vapply(given$code, function(code) substr(deparse(code, nlines = 1L), 1L, 200L), "")
  texts <- make.unique(texts)
  copies <- list2env(stats::setNames(lapply(given$values, to_base), texts), parent = globalenv())
  # S3 methods may call their first argument something else.
  symbols <- stats::setNames(lapply(texts, as.name), c("", names(given$values)[-1L]))
  eval(as.call(c(f, symbols)), copies)
}

# The same as a fallback.
on_host <- function(f, op = sub(".*::", "", deparse(substitute(f))), caller = sys.parent()) {
  force(caller)
  values <- given_arguments(sys.frame(caller), names(formals(sys.function(caller))))$values
  through_host(op, call_on_copies(f, caller), device_bytes(values))
}

# Puts a base result where the first device object among `operands` is.
back_on_device <- function(result, operands) {
  ours <- Filter(is_device, operands)
  if (!is_plain_operand(result) || length(ours) == 0L) {
    return(result)
  }
  type <- if (is.double(result)) floating_type_of(ours) else typeof(result)
  family <- if ("vcl" %in% vapply(ours, family_of, "")) "vcl" else "gpu"
  context <- cpp_context(ours[[1L]])
  with_extras(construct(result, extents(result), labels_of(result), type, family, context), result)
}

fallback_method <- function(name, f) {
  original <- call("::", as.name(environmentName(environment(f))), as.name(name))
  as.function(c(formals(f), call("on_host", original, name)), topenv())
}

#' @export
aperm.deviceArray <- function(a, perm, ...) back_on_device(on_host(base::aperm), list(a))

s3_fallbacks <- list(
  base = c(
    "anyDuplicated", "as.table", "by", "cut", "diff", "duplicated", "format", "merge", "plot",
    "pretty", "rev", "sort", "split", "toString", "unique"
  ),
  stats = c(
    "aggregate", "as.ts", "density", "median", "na.fail", "na.omit", "qqnorm", "quantile", "t.test"
  ),
  graphics = c("barplot", "boxplot", "contour", "hist", "lines", "pairs", "persp", "points")
)

register_s3_fallbacks <- function() {
  for (package in names(s3_fallbacks)) {
    for (name in s3_fallbacks[[package]]) {
      generic <- get(name, asNamespace(package))
      registerS3method(name, "deviceArray", fallback_method(name, generic), asNamespace(package))
    }
  }
}

# Functions that are not generic and would refuse our objects, with how many of their first
# arguments may be one.
s4_fallbacks <- local({
  laws <- c(
    "beta", "binom", "cauchy", "chisq", "exp", "f", "gamma", "lnorm", "logis", "norm", "pois", "t",
    "unif", "weibull"
  )
  three <- c("dbinom", "lm.wfit", "rbinom", "rnorm")
  two <- c(
    "%in%", "atan2", "beta", "choose", "dpois", "lbeta", "lchoose", "lm.fit", "match", "rpois"
  )
  one <- c(
    setdiff(outer(c("d", "p", "q"), laws, paste0), c("dnorm", "pnorm", "plogis", two, three)),
    "chisq.test", "cov.wt", "embed", "fft", "fisher.test", "formatC", "heatmap", "margin.table",
    "marginSums", "mvfft", "nchar", "poly", "promax", "psigamma", "rank", "rep_len", "rle",
    "shapiro.test", "tabulate", "toeplitz", "ts", "varimax"
  )
  counts <- rep(1:3, lengths(list(one, two, three)))
  stats::setNames(counts, c(one, two, three))
})

local({
  for (name in names(s4_fallbacks)) {
    method <- fallback_method(name, get(name, asNamespace("stats")))
    set_device_method(name, method, s4_fallbacks[[name]])
  }
})

setMethod("lengths", "deviceArray", function(x, use.names = TRUE) on_host(lengths))
setMethod("xtfrm", "deviceArray", function(x) on_host(xtfrm))
