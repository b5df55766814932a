# scale(), which is documented with the element-wise operations.

# It is masked for a plain result that has been given dimensions.
declare("scale", takes = any_matrix, is_masked = TRUE, function(x, center = TRUE, scale = TRUE) {
  if (is.complex(center) || is.complex(scale)) {
    return(NULL)
  }
  x <- as_column_matrix(if (is_sparse(x)) dense_of(x) else x)
  is_own_mean <- identical(center, TRUE)
  center <- column_statistic(center, x, column_means(x, na.rm = TRUE))
  gaps <- if (is.null(center)) x else by_line(x, "-", center, 2L)
  result <- if (is.logical(scale) && !is_ours(scale) && check_flag(scale)) {
    standardised(x, center, gaps, is_own_mean)
  } else {
    divided_by(gaps, column_statistic(scale, x, NULL))
  }
  if (is.null(center)) result else `attr<-`(result, "scaled:center", to_base(center))
})

divided_by <- function(x, scale, shown = to_base(scale)) {
  if (is.null(scale)) x else `attr<-`(by_line(x, "/", scale, 2L), "scaled:scale", shown)
}

root_mean_squares <- function(x) {
  sqrt(column_sums(x^2, na.rm = TRUE) / pmax(reduce_lines("integer_sum", !is.na(x), 2L) - 1L, 1L))
}

# `gaps` are `x` less `center`. Extreme columns are done again at an ordinary size.
standardised <- function(x, center, gaps, is_own_mean) {
  scale <- root_mean_squares(gaps)
  shown <- to_base(scale)
  if (has_left_range(shown^2, x)) {
    units <- taming_scales(pmax(line_sizes(x, 2L), abs(as.vector(center %or% 0))), x)
    if (any(units != 1)) {
      tamed <- by_line(x, "/", units, 2L)
      # A subnormal mean has lost digits.
      center <- if (is_own_mean) column_means(tamed, TRUE) else as.vector(center %or% 0) / units
      gaps <- by_line(tamed, "-", center, 2L)
      scale <- root_mean_squares(gaps)
      shown <- to_base(scale) * units
    }
  }
  divided_by(gaps, scale, shown)
}

# What `center` or `scale` asks for: nothing, the usual statistic, or the user's own. Unlike base R,
# it takes one value for all the columns.
column_statistic <- function(asked, x, usual, name = deparse(substitute(asked))) {
  if (is.logical(asked) && !is_ours(asked)) {
    return(if (check_flag(asked, name)) usual)
  }
  if (!length(asked) %in% c(1L, ncol(x))) {
    abort("shape", "`%s` has %.0f values, but `x` has %d columns.", name, length(asked), ncol(x))
  }
  as_operand(asked, name)
}
