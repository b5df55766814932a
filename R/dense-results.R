#' Where a result lives
#'
#' One rule decides, as in the Matrix package:
#' * **A result with dimensions is a device object**: that of `x + 1`, `pt(x, 3)`, `fft(x)`,
#'   `diff(x)` or `apply(x, 2, order)`, and a model's `qr`.
#' * **A vector that comes out of a matrix is plain R**, and so is any vector of positions or of
#'   picked cells: `rowSums()` and its relatives, `diag()`, `x[, j]`, `v[i]`, `solve(x, v)`,
#'   `which()`, `order()`, `sort()`. So are single values.
#' * **`vclVector()`, `drop()` and `c()` give device vectors**, and so do arithmetic, distributions,
#'   `cumsum()`, `rev()`, `rep()`, `diff()`, `p.adjust()` and `fft()` of one.
#'
#' The small arrays of `tapply()` and `table()` are plain too.
#'
#' `x[]`, `as.matrix()` and their kin make any result plain. A [clusterMatrix] keeps what has its
#' rows on the workers, and gives the rest as base R's. A subscript of several `NA`s and nothing
#' else picks no cell, so it leaves a device vector on the device.
#'
#' @section Plain results remember:
#' A plain result has no class, and is an ordinary vector to all other code. But it remembers its
#' copy on the device, so `x / rowSums(x)`, `x[order(s), ]` and `vclVector(s)` upload nothing.
#'
#' `outer()`, `%o%`, `diag()` and `tcrossprod()` of one give a device matrix, in the type that it
#' had there. `tabulate()`, `order()`, `pnorm()` and the other [masks][packages] use the device for
#' one of 32768 values or more, and give plain results.
#'
#' What base R computes from it, such as `s + 1`, has no such copy. It forgets its own when it is
#' changed, and a long one also when compiled code might have done so. The copy counts against the
#' [budget][gpuMemory], and is the first to give way.
#'
#' A float that comes back is a double. So `x[, j] == 0.1` can fail where `x == 0.1` holds, since
#' `0.1` is rounded too on the device.
#'
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(USArrests)
#' totals <- rowSums(x)
#' is.vector(totals)
#' x[order(totals)[1:3], ] / 100
#' class(outer(totals, totals, "-"))
#' @name results
NULL

plain_if_vector <- function(x) {
  if (!is_device(x) || !is.null(cpp_dim(x))) {
    return(x)
  }
  cpp_plain_result(x, if (!cpp_is_bare(x)) kept_attributes(x))
}

is_device_vector <- function(x) is_device(x) && is.null(cpp_dim(x))

placed_like <- function(result, operands) {
  if (any(vapply(operands, is_device_vector, NA))) result else plain_if_vector(result)
}

# A result of base R's own function, by the same rule.
placed_from_host <- function(result, row, operands) {
  stays <- is.array(result) || row$vectors == "device" ||
    row$vectors == "like_input" && any(vapply(operands, is_device_vector, NA))
  if (!stays) {
    return(result)
  }
  like <- lapply(operands, values_of)
  if (isTRUE(row$on_host$in_double) && is.double(result)) like <- lapply(like, in_double)
  back_on_device(result, like)
}

# Puts a base result where the first dense object among `operands` is, if it can be one of those.
back_on_device <- function(result, operands) {
  ours <- Filter(is_dense, operands)
  has_other_names <- length(dim(result)) > 1L && !is.null(c(names(result), names(dim(result))))
  if (length(ours) == 0L || !all_cellwise(list(result)) || has_other_names) {
    return(result)
  }
  type <- if (is.double(result) || is.complex(result)) {
    cpp_common_type(cpp_part_type(floating_type_of(ours)), typeof(result), FALSE)
  } else {
    typeof(result)
  }
  family <- if ("vcl" %in% vapply(ours, family_of, "")) "vcl" else "gpu"
  context <- cpp_context(ours[[1L]])
  inherit(construct(result, extents(result), NULL, type, family, context), list(result))
}

# A plain result as the device object that it was, or `as_double` one that is as wide as it is now.
# Anything else comes back as it is.
recalled <- function(x, as_double = FALSE) {
  origin <- cpp_origin(x)
  if (is.null(origin) || !all_cellwise(list(x))) {
    return(x)
  }
  if (as_double && (is.double(x) || is.complex(x))) {
    if (!deviceHasDouble(context_idx = origin$context)) {
      return(x)
    }
    origin$type <- cpp_common_type("double", typeof(x), FALSE)
  }
  inherit(cpp_construct(x, extents(x), origin$type, origin$family, origin$context), list(x))
}

# For results that need a double's range or precision. NULL if the device has no doubles.
in_double <- function(x) {
  if (!is_dense(x) || is.complex(x)) {
    return(x)
  }
  if (deviceHasDouble(context_idx = cpp_context(x))) cast(x, "double")
}
