# The part of the benchmark that is about loops whose bodies gpuCompile() replays, beside JAX with
# the whole loop compiled. Neither side's time includes compiling.
#
#   Rscript loops.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
source(file.path(here, "loops-in-r.R"))
times <- 3
warm_up <- 0.1
options(gpumat.fallback = "error")

# Base R would take hours at full size, so it checks a small scale.
measure <- function(name) {
  set.seed(1)
  error <- error_of(loops[[name]], min(scale, 0.02))
  stopifnot(error < 1e-8)
  run <- NULL
  prepare_and_run <- function(inputs) {
    if (is.null(run)) run <<- compiled_loop(loops[[name]], inputs)
    run()
  }
  ms <- timed_for_twin(name, loops[[name]]$inputs(scale), prepare_and_run, times)
  message(sprintf("%s: %.3g ms", name, ms))
  data.frame(loop = name, error, ms, target = loops[[name]]$target)
}

# A row that fails leaves the others standing.
measure_or_say <- function(name) {
  tryCatch(measure(name), error = function(error) message(name, ": ", conditionMessage(error)))
}

# Nothing uses the chain, so it is checked and built but never launched.
if (grepl(only, "replay")) {
  y <- vclMatrix(1, 20, 1)
  step <- gpuCompile(function(b, rate) {
    b + rate * (y - exp(b))
    b
  })
  seconds <- median_seconds(function() for (i in 1:1000) step(y, 1 / i))
  cat(sprintf("A replay without launches: %.1f us, for 15.\n", 1e3 * seconds))
}

chosen <- grep(only, names(loops), value = TRUE)
results <- do.call(rbind, lapply(chosen, measure_or_say))
if (!is.null(results)) {
  gc()
  empty_the_card()
  folders <- file.path(tempdir(), results$loop)
  twins <- ask("python3", c(file.path(here, "loops.py"), times, warm_up), folders)
  results$jax_ms <- peer_ms(twins, results$loop)
  results$speed <- results$jax_ms / results$ms
  overall <- exp(mean(log(results$speed[!results$loop %in% names(patterns)])))
  shown <- rbind(results, list("geometric mean", NA, NA, 1, NA, overall))
  shown$verdict <- verdict(shown$speed >= shown$target)
  columns <- c("loop", "error", "ms", "jax_ms", "speed", "target", "verdict")
  print(shown[columns], digits = 3, row.names = FALSE, right = FALSE)
}
stopifnot(NROW(results) == length(chosen))
