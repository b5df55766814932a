# A derivative that runs as it is. The tracer follows only the code that may meet an active value,
# and records nothing. R itself runs the rest, in a mirror of the tracer's scope, so it may print,
# assign, warn or call any package. What it makes of an active value has no rule.

# Gives the value of what `trace` makes of a scope with the arguments of `f`, from its real `frame`.
run_live <- function(f, frame, trace) {
  outcome <- callCC(function(leave) {
    tape <- new_tape(frame, is_live = TRUE, give_up = function(cause) leave(list(cause = cause)))
    on.exit(tape$nodes <- NULL)
    trace(live_scope(tape, f, frame))
  })
  if (!is.null(outcome$cause)) {
    # No handler within the function can have caught this.
    signal_error("derivative", paste("There is no derivative", outcome$cause), call = NULL)
  }
  outcome$value
}

live_scope <- function(tape, f, frame) {
  scope <- new_scope(tape, NULL, parent.env(frame))
  scope$defaults <- as.list(formals(f))
  given <- function(symbol) list2env(list(code = list(NULL), symbol = symbol, frame = frame))
  for (name in setdiff(names(scope$defaults), "...")) {
    is_default <- eval(call("missing", as.name(name)), frame)
    promise <- if (is_default) new_promise(scope$defaults[[name]], scope) else given(as.name(name))
    promise$is_default <- is_default
    scope$variables[[name]] <- promise
  }
  if ("..." %in% names(scope$defaults)) {
    codes <- eval(quote(substitute(list(...))), frame)[-1L]
    symbols <- lapply(sprintf("..%d", seq_along(codes)), as.name)
    scope$dots <- setNames(lapply(symbols, given), names(codes))
  }
  scope
}

promise_named <- function(name, scope) {
  if (!is.null(scope)) scope$variables[[name]] %or% promise_named(name, scope$parent)
}

# Whether it is active, or is a function that may see what is.
may_be_active <- function(x) {
  !is.null(x$node) || !is.null(x$closure) || any(vapply(x$parts, may_be_active, NA))
}

may_meet_active <- function(code, scope) {
  has_any <- function(promise) {
    if (!is.null(promise$traced) || is.null(promise$scope) || isTRUE(promise$is_asked)) {
      return(may_be_active(promise$traced))
    }
    promise$is_asked <- TRUE
    on.exit(promise$is_asked <- NULL)
    !is_empty(promise) && may_meet_active(promise$code[[1L]], promise$scope)
  }
  names <- all.names(code, unique = TRUE)
  promises <- lapply(names, promise_named, scope)
  if ("..." %in% names) promises <- c(promises, dots_in(scope, scope$tape))
  length(scope$tape$escaped) > 0L || any(vapply(promises, has_any, NA))
}

# These depend on the frame that calls them, which a mirror is not.
jumping_words <- c("return", "break", "next", "missing", "match.arg", "function")
frame_words <- c(
  "on.exit", "sys.call", "sys.function", "match.call", "nargs", "substitute", "UseMethod",
  "NextMethod", "standardGeneric", "callGeneric", "callNextMethod", "Recall"
)

is_left_to_r <- function(code, scope) {
  head <- if (is.name(code[[1L]])) as.character(code[[1L]]) else ""
  if (head %in% frame_words) refuse(scope$tape, "looks at the function's frame", "Move it outside.")
  words <- if (head %in% names(syntax)) all.names(code) else head
  !scope$is_own && !any(words %in% c(jumping_words, frame_words)) && !may_meet_active(code, scope)
}

# Whether the tracer could not follow its code.
is_opaque <- function(f) {
  calls_out <- c(".Internal", ".Call", ".External", ".External2", ".C", ".Fortran", "parent.frame")
  is.primitive(f) || isS4(f) || any(all.names(body(f)) %in% c(calls_out, frame_words, "formals"))
}

# A real environment whose variables are those of the scope.
mirror_of <- function(scope) {
  if (is.null(scope$mirror)) {
    dots <- lapply(scope$dots, function(promise) as.call(list(read_by_r, scope$tape, promise)))
    frame_with_dots <- function(...) environment()
    scope$mirror <- if (is.null(scope$dots)) new.env() else do.call(frame_with_dots, dots)
  }
  mirror <- scope$mirror
  parent.env(mirror) <- if (is.null(scope$parent)) scope$outer else mirror_of(scope$parent)
  for (name in setdiff(names(scope$variables), names(mirror))) mirror_variable(name, scope)
  mirror
}

mirror_variable <- function(name, scope) {
  tape <- scope$tape
  makeActiveBinding(name, env = scope$mirror, function(value) {
    if (missing(value)) {
      return(read_by_r(tape, scope$variables[[name]]))
    }
    scope$variables[[name]] <- kept_promise(made_by_r(tape, value))
  })
}

