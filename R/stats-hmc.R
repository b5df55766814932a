#' Hamiltonian Monte Carlo with thousands of chains
#'
#' Draws from a density that is known up to a constant, with all chains in step on the device. The
#' gradient comes from [gpuGradient()]'s rules, and each step is compiled.
#'
#' The warm-up tunes three things from all chains together: each parameter's scale, to its standard
#' deviation; the step, to a harmonic mean of 0.65 for the chance of acceptance; and the path's
#' length, by the ChEES criterion of Hoffman, Radul and Sountsov (2021), with a penalty on
#' long paths. After the warm-up that length is stretched by 1.4, which serves means better. Every
#' path is from half to all of it, and has at most 1000 steps. The tuning is best with a hundred
#' chains or more.
#'
#' Parameters must be free to take any value, so sample the logarithm of one that is positive, and
#' add that to `log_density`. The draws follow [set.seed()].
#'
#' It warns if a path after the warm-up diverged, with an error of over 1000 in its energy, or if a
#' parameter's split R-hat is over 1.05. Either means that the draws may be biased. A longer warm-up
#' may help, and a model whose parameters depend less on each other's scale usually does.
#'
#' @param log_density A function of a device matrix with a column for each chain, which gives a
#'   value for each column. No column may bear on another's value.
#' @param init The starting points: a matrix with a row for each parameter and a column for each
#'   chain. A device matrix sets the type and the device.
#' @param draws,warmup How many draws of each chain to keep, and how many to tune with before those.
#' @param ... Further arguments of `log_density`.
#' @return A plain array of draws by chains by parameters, which the posterior package takes as it
#'   is. The parameters have the row names of `init`. Its attribute `"sampler"` lists the `step`,
#'   the `length`, the `scales`, the mean chance of `acceptance`, the number of `gradients` and of
#'   `divergences` after the warm-up, and each parameter's `rhat`.
#' @examplesIf nrow(listContexts()) > 0
#' X <- vclMatrix(cbind(1, scale(mtcars$wt)))
#' sign <- 2 * mtcars$am - 1
#' log_density <- function(b) colSums(plogis(sign * X %*% b, log.p = TRUE)) - colSums(b^2) / 50
#' init <- matrix(rnorm(2 * 64), 2, dimnames = list(c("intercept", "weight"), NULL))
#' draws <- gpuHmc(log_density, init, draws = 100, warmup = 100)
#' apply(draws, 3, quantile, c(0.05, 0.5, 0.95))
#' @export
gpuHmc <- function(log_density, init, draws = 1000, warmup = 1000, ...) {
  check_closure(log_density)
  check_whole(draws, 1)
  check_whole(warmup)
  x <- starting_points(init)
  reserve_on_host(draws * as.double(length(x)))
  mover <- hamiltonian_mover(log_density, list(...))
  chains <- mover$start(x)
  tuning <- first_tuning(x)
  tick <- local_progress("Sampling", warmup + draws)
  for (turn in seq_len(warmup)) {
    path <- mover$move(chains, tuning, turn)
    tuning <- retuned(tuning, mover$observe(chains, path, tuning), turn, warmup)
    chains <- path$chains
    tick()
  }
  kept <- matrix(0, draws, length(x))
  chains$chances <- chains$divergences <- 0 * chains$chances
  gradients <- 0
  # Draws are read a block at a time, so that R and the device seldom wait for each other.
  for (block in split(seq_len(draws), seq_len(draws) %/% ceiling(cells_in_block / length(x)))) {
    points <- lapply(block, function(turn) {
      path <- mover$move(chains, tuning, warmup + turn)
      chains <<- path$chains
      gradients <<- gradients + path$steps
      tick()
      chains$x
    })
    points <- `dim<-`(cpp_join(points, TRUE), c(dim(x), length(block)))
    kept[block, ] <- download(aperm(points))
  }
  dim(kept) <- c(draws, rev(dim(x)))
  dimnames(kept) <- list(iteration = NULL, chain = NULL, variable = rownames(x))
  with_diagnostics(kept, tuning, gradients, mean(chains$chances) / draws, sum(chains$divergences))
}

starting_points <- function(init) {
  if (!is.matrix(init) || length(init) == 0L) {
    text <- "`init` must be a matrix with a column for each chain, not %s."
    abort("shape", text, describe(init))
  }
  finite_matrix(init, "init")
}

