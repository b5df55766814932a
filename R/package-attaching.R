# gpumat on the search path. There an export may hide another package's function, such as bit64's
# order() or dplyr's slice(), and that function must still get all data that is not ours. The
# namespace is not involved: code that imports gpumat hides nothing but base R.

# Each is made when it is first used.
attach_masks <- function(place, chosen = names(masks)) {
  lapply(chosen, function(name) delayedAssign(name, attached_mask(name), assign.env = place))
}

hidden_function <- function(name, place) get0(name, parent.env(place), mode = "function")

# gpumat replaces gpuR, and its masks already stand in for base R's own functions.
hides_a_stranger <- function(name, place) {
  hidden <- hidden_function(name, place)
  is_original <- name %in% names(masks) && identical(hidden, original_of(name))
  !is.null(hidden) && !is_original && !identical(hidden, get(name, topenv())) &&
    environmentName(topenv(environment(hidden))) != "gpuR"
}

# The arguments of an export that may hold a device object.
exports_operands <- function(name, arguments) {
  if (name %in% names(masks)) {
    return(operand_names(function_table[[name]], arguments))
  }
  usual <- c("x", "y", "X", "Y", "a", "b", "bias", "dout", "filter")
  names(arguments)[seq_along(arguments) == 1L | names(arguments) %in% usual]
}

# A function that tells whether its arguments are meant for that export. It evaluates only the
# operands, since the hidden function may quote the others.
test_of_calls <- function(name) {
  arguments <- formals(get(name, topenv()))
  operands <- exports_operands(name, arguments)
  test <- bquote(.Call(C_concern_us, .(listing(operands, operands)), Inf))
  if (!"..." %in% names(arguments)) test <- bquote(...length() == 0L && (.(test)))
  as.function(c(with_dots(arguments), test), topenv())
}

# The export of that name for `place` on the search path.
yielding_version <- function(name, place) {
  ours <- get(name, topenv())
  is_for_us <- test_of_calls(name)
  call <- call(name, quote(...))
  force(place)
  structure(yields = name, function(...) {
    if (...length() == 0L) {
      return(ours())
    }
    # Under the caller's frame, the function finds the caller's methods and variables.
    scope <- new.env(hash = FALSE, parent = parent.frame())
    scope[[name]] <- (if (!is_for_us(...)) hidden_function(name, place)) %or% ours
    scope$... <- environment()$...
    eval(call, scope)
  })
}

yield_to_hidden_functions <- function(place) {
  for (name in ls(place)) {
    if (hides_a_stranger(name, place)) place[[name]] <- yielding_version(name, place)
  }
}

# The function that `f` runs for plain numbers, where it only passes them on.
underlying_function <- function(f) {
  if (!is.null(attr(f, "yields"))) {
    return(underlying_function(hidden_function(attr(f, "yields"), environment(f)$place)))
  }
  if (!is.null(attr(f, "masks"))) {
    return(original_of(attr(f, "masks")))
  }
  if (isS4(f) && is(f, "standardGeneric") && isS4(f@default)) as(f@default, "function") else f
}

# These functions of matrixStats and Matrix are not generic, so attaching one later would hide ours.
# Ours then go on the search path again, ahead of it.
shimmed_names <- function(package) if (package == "Matrix") "drop0" else matrix_stats_names

shim_hooks <- sapply(c("matrixStats", "Matrix"), function(package) {
  function(...) {
    detach_shim(package)
    ours <- mget(shimmed_names(package), topenv())
    shim <- base::attach(ours, name = paste0("gpumat:", package), warn.conflicts = FALSE)
    yield_to_hidden_functions(shim)
  }
})

detach_shim <- function(package) {
  name <- paste0("gpumat:", package)
  if (name %in% search()) detach(name, character.only = TRUE)
}