read_by_r <- function(tape, promise) {
  real_value <- function(x) {
    if (!is.null(x$node) && is_differentiating(tape)) {
      if (is.null(tape$reader)) refuse_other_code(tape)
      tape$reader$has_read <- TRUE
    }
    if (!is.null(x$closure)) environment(x$value) <- mirror_of(x$closure$scope)
    for (i in seq_along(x$parts)) x$value[i] <- list(real_value(x$parts[[i]]))
    x$value
  }
  real_value(forced(promise))
}

made_by_r <- function(tape, value) {
  made <- constant(value)
  if (isTRUE(tape$reader$has_read)) made_active(tape, made, NULL, NULL) else made
}

# What code stores by these is out of sight.
storing_words <- c("<<-", "assign", "list2env")

# `callee` is the function that the code calls, if that is known.
run_by_r <- function(code, scope, callee = NULL) {
  tape <- scope$tape
  outer_reader <- tape$reader
  tape$reader <- new.env()
  on.exit(tape$reader <- outer_reader)
  mirror <- mirror_of(scope)
  value <- eval(code, mirror)
  is_users <- is.function(callee) && !is_from_a_package(callee)
  words <- c(all.names(code), if (is_users) all.names(body(callee)))
  if (isTRUE(tape$reader$has_read) && any(words %in% storing_words)) {
    refuse(tape, "stores a value out of sight", "Assign it with `<<-`, in a line of its own.")
  }
  for (name in setdiff(names(mirror), c("...", names(scope$variables)))) {
    scope$variables[[name]] <- kept_promise(made_by_r(tape, mirror[[name]]))
    rm(list = name, envir = mirror)
  }
  made_by_r(tape, value)
}

# The code of an argument, as the mirror of `scope` can run it.
code_for_r <- function(promise, scope) {
  is_at_home <- is.null(promise$traced) && identical(promise$scope, scope)
  if (is_at_home) promise$code else list(as.call(list(read_by_r, scope$tape, promise)))
}

run_opaque <- function(f, name, promises, scope) {
  head <- if (is.null(name)) f else as.name(name)
  run_by_r(as.call(c(head, unlist(lapply(promises, code_for_r, scope), FALSE))), scope, f)
}

# The first argument is followed, under the real handlers that the others set.
run_with_handlers <- function(name, promises, scope) {
  traced <- NULL
  code <- promises$expr
  follow <- function(tape = scope$tape, reader = tape$reader) {
    force(reader)
    on.exit(tape$reader <- reader)
    tape$reader <- NULL
    traced <<- forced(code)
    NULL
  }
  promises$expr <- new_promise(as.call(list(follow)), scope)
  handled <- run_opaque(baseenv()[[name]], NULL, promises, scope)
  traced %or% handled
}

# An active value that has been stored outside is known again by its address.
note_escape <- function(tape, x) if (is_active(x)) tape$escaped <- c(tape$escaped, list(x))

read_live <- function(tape, name, environment, search) {
  mode <- if (search == "function") "function" else "any"
  value <- get0(name, environment, mode, search != "here_only", quote(`<unbound>`))
  escaped <- cpp_position_of(value, values_in(tape$escaped))
  if (escaped > 0L) tape$escaped[[escaped]] else constant(value)
}

assign_live <- function(tape, name, x, outer) {
  note_escape(tape, x)
  eval(call("<<-", as.name(name), call("quote", x$value)), new.env(parent = outer))
}

# Its conditions have the user's call. Those of the rules are not the user's concern.
as_users_call <- function(tape, code) {
  withCallingHandlers(code,
    warning = function(signal) {
      if (!isTRUE(tape$is_going_back)) warning(`$<-`(signal, "call", tape$call))
      tryInvokeRestart("muffleWarning")
    },
    error = function(signal) stop(`$<-`(signal, "call", tape$call))
  )
}

# A rule needs its arguments as they were, though the function may go on to write through a view.
kept_as_it_is <- function(x) {
  if (is_active(x) || !is_dense(x$value)) x else constant(shaped_as(x$value, x$value))
}

# A part of an environment or of an object with a class, or an assignment to one.
subscripted_live <- function(f, name, arguments, scope) {
  tape <- scope$tape
  x <- arguments[[1L]]$value
  if (is_list(x) && !is.object(x) && !startsWith(name, "$")) {
    return(recorded_call(f, name, arguments, scope))
  }
  promises <- lapply(arguments, function(x) {
    if (is.null(x)) new_promise(formals(identity)$x, scope) else kept_promise(x)
  })
  if (startsWith(name, "$")) promises[[2L]] <- new_promise(arguments[[2L]]$value, scope)
  if (is.environment(x) && endsWith(name, "<-")) {
    note_escape(tape, arguments$value)
    promises$value <- kept_promise(constant(arguments$value$value))
  }
  run_opaque(f, NULL, promises, scope)
}