cells_in_block <- 2^19
longest_path <- 1000
divergent_loss <- 1000

# The base-2 Halton sequence, which covers (0, 1) more evenly than draws would.
halton <- function(turn) sum(as.integer(intToBits(turn)) / 2^(1:32))

# Functions to `start` the chains, to `move` them along one path, and to `observe` that for the
# tuning. `chains` is a list of their points `x`, the `value` and `derivative` there, and each
# one's sums of `chances` of acceptance and of `divergences`.
hamiltonian_mover <- function(log_density, arguments) {
  evaluate <- function(x) differentiated(x, do.call(log_density, c(list(x), arguments)), "sum")
  chains_at <- function(x) {
    found <- evaluate(x)
    value <- vclVector(as.vector(found$value), type = typeof(x), ctx_id = context)
    list(x = x, value = value, derivative = found$derivative)
  }
  draw <- function(rows, cols, law, like) vclRandom(rows, cols, law, typeof(like), context)
  kick <- compiled_for_sampling(function(chains, stride) {
    p <- draw(nrow(chains$x), ncol(chains$x), "normal", chains$x)
    energy <- colSums(p^2) / 2 - chains$value
    list(x = chains$x, p = p + stride / 2 * chains$derivative, start = energy)
  })
  leap <- compiled_for_sampling(function(state, stride) {
    state$x <- state$x + stride * state$p
    state$p <- state$p + stride * evaluate(state$x)$derivative
    state
  })
  land <- compiled_for_sampling(function(chains, state, stride) {
    end <- chains_at(state$x + stride * state$p)
    p <- state$p + stride / 2 * end$derivative
    loss <- colSums(p^2) / 2 - end$value - state$start
    chance <- chosen(is.finite(loss), exp(-pmax(loss, 0)), 0)
    is_taken <- drop(draw(length(chance), 1L, "uniform", p)) < chance
    in_columns <- filled(is_taken, p, TRUE)
    list(
      chains = list(
        x = placed_as(chosen(in_columns, end$x, chains$x), chains$x),
        value = chosen(is_taken, end$value, chains$value),
        derivative = placed_as(chosen(in_columns, end$derivative, chains$derivative), chains$x),
        chances = chains$chances + chance,
        divergences = chains$divergences + !(is.finite(loss) & loss < divergent_loss)
      ),
      x = end$x, p = p, chance = chance
    )
  })
  observe <- compiled_for_sampling(path_statistics)
  context <- NULL
  list(
    start = function(x) {
      context <<- cpp_context(x)
      chains <- checked_start(chains_at(x))
      c(chains, list(chances = 0 * chains$value, divergences = 0 * chains$value))
    },
    move = function(chains, tuning, turn) {
      steps <- (1 + halton(turn)) / 2 * tuning$length / tuning$step
      steps <- min(max(1, round(steps)), longest_path)
      stride <- tuning$step * tuning$scales
      state <- kick(chains, stride)
      for (i in seq_len(steps - 1)) state <- leap(state, stride)
      c(land(chains, state, stride), steps = steps)
    },
    observe = function(chains, path, tuning) {
      seen <- observe(chains$x, path, path$steps * tuning$step, tuning$centre, tuning$scales)
      parts <- c("pull", "chance", "reciprocal", rep(c("means", "squares"), each = nrow(path$x)))
      split(unname(seen), parts)
    }
  )
}

# Within a path the density's own value is not needed.
compiled_for_sampling <- function(f) {
  compiled <- gpuCompile(f)
  assign("skips_unused", TRUE, state_of(compiled))
  compiled
}

checked_start <- function(chains) {
  if (length(chains$value) != ncol(chains$x)) {
    text <- "`log_density` gave %.0f values, but `init` has %d columns."
    abort("shape", text, length(chains$value), ncol(chains$x))
  }
  is_usable <- as.vector(is.finite(chains$value + colSums(abs(chains$derivative))))
  if (!all(is_usable)) {
    text <- "`log_density` or its gradient is not finite at column %d of `init`, and %d in all."
    abort("numeric", text, base::which.min(is_usable), sum(!is_usable))
  }
  chains
}

first_tuning <- function(x) {
  list(
    step = 0.1, length = 0.1, scales = rep(1, nrow(x)), centre = as.vector(rowMeans(x)),
    squared_pull = 0, settled = c(0, 0)
  )
}

