# The line that long work shows.

# C++ calls this.
progress_delay <- function() {
  delay <- getOption("gpumat.progress", if (interactive()) 1 else Inf)
  if (is.logical(delay)) delay <- ifelse(delay, 0, Inf)
  if (!is.numeric(delay) || length(delay) != 1L || is.na(delay)) {
    abort("argument", "`gpumat.progress` must be a number of seconds, not %s.", describe(delay))
  }
  delay
}

# A function to call after each of at most so many `steps`. The bar goes when the caller returns.
local_progress <- function(doing, steps, frame = parent.frame()) {
  bar <- cpp_start_progress(doing, steps)
  do.call(on.exit, list(bquote(cpp_end_progress(.(bar))), add = TRUE), envir = frame)
  function() cpp_step_progress(bar)
}
