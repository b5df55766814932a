# Runs the tests against the installed gpumat, a process to a file, and ends with the counts.
#
#   Rscript tools/run-tests.R [regular expression that picks test files]

Sys.setenv(NOT_CRAN = "true")

# The tests build hundreds of kernels and run each briefly, so PoCL's optimiser would take most of
# their time. Set POCL_EXTRA_BUILD_FLAGS to nothing to have it back.
if (is.na(Sys.getenv("POCL_EXTRA_BUILD_FLAGS", NA))) {
  Sys.setenv(
    POCL_EXTRA_BUILD_FLAGS = "-cl-opt-disable -cl-std=CL1.2", POCL_WORK_GROUP_METHOD = "loops"
  )
}

time_limit <- 900L
folder <- "tests/testthat"
topics <- sub("^test-(.*)\\.R$", "\\1", list.files(folder, "^test-"))
topics <- grep(c(commandArgs(trailingOnly = TRUE), "")[1], topics, value = TRUE)

# The longest start first, so that no core is left idle at the end.
topics <- topics[order(!grepl("^(oclgrind|faults|engines|residue|range)", topics))]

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

# A file that hangs fails by name, and does not hold up the rest.
run_in_time <- function(topic) {
  job <- parallel::mcparallel(run_topic(topic))
  # A fork that has used PoCL does not exit by itself even when it has finished.
  on.exit(tools::pskill(job$pid, tools::SIGKILL))
  result <- parallel::mccollect(job, wait = FALSE, timeout = time_limit)
  if (is.null(result)) sprintf("still running after %d s", time_limit) else result[[1]]
}

# Forking is safe, because this process never starts a driver.
for (package in c("testthat", "gpumat")) loadNamespace(package)
counts <- if (.Platform$OS.type == "unix") {
  cores <- parallel::detectCores()
  parallel::mclapply(topics, run_in_time, mc.cores = cores, mc.preschedule = FALSE)
} else {
  lapply(topics, run_topic)
}
crashed <- !vapply(counts, is.numeric, NA)
writeLines(sprintf("%s did not finish: %s", topics[crashed], as.character(counts[crashed])))
total <- Reduce(`+`, counts[!crashed], c(0L, sum(crashed), 0L))
cat(sprintf("%d passed, %d failed, %d skipped\n", total[1], total[2], total[3]))
quit(status = as.integer(total[2] > 0 || total[1] == 0))
