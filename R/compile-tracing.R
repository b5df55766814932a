# Following R code as R would run it, on traced values. Nothing is evaluated out of sight: each
# variable and function is looked up here, and each call is followed, known, or refused.

# Following a call takes several of R's own, so the functions on that path call few others. A known
# function needs room beyond those.
has_room_on_stack <- function(share = 0.8, usual_bytes = 2^23) {
  stack <- Cstack_info()
  is_deep <- stack[["current"]] > share * min(stack[["size"]], usual_bytes, na.rm = TRUE)
  !isTRUE(is_deep) && stack[["eval_depth"]] < share * min(getOption("expressions"), 2000L)
}

# A function's frame. Beyond its `parent`, which may be NULL, lies the real environment `outer`.
new_scope <- function(tape, parent, outer) {
  is_own <- identical(outer, topenv())
  is_library <- is_own || isNamespace(outer) && !identical(outer, tape$home)
  list2env(list(
    tape = tape, variables = new.env(), parent = parent, outer = outer, is_library = is_library,
    is_own = is_own
  ))
}

# The empty symbol cannot be held in a variable, so code is kept in a list.
new_promise <- function(code, scope, is_default = FALSE) {
  list2env(list(code = list(code), scope = scope, is_default = is_default))
}

kept_promise <- function(traced) list2env(list(code = list(NULL), traced = traced))

is_empty <- function(promise) identical(promise$code, blank_arguments(1L))

# Its code, traced anew.
trace_again <- function(promise) {
  code <- promise$code[[1L]]
  (if (is.call(code)) trace_call else trace_code)(code, promise$scope)
}

forced <- function(promise) {
  if (is.null(promise$traced)) {
    tape <- promise$scope$tape
    if (is_argument(promise)) {
      value <- read_outside(tape, cpp_read_argument, promise$argument)
      promise$traced <- add_value(tape, value, "argument", object = promise$argument)
    } else if (!is.null(promise$frame)) {
      promise$traced <- constant(eval(promise$symbol, promise$frame))
    } else if (is_empty(promise) || isTRUE(promise$has_begun)) {
      refuse(tape, "lacks an argument", "Give it one.")
    } else {
      promise$has_begun <- TRUE
      code <- promise$code[[1L]]
      promise$traced <- (if (is.call(code)) trace_call else trace_code)(code, promise$scope)
    }
  }
  promise$traced
}

# Whether it stands for an argument that the compiled function was given.
is_argument <- function(promise) {
  if (!is.null(promise$argument) && is.na(promise$is_default)) {
    tape <- promise$scope$tape
    is_supplied <- cpp_is_supplied(tape$surroundings, promise$argument, promise$code[[1L]])
    if (is.na(is_supplied)) refuse(tape, "is given a missing argument", "Give it a value.")
    add_step(tape, "supply",
      object = promise$argument, default_code = promise$code[[1L]], expected = list(is_supplied)
    )
    promise$is_default <- !is_supplied
  }
  !is.null(promise$argument) && !promise$is_default
}

trace_outermost <- function(tape, f, outer) {
  scope <- new_scope(tape, NULL, outer)
  defaults <- scope$defaults <- as.list(formals(f))
  for (name in setdiff(names(defaults), "...")) {
    promise <- new_promise(defaults[[name]], scope, NA)
    promise$argument <- as.name(name)
    scope$variables[[name]] <- promise
  }
  trace_body(body(f), scope)
}

trace_body <- function(code, scope, jump = return(result)) {
  result <- NULL
  scope$leave <- function(value) {
    result <<- value
    jump
  }
  on.exit(scope$leave <- NULL)
  (if (is.call(code)) trace_call else trace_code)(code, scope)
}

trace_code <- function(code, scope) {
  tape <- scope$tape
  if (is.call(code)) {
    return(trace_call(code, scope))
  }
  result <- if (is.name(code)) variable(as.character(code), scope) else literal(code, tape)
  tape$is_visible <- TRUE
  result
}

literal <- function(code, tape) {
  if (is.object(code) || is_list(code)) {
    refuse(tape, "has an object in its code", "Give the object a name.")
  }
  constant(code)
}

variable <- function(name, scope, search = "value") {
  tape <- scope$tape
  if (grepl("^\\.\\.([0-9]+|\\.)$", name)) refuse(tape, "picks from `...`", "Name the argument.")
  outer <- scope$outer
  while (!is.null(scope)) {
    if (!is.null(promise <- scope$variables[[name]])) {
      found <- forced(promise)
      if (search == "value" || is.function(found$value)) {
        return(found)
      }
    }
    scope <- scope$parent
  }
  found <- outer_variable(tape, name, outer, search)
  if (is_unbound(found)) {
    value_or_refusal(tape, get(name, outer, mode = if (search == "value") "any" else "function"))
  }
  found
}

