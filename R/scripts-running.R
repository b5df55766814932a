#' Run unchanged R code with BLAS and LAPACK on the device
#'
#' `gpuRscript()` runs a script in a new R whose large calls of BLAS and LAPACK go to the device.
#' The script need not mention gpumat, so `%*%`, `solve()`, `chol()`, `eigen()` and `svd()` gain
#' wherever they are, in other people's packages too. `qr()`, `lm()` and `cor()` make no such calls.
#' This is for Linux, and for a device that has double precision.
#'
#' `gpuBlasEnv()` gives the environment variables that do the same for any R that is started with
#' them. They have no effect on a running one, and [gpuSitrep()] says whether they are in force.
#'
#' @section Where a call goes:
#' The routines are `dgemm`, `dsyrk`, `dtrsm`, `dgesv`, `dgetrf`, `dgecon`, `dpotrf`, `dpotri`,
#' `dpstrf`, `dsyevr` and `dgesdd`. Each call goes where it should be done sooner, by the times of
#' the calls before it. A card whose doubles are slow is first timed on a product. R's own library
#' takes a call, with its inputs intact, for these reasons:
#'
#' | Reason | Means |
#' |---|---|
#' | small | too little work to consider. After the first 256, one in 256 is timed |
#' | faster there | transfers and launches would cost more than they save |
#' | not worth starting | it would save less than the second or so that starting the device takes |
#' | no device | there is no GPU with double precision |
#' | not finite, singular | the input or the result is |
#' | variant | `dgetrf` of a wide matrix |
#' | forked | it was made in a child of `mclapply()` or the like |
#' | too large, device failed | it does not fit, and has no tiles, or the driver failed |
#'
#' The first run on a machine also builds kernels, for a few seconds that it may not win back.
#' `GPUMAT_MEMORY_LIMIT` holds, and no memory is kept on the device between calls.
#'
#' Results differ in rounding, as they do between two BLAS libraries, and in the signs of
#' eigenvectors and singular vectors. So `MASS::mvrnorm()` makes other draws from the same seed.
#'
#' @param file The script.
#' @param args Its arguments, as [commandArgs()] will give them.
#' @param force Whether to send every call that can go, even to a CPU device. It is for tests.
#' @return `gpuRscript()` prints and invisibly returns a data frame of `routine`, `where`
#'   (`"device"` or `"host"`), `reason`, `calls` and `seconds`, which covers the processes that the
#'   script starts too, but for the small calls of forked ones. A script that fails is a
#'   `gpumat_script_error`, with the fields `status` and `report`.
#'
#'   `gpuBlasEnv()` gives a named character vector.
#' @examplesIf Sys.info()[["sysname"]] == "Linux"
#' script <- tempfile()
#' writeLines("cat(range(cmdscale(eurodist)), fill = TRUE)", script)
#' gpuRscript(script)
#'
#' # For a shell or a Slurm script. For a cluster, give them to Sys.setenv() before making it.
#' variables <- gpuBlasEnv()
#' writeLines(sprintf("export %s=%s", names(variables), shQuote(variables)))
#' @export
gpuRscript <- function(file, args = character(), force = FALSE) {
  variables <- c(gpuBlasEnv(force), GPUMAT_BLAS_REPORT = tempfile())
  if (!force) variables[["GPUMAT_BLAS_FORCE"]] <- NA
  file <- full_path(file, "file")
  cpp_file_stamp(file)
  if (!is.atomic(args) || anyNA(args)) {
    abort("argument", "`args` must be text without NA, not %s.", describe(args))
  }
  log <- variables[["GPUMAT_BLAS_REPORT"]]
  file.create(log)
  before <- Sys.getenv(names(variables), NA, names = TRUE)
  on.exit({
    unlink(log)
    set_variables(before)
  })
  set_variables(variables)
  status <- system2(file.path(R.home("bin"), "Rscript"), shQuote(c(file, as.character(args))))
  report <- blas_report(log)
  if (status != 0L) {
    message <- sprintf('"%s" failed, with status %d. Its own messages are above.', file, status)
    signal_error("script", message, list(status = status, report = report))
  }
  if (nrow(report) == 0L) writeLines("It made no call that the device could take.")
  if (nrow(report) > 0L) print(report, digits = 3L, row.names = FALSE)
  invisible(report)
}

#' @rdname gpuRscript
#' @export
gpuBlasEnv <- function(force = FALSE) {
  library <- system.file("intercept", blas_library, package = "gpumat")
  if (this_system() != "linux" || !nzchar(library)) {
    abort("platform", "BLAS and LAPACK can be sent to the device on Linux only. Use vclMatrix().")
  }
  before <- function(name, entry) {
    paste(union(entry, strsplit(Sys.getenv(name), ":", fixed = TRUE)[[1L]]), collapse = ":")
  }
  # The list of libraries is split at spaces too, but the list of folders is not.
  has_space <- grepl(" ", library, fixed = TRUE)
  budget <- budget_from_environment()
  c(
    LD_PRELOAD = before("LD_PRELOAD", if (has_space) blas_library else library),
    LD_LIBRARY_PATH = if (has_space) before("LD_LIBRARY_PATH", dirname(library)),
    GPUMAT_BLAS_BUILT = build_record_path(),
    GPUMAT_BLAS_FORCE = if (check_flag(force)) "1",
    GPUMAT_BLAS_BUDGET = if (!is.null(budget)) sprintf("%.0f", budget)
  )
}

blas_library <- "libgpumat-blas.so"

is_blas_intercepted <- function() {
  this_system() == "linux" && any(grepl(blas_library, readLines("/proc/self/maps"), fixed = TRUE))
}

# NA unsets one.
set_variables <- function(values) {
  Sys.unsetenv(names(values)[is.na(values)])
  if (!all(is.na(values))) do.call(Sys.setenv, as.list(values[!is.na(values)]))
}

# The lines that src/intercept/report.h describes, added up, with the longest first.
blas_report <- function(log) {
  columns <- list(routine = "", where = "", reason = "", calls = 0, seconds = 0)
  lines <- as.data.frame(scan(log, columns, sep = "\t", quiet = TRUE))
  if (nrow(lines) > 0L) lines <- stats::aggregate(lines[4:5], lines[1:3], sum)
  `rownames<-`(lines[order(-lines$seconds), ], NULL)
}
