#' Element-wise operations
#'
#' These follow base R in values, types, `NA`, recycling and dimnames, for any mix of device
#' objects, base objects and scalars:
#' * the operators of [Arith], [Compare] and [Logic], and `!`;
#' * the functions of [Math] and [Math2], and `log(x, base)`;
#' * `is.na()`, `is.nan()`, `is.finite()`, `is.infinite()`, `pmax()`, `pmin()`, the functions of
#'   [distributions], the [special functions][special-functions], and `ifelse()` with a test on
#'   the device, or a logical one and a branch there;
#' * `sweep()`, `scale()`, `outer()` and `kronecker()` with an operator, `pmax` or `pmin`. The first
#'   three never build the repeated matrix. `outer()` also takes [your own function][own-functions].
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
#' @aliases scale pmax pmin ifelse sweep outer
#' @include core-table.R dense-classes.R
NULL

# One step of the op table in src/fuse/ops.cpp. The result has no attributes.
map_op <- function(op, ..., extents = NULL) cpp_map(op, list(...), extents)

map_unary <- function(op, x, extras = TRUE) .Call(`_gpumat_cpp_operate`, op, list(x), extras)

extents_of_operation <- function(op, operands) {
  if (length(operands) == 1L) {
    return(extents(operands[[1L]]))
  }
  for (x in operands) if (length(dim(x)) > 2L) check_matrix(x, "y")
  cpp_recycled_extents(op, extents(operands[[1L]]), extents(operands[[2L]]))
}

# Their shortcut takes all operands that are dense or base R's.
for (group in c("Arith", "Compare", "Logic")) {
  declare_cellwise(group, function(op, e1, e2) {
    if (missing(e2)) map_unary(op, e1, typeof(e1) != "logical") else with_matrix_class(op, e1, e2)
  }, 2L, TRUE, extents_of_operation, shortcut = bquote(
    if (!missing(e2)) {
      .Call(`_gpumat_cpp_operate`, .Generic, list(e1, e2), .(group == "Arith"))
    } else if (is_bare_object(e1)) {
      map_unary(.Generic, e1)
    }
  ))
}
rm(group)

declare_cellwise("!", function(x) map_unary("!", x, typeof(x) == "logical"), complex = TRUE)

declare_cellwise(c("is.na", "is.nan", "is.finite", "is.infinite"), complex = TRUE, function(op, x) {
  map_unary(op, x, FALSE)
})

declare_cellwise("Math", function(op, x) map_unary(op, x),
  complex = TRUE, shortcut = quote(.Call(`_gpumat_cpp_operate`, .Generic, list(x), TRUE))
)

declare_cellwise("Complex", function(op, z) map_unary(op, z), complex = TRUE)

# A function of several numbers recycles them silently. Its result is like the first of the longest,
# unless one is empty.
model_operand <- function(operands) {
  sizes <- vapply(operands, length, 0)
  operands[[if (any(sizes == 0)) base::which.min(sizes) else base::which.max(sizes)]]
}

extents_of_longest <- function(operands) extents(model_operand(operands))

# `...` are numbers that the op takes after the operands. NULL unless those are all numbers.
map_parallel <- function(op, operands, ...) {
  if (all_cellwise(operands)) {
    model <- model_operand(operands)
    inherit(cpp_map(op, c(operands, ...), extents(model)), list(model))
  }
}

declare_cellwise("Math2", complex = TRUE, function(op, x, digits) {
  if (missing(digits)) digits <- if (op == "round") 0L else 6L
  (if (is.complex(x)) rounded_parts else map_parallel)(op, list(x, digits))
})

declare_cellwise("log", complex = TRUE, function(x, ...) {
  if (...length() > 0L) map_parallel("log", list(x, ...))
}, shortcut = quote(if (...length() == 0L) map_unary("log", x)))

#' @export
cast.deviceArray <- function(x, type) inherit(cpp_cast(x, type, TRUE), list(x))

# Base R keeps the attributes of the first operand alone.
extents_of_extreme <- function(op, operands, sizes = vapply(operands, length, 0)) {
  longest <- if (any(sizes == 0)) 0 else max(sizes)
  if (sizes[1L] == longest) extents(operands[[1L]]) else longest
}

# The commonest case in loops, as in pmax(x, 0), is one step. NULL for any other.
bounded_by_number <- function(op, operands, na.rm) {
  is_pair <- length(operands) == 2L && identical(na.rm, FALSE) && is_number(operands[[2L]])
  if (is_pair && is.null(attributes(operands[[2L]])) && is_dense(operands[[1L]])) {
    if (!is.complex(operands[[1L]])) .Call(`_gpumat_cpp_operate`, op, operands, TRUE)
  }
}

parallel_extreme <- function(op, ..., na.rm = FALSE) {
  operands <- list(...)
  sizes <- vapply(operands, length, 0)
  if (!all_cellwise(operands) || any(sizes == 0) || any(max(sizes) %% sizes != 0)) {
    return(NULL)
  }
  first <- operands[[1L]]
  shape <- extents_of_extreme(op, operands, sizes)
  if (check_flag(na.rm)) op <- paste0(op, "_skipping")
  result <- cpp_broadcast(first, Find(is_dense, operands), shape, FALSE)
  for (x in operands[-1L]) result <- map_op(op, result, x, extents = shape)
  inherit(result, list(first))
}

for (op in c("pmax", "pmin")) {
  declare_cellwise(op, parallel_extreme,
    extents = extents_of_extreme, shortcut = bquote(bounded_by_number(.(op), list(...), na.rm))
  )
}
rm(op)

# Whether any cell is TRUE, and whether any is FALSE, in one wait. A float's mean may round to 1.
truths_in <- function(test) {
  share <- cpp_reduce("mean", cpp_map("!", list(test), NULL), TRUE)
  is_rounded <- !is.na(share) && share == 1 && cpp_length(test) > 2^23
  c(if (is_rounded) cpp_reduce("any", test, TRUE) else share < 1, share > 0) & !is.na(share)
}

chosen_by <- function(test, yes, no) {
  # Base R evaluates a branch, and takes its type, only if some cell uses it.
  uses <- truths_in(test)
  branches <- list(if (uses[1L]) yes else NA, if (uses[2L]) no else NA)
  is_empty <- cpp_length(branches[[1L]]) == 0L || cpp_length(branches[[2L]]) == 0L
  if (is_empty || !all_cellwise(branches)) {
    result <- apply_on_host("ifelse", base::ifelse, c(list(test), branches))
    return(back_on_device(result, list(test)))
  }
  inherit(cpp_map("ifelse", c(list(test), branches), extents(test)), list(test))
}

# A plain test goes to the device of the first branch that is there and in use.
chosen_by_plain <- function(test, yes, no) {
  like <- if (any(test, na.rm = TRUE) && is_dense(yes)) yes else no
  placed <- back_on_device(test, list(like))
  if (is_dense(placed)) chosen_by(placed, yes, no) else base::ifelse(test, yes, no)
}

# It evaluates the branches that base R would, in its order, and calls no closure for plain ones.
has_device_branch <- local({
  yes <- quote(any(test, na.rm = TRUE) && is.object(yes) && is_dense(yes))
  no <- quote(!all(test, na.rm = TRUE) && is.object(no) && is_dense(no))
  bquote(length(test) > 1L && is.logical(test) && !is.object(test) && (.(yes) || .(no)))
})

declare_cellwise("ifelse", chosen_by,
  extents = function(op, operands) extents(operands[[1L]]), recalls = Inf,
  shortcut = quote(if (!is.object(test)) chosen_by_plain(test, yes, no)),
  also_if = has_device_branch
)
