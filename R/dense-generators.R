#' @include stats-distributions.R
NULL

#' Make a matrix on the device
#'
#' `vclRandom()` draws from a distribution, and `vclSample()` draws positions as [sample.int()]
#' does. They use the counter-based generator Philox-4x32-10. It takes its key from R's own
#' generator, so [set.seed()] makes them repeat. The numbers are not those of `runif()` or its kin.
#' Without `prob`, a sample's cost depends on its size, and not on `n`.
#'
#' | `distribution` | Parameters, as in base R |
#' |---|---|
#' | `"uniform"` | `min = 0`, `max = 1` |
#' | `"normal"` | `mean = 0`, `sd = 1` |
#' | `"exponential"` | `rate = 1` |
#' | `"gamma"` | `shape`, and `rate = 1` or `scale` |
#' | `"beta"` | `shape1`, `shape2` |
#' | `"chisq"`, `"t"` | `df` |
#' | `"binomial"` | `size`, `prob` |
#' | `"poisson"` | `lambda` |
#' | `"truncnorm"` | `mean = 0`, `sd = 1`, `lower = -Inf`, `upper = Inf` |
#'
#' `"truncnorm"` is the normal law given that it lies between `lower` and `upper`. It is exact, and
#' as fast, however far those are from the mean.
#'
#' @section R's own generators:
#' `rnorm(n, mean)`, `rbinom(n, 1, p)` and their kin take device parameters too. They download them,
#' and give the plain numbers that the seed gives in base R. `vclRandom()` keeps such a step on the
#' device, and [vclCategorical()] replaces a `sample()` for each row.
#'
#' @param nrow,ncol,x The dimensions. An identity matrix is `x` by `x`. Each column of a sample is
#'   drawn on its own.
#' @param distribution A name from the table.
#' @param type As in [vclMatrix()]. Random numbers are `"double"` or `"float"`, and so are counts.
#' @param ctx_id A context, as numbered by [listContexts()]. `NULL` is the current one.
#' @param ... The parameters, by name. Each is a number, or a base or device vector that is recycled
#'   down the columns. Where they are not valid, the draw is `NaN`, with a warning.
#' @param n,size How many positions there are, and how many to draw.
#' @param replace Whether a position may be drawn again.
#' @param prob `NULL`, or a weight for each position.
#' @return A `vclMatrix`, of integers for `vclSample()`.
#' @examplesIf nrow(listContexts()) > 0
#' set.seed(1)
#' x <- vclRandom(1000, 3, "normal")
#' crossprod(x) / 1000 - identity_matrix(3)
#' rowMeans(vclRandom(3, 1000, "poisson", lambda = c(0.5, 5, 50)))
#' vclRandom(2, 3, "truncnorm", lower = c(-Inf, 40), upper = c(0, Inf))
#' vclSample(4, ncol = 6)
#' @aliases rnorm runif rexp rgamma rbeta rchisq rt rbinom rpois
#' @export
vclRandom <- function(nrow, ncol = 1L, distribution = "uniform", type = NULL, ctx_id = NULL, ...) {
  shape <- c(check_whole(nrow), check_whole(ncol))
  law <- drawings[[check_choice(distribution, names(drawings))]]
  type <- check_choice(resolve_type(type, 0), c("double", "float"), "type", "type")
  context <- open_context(ctx_id)
  parameters <- if (...length() == 0L) law$defaults
  if (is.null(parameters)) parameters <- drawing_parameters(law, list(...), context)
  cpp_random(law$op, parameters, shape, random_key(), type, context)
}

drawn_laws <- c(
  uniform = "unif", normal = "norm", exponential = "exp", gamma = "gamma", beta = "beta",
  chisq = "chisq", t = "t", binomial = "binom", poisson = "pois", truncnorm = "truncnorm"
)

truncated_normal <- list(parameters = function(mean = 0, sd = 1, lower = -Inf, upper = Inf) {
  list(mean, sd, lower, upper)
})

# Each law with its op, and with its `defaults` unless it must be given a parameter.
drawings <- lapply(drawn_laws, function(name) {
  law <- laws[[name]] %or% truncated_normal
  needs_some <- any(vapply(formals(law$parameters), is.name, NA))
  c(law, list(op = paste0("r", law$as %or% name), defaults = if (!needs_some) law$parameters()))
})

random_key <- function() floor(runif(2L) * 2^32)

drawing_parameters <- function(law, given, context) {
  known <- names(formals(law$parameters))
  refuse <- function() abort("argument", "This distribution takes, by name: %s.", toString(known))
  if (sum(names(given) %in% known) < length(given)) refuse()
  given <- Map(numbers_on, given, names(given), context)
  classify_errors(do.call(law$parameters, given)) %or% refuse()
}

numbers_on <- function(x, name, context) {
  if (!is_device(x)) x <- host_data(x, name)
  if (length(x) == 0L) abort("argument", "`%s` has no values.", name)
  if (is_device(x) && cpp_context(x) != context) vclVector(x, ctx_id = context) else x
}

