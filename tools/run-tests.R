# Runs the tests against the installed gpumat, and ends with the counts.
#
#   Rscript tools/run-tests.R [regular expression that picks test files]

Sys.setenv(NOT_CRAN = "true")
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = c(commandArgs(trailingOnly = TRUE), "")[1], reporter = "check", package = "gpumat",
  load_package = "installed", stop_on_failure = FALSE
))
failed <- results$failed > 0 | results$error | results$warning > 0
skipped <- results$skipped & !failed
passed <- !failed & !skipped
cat(sprintf("%d passed, %d failed, %d skipped\n", sum(passed), sum(failed), sum(skipped)))
quit(status = if (any(failed) || !any(passed)) 1 else 0)