trace_call <- function(code, scope) {
  tape <- scope$tape
  caller <- tape$call
  on.exit(tape$call <- caller)
  if (!scope$is_library) tape$call <- code
  if (!has_room_on_stack()) refuse(tape, "nests too deeply", "Write a loop instead.")
  count_calls(tape)
  if (tape$is_live && is_left_to_r(code, scope)) {
    return(run_by_r(code, scope))
  }
  head <- code[[1L]]
  name <- if (is.name(head) || is.character(head)) as.character(head)
  f <- if (is.null(name)) trace_code(head, scope) else variable(name, scope, "function")
  trace_application(f, name, promises_for(as.list(code)[-1L], scope), scope)
}

promises_for <- function(codes, scope) {
  promises <- lapply(seq_along(codes), function(i) {
    if (identical(codes[[i]], quote(...))) {
      return(dots_in(scope, scope$tape))
    }
    setNames(list(new_promise(codes[[i]], scope)), names(codes)[i])
  })
  c(list(), unlist(promises, recursive = FALSE))
}

dots_in <- function(scope, tape) {
  if (is.null(scope)) refuse(tape, "uses `...` from outside the call", "Name the arguments.")
  scope$dots %or% dots_in(scope$parent, tape)
}

# `name` is what the code calls the traced function `f`, if anything.
trace_application <- function(f, name, promises, scope) {
  tape <- scope$tape
  if (!is.null(f$closure)) {
    return(trace_closure(f$value, f$closure$scope, f$closure$scope$outer, promises, tape))
  }
  if (!is.function(f$value)) refuse(tape, "calls what is no function", "Call a function.")
  known <- known_name(f$value, name)
  if (is_differentiating(tape) && all(known %in% followed_names)) {
    result <- trace_functional(f$value, promises, scope)
    if (!is.null(result)) {
      return(result)
    }
  }
  if (is.null(known)) {
    mapped <- trace_mapping(f$value, promises, scope)
    return(mapped %or% trace_unknown(f$value, name, promises, scope))
  }
  if (!is.null(syntax[[known]])) {
    return(syntax[[known]](promises, scope))
  }
  result <- trace_known(f$value, known, promises, scope)
  tape$is_visible <- TRUE
  result
}

trace_unknown <- function(f, name, promises, scope) {
  tape <- scope$tape
  if (tape$is_live && is_opaque(uncompiled(f))) {
    return(run_opaque(f, name, promises, scope))
  }
  if (is.primitive(f) || isS4(f)) refuse_unknown(tape)
  if (inherits(f, "gpuDerivative")) refuse_derivative(tape)
  if (scope$is_own && identical(environment(f), topenv())) force_own(promises)
  f <- uncompiled(f)
  trace_body(body(f), closure_scope(f, NULL, environment(f), promises, tape))
}

# Our own functions need no laziness, which would take the stack deeper.
force_own <- function(promises) {
  for (promise in promises) if (isTRUE(promise$scope$is_own)) forced(promise)
}

refuse_derivative <- function(tape) {
  advice <- if (is_differentiating(tape)) "Use gpuHessian()." else "Pass in what it gives."
  refuse(tape, "is a compiled derivative", advice)
}

refuse_unknown <- function(tape) {
  if (tape$is_live) refuse_without_rule(tape)
  called <- if (is.call(tape$call)) deparse(tape$call[[1L]])[1L]
  advice <- if (isTRUE(called %in% c("lapply", "sapply", "vapply", "Map", "Reduce", "do.call"))) {
    "Write a `for` loop instead."
  } else {
    "Move it out of the compiled function, and pass in what it gives."
  }
  refuse(tape, "is not known to be free of side effects", advice)
}

# For each of the formal arguments that is given, the positions of its promises.
argument_positions <- function(f, promises) {
  call <- as.call(c(list(quote(f)), setNames(as.list(seq_along(promises)), names(promises))))
  lapply(as.list(match.call(f, call, expand.dots = FALSE, envir = emptyenv()))[-1L], unlist)
}

matched_positions <- function(f, promises, tape) {
  value_or_refusal(tape, argument_positions(f, promises))
}

trace_closure <- function(f, parent, outer, promises, tape) {
  trace_body(body(f), closure_scope(f, parent, outer, promises, tape))
}

closure_scope <- function(f, parent, outer, promises, tape) {
  if (any(vapply(promises, is_empty, NA))) refuse(tape, "lacks an argument", "Give it one.")
  scope <- new_scope(tape, parent, outer)
  positions <- matched_positions(f, promises, tape)
  defaults <- scope$defaults <- as.list(formals(f))
  for (name in names(defaults)) {
    if (name == "...") {
      scope$dots <- promises[positions[["..."]]]
    } else if (is.null(positions[[name]])) {
      scope$variables[[name]] <- new_promise(defaults[[name]], scope, TRUE)
    } else {
      scope$variables[[name]] <- promises[[positions[[name]]]]
    }
  }
  scope
}

# Traces a few lines of ours, which see base R and the traced values in `...`.
trace_snippet <- function(tape, code, ...) {
  scope <- new_scope(tape, NULL, .BaseNamespaceEnv)
  scope$is_own <- TRUE
  list2env(lapply(list(...), kept_promise), scope$variables)
  trace_code(code, scope)
}
