# The tape on which a call is recorded, and the values that stand on it. src/replay/step.h lists
# the steps.
#
# A traced value has the real `value`, and one of:
# * `step`, the step that gives it in a replay. With a `context`, it is then on that device, though
#   it may be plain to R. A subscript that `is_permutation` needs no check;
# * `parts`, the traced elements of a list;
# * `closure`, the code and scope of a function that the call has defined;
# * none of these, if it is the same in every replay.
# R/gradient-graph.R may give it a `node` too.

# Together they hold a recording to a few seconds and megabytes.
most_calls <- 20000L
longest_constant <- 2^16

# The options on which the path of a call depends.
watched_options <- c("gpumat.fallback", "gpumat.engine", "gpumat.fusion")

# C++ calls this. It gives the steps, or else NULL and leaves the reason in `state`. Only functions
# without side effects have run by then, so giving up costs nothing but time.
recording_of <- function(state, frame, surroundings) {
  callCC(function(leave) {
    tape <- new_tape(frame, surroundings = surroundings, give_up = function(cause) {
      state$refusal <- paste("It runs as it is", cause)
      leave(NULL)
    })
    withCallingHandlers(record_call(tape, state$f, parent.env(frame)), error = function(error) {
      is_users <- isTRUE(tape$is_reading) || is_from_outside(error)
      if (!is_users) refuse(tape, "could not be followed")
    })
    if (isTRUE(state$skips_unused)) without_unused(tape$steps) else tape$steps
  })
}

# One that `is_live` runs a derivative as it is, and keeps no steps.
new_tape <- function(frame, ..., is_live = FALSE) {
  list2env(list(
    steps = list(), known = new.env(), calls = 0L, draws = 0L, home = topenv(frame),
    is_live = is_live, ...
  ))
}

record_call <- function(tape, f, outer) {
  for (name in watched_options) watch_option(tape, name)
  result <- trace_outermost(tape, f, outer)
  add_step(tape, "output", step_of(tape, result, is_copy = TRUE), flag = tape$is_visible)
}

# Work on the device that nothing reads is left out, and its warnings with it. The steps before a
# guard stay, since other branches share them.
without_unused <- function(steps) {
  actions <- vapply(steps, function(step) step$deed$action, "")
  is_used <- !actions %in% c("operand", "primitive", "result")
  is_used[seq_len(max(0L, base::which(actions == "guard")))] <- TRUE
  for (i in rev(seq_along(steps))) if (is_used[i]) is_used[steps[[i]]$deed$inputs] <- TRUE
  replace(steps, !is_used, list(list(deed = list(action = "constant"))))
}

refuse <- function(tape, reason, advice = "Move it out of the function.") {
  code <- sprintf("`%s`", deparse(tape$call, 60L, nlines = 1L))
  if (is.null(tape$call)) code <- "its result"
  tape$give_up(sprintf("because of %s, which %s. %s", code, reason, advice))
}

# A list of the value, or NULL at any condition: the function itself must be the one to signal it.
quietly <- function(code, leave = return(NULL)) {
  withCallingHandlers(list(code), condition = function(signal) if (!is_from_outside(signal)) leave)
}

# Whether it comes only once, so that the function would not meet it again.
is_from_outside <- function(signal) {
  limits <- gettext(c("reached elapsed time limit", "reached CPU time limit"), domain = "R")
  is_news <- grepl("has no double precision, so|ran out of memory early", signal$message)
  inherits(signal, "interrupt") || any(signal$message == limits, is_news)
}

value_or_refusal <- function(tape, code) {
  if (tape$is_live) {
    return(as_users_call(tape, code))
  }
  outcome <- quietly(code)
  if (is.null(outcome)) {
    refuse(tape, "warned or failed", "Calls that do neither can be replayed.")
  }
  outcome[[1L]]
}

constant <- function(value) list(value = value)

is_constant <- function(x) length(x) == 1L

values_in <- function(traced) lapply(traced, `[[`, "value")

add_step <- function(tape, action, inputs = NULL, ..., form = NULL, expected = NULL) {
  deed <- list(action = action, inputs = as.integer(inputs), ...)
  step <- list(deed = deed, form = form, expected = expected)
  tape$steps[[length(tape$steps) + 1L]] <- step
  length(tape$steps)
}

# The same for a step whose value depends on nothing else, and which is therefore taken only once.
add_step_once <- function(tape, action, inputs = NULL, ..., key = NULL, expected = NULL) {
  deed <- list(action = action, inputs = as.integer(inputs), ...)
  key <- toString(c(action, utils::head(inputs, 4L), deed[["name"]], deed[["op"]], key))
  for (step in tape$known[[key]]) {
    is_same <- step <= length(tape$steps) && identical(tape$steps[[step]]$deed, deed, FALSE, FALSE)
    if (is_same) {
      return(step)
    }
  }
  step <- add_step(tape, action, inputs, ..., expected = expected)
  tape$known[[key]] <- utils::head(c(step, tape$known[[key]]), 8L)
  step
}

