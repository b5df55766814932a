# R's control flow and assignment, and the functions that do not simply evaluate their arguments.
# Each takes the promises of a call, and its scope.

shown <- function(result, scope, is_visible = TRUE) {
  force(result)
  scope$tape$is_visible <- is_visible
  result
}

nothing <- function(scope) shown(constant(NULL), scope, FALSE)

# A condition as R reads it. Later steps hold only for that answer.
condition_in <- function(traced, tape) {
  is_one_cell <- is_device(traced$value) && length(traced$value) == 1L
  frozen(tape, if (is_one_cell) trace_snippet(tape, quote(x[1L]), x = traced) else traced)
}

truth_of <- function(traced, tape) {
  value <- condition_in(traced, tape)
  value_or_refusal(tape, if (value) TRUE else FALSE)
}

trace_block <- function(promises, scope) {
  result <- shown(constant(NULL), scope)
  for (promise in promises) result <- trace_again(promise)
  result
}

trace_if <- function(promises, scope) {
  branch <- if (truth_of(trace_again(promises[[1L]]), scope$tape)) 2L else 3L
  if (branch <= length(promises)) trace_again(promises[[branch]]) else nothing(scope)
}

# `&&` is decided by a left side that is FALSE, and `||` by one that is TRUE.
short_circuit <- function(op, decisive) {
  function(promises, scope) {
    tape <- scope$tape
    left <- condition_in(forced(promises[[1L]]), tape)
    is_decided <- identical(value_or_refusal(tape, op(left, NA)), decisive)
    right <- if (is_decided) NA else condition_in(forced(promises[[2L]]), tape)
    shown(constant(value_or_refusal(tape, op(left, right))), scope)
  }
}

# Traces the `body` for as long as `goes_on()` says.
trace_loop <- function(goes_on, body, scope) {
  outer_loop <- scope$jumps
  on.exit(scope$jumps <- outer_loop)
  callCC(function(leave_loop) {
    repeat {
      count_calls(scope$tape)
      scope$jumps <- NULL
      if (!goes_on()) break
      callCC(function(leave_turn) {
        scope$jumps <- list(`break` = leave_loop, `next` = leave_turn)
        trace_again(body)
      })
    }
  })
  nothing(scope)
}

trace_for <- function(promises, scope) {
  tape <- scope$tape
  name <- as.character(promises[[1L]]$code[[1L]])
  values <- forced(promises[[2L]])
  if (is.object(values$value) || !(is.null(values$value) || is_data(values$value))) {
    refuse(tape, "runs over an object", "Run over its positions.")
  }
  turn <- 0L
  scope$variables[[name]] <- kept_promise(constant(NULL))
  trace_loop(function() {
    turn <<- turn + 1L
    if (turn > length(values$value)) {
      return(FALSE)
    }
    value <- trace_snippet(tape, quote(values[[turn]]), values = values, turn = constant(turn))
    scope$variables[[name]] <- kept_promise(value)
    TRUE
  }, promises[[3L]], scope)
}

trace_while <- function(promises, scope) {
  trace_loop(function() truth_of(trace_again(promises[[1L]]), scope$tape), promises[[2L]], scope)
}

jump <- function(name) {
  function(promises, scope) {
    if (is.null(scope$jumps)) refuse(scope$tape, "is outside the body of a loop")
    scope$jumps[[name]](NULL)
  }
}

only_argument <- function(promises, scope) {
  if (length(promises) > 1L || !all(names(promises) %in% c("", "x"))) {
    refuse(scope$tape, "has arguments that it does not take", "Give it one.")
  }
  if (length(promises) == 0L) shown(constant(NULL), scope) else forced(promises[[1L]])
}

trace_return <- function(promises, scope) {
  result <- only_argument(promises, scope)
  if (is.null(scope$leave)) refuse(scope$tape, "has no function to return from")
  scope$leave(result)
}

trace_switch <- function(promises, scope) {
  tape <- scope$tape
  if (length(promises) < 2L || !all(names(promises)[1L] %in% c("", "EXPR"))) refuse_unknown(tape)
  cases <- promises[-1L]
  numbers <- setNames(as.list(seq_along(cases)), names(cases))
  value <- frozen(tape, forced(promises[[1L]]))
  chosen <- value_or_refusal(tape, do.call(switch, c(list(EXPR = value), numbers)))
  if (is.null(chosen)) {
    return(nothing(scope))
  }
  while (is.character(value) && chosen < length(cases) && is_empty(cases[[chosen]])) {
    chosen <- chosen + 1L
  }
  forced(cases[[chosen]])
}

trace_function <- function(promises, scope) {
  f <- as.function(c(as.list(promises[[1L]]$code[[1L]]), promises[[2L]]$code), emptyenv())
  shown(list(value = f, closure = list(scope = scope)), scope)
}

