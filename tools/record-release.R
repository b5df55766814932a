# Writes down what the installed gpumat promises, for tests/testthat/test-released.R.
#
#   Rscript tools/record-release.R <the release's commit>

library(gpumat)
folder <- file.path("tests/testthat/fixtures", paste0("release-", commandArgs(TRUE)[1]))
if (dir.exists(folder)) stop("A record is never written again, and ", folder, " exists.")

helpers <- new.env(parent = asNamespace("gpumat"))
invisible(testthat::source_test_helpers("tests/testthat", helpers))
pages <- tools::Rd_db(dir = ".")
help <- list(
  arguments = helpers$documented_arguments(pages), examples = helpers$documented_examples(pages)
)
dense <- helpers$objects_of_every_class()
workspace <- list2env(helpers$compound_objects())

cluster <- parallel::makePSOCKcluster(1)
Sys.setenv(GPUMAT_LOCK_DIR = tempfile())
workspace$distributed <- clusterMatrix(cluster, helpers$released_matrix())
parallel::stopCluster(cluster)

dir.create(folder)
saveRDS(help, file.path(folder, "help.rds"))
saveRDS(dense, file.path(folder, "dense.rds"))
save(list = names(workspace), envir = workspace, file = file.path(folder, "workspace.RData"))
stopifnot(file.copy(dir(system.file("include", package = "gpumat"), full.names = TRUE), folder))
