# The places where another package's code would mistake a device object, and we can tell.

is_frame_of <- function(frame, package, name) {
  frame > 0L && isNamespaceLoaded(package) &&
    identical(sys.function(frame), get0(name, asNamespace(package), inherits = FALSE))
}

# Matrix() takes every S4 object that is not its own for a vector, and would make one column of it.
refuse_flattening_by_matrix <- function(x) {
  if (length(dim(x)) != 2L || !isNamespaceLoaded("Matrix")) {
    return()
  }
  # The callers are our definition of as.vector(), its entry, base R's function, and then this one.
  caller <- sys.parent(4L)
  if (is_frame_of(caller, "Matrix", "Matrix")) {
    text <- 'Matrix() would lose the dimensions of a device matrix. Use as(x, "Matrix").'
    signal_error("type", text, call = sys.call(caller))
  }
}

# From version 2.4, irlba reads every value of its matrix in C, only to see that they are finite.
# If that is the `reader`, the device answers in its place, and this does not return.
answer_for_irlba <- function(reader) {
  if (is_frame_of(reader, "irlba", "oknum")) {
    frame <- sys.frame(reader)
    if (is_device(frame$x) && !is.complex(frame$x)) {
      do.call("return", list(all_finite(frame$x)), envir = frame)
    }
  }
}
