# Reverse-mode differentiation of traced code. A traced value that depends on the argument is
# "active", and has a `node`: the number of the call that made it. The rules are traced like any
# other code, so they are recorded, fused and replayed with it, and can be differentiated again.
#
# A node's slope is the derivative of the result by its cells. It has the node's shape, or is one
# value that stands for all of them.

#' @include compile-syntax.R
NULL

# A list of the `value` of `code`, and its `derivative` by the argument `x` of the calling function,
# whose whole body this call is. A "gradient" or "hessian" is `wanted`, or the gradient of a "sum".
differentiated <- function(x, code, wanted) {
  codes <- list(substitute(x), substitute(code))
  run_live(sys.function(sys.parent()), parent.frame(), function(scope) {
    traced_derivative(as.character(codes[[1L]]), codes[[2L]], wanted, scope)
  })
}

syntax$differentiated <- function(promises, scope) {
  codes <- lapply(promises, function(promise) promise$code[[1L]])
  traced_derivative(as.character(codes[[1L]]), codes[[2L]], codes[[3L]], scope)
}

is_differentiating <- function(tape) !is.null(tape$nodes)

is_active <- function(x) {
  if (is.null(x$parts)) !is.null(x$node) else any(vapply(x$parts, is_active, NA))
}

traced_derivative <- function(name, code, wanted, scope) {
  tape <- scope$tape
  if (is_differentiating(tape)) refuse(tape, "is a derivative itself", "Use gpuHessian().")
  x <- variable(name, scope)
  if (wanted == "hessian" && is_list(x$value)) {
    reject(tape, "A Hessian is by a vector, but `%s` is a list.", name)
  }
  tape$nodes <- list()
  x <- as_leaves(tape, x, name)
  scope$variables[[name]] <- kept_promise(x)
  result <- trace_body(code, scope)
  if (!is_real_data(result$value) || wanted != "sum" && length(result$value) != 1L) {
    reject(tape, "The function must give one number, not %s.", describe(result$value))
  }
  tape$is_going_back <- TRUE
  derivative <- gradient_of(tape, result, constant(1), x, again = wanted == "hessian")
  if (wanted == "hessian") derivative <- hessian_from(tape, derivative, x)
  tape$nodes <- tape$is_going_back <- NULL
  inactive(list_of(list(value = result, derivative = derivative)))
}

is_real_data <- function(x) (is.numeric(x) || is.logical(x)) && (is_dense(x) || !isS4(x))

# For a fault in how the function is used. A call that runs as it is reports that.
reject <- function(tape, format, ...) {
  if (tape$is_live) abort("argument", format, ...) else refuse(tape, "failed")
}

as_leaves <- function(tape, x, name) {
  if (is_list(x$value) && !is.object(x$value)) {
    return(list_of(lapply(elements_of(tape, x), as_leaves, tape = tape, name = name)))
  }
  if (!is.numeric(x$value) || is.object(x$value) && !is_dense(x$value)) {
    reject(tape, "`%s` must hold real numbers, not %s.", name, describe(x$value))
  }
  # A live call knows an active value by its address, which no outer variable may share.
  if (tape$is_live || is.integer(x$value)) x <- called(tape, "*", x, constant(1))
  with_node(tape, x, list())
}

with_node <- function(tape, x, node) {
  x$node <- length(tape$nodes) + 1L
  tape$nodes[[x$node]] <- c(node, list(result = x))
  x
}

inactive <- function(x) {
  x$node <- NULL
  if (!is.null(x$parts)) x$parts <- lapply(x$parts, inactive)
  x
}

# The traced `result` of a call with active arguments. Whole and logical values have no derivative.
# The `name` is NULL for code that was not followed.
made_active <- function(tape, result, name, arguments, part = NULL) {
  value <- result$value
  if (is.null(value) || is.integer(value) || is.logical(value)) {
    return(result)
  }
  if (is_list(value)) {
    parts <- elements_of(tape, result)
    result$parts <- Map(function(x, part) made_active(tape, x, name, arguments, part),
      parts, names(parts) %or% seq_along(parts)
    )
    for (x in result$parts) if (!is.null(x$node)) tape$nodes[[x$node]]$whole <- result
    return(result)
  }
  if (!is_data(value)) refuse_other_code(tape)
  with_node(tape, result, list(name = name, part = part, arguments = arguments, call = tape$call))
}

refuse_other_code <- function(tape) {
  refuse(tape, "runs code that cannot be followed", "?gpuGradient lists what has a rule.")
}

# The traced call of a known function.
called <- function(tape, .name, ...) {
  recorded_call(get(.name, topenv()), .name, list(...), new_scope(tape, NULL, topenv()))
}

