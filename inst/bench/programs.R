# The part of the benchmark that is about whole programs, beside PyTorch, and first runs.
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

# In a new process whose driver has no cache of kernels. The time starts once the data exists.
first_run <- function(data, code, target) {
  script <- bquote({
    library(gpumat)
    m <- .(substitute(data))
    cat(system.time({
      x <- vclMatrix(m)
      .(substitute(code))
    })[["elapsed"]])
  })
  file <- tempfile()
  writeLines(deparse(script), file)
  no_cache <- c("CUDA_CACHE_DISABLE=1", "POCL_KERNEL_CACHE=0")
  rscript <- file.path(R.home("bin"), "Rscript")
  seconds <- as.double(system2(rscript, shQuote(file), TRUE, env = no_cache))
  first <- deparse(substitute(code))
  data.frame(first, seconds, target, verdict = verdict(seconds <= target))
}

if (grepl(only, "first run")) {
  print(row.names = FALSE, right = FALSE, rbind(
    first_run(matrix(rnorm(1e7), ncol = 1000), as.matrix(crossprod(scale(x)) / (nrow(x) - 1)), 0.7),
    first_run(matrix(rnorm(4e6), 2000), as.matrix(solve(x)), 1.5),
    first_run(1 / outer(1:2000, 1:2000, "+"), as.matrix(eigen(x)$vectors), 2)
  ))
}
