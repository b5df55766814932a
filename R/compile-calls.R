# A call of a known function. It is made on the real values, which gives the form of its result, and
# is recorded as a constant, as primitives on the device, or else as itself.

trace_known <- function(f, name, promises, scope) {
  tape <- scope$tape
  promises <- in_formal_order(underlying_function(f), promises, tape)
  if (name %in% subscripting) {
    return(trace_subscripting(f, name, promises, scope))
  }
  if (name == "dist" && !is_differentiating(tape)) {
    refuse(tape, "keeps its own call in its result", "Use distance().")
  }
  if (name == "ifelse" && identical(names(promises), c("test", "yes", "no"))) {
    promises <- branches_in_use(promises, tape)
  }
  drawing <- 0L
  for (promise in promises) {
    before <- tape$draws
    forced(promise)
    drawing <- drawing + (tape$draws > before)
  }
  if (drawing > 1L) check_order_of_draws(f, name, tape)
  arguments <- lapply(promises, forced)
  if (name == "list") {
    return(list_of(arguments))
  }
  if (name %in% c("cbind", "rbind")) arguments <- with_line_names(arguments, promises, tape)
  checked_call(f, name, arguments, scope)
}

checked_call <- function(f, name, arguments, scope) {
  tape <- scope$tape
  rearranged <- if (is_differentiating(tape)) rearranged_list(tape, f, name, arguments)
  if (is.null(rearranged) && (!tape$is_live || any(vapply(arguments, is_active, NA)))) {
    arguments <- checked_arguments(f, name, arguments, scope)
  }
  rearranged %or% recorded_call(f, name, arguments, scope)
}

# Named, and in the order of the formal arguments.
in_formal_order <- function(f, promises, tape) {
  if (is.primitive(f)) {
    return(promises)
  }
  positions <- matched_positions(f, promises, tape)
  for (formal in setdiff(names(positions), "...")) {
    names(promises)[positions[[formal]]] <- formal
  }
  if (!is.null(names(promises))) names(promises)[is.na(names(promises))] <- ""
  promises[unlist(positions)]
}

# A closure may take its arguments in another order, which would show if several of them drew.
check_order_of_draws <- function(f, name, tape) {
  is_in_turn <- is.primitive(f) || name == "ifelse" || identical(names(formals(f))[1L], "...")
  if (!is_in_turn) refuse(tape, "draws in several of its arguments", "Draw into variables first.")
}

# ifelse() evaluates a branch, and takes its type, only if some cell uses it.
branches_in_use <- function(promises, tape) {
  test <- forced(promises$test)
  ask <- function(code, ...) frozen(tape, trace_snippet(tape, code, test = test), ...)
  ready <- lapply(promises[-1L], value_if_ready)
  if (are_interchangeable(test$value, ready) && !ask(quote(all(is.na(test))), is_check = TRUE)) {
    return(promises)
  }
  is_used <- c(ask(quote(any(test & TRUE, na.rm = TRUE))), ask(quote(any(!test, na.rm = TRUE))))
  promises[c(FALSE, !is_used)] <- list(kept_promise(constant(NA)))
  promises
}

# Whether the result has the same form whichever of the traced `branches` are used.
are_interchangeable <- function(test, branches) {
  values <- values_in(branches)
  is_bare <- function(x) has_cells(x) && is.null(names(x))
  is.logical(test) && family_of(test) == "vcl" && all(vapply(values, is_bare, NA)) &&
    typeof(values[[1L]]) == typeof(values[[2L]])
}

# Its value if evaluating it would do nothing, and otherwise NULL.
value_if_ready <- function(promise) {
  code <- if (!is_empty(promise)) promise$code[[1L]]
  promise$traced %or% if (is.name(code)) {
    promise$scope$variables[[as.character(code)]]$traced
  } else if (is.numeric(code) && !is.object(code)) {
    constant(code)
  }
}

# cbind() names a line after the variable that it came from, which a replay does not have.
with_line_names <- function(arguments, promises, tape) {
  if ("deparse.level" %in% names(arguments)) refuse(tape, "sets `deparse.level`", "Use unname().")
  codes <- lapply(promises, function(promise) promise$code[[1L]])
  setNames(arguments, argument_labels(codes, 1L))
}

checked_arguments <- function(f, name, arguments, scope) {
  tape <- scope$tape
  is_function <- logical(length(arguments))
  if (name %in% names(higher_order)) {
    given <- checked_function(arguments[["FUN"]] %or% constant(higher_order[[name]]), scope)
    is_function <- names(arguments) == "FUN"
    arguments[is_function] <- list(given)
  }
  if (name %in% c("is.null", "is.function", "is.list")) {
    return(arguments)
  }
  data <- Filter(Negate(is.null), arguments[!is_function])
  for (x in data_to_check(data, name)) check_data(tape, x, !name %in% queries)
  check_methods(f, name, values_in(data), scope)
  if (endsWith(name, "<-") && length(data) > 0L && is_view(data[[1L]]$value)) {
    refuse(tape, "writes through a view", "Assign into a deepcopy().")
  }
  arguments
}

