# The part of the benchmark that is about gpuGradient() beside JAX's compiled call, and gpuHmc()
# beside NumPyro's NUTS. The twins check our values and gradients. The sampler needs posterior.
#
#   Rscript gradients.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
times <- 15
set.seed(1)

noise <- function(rows, cols = 1) matrix(rnorm(ceiling(rows) * cols), ncol = cols)

logistic_data <- function(rows) {
  x <- noise(rows * scale, 20)
  list(x = x, y = (x %*% noise(20) / 4 + rlogis(nrow(x)) > 0) + 0)
}

logistic <- function(x, y) {
  sign <- 2 * y - 1
  function(p) -sum(plogis(sign * x %*% p, log.p = TRUE))
}

process <- function(x, y) {
  function(p) {
    z <- sweep(x, 2, exp(p[1:5]), "/")
    k <- exp(p[6] - distance(z, z, "sqEuclidean") / 2)
    diag(k) <- diag(k) + exp(p[7])
    factor <- chol(k)
    sum(log(diag(factor))) + sum(backsolve(factor, y, transpose = TRUE)^2) / 2
  }
}

process_data <- function(rows) list(x = noise(rows * scale, 5), y = noise(rows * scale))

# The data is repeated on the device, so that no large file goes to the twin.
problem <- function(loss, size, data, target, copies = 1) {
  list(loss = loss, size = size, data = data, target = target, copies = copies)
}

problems <- list(
  logistic_1e5 = problem(logistic, 20, quote(logistic_data(1e5)), 1.5),
  logistic_1e7 = problem(logistic, 20, quote(logistic_data(1e5)), 2, copies = 100),
  process_2000 = problem(process, 7, quote(process_data(2000)), 0.8),
  process_8000 = problem(process, 7, quote(process_data(8000)), 1)
)

# Each call takes plain parameters and gives plain numbers, as an optimiser's does.
gradient_ms <- function(name) {
  one <- problems[[name]]
  p <- noise(one$size) / 10
  gradient <- NULL
  run <- function(inputs) {
    if (is.null(gradient)) {
      rows <- rep(seq_len(nrow(inputs$x)), one$copies)
      gradient <<- gpuGradient(one$loss(inputs$x[rows, ], inputs$y[rows, , drop = FALSE]))
    }
    found <- gradient(c(p))
    c(attr(found, "value"), found)
  }
  timed_for_twin(name, c(list(p), eval(one$data), list(matrix(one$copies))), run, times)
}

ask_twins <- function(names) {
  empty_the_card()
  ask("python3", c(file.path(here, "gradients.py"), times, warm_up), file.path(tempdir(), names))
}

chosen <- grep(only, names(problems), value = TRUE)
if (length(chosen) > 0) {
  results <- data.frame(gradient = chosen, ms = vapply(chosen, gradient_ms, 0))
  results$jax_ms <- peer_ms(ask_twins(chosen), chosen)
  results$speed <- results$jax_ms / results$ms
  results$target <- vapply(problems[chosen], `[[`, 0, "target")
  results$verdict <- verdict(results$speed >= results$target)
  print(results, digits = 3, row.names = FALSE, right = FALSE)
}

# Both sides are timed at their second run, with the warm-up, and judged by their worst parameter.
if (grepl(only, "sampler")) {
  turns <- max(100, 1000 * scale)
  data <- logistic_data(1e4)
  init <- noise(20, max(8, round(1024 * scale))) / 10
  x <- vclMatrix(data$x)
  sign <- vclVector(2 * data$y - 1)
  log_density <- function(p) colSums(plogis(sign * x %*% p, log.p = TRUE)) - colSums(p^2) / 2
  effective <- function(draws) min(apply(draws, 3, posterior::ess_bulk))
  for (run in 1:2) seconds <- system.time(draws <- gpuHmc(log_density, init, turns, turns))[[3]]
  ours <- effective(draws) / seconds
  folder <- left_for_twin("sampler", c(list(init), data, list(matrix(turns))))
  twins <- ask_twins("sampler")
  rates <- vapply(twins$key, function(mass) {
    effective(array(readBin(file.path(folder, mass), 0, length(draws)), dim(draws)))
  }, 0) / twins$seconds
  print(c(gpumat = ours, rates), digits = 3)
  if (length(rates) > 0) report("Effective draws a second, over NumPyro's", ours / max(rates), 2)
}
