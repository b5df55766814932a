#' Element-wise operations
#'
#' These follow base R in values, types, `NA`, recycling and dimnames, for any mix of device
#' objects, base objects and scalars:
#' * the operators of [Arith], [Compare] and [Logic], and `!`;
#' * the functions of [Math] and [Math2], and `log(x, base)`;
#' * `is.na()`, `is.nan()`, `is.finite()`, `is.infinite()`, `pmax()`, `pmin()`, the functions of
#'   [distributions], and `ifelse()` with a test on the device;
#' * `sweep()`, `scale()`, `outer()` and `kronecker()` with an operator, `pmax` or `pmin`. The first
#'   three never build the repeated matrix.
#'
#' @section Fusion:
#' Shapes and types are checked at once, but the work waits until the result is needed. A chain of
#' operations then runs as one kernel, together with a [reduction][reductions] that follows it, and
#' only its result takes memory. A chain is cut after about 30 steps. Numbers and sizes are not part
#' of a kernel, so a loop compiles it once. `options(gpumat.fusion = FALSE)` turns this off.
#'
#' @section Warnings:
#' Some warnings depend on the values: `NaNs produced` from `log()`, `sqrt()` and the distributions,
#' or an integer overflow. Inside `tryCatch(warning = )`, `suppressWarnings()` or any other handler
#' of warnings, such a step runs at once and warns in its own call. So it does if `options(warn =)`
#' is negative or 2. That costs a wait for the device, and ends the fused chain. knitr, Shiny and
#' testthat have such a handler around all code.
#'
#' Elsewhere nothing waits, and the warning is shown when a result is next read or [synchronize()]
#' is called. The handlers of that later call do not get it.
#'
#' @return A device object, of the `vcl` family if any operand is. Float with double gives double,
#'   but float with a base R number stays float.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(mtcars[c("wt", "hp")])
#' z <- scale(x)
#' ifelse(abs(z) > 1, exp(-z^2 / 2), NA)
#' sweep(x, 2, colSums(x), "/")
#' @name elementwise
#' @aliases pmax pmin ifelse sweep outer
#' @include dense-classes.R
NULL

# One step of the op table in src/fuse/ops.cpp. The result has no attributes.
map_op <- function(op, ..., extents = NULL) cpp_map(op, list(...), extents)

map_unary <- function(op, x, extras = TRUE) {
  result <- .Call(`_gpumat_cpp_map_plain`, op, list(x))
  if (!is.null(result)) {
    return(result)
  }
  if (is_device(x)) inherit(map_op(op, x), list(x), extras) else apply_on_host(op, op, list(x))
}

operate <- function(op, e1, e2, extras) {
  operands <- list(e1, e2)
  if (!is_any_operand(e1) || !is_any_operand(e2)) {
    return(apply_on_host(op, op, operands))
  }
  if (all_cellwise(operands)) {
    return(inherit(map_op(op, e1, e2), operands, extras))
  }
  # Base R's complex numbers met real ones of ours.
  wide <- lapply(operands, in_result_type)
  if (any(vapply(wide, is.null, NA))) {
    return(apply_on_host(op, op, operands))
  }
  download(inherit(cpp_map(op, wide, NULL), operands, extras))
}

# Each closure that these go round saves a tenth of their time.
local({
  for (group in c("Arith", "Compare", "Logic")) {
    method <- bquote(function(e1, e2) {
      result <- .Call(`_gpumat_cpp_map_plain`, .Generic, list(e1, e2))
      if (is.null(result)) operate(.Generic, e1, e2, .(group == "Arith")) else result
    })
    set_device_method(group, eval(method, topenv()), 2L, takes_misfits = TRUE)
  }
})

set_method("Arith", c("deviceArray", "missing"), function(e1, e2) {
  map_unary(.Generic, e1, typeof(e1) != "logical")
})

set_method("!", "deviceArray", function(x) map_unary("!", x, typeof(x) == "logical"))