# The same every time, for algorithms that must not touch R's generator.
fixed_noise <- function(shape, like, number = 1) {
  cpp_random("rnorm", list(0L, 1L), shape, c(number, 0), typeof(like), cpp_context(values_of(like)))
}

#' @rdname vclRandom
#' @export
vclSample <- function(n, size = n, replace = FALSE, prob = NULL, ncol = 1L, ctx_id = NULL) {
  check_whole(n, 1, 2^30 - 1)
  shape <- c(check_whole(size), check_whole(ncol))
  context <- open_context(ctx_id)
  weights <- if (!is.null(prob)) sampling_weights(prob, n, context)
  if (check_flag(replace)) {
    return(sampled_with_replacement(n, shape, weights, context))
  }
  available <- if (is.null(weights)) n else sum(weights > 0)
  if (size > available) {
    abort("argument", "Without `replace`, %.0f cannot be drawn from %.0f.", size, available)
  }
  if (any(shape == 0)) {
    return(random_positions(n, shape, context))
  }
  if (repeats_are_rare(n, size, weights, context)) {
    return(first_distinct(n, shape, weights, context))
  }
  earliest_arrivals(n, shape, weights, context)
}

widest_type <- function(context) if (deviceHasDouble(context_idx = context)) "double" else "float"

widest_vector <- function(x, context) vclVector(x, type = widest_type(context), ctx_id = context)

# Base R's doubles stay on the host if the device has none, since a float would lose the small ones.
sampling_weights <- function(prob, n, context) {
  weights <- numbers_on(prob, "prob", context)
  weights <- if (is_device(weights) || widest_type(context) == "double" || !is.double(weights)) {
    flattened(widest_vector(weights, context))
  } else {
    as.vector(weights)
  }
  if (length(weights) != n || !isTRUE(all(is.finite(weights) & weights >= 0) && any(weights > 0))) {
    abort("argument", "`prob` must be %.0f finite weights, none negative and not all zero.", n)
  }
  weights
}

random_positions <- function(n, shape, context) {
  cpp_random("sample", list(as.integer(n)), shape, random_key(), "integer", context)
}

sampled_with_replacement <- function(n, shape, weights, context) {
  if (is.null(weights)) {
    return(random_positions(n, shape, context))
  }
  weights <- widest_vector(weights / max(weights), context)
  possible <- cpp_which(weights > 0)
  bounds <- cumsum(cells_at(weights, possible))
  limits <- list(0L, max(bounds))
  drawn <- cpp_random("runif", limits, prod(shape), random_key(), typeof(bounds), context)
  below <- cpp_count_preceding(rows_after(bounds, 0L, length(bounds) - 1L), drawn, FALSE)
  cpp_reshape(cells_at(possible, below + 1L), shape)
}

# Whether any `size` positions have at most an eighth of the weight. A float's running sum is too
# coarse to reach every position.
repeats_are_rare <- function(n, size, weights, context) {
  if (is.null(weights)) {
    return(8 * size <= n)
  }
  widest_type(context) == "double" && 8 * size <= sum(weights / max(weights))
}

# Drawing with replacement and skipping the repeats is drawing without it. More draws are added
# until each column has enough, since starting again would favour the light positions.
first_distinct <- function(n, shape, weights, context) {
  size <- shape[1L]
  draw <- function(rows) sampled_with_replacement(n, c(rows, shape[2L]), weights, context)
  spare <- size %/% 8 + 8
  drawn <- draw(size + spare)
  repeat {
    sorted <- cpp_sort(drawn, FALSE, TRUE)
    first_equal <- cpp_count_preceding(sorted[[1L]], drawn, FALSE) + 1L
    is_new <- cells_in_columns(sorted[[2L]], first_equal) == cpp_line_numbers(drawn, 1L)
    kept <- cpp_which(is_new & cpp_scan("integer_sum", is_new, TRUE) <= as.integer(size))
    if (length(kept) == prod(shape)) {
      return(cpp_reshape(cells_at(drawn, kept), shape))
    }
    drawn <- rbind(drawn, draw(spare))
  }
}

# Positions in the order of their waiting times, which is that of drawing them one by one. In
# logarithms, only a position without weight waits for ever.
earliest_arrivals <- function(n, shape, weights, context) {
  type <- widest_type(context)
  all <- c(n, shape[2L])
  times <- cpp_random("rexp", list(1L), all, random_key(), type, context)
  if (!is.null(weights)) {
    times <- log(times) - widest_vector(log(weights) - log(max(weights)), context)
  }
  if (type == "double") {
    return(deepcopy(least_in_columns(times, shape[1L])))
  }
  # Floats often tie, so ties must not favour the first.
  start <- ordered_columns(random_positions(.Machine$integer.max, all, context))
  cells_in_columns(start, least_in_columns(cells_in_columns(times, start), shape[1L]))
}

#' @rdname vclRandom
#' @export
identity_matrix <- function(x, type = NULL, ctx_id = NULL) {
  diagonal_like(vclVector(type = type, ctx_id = ctx_id), c(check_whole(x), x), TRUE)
}
