# What the factorisations share: the choice between the device and R's own LAPACK.

# Below this many multiplications, LAPACK on the host is done before the device has started.
least_device_work <- 2^24

# Runs `blocked` on the operands, in their common floating type. If they do not suit the device, or
# `blocked` declines them with NULL, base R's `f` gets host copies and the other `arguments`, and
# `keep` puts its result on the device. So base R decides what unusual input means.
factorise <- function(op, f, operands, arguments, work, blocked, keep = back_on_device) {
  result <- if (suits_device(operands, work)) {
    unless_out_of_memory(do.call(blocked, in_common_type(operands)))
  }
  result %or% keep(with_lapack(op, f, operands, arguments), operands)
}

suits_device <- function(operands, work) {
  engine <- check_engine(getOption("gpumat.engine", "auto"), "gpumat.engine")
  device <- devices()[[cpp_context(Find(is_device, operands))]]
  is_faster <- device$kind == "gpu" && work >= least_device_work
  wanted <- if (engine == "auto") is_faster else engine != "host"
  is_finite <- function(x) length(x) > 0L && all(is.finite(x))
  wanted && all_plain(operands) && all(vapply(operands, is_finite, NA))
}

with_lapack <- function(op, f, operands, arguments) {
  copies <- lapply(operands, to_base)
  time_on_host(op, device_bytes(operands), classify_errors(
    do.call(f, c(unname(copies), arguments), quote = TRUE),
    by_text = c(numeric = "singular|minor|zero|infinite|NA")
  ))
}

# A function for `keep` that moves the named parts of a list.
keeping <- function(...) {
  function(result, operands) {
    for (name in intersect(c(...), names(result))) {
      if (!is.null(result[[name]])) result[[name]] <- back_on_device(result[[name]], operands)
    }
    result
  }
}

is_square <- function(x) length(dim(x)) == 2L && nrow(x) == ncol(x)

# The multiplications in factoring `x`, roughly.
cubic_work <- function(x) as.double(length(x)) * min(NROW(x), NCOL(x))

# The same for applying a factor. Downloading one costs as much as this many right-hand sides.
applying_work <- function(factor, sides) length(factor) * max(64, NCOL(sides))

# The first rows and columns, without a copy.
leading_block <- function(x, rows, cols = ncol(x)) cpp_block(x, c(1, 1), c(rows, cols))

# A solution is a vector if the right-hand side was one.
shaped_like <- function(solution, side, row_names = NULL, col_names = colnames(side)) {
  if (is.matrix(side)) {
    with_labels(solution, list(row_names, col_names))
  } else {
    with_labels(cpp_reshape(solution, length(solution)), list(row_names))
  }
}
