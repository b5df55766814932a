#' Report on the installation
#'
#' Prints the OpenCL loader, drivers and devices, and the current device's engines, tuning and
#' budget. It then tests that device for about a second, and ends with each problem that it found
#' and the remedy on this operating system, in WSL or in a container. Put it in a bug report.
#'
#' @param speeds Whether to add a few speeds from [gpuBenchmark()], each checked against base R.
#'   That is the report to send about a card. It takes a minute or so if R's BLAS is slow.
#' @return Invisibly, a character vector of the remedies, named by their problems. It is empty if
#'   all is well.
#' @examples
#' gpuSitrep()
#' @export
gpuSitrep <- function(speeds = FALSE) {
  check_flag(speeds)
  loader <- cpp_loader()
  report_line("gpumat", paste(utils::packageVersion("gpumat"), "on", R.version.string))
  report_line("system", toString(c(utils::osVersion, R.version$arch, this_setting())))
  report_line("loader", paste(loader$file, if (!loader$is_found) "(not found)"))
  report_line("drivers", vapply(platforms(), function(p) paste0(p$name, ": ", p$version), ""))
  report_line("devices", unlist(Map(summarise_device, seq_along(devices()), devices())))
  problems <- installation_problems(loader)
  if (length(devices()) > 0L) problems <- c(problems, report_current_device(speeds))
  report_line("BLAS", if (is_blas_intercepted()) "sent to the device" else "R's own (?gpuRscript)")
  report_line("problems", paste(names(problems), problems, recycle0 = TRUE))
  invisible(c(character(), problems))
}

report_line <- function(label, entries) {
  if (length(entries) == 0L) entries <- "none"
  lines <- strwrap(entries, getOption("width") - 11L, exdent = 2L)
  writeLines(paste(format(c(label, character(length(lines) - 1L)), width = 10L), lines))
}

summarise_device <- function(context, device) {
  sprintf(
    "%d: %s (%s, %s, driver %s)", context, device$name, device$kind, format_bytes(device$memory),
    device$driver
  )
}

installation_problems <- function(loader) {
  kinds <- field(devices(), "kind", "")
  hidden <- Sys.getenv("CUDA_VISIBLE_DEVICES", "all") %in% c("", "-1")
  c(
    "There is no OpenCL loader." =
      if (length(kinds) == 0L && !loader$is_found) remedy_for("loader"),
    "No driver offers a device." = if (length(kinds) == 0L) remedy_for("driver"),
    "There is no GPU, so little will be faster than base R." =
      if (length(kinds) > 0L && !"gpu" %in% kinds) remedy_for("gpu"),
    "CUDA_VISIBLE_DEVICES hides every NVIDIA card." =
      if (hidden && !"gpu" %in% kinds) "Unset it, or ask your scheduler for a GPU."
  )
}

# It gives the device's problems.
report_current_device <- function(speeds) {
  context <- currentContext()
  report_line("current", format(context))
  report_line("engines", toString(cpp_engines(context)))
  tuned <- read_tuning(context)
  report_line("tuning", if (length(tuned) > 0L) tuning_path(context) else "none: see ?gpuTune")
  failure <- tryCatch(error = conditionMessage, {
    report_line("budget", format_bytes(gpuMemoryLimit()))
    seconds <- time_calls(self_test, 1L)
    report_line("self-test", sprintf("passed in %.1f s", seconds))
    if (speeds) report_line("speeds", measure_speeds())
  })
  c(
    "The self-test failed." = if (!is.null(failure)) {
      paste(failure, "If the driver is at fault, update it, or try setContext().")
    },
    "The device has no double precision, so doubles become floats." =
      if (!deviceHasDouble()) remedy_for("double")
  )
}

# Large enough to occupy a card, and small enough for the reference BLAS to check.
largest_reported_side <- 2048

measure_speeds <- function() {
  side <- min(max(usual_sizes()), largest_reported_side)
  rows <- gpuBenchmark(side, times = 5L, only = "^a %\\*% b(, host to host)?$|^(solve|exp|colSums)")
  rate <- ifelse(
    is.na(rows$gflops),
    paste(three_digits(rows$gb_per_second), "GB/s"), paste(three_digits(rows$gflops), "GFLOP/s")
  )
  times <- sprintf("%s, %s x base R", rate, three_digits(rows$speedup))
  c(paste("at", rows$shape[1L]), sprintf("%s in %s: %s", rows$work, rows$type, times))
}

# A transfer each way, a product, and a fused reduction, all of which are exact.
self_test <- function() {
  work <- function(x) colSums(abs(crossprod(x) - 1))
  x <- matrix(seq_len(65 * 33) %% 7 - 3, 65)
  on_device <- vclMatrix(x, type = if (deviceHasDouble()) "double" else "float")
  if (!identical(work(on_device)[], work(x))) abort("device", "A product or a sum was wrong.")
}
