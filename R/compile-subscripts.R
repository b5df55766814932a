# Recording subscripts: of lists, whose elements are traced one by one, and of cells on a device.

trace_subscripting <- function(f, name, promises, scope) {
  is_by_name <- name %in% c("$", "$<-")
  if (is_by_name) promises[[2L]] <- kept_promise(constant(as.character(promises[[2L]]$code[[1L]])))
  # A subscript that is left empty is NULL here.
  arguments <- lapply(promises, function(promise) if (!is_empty(promise)) forced(promise))
  if (name == "$<-" && is.null(arguments[[1L]]$value)) arguments[[1L]] <- constant(list())
  element <- if (!name %in% c("[", "[<-")) subscripted_list(f, name, arguments, scope)
  element %or% subscripted_otherwise(f, name, arguments, scope)
}

subscripted_otherwise <- function(f, name, arguments, scope) {
  if (scope$tape$is_live && !is.atomic(arguments[[1L]]$value) && name != "[") {
    return(subscripted_live(f, name, arguments, scope))
  }
  if (startsWith(name, "$")) refuse(scope$tape, "is not of a plain list", "Use `[[`.")
  checked_call(f, name, arguments, scope)
}

# The traced result of `$`, `[[` or their assignments, or NULL if base R must do it.
subscripted_list <- function(f, name, arguments, scope) {
  is_reading <- !endsWith(name, "<-")
  is_usual <- all(length(arguments) == 3L - is_reading, !vapply(arguments, is.null, NA))
  x <- if (is_usual && is_single_subscript(arguments[[2L]]$value)) arguments[[1L]]
  if (is.environment(x$value)) {
    if (all(is_reading, !is.object(x$value))) field_of(scope$tape, x$value, arguments[[2L]])
  } else if (is_list(x$value) && !isS4(x$value)) {
    (if (is_reading) listed_element else with_element)(f, name, arguments, scope)
  }
}

is_single_subscript <- function(i) {
  is_plain <- all(is.character(i) | is.numeric(i), !is.object(i), length(i) == 1L)
  is_plain && !i %in% c(NA, NaN, "")
}

with_element <- function(f, name, arguments, scope) {
  tape <- scope$tape
  x <- arguments[[1L]]
  if (!all(names(attributes(x$value)) == "names")) {
    return(NULL)
  }
  parts <- elements_of(tape, x)
  position <- frozen(tape, arguments[[2L]])
  if (is.numeric(position) && position > length(parts) + 1L) refuse_unknown(tape)
  element <- if (!is.null(arguments[[3L]]$value)) arguments[[3L]]
  list_of(value_or_refusal(tape, `[[<-`(parts, position, element)))
}

field_of <- function(tape, environment, subscript) {
  name <- frozen(tape, subscript)
  if (!is.character(name)) refuse_unknown(tape)
  found <- outer_variable(tape, name, environment, "here_only")
  if (is_unbound(found)) constant(NULL) else found
}

listed_element <- function(f, name, arguments, scope) {
  tape <- scope$tape
  x <- arguments[[1L]]
  i <- arguments[[2L]]
  if (name == "[[" && is.object(x$value) && is.null(x$parts)) {
    return(NULL)
  }
  check_methods(f, name, list(x$value), scope)
  numbers <- setNames(as.list(seq_along(unclass(x$value))), attr(x$value, "names"))
  position <- value_or_refusal(tape, do.call(f, list(numbers, i$value)))
  # A loop that takes another element at each call needs one recording for all of them.
  if (all(is.numeric(i$value), !is_constant(i), !is.null(x$step), is.null(x$parts))) {
    call <- call_on_symbols(f, list(x, i))
    return(add_value(tape, x$value[[position]], "call", c(x$step, i$step),
      object = as.call(list(quietly, call)), environment = scope$outer
    ))
  }
  frozen(tape, i)
  if (is.null(position)) constant(NULL) else element_of(tape, x, position)
}

# The traced result of `[` or `[<-` on a device, or NULL if the call must be replayed as itself.
subscripted_on_device <- function(tape, name, arguments, value, context) {
  labels <- names(arguments) %or% character(length(arguments))
  x <- arguments[[1L]]$value
  subscripts <- arguments[-1L][!nzchar(labels[-1L])]
  operands <- c(arguments[1L], arguments[labels == "value"])
  type <- type_beside(x, "double")
  is_usual <- all(
    vapply(values_in(operands), has_cells, NA), are_usual_subscripts(subscripts, x),
    labels %in% c("", if (name == "[") "drop" else "value"),
    type != "double" | deviceHasDouble(context_idx = context)
  )
  if (!is_usual || !has_fixed_form(name, x, subscripts, value)) {
    return(NULL)
  }
  lapply(arguments[labels == "drop"], frozen, tape = tape)
  extents <- if (length(subscripts) == 1L) length(x) else dim(x)
  must_differ <- length(arguments[["value"]]$value) > 1L
  positions <- positions_steps(tape, subscripts, extents, must_differ, context)
  if (anyNA(positions)) {
    return(NULL)
  }
  inputs <- vapply(operands, function(operand) {
    operand_step(tape, operand, type_beside(operand$value, type), context)
  }, 0L)
  primitive <- if (name == "[") "extract" else "assign"
  step <- add_primitive(tape, primitive, c(inputs, positions), value, context)
  result_of(tape, step, value, context)
}

are_usual_subscripts <- function(subscripts, x) {
  is_usual <- function(i) {
    has_cells(i$value) && !is_matrix_subscript(x, i$value) &&
      (is_constant(i) || typeof(i$value) %in% c("integer", "double"))
  }
  length(subscripts) %in% c(1L, 2L[is.matrix(x)]) &&
    all(vapply(Filter(Negate(is.null), subscripts), is_usual, NA))
}

# Names would follow subscripts that change, and an assignment may lengthen or widen.
has_fixed_form <- function(name, x, subscripts, value) {
  if (name == "[") {
    !has_labels(x) || all(vapply(Filter(Negate(is.null), subscripts), is_constant, NA))
  } else {
    length(value) == length(x) && typeof(value) == typeof(x)
  }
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
