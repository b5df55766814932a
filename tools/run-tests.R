# Runs the tests against the installed gpumat, a process to a file, and ends with the counts.
#
#   Rscript tools/run-tests.R [regular expression that picks test files]

Sys.setenv(NOT_CRAN = "true")

# The tests build hundreds of kernels and run each briefly, so PoCL's optimiser would take most of
# their time. Set POCL_EXTRA_BUILD_FLAGS to nothing to have it back.
if (is.na(Sys.getenv("POCL_EXTRA_BUILD_FLAGS", NA))) {
  Sys.setenv(POCL_EXTRA_BUILD_FLAGS = "-cl-opt-disable", POCL_WORK_GROUP_METHOD = "loops")
}

folder <- "tests/testthat"
topics <- sub("^test-(.*)\\.R$", "\\1", list.files(folder, "^test-"))
topics <- grep(c(commandArgs(trailingOnly = TRUE), "")[1], topics, value = TRUE)

run_topic <- function(topic) {
  # Forks inherit one default port, and two that start a cluster at once would both ask for it.
  asNamespace("parallel")$setDefaultClusterOptions(port = 11000L + Sys.getpid() %% 20000L)
  log <- tempfile()
  seconds <- system.time(results <- as.data.frame(testthat::test_dir(
    folder,
    filter = sprintf("^%s$", topic), reporter = testthat::CheckReporter$new(file = log),
    package = "gpumat", load_package = "installed", stop_on_failure = FALSE
  )))[["elapsed"]]
  failed <- results$failed > 0 | results$error | results$warning > 0
  skipped <- results$skipped & !failed
  writeLines(c(sprintf("%s: %.0f s", topic, seconds), if (any(failed | skipped)) readLines(log)))
  c(sum(!failed & !skipped), sum(failed), sum(skipped))
}

# Forking is safe, because this process never starts a driver.
cores <- if (.Platform$OS.type == "unix") parallel::detectCores() else 1L
counts <- parallel::mclapply(topics, run_topic, mc.cores = cores, mc.preschedule = FALSE)
crashed <- !vapply(counts, is.numeric, NA)
writeLines(sprintf("%s crashed: %s", topics[crashed], as.character(counts[crashed])))
total <- Reduce(`+`, counts[!crashed], c(0L, sum(crashed), 0L))
cat(sprintf("%d passed, %d failed, %d skipped\n", total[1], total[2], total[3]))
quit(status = as.integer(total[2] > 0 || total[1] == 0))
