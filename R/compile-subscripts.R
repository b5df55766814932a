# Recording subscripts: of lists, whose elements are traced one by one, and of cells on a device.

# The traced result of `$`, `[[` or their assignments, or NULL if base R must do it.
subscripted_list <- function(f, name, arguments, scope) {
  tape <- scope$tape
  x <- arguments[[1L]]
  is_reading <- name %in% c("$", "[[")
  is_usual <- !name %in% c("[", "[<-") && length(arguments) == 3L - is_reading &&
    !any(vapply(arguments, is.null, NA)) && !isS4(x$value)
  i <- if (is_usual) arguments[[2L]]
  if (!is_single_subscript(i$value)) {
    return(NULL)
  }
  if (is.environment(x$value)) {
    return(if (is_reading && !is.object(x$value)) field_of(tape, x$value, frozen(tape, i)))
  }
  if (name == "$" || is_reading && !is.object(x$value)) {
    check_methods(f, name, list(x$value), scope)
    listed_element(f, x, i, scope)
  } else if (!is_reading && all(names(attributes(x$value)) == "names")) {
    value <- arguments[[3L]]
    parts <- elements_of(tape, x)
    position <- frozen(tape, i)
    if (is.numeric(position) && position > length(parts) + 1L) refuse_unknown(tape)
    list_of(value_or_refusal(tape, `[[<-`(parts, position, if (!is.null(value$value)) value)))
  }
}

is_single_subscript <- function(i) {
  (is.character(i) || is.numeric(i)) && !is.object(i) && length(i) == 1L && !is.na(i) && i != ""
}

field_of <- function(tape, environment, name) {
  if (!is.character(name)) refuse_unknown(tape)
  found <- outer_variable(tape, name, environment, "here_only")
  if (is_unbound(found)) constant(NULL) else found
}

listed_element <- function(f, x, i, scope) {
  tape <- scope$tape
  numbers <- setNames(as.list(seq_along(unclass(x$value))), attr(x$value, "names"))
  position <- value_or_refusal(tape, do.call(f, list(numbers, i$value)))
  # A loop that takes another element at each call needs one recording for all of them.
  if (is.numeric(i$value) && !is_constant(i) && !is.null(x$step)) {
    call <- call_on_symbols(f, list(x, i))
    return(add_value(tape, x$value[[position]], "call", c(x$step, i$step),
      object = as.call(list(quietly, call)), environment = scope$outer
    ))
  }
  frozen(tape, i)
  if (is.null(position)) constant(NULL) else element_of(tape, x, position)
}

# The traced result of `[` or `[<-` on a device, or NULL if the call must be replayed as itself.
subscripted_on_device <- function(tape, name, arguments, value) {
  context <- context_of(arguments, value)
  labels <- names(arguments) %or% character(length(arguments))
  x <- arguments[[1L]]
  subscripts <- arguments[-1L][!nzchar(labels[-1L])]
  if (is.null(context) || !is_usual_subscripting(name, labels, x$value, subscripts, value)) {
    return(NULL)
  }
  if (!is.null(arguments[["drop"]])) frozen(tape, arguments[["drop"]])
  replacement <- arguments[["value"]]
  type <- if (is_dense(x$value) || !is.double(x$value)) typeof(x$value) else "double"
  is_supported <- type != "double" || deviceHasDouble(context_idx = context)
  if (!is_supported || name == "[<-" && !keeps_its_form(x$value, replacement$value, value)) {
    return(NULL)
  }
  extents <- if (length(subscripts) == 1L) length(x$value) else dim(x$value)
  positions <- positions_steps(tape, subscripts, extents, length(replacement$value) > 1L, context)
  if (anyNA(positions)) {
    return(NULL)
  }
  inputs <- c(
    operand_step(tape, x, type, context),
    if (name == "[<-") replacement_step(tape, replacement, type, context)
  )
  primitive <- if (name == "[") "extract" else "assign"
  step <- add_primitive(tape, primitive, c(inputs, positions), value, context)
  result_of(tape, step, value, context)
}

