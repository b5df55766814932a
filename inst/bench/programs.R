# The part of the benchmark that is about whole programs, beside PyTorch.
#
#   Rscript programs.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
source(file.path(here, "programs-in-r.R"))
times <- 5
options(gpumat.fallback = "error")

# Base R would take minutes at full size, so it checks a tenth of the scale.
measure <- function(name) {
  program <- programs[[name]]
  set.seed(1)
  error <- error_of(program, min(scale, 0.1))
  stopifnot(error < 1e-8)
  run <- function(inputs) run_program(program, inputs, on_device)
  on.exit(empty_the_card())
  data.frame(program = name, error, ms = timed_for_twin(name, program$inputs(scale), run, times))
}

results <- do.call(rbind, lapply(grep(only, names(programs), value = TRUE), measure))
if (!is.null(results)) {
  is_whole <- !results$program %in% single_operations
  results$pytorch_ms <- twins_ms(results$program, times)
  results$speed <- results$pytorch_ms / results$ms
  results$target <- ifelse(is_whole, 0.6, 0.7)
  overall <- exp(mean(log(results$speed[is_whole])))
  results <- rbind(results, list("geometric mean", NA, NA, NA, overall, 1))
  results$verdict <- verdict(results$speed >= results$target)
  print(results, digits = 3, row.names = FALSE, right = FALSE)
}
