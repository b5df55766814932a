# Shared by the scripts in this folder.

library(gpumat)
options(width = 140)
here <- system.file("bench", package = "gpumat")

# The scripts' arguments: a regular expression that picks rows, and a scale for their sizes.
only <- c(commandArgs(trailingOnly = TRUE), "")[1]
scale <- as.double(c(commandArgs(trailingOnly = TRUE)[-1], 1)[1])

# A peer reads keys, and prints "key|peer|seconds" for those that it can do.
ask <- function(command, arguments, keys) {
  lines <- suppressWarnings(system2(command, shQuote(arguments), stdout = TRUE, input = keys))
  fields <- regmatches(lines, regexec("^(.*)\\|(.*)\\|(.*)$", lines))
  fields <- do.call(rbind, c(list(matrix("", 0, 4)), fields))
  data.frame(key = fields[, 2], peer = fields[, 3], seconds = as.double(fields[, 4]))
}

# Every side warms up alike: one call, and then more for this many seconds.
warm_up <- 0.5

median_seconds <- function(call, times = 15, warm_for = warm_up) {
  call()
  gpumat:::time_calls(call, Inf, patience = warm_for)
  stats::median(gpumat:::time_calls(call, times))
}

ask_pytorch <- function(keys, times = 15, warm_for = warm_up, script = "peers.py") {
  if (deviceType() == "gpu" && nzchar(Sys.which("python3"))) {
    ask("python3", c(file.path(here, script), times, warm_for), keys)
  }
}

ask_opencl_peers <- function(keys) {
  program <- tempfile()
  loader <- "-l:libOpenCL.so.1"
  source <- c("-O2 -std=c++17 -w", shQuote(file.path(here, "peers.cpp")), "-o", shQuote(program))
  for (libraries in list(c("-DWITH_CLBLAST -lclblast", loader), loader)) {
    if (system2("c++", c(source, libraries), stderr = FALSE) == 0) {
      return(ask(program, currentDevice()$device, keys))
    }
  }
}

# Leaves the card to the peers.
empty_the_card <- function() {
  gc()
  gpuRelease(vclVector(0L))
}

# The milliseconds of `run` on device copies of a list of matrices. It leaves those and its result
# for its twin in programs.py, which reads the very same inputs, and compares its own result.
timed_for_twin <- function(name, inputs, run, times) {
  folder <- left_for_twin(name, inputs)
  inputs <- lapply(inputs, vclMatrix)
  writeBin(run(inputs), file.path(folder, "result"))
  1e3 * median_seconds(function() run(inputs), times)
}

left_for_twin <- function(name, inputs) {
  folder <- file.path(tempdir(), name)
  dir.create(folder)
  for (i in seq_along(inputs)) {
    writeBin(c(inputs[[i]]), file.path(folder, paste(i, nrow(inputs[[i]]), ncol(inputs[[i]]))))
  }
  folder
}

peer_ms <- function(peers, keys) {
  1e3 * c(peers$seconds, NA)[match(keys, peers$key, length(peers$key) + 1)]
}

twins_ms <- function(names, times) {
  empty_the_card()
  peer_ms(ask_pytorch(file.path(tempdir(), names), times, script = "programs.py"), names)
}

normal_noise <- function(rows, cols, type = "double") vclRandom(rows, cols, "normal", type = type)

# By a product with a vector, which another kernel computes.
check_product <- function(result, a, b) {
  probe <- normal_noise(ncol(b), 1, typeof(b))
  want <- a %*% (b %*% probe)
  error <- sqrt(sum((result %*% probe - want)^2) / sum(want^2))
  stopifnot(error < if (typeof(b) == "float") 1e-5 else 1e-13)
}

# A block of variants, a hundred times. Gives the stem of the files.
plink_files <- function(samples, variants, missing) {
  stem <- tempfile()
  chances <- c(0.09, 0, 0.42, 0.49) * (1 - missing) + c(0, missing, 0, 0)
  of_bytes <- c(chances %o% chances %o% chances %o% chances)
  block <- sample(as.raw(0:255), samples / 4 * variants / 100, TRUE, of_bytes)
  connection <- file(paste0(stem, ".bed"), "wb")
  writeBin(as.raw(c(0x6c, 0x1b, 1)), connection)
  for (copy in 1:100) writeBin(block, connection)
  close(connection)
  writeLines(sprintf("f s%d 0 0 1 -9", seq_len(samples)), paste0(stem, ".fam"))
  writeLines(sprintf("1 rs%1$d 0 %1$d A G", seq_len(variants)), paste0(stem, ".bim"))
  stem
}

verdict <- function(is_met) ifelse(is.na(is_met), "", ifelse(is_met, "met", "MISSED"))

report <- function(what, speed, target) {
  cat(sprintf("%s: %.2f, for %g. %s\n", what, speed, target, verdict(speed >= target)))
}
