# Defining the S4 methods of base R's functions.

# Makes a base function generic, unless R or another package has already.
ensure_generic <- function(name) {
  if (!is.primitive(get(name, topenv())) && !isGeneric(name, topenv())) {
    suppressMessages(setGeneric(name, where = topenv()))
  }
}

# One method for a device object as any of the first `count` arguments. Every mix has a signature
# of its own, so that dispatch is never ambiguous.
set_device_method <- function(name, definition, count = 1L) {
  ensure_generic(name)
  mixes <- expand.grid(rep(list(c("ANY", "deviceArray")), count), stringsAsFactors = FALSE)
  for (row in seq_len(nrow(mixes))[-1L]) {
    setMethod(name, unlist(mixes[row, ], use.names = FALSE), definition, where = topenv())
  }
}
