# Defining the S4 methods of base R's functions.

`%or%` <- function(x, otherwise) if (is.null(x)) otherwise else x

# The generics that we make of base R's closures, with their methods. They stay out of the
# namespace, where those names are the masks of package-masks.R.
generics <- new.env()
generics$.packageName <- "gpumat"

# How many of its first arguments each of those dispatches on.
generics$.counts <- list()

# Primitives and a few closures dispatch by themselves, and methods has its own generics.
needs_mask <- function(name) {
  !name %in% c("as.vector", "lengths", getNamespaceExports("methods")) &&
    !is.primitive(get(name, asNamespace("stats")))
}

# A method that has `...` only because its generic does must not swallow what it is given.
refusing_dots <- function(definition) {
  if ("..." %in% setdiff(names(formals(definition)), all.names(body(definition)))) {
    body(definition) <- bquote({
      if (...length() > 0L) refuse_dots(...)
      .(body(definition))
    })
  }
  definition
}

set_method <- function(name, signature, definition) {
  # Subscripts are counted, and refused in other words.
  if (!startsWith(name, "[")) definition <- refusing_dots(definition)
  is_masked <- needs_mask(name)
  if (is_masked && is.null(generics$.counts[[name]])) {
    suppressMessages(setGeneric(name, where = generics))
  }
  if (is_masked) generics$.counts[[name]] <- max(generics$.counts[[name]], length(signature))
  # R says so if it does not know a class, as it does not know Matrix's.
  suppressMessages(setMethod(name, signature, definition, if (is_masked) generics else topenv()))
}

# Code that tells whether any of the arguments `names` was given and passes `test`.
any_argument <- function(names, test) {
  each <- lapply(lapply(names, as.name), function(x) {
    if (x == "...") {
      return(bquote(any_passes(.(test), list(...))))
    }
    bquote(!missing(.(x)) && .(test)(.(x)))
  })
  Reduce(function(a, b) bquote(.(a) || .(b)), each)
}

any_passes <- function(test, values) {
  for (x in values) {
    if (isS4(x) && test(x)) {
      return(TRUE)
    }
  }
  FALSE
}

# The methods and device functions that take complex numbers. Base R gets them from the others.
complex_methods <- c(
  "Complex", "Math2", "log", "Summary", "anyNA", "rowSums", "rowMeans", "colSums", "colMeans",
  "dim<-", "dimnames<-", "names<-", "length<-", "drop", "diag", "diag<-", "upper.tri", "lower.tri",
  "rep", "cbind2", "rbind2", "sweep", "outer", "%o%", "solve", "eigen", "svd", "fft", "mvfft",
  "convolve", "apply", "kronecker", "rev", "diff"
)

# R copies our class onto results that no device can take, such as text. Base R gets those.
passing_on_misfits <- function(definition, count, takes_complex) {
  test <- if (takes_complex) quote(cpp_is_misfit) else quote(cpp_is_unusual)
  is_misfit <- any_argument(names(formals(definition))[seq_len(count)], test)
  body(definition) <- bquote({
    if (.(is_misfit)) {
      return(on_host(get(.Generic), as.vector(.Generic)))
    }
    .(body(definition))
  })
  definition
}

# One method for a device object as any of the first `count` arguments. Every mix has a signature
# of its own, so that dispatch is never ambiguous.
set_device_method <- function(name, definition, count = 1L, takes_misfits = FALSE) {
  if (!takes_misfits) {
    definition <- passing_on_misfits(refusing_dots(definition), count, name %in% complex_methods)
  }
  mixes <- expand.grid(rep(list(c("ANY", "deviceArray")), count), stringsAsFactors = FALSE)
  for (row in seq_len(nrow(mixes))[-1L]) {
    set_method(name, unlist(mixes[row, ], use.names = FALSE), definition)
  }
}

# The device's own versions of S3 generics, and of closures that need no dispatch.
device_functions <- new.env()

# `definition` gets the arguments that were given, and gives NULL to leave them to base R.
set_device_function <- function(name, definition) device_functions[[name]] <- definition

# The same for a vclArray or gpuArray, which the methods for matrices pass on as a misfit.
array_functions <- new.env()

set_array_function <- function(name, definition) array_functions[[name]] <- definition
