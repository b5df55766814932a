# Naming the function that the user called, for messages and the profile.

# The call by which the user's code last entered the package: the oldest of the latest run of frames
# that are ours, or that base R or C++ opened on our behalf.
users_call <- function() {
  call <- NULL
  for (frame in rev(seq_len(sys.nframe()))) {
    owner <- package_at(frame)
    if (owner == "gpumat") {
      call <- sys.call(frame)
    } else if (!owner %in% c("base", "methods")) {
      break
    }
  }
  without_data(call)
}

# For the profile: the call that the user wrote, though it may have led to ours through others.
users_call_text <- function() {
  frame <- outermost_library_frame(frame_of_reader() %or% (sys.nframe() - 1L))
  if (is.null(frame)) {
    return("base R")
  }
  # A method for another package's generic hands its call on by do.call().
  if (frame > 1L && is.function(sys.call(frame)[[1L]]) && called_name(frame - 1L) == "do.call") {
    frame <- outermost_library_frame(frame - 1L)
  }
  call <- without_data(sys.call(frame))
  if (is.name(call[[1L]]) && nzchar(called_name(frame))) call[[1L]] <- as.name(called_name(frame))
  substr(deparse(call, 60L, nlines = 1L), 1L, 60L)
}

# Some dispatch puts values in the call, and saving the condition would then need their data.
without_data <- function(call) {
  for (i in seq_along(call)) if (is_ours(call[[i]])) call[[i]] <- as.name(class(call[[i]]))
  call
}

# Frames that are on the stack only because they evaluate the user's code.
evaluators <- c("doTryCatch", "eval", "force", "system.time", "withCallingHandlers", "withVisible")

# During a foreign read, the frame whose code is reading.
frame_of_reader <- function() {
  is_start <- function(frame) identical(sys.function(frame), foreign_read)
  start <- Find(is_start, seq_len(sys.nframe()), right = TRUE)
  if (!is.null(start)) start - 1L
}

# The frame by which the user's code set off that one, such as order()'s for xtfrm(). NULL if that
# one is the user's own.
outermost_library_frame <- function(frame) {
  if (frame == 0L || !is_library_frame(frame)) {
    return(NULL)
  }
  while (!is.null(caller <- library_caller(frame))) frame <- caller
  frame
}

# That frame for the running function or for a foreign read. NULL if it is ours, or has no name.
users_frame <- function(is_foreign) {
  frame <- outermost_library_frame(if (is_foreign) frame_of_reader() else sys.nframe())
  is_named <- !is.null(frame) && !called_name(frame) %in% c("FUN", "")
  if (is_named && package_at(frame) != "gpumat") frame
}

package_at <- function(frame) {
  f <- sys.function(frame)
  home <- if (is.null(attr(f, "masks"))) topenv(environment(f) %or% globalenv()) else topenv()
  if (isNamespace(home)) environmentName(home) else ""
}

is_library_frame <- function(frame) nzchar(package_at(frame)) && !called_name(frame) %in% evaluators

# An S3 method goes by its generic.
called_name <- function(frame) {
  called <- sys.call(frame)[[1L]]
  if (is.call(called) && deparse(called[[1L]])[1L] %in% c("::", ":::")) called <- called[[3L]]
  generic <- get0(".Generic", sys.frame(frame), inherits = FALSE)
  if (identical(generic, "original")) {
    return(sub("original.", "", called, fixed = TRUE))
  }
  as.vector(generic) %or% if (is.name(called)) as.character(called) else ""
}

# lm() and its like call their helpers by eval() in the user's environment.
is_evaluated_helper <- function(frame) {
  frame > 3L && called_name(frame - 1L) == "eval" &&
    package_at(frame - 3L) == package_at(frame) && package_at(frame) != "base"
}

# The frame that called this one, or NULL if the user's code did.
library_caller <- function(frame) {
  caller <- if (is_evaluated_helper(frame)) frame - 3L else sys.parents()[frame]
  is_handed_over <- called_name(frame) == "FUN" && isNamespace(environment(sys.function(frame)))
  if (caller > 0L && caller < frame && is_library_frame(caller) && !is_handed_over) caller
}

# C++ calls this to look for handlers of warnings.
running_frames <- function() sys.frames()

# Whether the latest call of a function of the table is in another package's code, if perhaps by way
# of base R's.
is_called_by_a_package <- function() {
  is_definition <- function(call) "function_table" %in% all.names(call[[1L]])
  frame <- sys.parents()[Position(is_definition, sys.calls(), right = TRUE)]
  repeat {
    frame <- library_caller(frame)
    if (is.null(frame) || !package_at(frame) %in% c("base", "methods")) break
  }
  !is.null(frame) && package_at(frame) != "gpumat"
}
