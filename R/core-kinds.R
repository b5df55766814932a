# The kinds of object. src/bridge/kinds.h tells them apart, and these only name its answers.

`%or%` <- function(x, otherwise) if (is.null(x)) otherwise else x

# Every S4 class of ours extends this, so that a function needs one method for all of them.
setClass("gpumatObject", contains = "VIRTUAL")

kind_of <- function(x) .Call(C_kind, x)

# A dense vector or matrix.
is_device <- function(x) isS4(x) && .Call(C_kind, x) == "dense"

# A dense array that is no matrix.
is_device_array <- function(x) isS4(x) && kind_of(x) == "array"

is_dense <- function(x) isS4(x) && any(.Call(C_kind, x) == any_rank)

# A dense vector or matrix of real numbers, with no attribute that a result would inherit.
is_bare_object <- function(x) .Call(C_is_bare_object, x)

is_sparse <- function(x) isS4(x) && kind_of(x) == "sparse"

is_distributed <- function(x) isS4(x) && kind_of(x) == "cluster"

# R copies our attributes onto results that no device can take, such as text.
is_misfit <- function(x) kind_of(x) == "misfit"

# When kinds are mixed, the primitives of the last of these run.
computing_kinds <- c("dense", "array", "sparse", "cluster")

is_ours <- function(x) isS4(x) && any(kind_of(x) == computing_kinds)

leading_operand <- function(operands) {
  operands[[base::which.max(match(vapply(operands, kind_of, ""), computing_kinds, 0L))]]
}
