#' A matrix whose rows are distributed over a cluster
#'
#' Each worker keeps a run of rows on its device. Work goes to the rows, and only small results come
#' back, as base R objects.
#'
#' | Work | Result |
#' |---|---|
#' | [element-wise][elementwise] work, `sweep()`, `scale()`, `cbind()`, `x[, j]` | distributed |
#' | `x %*% small`, `tcrossprod(x, small)` | distributed |
#' | `rowSums()`, `rowMeans()` and [the like][rowMins] | a distributed vector |
#' | `colSums()`, `colMeans()` and the like; `sum()`, `mean()` and the rest of [Summary] | base |
#' | `crossprod()`, `cov()`, `var()`, `cor()`, `qr.solve()`, `svd(x, nu = 0)` | base |
#' | `prcomp()` | base, with distributed scores |
#' | [gpuGlmFit()], [gpuKmeans()] | base: a few values for each row cross the network |
#' | `as.matrix()`, `as.vector()`, `x[]`, `x[i, ]`, `head()` | base: those rows cross the network |
#'
#' Any other function gets all the rows on the host, as a [trip][fallback].
#'
#' A base operand with a value for each row is split among the workers. Two distributed operands
#' must be split alike, as they are if one was made from the other. An element-wise result whose
#' rows are not theirs is made on the host. Correlations are Pearson's. `qr.solve()` and `svd()`
#' work from the R factors of each worker's rows, so they are as accurate as in one process.
#'
#' @section Memory:
#' When R collects the object, the workers free its parts: at once if you called `gc()`, and
#' otherwise with the next operation. A loop needs no `gc()`. The object is of no use without its
#' cluster, so save `as.matrix()` of it. Do not leave calls of your own, such as futures, running on
#' the cluster while you use it or call `gc()`.
#'
#' @section Errors:
#' A worker's errors and warnings keep their class, and have its number in the message and as the
#' field `worker`. A worker that has died is a `gpumat_lost_error` that says which rows are gone.
#'
#' @param cl A cluster. It gets [gpuCluster()] first, unless it has had it.
#' @param x A matrix or data frame, which is split evenly. Or a function of a worker's number, which
#'   runs on that worker and gives its rows. It travels as it would in `parLapply()`. Of a
#'   [matrix in a file][gpuFileMatrix], each worker reads its own rows, so all must see that path.
#' @param type As in [vclMatrix()].
#' @return A `clusterMatrix`. It and `clusterVector` inherit from `clusterArray`.
#' @seealso `vignette("clusters", "gpumat")`
#' @examplesIf nrow(listContexts()) > 0
#' \dontshow{Sys.setenv(GPUMAT_LOCK_DIR = tempfile())}
#' cl <- parallel::makeCluster(1)
#' x <- clusterMatrix(cl, mtcars[c("wt", "hp")])
#' x
#' crossprod(x)
#' parallel::stopCluster(cl)
#' \dontshow{Sys.unsetenv("GPUMAT_LOCK_DIR")}
#' @aliases clusterArray-class clusterMatrix-class clusterVector-class
#' @exportClass clusterArray clusterMatrix clusterVector
#' @include dense-classes.R
#' @export
clusterMatrix <- function(cl, x, type = NULL) {
  if (is.null(known_team(cl))) gpuCluster(cl)
  team <- known_team(cl)
  if (is.function(x)) {
    # The workers' options may differ from ours.
    to_read <- function(worker) list(x, worker, type, getOption("gpuR.default.type"))
    keep_on_workers(team, "read_part", each = lapply(seq_along(cl), to_read))
  } else {
    x <- as_operand(x, "x")
    x <- as_column_matrix(if (cpp_is_in_file(x)) x else to_base(x))
    rows <- diff(floor(nrow(x) * (0:length(cl)) / length(cl)))
    arguments <- function(part) list(part, type = resolve_type(type, x))
    keep_on_workers(team, "vclMatrix", each = lapply(split_rows(x, rows), arguments))
  }
}

setClass("clusterArray", contains = c("gpumatObject", "VIRTUAL"), slots = c(
  handle = "environment", rows = "numeric", cols = "integer", type = "character",
  labels = "list", has_row_names = "logical"
))
setClass("clusterMatrix", contains = "clusterArray")
setClass("clusterVector", contains = "clusterArray")

read_part <- function(reader, worker, type, default_type) {
  old <- options(gpuR.default.type = default_type)
  on.exit(options(old))
  vclMatrix(reader(worker), type = type, ctx_id = currentContext())
}