# The derivative of the sum of `seed * result` by the leaves in `x`, in their form. `again` says
# that it will be differentiated in turn.
gradient_of <- function(tape, result, seed, x, again = FALSE) {
  pass <- list2env(list(tape = tape, slopes = list(), is_masked = logical(), again = again))
  if (is_active(result)) {
    pass_back(pass, result, seed, length(result$value))
    go_back(pass, seq_len(result$node))
  }
  in_form <- function(x) {
    if (is_list(x$value)) {
      return(list_of(lapply(elements_of(tape, x), in_form)))
    }
    called(tape, "placed_as", in_full(tape, slope_at(pass, x$node) %or% constant(0), x), x)
  }
  in_form(x)
}

hessian_from <- function(tape, gradient, x) {
  size <- length(x$value)
  columns <- lapply(seq_len(size), function(i) {
    inactive(gradient_of(tape, gradient, constant(replace(double(size), i, 1)), x))
  })
  cells <- if (size == 0L) x else do.call(called, c(list(tape, "c"), columns))
  cells <- called(tape, "dim<-", cells, value = constant(c(size, size)))
  hessian <- trace_snippet(tape, quote((h + t(h)) / 2), h = cells)
  if (is.null(names(x$value))) {
    return(hessian)
  }
  called(tape, "dimnames<-", hessian, value = constant(rep(list(names(x$value)), 2L)))
}

slope_at <- function(pass, number) if (number <= length(pass$slopes)) pass$slopes[[number]]

go_back <- function(pass, numbers) {
  tape <- pass$tape
  for (number in rev(numbers)) {
    node <- tape$nodes[[number]]
    slope <- slope_at(pass, number)
    if (is.null(slope) || is.null(node$call)) next
    pass$slopes[number] <- list(NULL)
    tape$call <- node$call
    # Where a step has left cells out, their slope of 0 must outweigh any NaN before it.
    pass$was_masked <- isTRUE(pass$is_masked[number])
    pass$masks <- pass$was_masked || !node$name %in% keeping_all_cells
    rule_for(tape, node)(pass, node, slope)
  }
}

rule_for <- function(tape, node) {
  if (is.null(node$name)) refuse_other_code(tape)
  rule <- derivative_rules[[paste(c(node$name, node$part), collapse = "$")]]
  values <- values_in(c(Filter(is_active, node$arguments), list(node$result)))
  if (is.null(rule)) refuse(tape, "has no rule", "?gpuGradient lists what has one.")
  if (!all(vapply(values, is_real_data, NA))) refuse_without_rule(tape)
  rule
}

refuse_without_rule <- function(tape) {
  refuse(tape, "has no rule for such arguments", "?gpuGradient lists what has one.")
}

# Adds to the slope of `x`. The `slope` stands for `count` cells, over which `x` was recycled.
pass_back <- function(pass, x, slope, count = length(slope$value)) {
  tape <- pass$tape
  size <- length(x$value)
  if (size == 0L || count == 0L) {
    return()
  }
  if (count != size) slope <- by_our_code(tape, folded, slope, constant(count), constant(size))
  slope <- conformed(tape, slope, x$value)
  before <- slope_at(pass, x$node)
  pass$slopes[[x$node]] <- if (is.null(before)) slope else called(tape, "+", before, slope)
  if (isTRUE(pass$masks)) pass$is_masked[x$node] <- TRUE
}

# The slope of `size` values that were recycled, or cut short, to `count`.
folded <- function(slope, count, size) {
  turns <- ceiling(count / size)
  if (length(slope) < count) {
    if (count %% size == 0) {
      return(turns * slope)
    }
    slope <- rep_len(as.vector(slope), count)
  }
  if (size == 1L) {
    return(sum(slope))
  }
  if (count %% size != 0) slope <- c(slope, double(turns * size - count))
  dim(slope) <- c(size, turns)
  rowSums(slope)
}

# A plain value has a plain slope. In a replay, that too stays on the device.
conformed <- function(tape, slope, x) {
  is_single <- length(slope$value) == 1L
  if (isS4(slope$value) && (is_single || !isS4(x))) slope <- called(tape, "as.vector", slope)
  reshaped(tape, slope, if (!is_single) dim(x))
}

reshaped <- function(tape, x, shape) {
  is_ready <- identical(as.double(dim(x$value)), as.double(shape))
  if (is_ready) x else called(tape, "dim<-", x, value = constant(shape))
}

in_full <- function(tape, slope, x) {
  is_ready <- length(slope$value) == length(x$value) && isS4(slope$value) == is_dense(x$value)
  if (is_ready) reshaped(tape, slope, dim(x$value)) else called(tape, "filled", slope, x)
}

# Follows a function of ours on traced arguments.
by_our_code <- function(tape, f, ...) {
  trace_closure(f, NULL, topenv(), lapply(list(...), kept_promise), tape)
}