# Adds a step that gives R's own `value`. A replay checks the form of data, and that anything else
# is the very same.
add_value <- function(tape, value, action, ...) {
  if (!is_data(value)) {
    add_step(tape, action, ..., expected = list(value))
    return(constant(value))
  }
  step <- add_step(tape, action, ..., form = value_or_refusal(tape, cpp_form(value)))
  list(value = value, step = step, context = if (is_dense(value)) cpp_context(value))
}

is_data <- function(x) !is.null(x) && (is.atomic(x) || is_list(x) || isS4(x) && !is.function(x))

is_list <- function(x) base::typeof(x) == "list"

watch_option <- function(tape, name) {
  add_step_once(tape, "option", object = as.name(name), expected = list(getOption(name)))
}

# What a caller gets must be a copy, since other packages write to vectors in place.
step_of <- function(tape, x, is_copy = FALSE) {
  if (!is.null(x$closure)) {
    refuse(tape, "holds a function that was defined in the call", "Define that outside.")
  }
  if (!is.null(x$parts) && is.null(x$step)) {
    inputs <- vapply(x$parts, step_of, 0L, tape = tape, is_copy = is_copy)
    return(add_step(tape, "list", inputs, object = lapply(x$value, function(part) NULL)))
  }
  x$step %or% add_step_once(tape, "constant",
    object = x$value, flag = is_copy && is_data(x$value),
    key = c(length(x$value), if (is.numeric(x$value)) x$value[1L])
  )
}

# The value, on which later steps may now rely, since a replay checks that it is the same. If
# it `is_check`, its failing would give those steps missing values, and no reason to warn.
frozen <- function(tape, x, is_check = FALSE) {
  if (is_constant(x) || tape$is_live) {
    return(x$value)
  }
  if (!is.atomic(x$value) || is.object(x$value) || length(x$value) > longest_constant) {
    refuse(tape, "needs a plain value here", "Reduce it to one first, as with any() or x[1].")
  }
  expected <- list(unserialize(serialize(x$value, NULL)))
  add_step_once(tape, "guard", x$step, flag = is_check, expected = expected)
  x$value
}

# A list of traced values as a traced list.
list_of <- function(parts) {
  value <- values_in(parts)
  if (all(vapply(parts, is_constant, NA))) constant(value) else list(value = value, parts = parts)
}

element_of <- function(tape, x, position) {
  if (!is.null(x$parts)) {
    return(x$parts[[position]])
  }
  value <- .subset2(x$value, position)
  if (missing(value)) refuse(tape, "has an empty argument in a list", "Write the call out.")
  if (is.null(x$step)) {
    return(constant(value))
  }
  add_value(tape, value, "element", x$step, margin = position)
}

elements_of <- function(tape, x) {
  positions <- seq_along(unclass(x$value))
  count_calls(tape, length(positions))
  setNames(lapply(positions, element_of, tape = tape, x = x), attr(x$value, "names"))
}

count_calls <- function(tape, count = 1L) {
  tape$calls <- tape$calls + count
  if (tape$calls > most_calls && !tape$is_live) {
    refuse(tape, "makes the recording too long", "Compile the body of the loop, not all of it.")
  }
}

# In the order of src/replay/surroundings.h.
searches <- c("value", "function", "here_only")

# A variable outside the call. It is read once, and may turn out to be unbound.
outer_variable <- function(tape, name, environment, search) {
  if (tape$is_live) {
    return(read_live(tape, name, environment, search))
  }
  key <- paste("variable", search, name)
  for (read in tape$known[[key]]) {
    if (identical(read$environment, environment)) {
      return(read$traced)
    }
  }
  if (name == ".Random.seed") refuse(tape, "reads the state of R's generator")
  symbol <- as.name(name)
  value <- read_outside(tape, cpp_read_variable, symbol, environment, match(search, searches))
  if (identical(value, quote(`<active>`))) {
    refuse(tape, sprintf("reads the active binding `%s`", name), "Pass its value as an argument.")
  }
  traced <- add_value(tape, value, "variable",
    object = symbol, environment = environment, search = search
  )
  tape$known[[key]] <- c(tape$known[[key]], list(list(environment = environment, traced = traced)))
  traced
}

is_unbound <- function(x) identical(x$value, quote(`<unbound>`))

# Reading may force a promise, whose errors are the caller's own.
read_outside <- function(tape, read, ...) {
  tape$is_reading <- TRUE
  found <- read(tape$surroundings, ...)
  tape$is_reading <- FALSE
  if (is.null(found)) {
    refuse(tape, "has an argument that changes something", "Compute it before the call.")
  }
  found[[1L]]
}

# C++ calls this when it gives up a call in which the promise of that `name` has changed something.
postpone_change <- function(name, home, undo, redo) {
  value <- get(name, home)
  force(redo)
  for (part in undo) part()
  with_change <- function() {
    for (part in redo) part()
    value
  }
  delayedAssign(name, with_change(), assign.env = home)
}

# The two kinds of such a change. `binding` lists a symbol and its value.
assigning <- function(binding, home) {
  function() assign(as.character(binding[[1L]]), binding[[2L]], home)
}

restoring <- function(snapshot) function() cpp_restore_snapshot(snapshot)