# A factor may give groups, and the result of filter() may be made plain.
data_to_check <- function(data, name) {
  is_factor <- vapply(values_in(data), function(x) identical(oldClass(x), "factor"), NA)
  is_groups <- name %in% grouped_functions & is_factor & seq_along(data) > 1L
  is_series <- vapply(values_in(data), function(x) !isS4(x) && inherits(x, "ts"), NA)
  data[!(is_groups | name %in% c("as.vector", "as.double") & is_series)]
}

is_view <- function(x) is_dense(x) && cpp_writes_through(x)

# `f` of the symbols .1, .2 and so on, with a gap for each argument that is NULL.
call_on_symbols <- function(f, arguments) {
  is_given <- !vapply(arguments, is.null, NA)
  codes <- blank_arguments(length(arguments))
  codes[is_given] <- lapply(sprintf(".%d", seq_len(sum(is_given))), as.name)
  # They would take a symbol for a name.
  is_binding <- any(vapply(list(cbind, rbind), identical, NA, underlying_function(f)))
  if (is_binding) codes <- lapply(codes, function(code) as.call(c(`(`, code)))
  as.call(c(list(f), setNames(codes, names(arguments))))
}

evaluated <- function(call, values, outer) {
  eval(call, list2env(setNames(values, sprintf(".%d", seq_along(values))), parent = outer))
}

recorded_call <- function(f, name, arguments, scope) {
  tape <- scope$tape
  result <- made_call(f, name, arguments, scope)
  if (name %in% c(queries, step_functions) || !any(vapply(arguments, is_active, NA))) {
    return(result)
  }
  made_active(tape, result, name, if (tape$is_live) lapply(arguments, kept_as_it_is) else arguments)
}

made_call <- function(f, name, arguments, scope) {
  tape <- scope$tape
  draws <- name %in% drawing_functions && !tape$is_live
  if (draws) prepare_to_draw(tape)
  if (name %in% queries) lapply(arguments[-1L], frozen, tape = tape)
  call <- call_on_symbols(f, arguments)
  given <- Filter(Negate(is.null), arguments)
  value <- value_or_refusal(tape, evaluated(call, values_in(given), scope$outer))
  is_fixed <- tape$is_live || name %in% queries
  if (is_fixed || all(!draws, vapply(given, is_constant, NA), is_small_and_plain(value))) {
    return(constant(value))
  }
  if (name %in% placing_functions) watch_defaults(tape)
  is_quiet <- cannot_warn(name, values_in(given), value)
  as_primitives(f, name, arguments, value, scope) %or%
    add_value(tape, value, "call", vapply(given, step_of, 0L, tape = tape),
      object = if (is_quiet) call else as.call(list(quietly, call)), environment = scope$outer,
      draws = draws, is_quiet = is_quiet
    )
}

prepare_to_draw <- function(tape) {
  tape$draws <- tape$draws + 1L
  if (!cpp_allows_drawing(tape$surroundings)) {
    refuse(tape, "uses a generator that cannot be rewound", "Choose another with RNGkind().")
  }
}

# The traced result, or NULL if the call must be replayed as itself.
as_primitives <- function(f, name, arguments, value, scope) {
  context <- context_of(arguments, value)
  if (is.null(context) || !has_cells(value)) {
    NULL
  } else if (name %in% c("[", "[<-")) {
    subscripted_on_device(scope$tape, name, arguments, value, context)
  } else if (name %in% device_functions && !is_among_them(value, values_in(arguments))) {
    result <- recorded_on_device(scope$tape, f, name, arguments, value, context)
    if (!is.null(result)) c(result, is_permutation = name == "order")
  }
}

# A device object that comes back as it is changes in place with the original.
is_among_them <- function(value, operands) is_dense(value) && cpp_position_of(value, operands) > 0L

is_small_and_plain <- function(x) {
  if (is_list(x)) {
    return(all(vapply(unclass(x), is_small_and_plain, NA)))
  }
  !isS4(x) && length(x) <= longest_constant && is.null(cpp_origin(x))
}

watch_defaults <- function(tape) {
  watch_option(tape, "gpuR.default.type")
  frozen(tape, outer_variable(tape, "context", state, "here_only"))
}

# For operands of the forms that have just given this `value` in silence. A handler would cost
# ten times as much as such a step does.
cannot_warn <- function(name, operands, value) {
  is_real <- function(x) !is.object(x) && (is.numeric(x) || is.logical(x))
  name %in% c(setdiff(operators, c("%%", "%/%")), "!", "abs", "exp", "c") && !is.integer(value) &&
    all(vapply(operands, is_real, NA))
}