local({
  for (name in c("is.na", "is.nan", "is.finite", "is.infinite")) {
    set_method(name, "deviceArray", function(x) map_unary(.Generic, x, FALSE))
  }
})

set_method("Math", "deviceArray", function(x) {
  if (startsWith(.Generic, "cum")) cumulate(.Generic, x) else map_unary(.Generic, x)
})

# A function of several numbers recycles them silently. Its result is like the first of the longest,
# unless one is empty.
model_operand <- function(operands) {
  sizes <- vapply(operands, length, 0)
  operands[[if (any(sizes == 0)) which.min(sizes) else which.max(sizes)]]
}

map_parallel <- function(op, operands, ...) {
  model <- model_operand(operands)
  inherit(cpp_map(op, c(operands, ...), extents(model)), list(model))
}

map_or_fall_back <- function(op, operands) {
  if (all_cellwise(operands)) map_parallel(op, operands) else apply_on_host(op, op, operands)
}

set_device_method("Math2", function(x, digits) {
  if (missing(digits)) digits <- if (.Generic == "round") 0L else 6L
  (if (is.complex(x)) rounded_parts else map_or_fall_back)(.Generic, list(x, digits))
})

set_device_method("log", function(x, ...) {
  if (...length() == 0L) map_unary("log", x) else map_or_fall_back("log", list(x, ...))
})

set_device_method("Complex", function(z) map_unary(.Generic, z))

cast.deviceArray <- function(x, type) inherit(cpp_cast(x, type, TRUE), list(x))

# Base R keeps the attributes of the first operand alone.
extents_of_extreme <- function(operands, sizes = vapply(operands, length, 0)) {
  longest <- if (any(sizes == 0)) 0 else max(sizes)
  if (sizes[1L] == longest) extents(operands[[1L]]) else longest
}

# The commonest case in loops, as in pmax(x, 0), is one step. NULL for any other.
bounded_by_number <- function(name, operands, na.rm) {
  is_pair <- length(operands) == 2L && identical(na.rm, FALSE) && is_number(operands[[2L]])
  if (is_pair && is.null(attributes(operands[[2L]]))) {
    .Call(`_gpumat_cpp_map_plain`, name, operands)
  }
}

#' @export
parallel_extreme.deviceArray <- function(name, operands, na.rm) {
  sizes <- vapply(operands, length, 0)
  if (!all_plain(operands) || any(sizes == 0) || any(max(sizes) %% sizes != 0)) {
    return(apply_on_host(name, original_of(name), c(operands, na.rm = na.rm)))
  }
  first <- operands[[1L]]
  shape <- extents_of_extreme(operands, sizes)
  op <- if (check_flag(na.rm)) paste0(name, "_skipping") else name
  like <- if (is_device(first)) first else Find(is_device, operands)
  result <- cpp_broadcast(first, like, shape, FALSE)
  for (x in operands[-1L]) result <- map_op(op, result, x, extents = shape)
  inherit(result, list(first))
}

# Whether any cell is TRUE, and whether any is FALSE, in one wait. A float's mean may round to 1.
truths_in <- function(test) {
  share <- cpp_reduce("mean", cpp_map("!", list(test), NULL), TRUE)
  is_rounded <- !is.na(share) && share == 1 && cpp_length(test) > 2^23
  c(if (is_rounded) cpp_reduce("any", test, TRUE) else share < 1, share > 0) & !is.na(share)
}

set_device_method("ifelse", function(test, yes, no) {
  # Base R evaluates a branch, and takes its type, only if some cell uses it.
  uses <- truths_in(test)
  branches <- list(if (uses[1L]) yes else NA, if (uses[2L]) no else NA)
  is_empty <- cpp_length(branches[[1L]]) == 0L || cpp_length(branches[[2L]]) == 0L
  if (is_empty || !all_cellwise(branches)) {
    return(apply_on_host("ifelse", base::ifelse, c(list(test), branches)))
  }
  inherit(cpp_map("ifelse", c(list(test), branches), extents(test)), list(test))
})
