# The shapes of shapes.R. A product is m x k x n, whichever way its operands are stored.

# Each side is log-uniform, and a draw counts if it has 2e8 to 3e11 multiply-adds and no matrix of
# over 4 GB.
drawn_sides <- function() {
  repeat {
    sides <- round(exp(runif(3, log(4), log(2e5))))
    work <- prod(sides)
    if (work >= 2e8 && work <= 3e11 && work / min(sides) <= 5e8) {
      return(setNames(as.integer(sides), c("m", "k", "n")))
    }
  }
}

drawn_shapes <- function(count, seed) {
  set.seed(seed)
  data.frame(
    work = rep_len(c("%*%", "crossprod", "tcrossprod"), count),
    type = rep_len(c("double", "double", "double", "float"), count),
    t(replicate(count, drawn_sides()))
  )
}

# The operands `x` and `y` as the function takes them, and the factors `a` and `b` that they are.
factors_for <- function(shape) {
  stored <- function(rows, cols, is_transposed) {
    noise <- if (is_transposed) normal_noise(cols, rows, shape$type) else
      normal_noise(rows, cols, shape$type)
    list(synchronize(noise), if (is_transposed) t(noise) else noise)
  }
  left <- stored(shape$m, shape$k, shape$work == "crossprod")
  right <- stored(shape$k, shape$n, shape$work == "tcrossprod")
  setNames(c(left, right), c("x", "a", "y", "b"))
}
