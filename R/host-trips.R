# The one way by which work on device data goes to the host: the policy, and the profile's record.

# Why work goes there, and whether "warn" and "error" mind. "strict" minds everything.
trip_reasons <- list(
  "no method" = list(is_fallback = TRUE, text = "has no device method for this input"),
  "foreign read" = list(is_fallback = TRUE, text = "reads every value of a large device object"),
  "package's copy" = list(is_fallback = FALSE, text = "makes a large device object plain"),
  "too large" = list(is_fallback = FALSE, text = "does not fit on the device"),
  "unusual input" = list(is_fallback = FALSE, text = "has input that the device leaves to base R"),
  "host engine" = list(is_fallback = FALSE, text = "is given to LAPACK by `gpumat.engine`"),
  "faster there" = list(is_fallback = FALSE, text = "is faster on the host"),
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
  sum(vapply(Filter(is_ours, do.call(c, lapply(unname(operands), value_holders))), bytes, 0))
}

# There is no trip if all of the operands are on the host already.
trip_with <- function(operands, op, reason, code) {
  is_away <- vapply(lapply(operands, values_of), is_ours, NA)
  if (any(is_away)) host_trip(op, reason, device_bytes(operands), code) else code
}

# A copy that as.matrix() or its kin make. It is a trip only if another package asks for a large
# one.
copy_for_caller <- function(x, code) {
  is_minded <- length(x) > few_cells() && (fallback_policy() == "strict" || cpp_is_profiling())
  if (!is_minded || !is_called_by_a_package()) {
    return(code)
  }
  trip_with(list(x), "as.matrix", "package's copy", code)
}

few_cells <- function() state$few_cells %or% 2^15

# C++ calls this when code that knows nothing of gpumat asks for all the values of an object.
foreign_read <- function(pointer, cells, bytes) {
  if (cells <= few_cells()) {
    return(cpp_fill_mirror(pointer))
  }
  answer_for_irlba(sys.nframe() - 1L)
  host_trip(NULL, "foreign read", bytes, cpp_fill_mirror(pointer))
}
