# Files of cells and of genotypes, made without gpumat.

file_of <- function(x, type = typeof(x), header = raw()) {
  path <- tempfile()
  cells <- if (type == "raw") as.raw(x) else c(in_base_type(x, type))
  writeBin(c(header, writeBin(cells, raw(), size = if (type == "float") 4L else NA)), path)
  path
}

in_file <- function(x, type = typeof(x)) gpuFileMatrix(file_of(x, type), nrow(x), ncol(x), type)

genotypes <- function(samples, variants, missing = 0) {
  x <- matrix(rbinom(samples * variants, 2, rep(runif(variants), each = samples)), samples)
  dimnames(x) <- list(sprintf("s%d", seq_len(samples)), sprintf("rs%d", seq_len(variants)))
  replace(x, runif(length(x)) < missing, NA)
}

# The stem of the three files.
plink_files <- function(x, between = " ", ending = "\n") {
  stem <- tempfile()
  codes <- rbind(matrix(match(x, c(2, NA, 1, 0)) - 1, nrow(x)), matrix(0, -nrow(x) %% 4, ncol(x)))
  bytes <- colSums(matrix(codes, 4) * 4^(0:3))
  writeBin(as.raw(c(0x6c, 0x1b, 1, bytes)), paste0(stem, ".bed"))
  write <- function(lines, kind) writeLines(lines, paste0(stem, kind), ending)
  write(paste("f", rownames(x), 0, 0, 1, -9, sep = between), ".fam")
  write(paste(1, colnames(x), 0, seq_len(ncol(x)), "A", "G", sep = between), ".bim")
  stem
}

in_bed <- function(x) gpuBedMatrix(plink_files(x))

# Each line gives the same on the device's `ours` as on base R's `theirs`, and stays on the device.
expect_lines_on <- function(ours, theirs, lines) {
  withr::local_options(gpumat.fallback = "error")
  plain <- function(x) if (is.list(x)) lapply(x, plain) else to_base(x)
  for (line in lines) {
    got <- plain(eval(line, list(x = ours)))
    want <- eval(line, list(x = theirs))
    expect_equal(got, want, tolerance = 100 * tolerance_for(typeof(ours)), info = deparse1(line))
  }
}
