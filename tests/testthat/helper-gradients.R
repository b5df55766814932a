# A derivative is held to differences of the same function on base R's objects.

# Central differences at two steps, extrapolated. It has a column for each cell of `x`.
by_differences <- function(f, x, step = 1e-3) {
  central <- function(i, h) (f(replace(x, i, x[i] + h)) - f(replace(x, i, x[i] - h))) / (2 * h)
  sapply(seq_along(x), function(i) c(4 * central(i, step / 2) - central(i, step)) / 3)
}

# The gradient function with its recordings turned off.
run_as_it_is <- function(derivative) {
  code <- body(state_of(compiled_part(derivative))$f)
  code <- call("{", call("with_value", code))
  code[[2L]][[1L]] <- with_value
  as.function(c(formals(derivative), code), environment(derivative))
}

derivative_counts <- function(derivative) replay_counts(compiled_part(derivative))

# Each line of the block is an expression in `p` and the `data`. A weighted sum of its cells is
# differentiated at `at`, with `p` and the data in capitals `placed` in each way. The first of those
# also runs as it is, and is differentiated `twice`.
expect_derivatives <- function(at, block, data = list(), placed = c("plain", "vcl"), twice = TRUE,
                               tolerance = 1e-7, lines = as.list(substitute(block))[-1L]) {
  if (!deviceHasDouble()) skip("Differences need doubles.")
  # Every line would otherwise build kernels of its own.
  withr::local_options(gpumat.fusion = is_thorough())
  for (code in lines) {
    is_ours <- grepl("^[A-Z]", names(data))
    function_for <- function(place) {
      data[is_ours] <- lapply(data[is_ours], place)
      eval(bquote(function(p) {
        cells <- .(code)
        sum(cells * sin(seq_along(cells)))
      }), list2env(data, parent = globalenv()))
    }
    plain <- function_for(identity)
    want <- by_differences(plain, at)
    for (family in placed) {
      place <- if (family == "plain") identity else function(x) wrap(x, family)
      info <- paste(deparse1(code), family)
      gradient <- gpuGradient(function_for(place))
      got <- gradient(place(at))
      expect_equal(as.vector(got), want, tolerance = tolerance, info = info)
      expect_equal(attr(got, "value"), as.vector(plain(at)), tolerance = 1e-10, info = info)
      refusal <- state_of(compiled_part(gradient))$refusal
      expect_identical(derivative_counts(gradient)$replays, 1, info = c(info, refusal))
      if (family == placed[1L] || is_thorough()) {
        live <- run_as_it_is(gradient)(place(at))
        expect_equal(as.vector(live), as.vector(got), tolerance = 1e-10, info = info)
        if (twice) expect_second_derivatives(gradient, function_for(place), place, at, info)
      }
    }
  }
}

# Two parameters span a plane through the point, which keeps the passes few.
expect_second_derivatives <- function(gradient, f, place, at, info) {
  plane <- cbind(cos(seq_along(at)), sin(2 * seq_along(at))) / 2
  start <- place(at)
  in_plane <- function(q) f(start + as.vector(plane %*% q))
  slopes <- function(q) crossprod(plane, as.vector(gradient(place(at + c(plane %*% q)))))
  want <- by_differences(slopes, c(0, 0))
  expect_equal(c(gpuHessian(in_plane)(c(0, 0))), c(want), tolerance = 1e-6, info = info)
}