# `<-` assigns in the call's own scope, and `<<-` in the nearest beyond it that has the variable.
assignment <- function(is_outward) {
  function(promises, scope) {
    value <- trace_again(promises[[2L]])
    targets <- promises[[1L]]$code
    while (is.call(targets[[1L]]) && length(targets[[1L]]) > 1L) {
      targets <- c(list(targets[[1L]][[2L]]), targets)
    }
    if (!is.name(targets[[1L]]) && !is.character(targets[[1L]])) refuse_unknown(scope$tape)
    name <- as.character(targets[[1L]])
    home <- if (is_outward) scope_with(name, scope$parent, scope) else scope
    whole <- value
    if (length(targets) > 1L) whole <- replaced(variable(name, home), targets[-1L], value, scope)
    if (isTRUE(home$is_outside)) assign_live(scope$tape, name, whole, home$outer)
    home$variables[[name]] <- kept_promise(whole)
    shown(value, scope, FALSE)
  }
}

scope_with <- function(name, scope, inner) {
  if (!is.null(scope)) {
    return(if (is.null(scope$variables[[name]])) scope_with(name, scope$parent, inner) else scope)
  }
  if (!inner$tape$is_live) {
    advice <- "Return the value, and assign it there."
    refuse(inner$tape, "changes a variable outside the call", advice)
  }
  `$<-`(new_scope(inner$tape, NULL, inner$outer), "is_outside", TRUE)
}

# `whole` with `value` in the part that the calls in `path` lead to, one within another.
replaced <- function(whole, path, value, scope) {
  target <- path[[1L]]
  if (!is.name(target[[1L]])) refuse_unknown(scope$tape)
  apply_to_whole <- function(suffix, last = NULL) {
    name <- paste0(as.character(target[[1L]]), suffix)
    promises <- c(list(kept_promise(whole)), promises_for(as.list(target)[-(1:2)], scope), last)
    trace_application(variable(name, scope, "function"), name, promises, scope)
  }
  if (length(path) > 1L) value <- replaced(apply_to_whole(""), path[-1L], value, scope)
  apply_to_whole("<-", list(value = kept_promise(value)))
}

trace_missing <- function(promises, scope) {
  name <- if (length(promises) == 1L) promises[[1L]]$code[[1L]]
  promise <- if (is.name(name)) scope$variables[[as.character(name)]]
  if (is.null(promise) || !as.character(name) %in% names(scope$defaults)) refuse_unknown(scope$tape)
  # An argument that has been assigned to is missing no longer.
  is_given <- is.null(promise$is_default) || is_argument(promise)
  shown(constant(!is_given && (promise$is_default || is_lacking(promise))), scope)
}

# Whether it is an argument that has no value, or only passes such a one on.
is_lacking <- function(promise) {
  if (is.null(promise$scope) || is_argument(promise)) {
    return(FALSE)
  }
  if (is_empty(promise) || promise$is_default || !is.name(promise$code[[1L]])) {
    return(is_empty(promise))
  }
  is_lacking(promise$scope$variables[[as.character(promise$code[[1L]])]])
}

trace_export <- function(promises, scope) {
  names <- vapply(promises, function(promise) as.character(promise$code[[1L]]), "")
  is_exported <- isNamespaceLoaded(names[1L]) && names[2L] %in% getNamespaceExports(names[1L])
  if (!is_exported && scope$tape$is_live) {
    return(run_by_r(call("::", as.name(names[1L]), as.name(names[2L])), scope))
  }
  if (!is_exported) refuse(scope$tape, "is no export of a loaded package", "Load it first.")
  shown(outer_variable(scope$tape, names[2L], asNamespace(names[1L]), "value"), scope)
}

trace_assertion <- function(promises, scope) {
  tape <- scope$tape
  if (tape$is_live) {
    return(run_opaque(stopifnot, NULL, promises, scope))
  }
  if (any(names(promises) %in% names(formals(stopifnot)))) refuse_unknown(tape)
  for (promise in promises) {
    holds <- trace_snippet(tape, quote(is.logical(x) && isTRUE(all(x))), x = forced(promise))
    if (!holds$value) refuse(tape, "failed", "Calls that pass it can be replayed.")
  }
  nothing(scope)
}

syntax <- list(
  `{` = trace_block, `if` = trace_if, `switch` = trace_switch, `function` = trace_function,
  `for` = trace_for, `while` = trace_while, `break` = jump("break"), `next` = jump("next"),
  `repeat` = function(promises, scope) trace_loop(function() TRUE, promises[[1L]], scope),
  `return` = trace_return, `missing` = trace_missing, `::` = trace_export,
  `<-` = assignment(FALSE), `=` = assignment(FALSE), `<<-` = assignment(TRUE),
  `&&` = short_circuit(`&&`, FALSE), `||` = short_circuit(`||`, TRUE),
  `(` = function(promises, scope) {
    result <- only_argument(promises, scope)
    shown(result, scope)
  },
  invisible = function(promises, scope) shown(only_argument(promises, scope), scope, FALSE),
  stopifnot = trace_assertion
)