is_usual_subscripting <- function(name, labels, x, subscripts, value) {
  is_usual <- function(i) {
    is.null(i) || has_cells(i$value) && !is_matrix_subscript(x, i$value) &&
      (is_constant(i) || typeof(i$value) %in% c("integer", "double"))
  }
  varies <- !vapply(subscripts, function(i) is.null(i) || is_constant(i), NA)
  # Names would follow the subscripts.
  has_fixed_labels <- name == "[<-" || !any(varies) || !has_labels(x)
  name %in% c("[", "[<-") && has_cells(x) && has_cells(value) && has_fixed_labels &&
    all(labels %in% c("", if (name == "[") "drop" else "value")) &&
    length(subscripts) %in% c(1L, length(dim(x))[is.matrix(x)]) &&
    all(vapply(subscripts, is_usual, NA))
}

keeps_its_form <- function(x, replacement, value) {
  has_cells(replacement) && length(value) == length(x) && typeof(value) == typeof(x)
}

replacement_step <- function(tape, x, type, context) {
  is_own_type <- is_dense(x$value) || !is.double(x$value)
  operand_step(tape, x, if (is_own_type) typeof(x$value) else type, context)
}

# NA from the first that base R must make sense of.
positions_steps <- function(tape, subscripts, extents, must_differ, context) {
  steps <- rep(NA, length(subscripts))
  for (axis in seq_along(subscripts)) {
    i <- subscripts[[axis]] %or% constant(TRUE)
    steps[axis] <- if (is_constant(i)) {
      fixed_positions(tape, i$value, extents[axis], must_differ, context)
    } else {
      varying_positions(tape, i, extents[axis], must_differ, context)
    }
    if (is.na(steps[axis])) break
  }
  steps
}

fixed_positions <- function(tape, i, extent, must_differ, context) {
  positions <- if (isTRUE(i)) seq_len(extent) else seq_len(extent)[as.vector(i)]
  if (length(positions) == 0L || anyNA(positions) || must_differ && anyDuplicated(positions)) {
    return(NA)
  }
  add_step_once(tape, "positions", step_of(tape, constant(positions)),
    rows = extent, context = context, is_constant = TRUE
  )
}

varying_positions <- function(tape, i, extent, must_differ, context) {
  input <- i$step
  if (!is.null(i$context)) {
    is_safe <- isTRUE(i$is_permutation) && length(i$value) <= extent
    if (must_differ && !is_safe || extent > .Machine$integer.max) {
      return(NA)
    }
    input <- operand_step(tape, i, typeof(i$value), context)
    if (is_safe) {
      return(trusted_positions(tape, input, extent, context))
    }
  }
  holds <- isTRUE(all(i$value >= 1L & i$value <= extent)) &&
    !(must_differ && is.unsorted(trunc(i$value), strictly = TRUE))
  step <- add_step_once(tape, "positions", input,
    rows = extent, flag = must_differ, context = context, expected = list(holds)
  )
  if (holds) step else NA
}

trusted_positions <- function(tape, input, extent, context) {
  if (is.na(input)) {
    return(NA)
  }
  add_step_once(tape, "positions", input, rows = extent, context = context, is_trusted = TRUE)
}

# The step for an "extract" or "block" primitive that was `seen`, whose subscripts R has checked.
extraction_step <- function(tape, seen, input, step_for, context) {
  x <- seen$operands[[1L]]
  subscripts <- seen$operands[[2L]]
  if (seen$name == "block") {
    subscripts <- Map(seq, from = subscripts, length.out = rows_and_cols(seen$result))
  }
  if (!is.list(subscripts) || !is.null(attr(subscripts, "strides"))) {
    return(NA)
  }
  extents <- if (length(subscripts) == 1L) length(x) else unlist(rows_and_cols(x))
  positions <- unlist(Map(function(i, extent) {
    if (!is_dense(i)) {
      return(fixed_positions(tape, i %or% TRUE, extent, FALSE, context))
    }
    trusted_positions(tape, step_for(i), extent, context)
  }, subscripts, extents))
  add_primitive(tape, "extract", c(input, positions), seen$result, context)
}
