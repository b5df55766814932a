# Keeping sums and squares within their type's range when the answer is. Ordinary data is only
# checked, and the rest is done again in units of a power of two, which rounds nothing.

# Dividing by it brings a size near 1.
power_of_two_near <- function(size) ifelse(size > 0, 2^pmin(floor(log2(size)), 1023), 1)

# Sizes between 2 to the minus this and 2 to this are ordinary: a sum of the squares of their
# differences is far from both ends of the range.
ordinary_exponent <- function(x) if (typeof(x) == "float") 20 else 200

largest_power_of_two <- function(x) if (typeof(x) == "float") 2^127 else 2^1023

# What to divide lines of `x` by, which have these sizes. It is 1 unless one is extreme and finite.
taming_scales <- function(sizes, x) {
  is_extreme <- is.finite(sizes) & sizes > 0 & abs(log2(sizes)) > ordinary_exponent(x)
  replace(rep(1, length(sizes)), is_extreme, power_of_two_near(sizes[is_extreme]))
}

line_sizes <- function(x, margin) as.vector(reduce_lines("max", abs(x), margin, TRUE))

# Whether `x` is sparse, and no line of it can need scaling. Asking each column would sort it.
has_ordinary_entries <- function(x) {
  is_ordinary <- function(values) {
    limit <- 2^ordinary_exponent(x)
    all(values == 0 | abs(values) <= limit & abs(values) >= 1 / limit, na.rm = TRUE)
  }
  is_sparse(x) && all(vapply(entry_vectors(x), is_ordinary, NA))
}

divided_lines <- function(x, scales, margin) {
  if (all(scales == 1)) x else by_line(x, "/", scales, margin)
}

multiplied_lines <- function(x, scales, margin) {
  if (all(scales == 1)) x else by_line(x, "*", scales, margin)
}

# Whether some of these sums of the squares of `x` may have overflowed, or lost terms to underflow.
has_left_range <- function(squares, x) {
  any(squares == Inf | squares < 2^(-4.5 * ordinary_exponent(x)), na.rm = TRUE)
}

# `f(x)`, for an `f` that adds values up and is linear, even if its sums overflow on the way.
without_overflow <- function(f, x) {
  result <- f(x)
  has_overflowed <- is.infinite(result) | is.nan(result)
  if (!any(has_overflowed)) result else ifelse(has_overflowed, f(x / 2^48) * 2^48, result)
}
