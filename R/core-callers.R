# Naming the function that the user called, for messages and the profile.

# The call by which the user's code last entered the package: the oldest of the latest run of frames
# that are ours, or that base R or C++ opened on our behalf.
users_call <- function() {
  call <- NULL
  for (frame in rev(seq_len(sys.nframe()))) {
    owner <- environmentName(topenv(environment(sys.function(frame))))
    if (owner == "gpumat") {
      call <- sys.call(frame)
    } else if (!owner %in% c("base", "methods")) {
      break
    }
  }
  without_data(call)
}

# Some dispatch puts values in the call, and saving the condition would then need their data.
without_data <- function(call) {
  for (i in seq_along(call)) if (is_device(call[[i]])) call[[i]] <- as.name(class(call[[i]]))
  call
}

# Frames that are on the stack only because they evaluate the user's code.
evaluators <- c("doTryCatch", "eval", "force", "system.time", "withCallingHandlers", "withVisible")

# The frame by which the user's code set off the running function, such as order()'s for xtfrm().
# NULL if that is ours, or has no name. A foreign read starts from the frame below foreign_read().
users_frame <- function(is_foreign) {
  frame <- sys.nframe()
  if (is_foreign) {
    is_start <- function(frame) identical(sys.function(frame), foreign_read)
    frame <- Find(is_start, seq_len(frame), right = TRUE) - 1L
  }
  if (frame == 0L || !is_library_frame(frame)) {
    return(NULL)
  }
  while (!is.null(caller <- library_caller(frame))) frame <- caller
  if (package_at(frame) != "gpumat" && !called_name(frame) %in% c("FUN", "")) frame
}

package_at <- function(frame) {
  home <- topenv(environment(sys.function(frame)) %or% globalenv())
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