# What the tuning learns from a path of that `duration` that began at `x`, in one vector to read.
#
# The ChEES criterion is the squared change in the squared distance from the centre. The `pull` is
# the derivative, by the logarithm of the path's length, of its ratio to the root of that length.
# Long paths would otherwise stay long, since the criterion is nearly flat there.
path_statistics <- function(x, path, duration, centre, scales) {
  before <- (x - centre) / scales
  after <- (path$x - centre) / scales
  change <- colSums(after^2 - before^2)
  pulls <- path$chance * change * (duration * colSums(after * path$p) - change / 8)
  now <- (path$chains$x - centre) / scales
  # The harmonic mean heeds a chain that is stuck, but one alone must not stop all the others.
  reciprocals <- 1 / pmax(path$chance, 0.01)
  by_chain <- cbind(chosen(is.finite(pulls), pulls, 0), path$chance, reciprocals)
  c(colMeans(by_chain), rowMeans(now), rowMeans(now^2))
}

# ChEES finds the best length for variances. One this much longer serves them nearly as well, and
# doubles the effective draws for means.
final_stretch <- 1.4

retuned <- function(tuning, seen, turn, warmup) {
  pull <- if (seen$chance > 0) seen$pull / seen$chance else 0
  tuning$squared_pull <- 0.95 * tuning$squared_pull + 0.05 * pull^2
  if (pull != 0) {
    tuning$length <- tuning$length * exp(0.05 * pull / sqrt(tuning$squared_pull / (1 - 0.95^turn)))
  }
  tuning$step <- tuning$step * exp((1 / seen$reciprocal - 0.65) / (0.5 + turn / 20)^0.6)
  tuning$length <- min(max(tuning$length, tuning$step), longest_path * tuning$step)
  closing <- turn - floor(0.85 * warmup)
  if (closing <= 0) {
    return(with_new_scales(tuning, seen, 8 / (turn + 16)))
  }
  # The scales now stay, and the step and the length end as their means over these last turns.
  tuning$settled <- tuning$settled + (log(c(tuning$step, tuning$length)) - tuning$settled) / closing
  if (turn == warmup) tuning[c("step", "length")] <- exp(tuning$settled) * c(1, final_stretch)
  tuning
}

with_new_scales <- function(tuning, seen, weight) {
  tuning$centre <- tuning$centre + weight * seen$means * tuning$scales
  variances <- seen$squares - weight * (2 - weight) * seen$means^2
  tuning$scales <- tuning$scales * sqrt(1 - weight + weight * variances)
  tuning
}

# Of one parameter. NA if there are too few draws to tell.
split_rhat <- function(parameter, kept) {
  half <- nrow(kept) %/% 2L
  if (half < 2L) {
    return(NA_real_)
  }
  latest <- nrow(kept) + 1L - seq_len(2L * half)
  halves <- kept[latest, , parameter] - kept[[nrow(kept), 1L, parameter]]
  dim(halves) <- c(half, length(halves) / half)
  means <- colMeans(halves)
  within <- (norm(halves, "F")^2 - half * sum(means^2)) / (length(halves) - ncol(halves))
  if (within > 0) sqrt((half - 1) / half + var(means) / within) else Inf
}

with_diagnostics <- function(kept, tuning, gradients, acceptance, divergences) {
  rhat <- vapply(seq_len(dim(kept)[3L]), split_rhat, 0, kept)
  names(rhat) <- dimnames(kept)[[3L]]
  if (divergences > 0) {
    text <- "%.0f of %.0f paths diverged after the warm-up, which may bias the draws. See ?gpuHmc."
    warn(sprintf(text, divergences, prod(dim(kept)[1:2])))
  }
  if (any(rhat > 1.05, na.rm = TRUE)) {
    text <- "The chains disagree: R-hat is %.2f for parameter %s, and over 1.05 for %d in all."
    worst <- base::which.max(rhat)
    warn(sprintf(text, rhat[worst], names(worst) %or% worst, sum(rhat > 1.05)))
  }
  structure(kept, sampler = list(
    step = tuning$step, length = tuning$length, scales = setNames(tuning$scales, names(rhat)),
    acceptance = acceptance, gradients = gradients, divergences = divergences, rhat = rhat
  ))
}
