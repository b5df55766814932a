#' Report on the installation
#'
#' Prints the OpenCL loader, drivers and devices, and the current device's engines, tuning and
#' budget. It then tests that device for about a second, and ends with each problem that it found
#' and the remedy on this operating system. Put its output in a bug report.
#'
#' @return Invisibly, a character vector of the remedies, named by their problems. It is empty if
#'   all is well.
#' @examples
#' gpuSitrep()
#' @export
gpuSitrep <- function() {
  loader <- cpp_loader()
  report_line("gpumat", paste(utils::packageVersion("gpumat"), "on", R.version.string))
  report_line("loader", paste(loader$file, if (!loader$is_found) "(not found)"))
  report_line("drivers", vapply(platforms(), function(p) paste0(p$name, ": ", p$version), ""))
  report_line("devices", unlist(Map(summarise_device, seq_along(devices()), devices())))
  problems <- c(installation_problems(loader), if (length(devices()) > 0L) report_current_device())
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
report_current_device <- function() {
  context <- currentContext()
  report_line("current", format(context))
  report_line("engines", toString(cpp_engines(context)))
  tuned <- read_tuning(context)
  report_line("tuning", if (length(tuned) > 0L) tuning_path(context) else "none: see ?gpuTune")
  failure <- tryCatch(error = conditionMessage, {
    report_line("budget", format_bytes(gpuMemoryLimit()))
    seconds <- time_calls(self_test, 1L)
    report_line("self-test", sprintf("passed in %.1f s", seconds))
  })
  c(
    "The self-test failed." = if (!is.null(failure)) {
      paste(failure, "If the driver is at fault, update it, or try setContext().")
    },
    "The device has no double precision, so doubles become floats." =
      if (!deviceHasDouble()) "If you need more than 7 digits, use another device or base R."
  )
}

# A transfer each way, a product, and a fused reduction, all of which are exact.
self_test <- function() {
  work <- function(x) colSums(abs(crossprod(x) - 1))
  x <- matrix(seq_len(65 * 33) %% 7 - 3, 65)
  on_device <- vclMatrix(x, type = if (deviceHasDouble()) "double" else "float")
  if (!identical(work(on_device)[], work(x))) abort("device", "A product or a sum was wrong.")
}
