# The one way by which work on device data goes to the host: the policy, and the profile's record.

# Why work goes there, and whether "warn" and "error" mind. "strict" minds everything.
trip_reasons <- list(
  "no method" = list(is_fallback = TRUE, text = "has no device method for this input"),
  "foreign read" = list(is_fallback = TRUE, text = "reads every value of a large device object"),
  "too large" = list(is_fallback = FALSE, text = "does not fit on the device"),
  "unusual input" = list(is_fallback = FALSE, text = "has input that the device leaves to base R"),
  "host engine" = list(is_fallback = FALSE, text = "is given to LAPACK by `gpumat.engine`"),
  "faster there" = list(is_fallback = FALSE, text = "is faster in LAPACK"),
  "sparse" = list(is_fallback = FALSE, text = "has no sparse device method for this input"),
  "display" = list(is_fallback = FALSE, text = "summarises or draws every value")
)

fallback_policy <- function() {
  policy <- getOption("gpumat.fallback", "allow")
  check_choice(policy, c("allow", "warn", "error", "strict"), name = "gpumat.fallback")
}

# Evaluates `code`, which copies device objects that hold `bytes` to the host and works on them.
host_trip <- function(op, reason, bytes, code) {
  policy <- fallback_policy()
  if (policy == "allow" && !cpp_is_profiling()) {
    return(code)
  }
  frame <- users_frame(is_foreign = is.null(op))
  op <- if (is.null(frame)) op %or% "base R" else called_name(frame)
  if (policy == "strict" || policy != "allow" && trip_reasons[[reason]]$is_fallback) {
    text <- sprintf("`%s` %s, so it needs a host copy.", op, trip_reasons[[reason]]$text)
    call <- if (is.null(frame)) users_call() else without_data(sys.call(frame))
    if (policy == "warn") warn(text, call)
    advice <- "Use x[] to make one yourself."
    if (policy != "warn") signal_error("fallback", paste(text, advice), call = call)
  }
  start <- now()
  on.exit(cpp_record_host_work(op, reason, now() - start, bytes))
  code
}

device_bytes <- function(operands) {
  bytes <- function(x) as.double(length(x)) * cpp_type_bytes(typeof(x))
  sum(vapply(Filter(is_ours, lapply(operands, values_of)), bytes, 0))
}

# There is no trip if all of the operands are on the host already, or if they hold an array that the
# array function of that name takes.
trip_with <- function(operands, op, reason, code) {
  if (any(vapply(operands, cpp_is_array, NA)) && !is.null(array_functions[[op]])) {
    result <- with_our_class_too(do.call(array_functions[[op]], operands, quote = TRUE))
    if (!is.null(result)) {
      return(result)
    }
  }
  is_away <- vapply(lapply(operands, values_of), is_ours, NA)
  if (any(is_away)) host_trip(op, reason, device_bytes(operands), code) else code
}

# `f` of host copies of a list of operands.
apply_on_host <- function(op, f, operands, reason = "no method") {
  trip_with(operands, op, reason, {
    with_our_class_too(do.call(f, lapply(operands, to_base), quote = TRUE))
  })
}

# `f` of host copies of the caller's arguments.
on_host <- function(f, op = sub(".*::", "", deparse(substitute(f))), reason = "no method",
                    caller = sys.parent()) {
  given <- given_arguments(sys.frame(caller), names(formals(sys.function(caller))))
  trip_with(given$values, op, reason, with_our_class_too(call_on_copies(f, given)))
}

# The same, unless the device function of that name takes them.
on_device_or_host <- function(name, caller = sys.parent()) {
  given <- given_values(sys.frame(caller), names(formals(sys.function(caller))))
  definition <- device_functions[[name]]
  known <- names(formals(definition))
  is_known <- "..." %in% known ||
    all(names(given) %in% c("", known), length(given) <= length(known))
  is_taken <- name %in% complex_methods || !any(vapply(given, is.complex, NA))
  result <- if (is_known && is_taken && any(vapply(given, is_device, NA))) {
    with_our_class_too(do.call(definition, given, quote = TRUE))
  }
  result %or% on_host(original_of(name), name, caller = caller)
}

# A call of list() on the arguments that a running function was given.
listing_of_given <- function(frame, formal_names) {
  listing <- list(quote(list))
  for (name in formal_names) {
    if (name == "...") {
      listing <- c(listing, quote(...))
    } else if (!eval(call("missing", as.name(name)), frame)) {
      listing[[name]] <- as.name(name)
    }
  }
  as.call(listing)
}

given_values <- function(frame, formal_names) eval(listing_of_given(frame, formal_names), frame)

# Those values, and the expressions that gave them.
given_arguments <- function(frame, formal_names) {
  listing <- listing_of_given(frame, formal_names)
  list(values = eval(listing, frame), code = as.list(eval(call("substitute", listing), frame))[-1L])
}

# Each argument goes by the text that the user wrote, so that plots and tests keep their labels.
call_on_copies <- function(f, given) {
  texts <- vapply(given$code, function(code) substr(deparse(code, nlines = 1L), 1L, 200L), "")
  texts <- make.unique(texts)
  copies <- list2env(stats::setNames(lapply(given$values, to_base), texts), parent = globalenv())
  # S3 methods may call their first argument something else.
  symbols <- stats::setNames(lapply(texts, as.name), c("", names(given$values)[-1L]))
  eval(as.call(c(f, symbols)), copies)
}

# C++ calls this when code that knows nothing of gpumat asks for all the values of an object.
foreign_read <- function(pointer, cells, bytes) {
  if (cells <= (state$few_cells %or% 2^15)) {
    return(cpp_fill_mirror(pointer))
  }
  answer_for_irlba(sys.nframe() - 1L)
  host_trip(NULL, "foreign read", bytes, cpp_fill_mirror(pointer))
}
