# What the factorisations share: the choice between the device and R's own LAPACK.

# Below this many multiplications, LAPACK is done sooner, though the operands must go down and the
# result up. inst/bench/placing.R measures where the two cross.
least_device_work <- function(op) {
  switch(op,
    chol = ,
    chol2inv = ,
    qr = 2.5e5,
    solve = ,
    rcond = ,
    determinant = 1e6,
    eigen = ,
    svd = 2e6,
    backsolve = ,
    forwardsolve = 8e6,
    5e5
  )
}

# Runs `blocked` on the operands, in their common floating type. If they do not suit the device, or
# `blocked` declines them with NULL, base R's `f` gets host copies and the other `arguments`, and
# `keep` puts its result on the device. So base R decides what unusual input means.
factorise <- function(op, f, operands, arguments, work, blocked, keep = back_on_device) {
  reason <- why_not_on_device(op, operands, work < least_device_work(op))
  if (is.null(reason)) {
    outcome <- unless_out_of_memory(list(do.call(blocked, in_common_type(operands))))
    if (!is.null(outcome[[1L]])) {
      return(outcome[[1L]])
    }
    reason <- if (is.null(outcome)) "too large" else "unusual input"
  }
  keep(with_lapack(op, f, operands, arguments, reason), operands)
}

# One of trip_reasons, or NULL.
why_not_on_device <- function(op, operands, is_small) {
  engine <- check_engine(getOption("gpumat.engine", "auto"), "gpumat.engine")
  is_faster_on_host <- function() {
    is_small || devices()[[cpp_context(Find(is_device, operands))]]$kind != "gpu"
  }
  is_finite <- function(x) length(x) > 0L && all_finite(x)
  if (!all_plain(operands)) {
    "unusual input"
  } else if (engine == "host") {
    "host engine"
  } else if (engine == "auto" && fallback_policy() != "strict" && is_faster_on_host()) {
    "faster there"
  } else {
    # The check's own kernels are built while the builders start.
    cpp_foresee(op, operands)
    if (!all(vapply(operands, is_finite, NA))) "unusual input"
  }
}

with_lapack <- function(op, f, operands, arguments, reason) {
  kinds <- c(numeric = "singular|minor|zero|infinite|NA")
  run <- function(...) classify_errors(do.call(f, c(list(...), arguments), TRUE), by_text = kinds)
  apply_on_host(op, run, unname(operands), reason)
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
applying_work <- function(factor, sides) length(factor) * max(64, sides)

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
