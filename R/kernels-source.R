# Reading users' OpenCL C, and building it.

kernel_source <- function(source) {
  if (!is.character(source) || length(source) == 0L || anyNA(source)) {
    abort("argument", "`source` must be OpenCL C or a path, not %s.", describe(source))
  }
  is_path <- length(source) == 1L && (!grepl("{", source, fixed = TRUE, useBytes = TRUE) ||
    nchar(source, "bytes") < 1024L && file.exists(source))
  if (is_path) read_kernel_file(source) else decoded(charToRaw(paste(source, collapse = "\n")))
}

read_kernel_file <- function(path) {
  if (!is.character(path) || length(path) != 1L || !isTRUE(utils::file_test("-f", path))) {
    abort("argument", "There is no kernel file %s.", describe(path))
  }
  decoded(classify_errors(readBin(path, raw(), file.size(path))))
}

# Only comments can hold what is not ASCII, so an unknown encoding does no harm.
decoded <- function(bytes) {
  encoding <- if (setequal(bytes[1:2], as.raw(254:255))) "UTF-16" else "UTF-8"
  if (encoding == "UTF-8" && any(bytes == 0)) abort("argument", "The file is not plain text.")
  text <- iconv(list(bytes), encoding, "UTF-8", sub = "?")
  gsub("\r\n?", "\n", sub("^\ufeff", "", text))
}

# The signature of each kernel in the source.
built_kernels <- function(source) {
  kernels <- cpp_kernel_signatures(open_context(), source)
  if (is.character(kernels)) {
    abort("kernel", "%s cannot build this:\n%s", currentDevice()$device, annotated(kernels, source))
  }
  if (length(kernels) == 0L) abort("kernel", "The source has no __kernel function.")
  kernels
}

# Drivers name a temporary file of their own, and only some quote the line.
annotated <- function(log, source) {
  lines <- strsplit(source, "\n", fixed = TRUE)[[1L]]
  log <- strsplit(iconv(log, "UTF-8", "UTF-8", sub = "?"), "\n", fixed = TRUE)[[1L]]
  place <- "^(error: )?.*?:([0-9]+):[0-9]+:? *(error: )?"
  at <- grep(place, log, perl = TRUE)
  number <- as.integer(sub(paste0(place, ".*"), "\\2", log[at], perl = TRUE))
  needs_quoting <- number %in% seq_along(lines) & !(lines[number] == log[at + 1L]) %in% TRUE
  quoted <- ifelse(needs_quoting, paste0("\n", lines[number]), "")
  log[at] <- paste0("line ", number, ": ", sub(place, "", log[at], perl = TRUE), quoted)
  paste(unique(log), collapse = "\n")
}
