#' Compile the body of a loop
#'
#' A loop of small steps spends its time in R, while the device waits. `gpuCompile()` gives a
#' function that records the steps of a call, and replays them from C++ for later calls whose
#' values have the same shapes, types and attributes.
#'
#' **It always gives what `f` gives**: the same values up to rounding, and the same classes,
#' attributes, warnings, errors and random streams. A call that cannot be replayed runs as it is.
#' Print the function to see which did, and why.
#'
#' @section What is replayed:
#' * Arguments and outer variables are read afresh at each call, in `f` and in the functions that it
#'   calls. They may be device objects, plain vectors or lists of them. A new number needs no new
#'   recording.
#' * `if`, `for`, `while`, `switch()`, your own functions, and `lapply()` and `Map()` over lists and
#'   plain vectors. A loop is written out, so keep it to some hundreds of turns. Each way through
#'   the branches has its own recording.
#' * Arithmetic, distributions, products, sums and margins, `sd()`, `median()`, subscripts,
#'   `sweep()`, `outer()`, `ifelse()`, joins, `sort()`, `order()`, `which.max()`, `chol()`, the
#'   triangular solves and [vclRandom()] stay on the device, even where their [results] are plain.
#'   Plain data is uploaded only when its values have changed. Finding that out means reading it, so
#'   wrap large data in [vclMatrix()].
#' * The other factorisations, sparse matrices, arrays, complex numbers, `rnorm()` and other
#'   functions of base R and gpumat that have no side effects are called in their turn, at their
#'   usual speed.
#'
#' A call runs as it is if it reaches `<<-` to an outer variable, output, a warning, an error,
#' compiled code of another package, a method of your own, or any function that is not known to be
#' free of side effects. At most 16 recordings are kept. If calls keep needing new ones, as when a
#' shape depends on the data, most of them run as they are too.
#'
#' An argument is evaluated once, when `f` would first use it. But where one call of a base function
#' first uses several, they go in the order of its usage, which that function may not keep.
#'
#' @section What is fused:
#' Beyond the [usual chains][elementwise], one kernel takes a product whose inner extent is at most
#' 24, or 256 with a vector, the element-wise steps on it, and a `sum()`, `rowSums()`, `colSums()`
#' or product with a thin matrix of those. So `crossprod(X, y - plogis(X %*% b))` reads `X` once,
#' and `exp(tcrossprod(x, z)) %*% v` never holds its large matrix. A sum and such a product of the
#' same lines share that kernel, as a value and its gradient do. So do the element-wise results of
#' one size in a list.
#'
#' @section What waits for the device:
#' A replay assumes that subscripts are in range, that matrices have their factors, and that each
#' condition on device data goes the way that it always has. It waits once to confirm all that: at
#' its end, or before it evaluates a promise, calls a function in its turn, or might warn on a way
#' that `f` would not take. If an assumption was wrong, the call starts again.
#'
#' It also waits for a plain result of `f`, for a condition that has gone both ways, and for a step
#' that may warn under a [handler of warnings][elementwise]. Without one, its warning comes when a
#' result is next read. To carry a number from call to call without waiting, keep it in a
#' [vclVector()].
#'
#' @param f A function.
#' @param x A compiled function.
#' @param ... Not used.
#' @return A function with the arguments and the environment of `f`. It can be saved or sent to a
#'   cluster, and records itself again there.
#' @examplesIf nrow(listContexts()) > 0
#' X <- vclMatrix(cbind(1, scale(mtcars[c("wt", "hp")])))
#' y <- mtcars$am
#' step <- gpuCompile(function(b, rate) b + rate * crossprod(X, y - plogis(X %*% b)))
#' b <- vclMatrix(0, 3, 1)
#' for (i in 1:200) b <- step(b, 1 / (10 + i))
#' b
#' step
#' @export
gpuCompile <- function(f) {
  f <- uncompiled(check_closure(f))
  state <- list2env(list(f = f, recordings = NULL), parent = emptyenv())
  # The body stays in the function's own frame, so that nothing can tell when it runs as it is.
  replay <- call(
    ".Call", our_name("_gpumat_cpp_replay"), state, as.call(list(environment)), length(formals(f))
  )
  code <- bquote(
    if (.(replay)) {
      .(our_name("replayed_value"))(.(state))
    } else {
      .(body(f))
    }
  )
  compiled <- as.function(c(formals(f), code), environment(f))
  structure(compiled, class = c("gpuCompiled", "function"))
}

check_closure <- function(f, name = deparse(substitute(f))) {
  if (!is.function(f) || is.primitive(f) || isS4(f)) {
    abort("argument", "`%s` must be a function that is written in R, not %s.", name, describe(f))
  }
  f
}

# Code that finds one of our functions from any environment.
our_name <- function(name) call("$", topenv(), as.name(name))

is_compiled <- function(f) inherits(f, "gpuCompiled")

state_of <- function(compiled) body(compiled)[[2L]][[3L]]

uncompiled <- function(f) {
  if (is_compiled(f)) as.function(c(formals(f), list(body(f)[[4L]][[2L]])), environment(f)) else f
}

replayed_value <- function(state) {
  value <- state$value
  state$value <- NULL
  if (state$is_visible) value else invisible(value)
}

replay_counts <- function(compiled) cpp_replay_counts(state_of(compiled))

#' @rdname gpuCompile
#' @export
print.gpuCompiled <- function(x, ...) {
  cat("A compiled function\n")
  print(state_of(x)$f)
  print_replays(x)
  invisible(x)
}

print_replays <- function(compiled) {
  counts <- replay_counts(compiled)
  refusal <- state_of(compiled)$refusal
  as_is <- counts$calls - counts$replays
  writeLines(c(
    sprintf("Calls: %.0f replayed, %.0f run as they are", counts$replays, as_is),
    sprintf("Recordings: %.0f made, %.0f kept", counts$recorded, counts$kept),
    if (counts$replays > 0) {
      sprintf("The latest recording: launches %.0f, waits %.0f", counts$launches, counts$waits)
    },
    if (as_is > 0) strwrap(refusal %or% too_many_recordings)
  ))
}

too_many_recordings <- paste(
  "Some calls fitted no recording: their shapes, names, branches or functions keep changing. Give",
  "each step a fixed shape, as in sum(x * (x > 0)) for sum(x[x > 0]), choose with ifelse(), and",
  "unname() data that is taken in batches."
)
