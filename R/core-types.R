# Element types. src/core/dtype.h has their table, and the rule by which they combine.

# By the prefixes of their classes.
element_types <- c(
  d = "double", f = "float", i = "integer", l = "logical", z = "dcomplex", c = "fcomplex"
)

is_floating <- function(x) cpp_is_floating(typeof(x))

types_of <- function(operands) vapply(operands, typeof, "", USE.NAMES = FALSE)

# The type that holds all of them.
common_type <- function(operands) {
  ours <- vapply(operands, is_ours, NA)
  cpp_common_type(types_of(operands[ours]), types_of(operands[!ours]), FALSE)
}

# Of a real result. Base operands have no say in it.
floating_type_of <- function(operands) {
  cpp_common_type(types_of(Filter(is_ours, lapply(operands, values_of))), character(), TRUE)
}

as_floating <- function(x) if (is_floating(x)) x else cast(x, floating_type_of(list(x)))

# The operands as floating objects of one type, with base ones put beside the others.
in_common_type <- function(operands) {
  type <- floating_type_of(operands)
  like <- lapply(operands, values_of)
  lapply(operands, function(x) if (is_ours(x)) cast(x, type) else back_on_device(x + 0, like))
}

epsilon_for <- function(type) c(float = 2^-23, double = 2^-52)[[cpp_part_type(type)]]

epsilon_of <- function(x) epsilon_for(floating_type_of(list(x)))
