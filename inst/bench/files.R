# The part of the benchmark that is about matrices in files. It needs 18 GB in tempdir().
#
#   Rscript files.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
times <- 3
options(gpumat.fallback = "error")
set.seed(1)

resident_bytes <- function() {
  1024 * as.double(gsub("\\D", "", grep("^VmRSS", readLines("/proc/self/status"), value = TRUE)))
}

scaled_cross_product <- function() {
  usual <- gpuMemoryLimit(2e9 * scale)
  on.exit(gpuMemoryLimit(usual))
  path <- tempfile()
  on.exit(unlink(path), TRUE)
  block <- c(vclRandom(2e6 * scale, 10, "normal")[])
  connection <- file(path, "wb")
  for (shift in 1:100) writeBin(block + shift, connection)
  close(connection)
  x <- gpuFileMatrix(path, 2e6 * scale, 1000)
  gc(reset = TRUE)
  run <- function() as.matrix(crossprod(scale(x)))
  costs <- gpuProfile(got <- run())
  passes <- sum(costs$bytes[costs$phase == "upload"]) / file.size(path)
  seconds <- median_seconds(run, times)
  heap <- sum(gc()[, 6]) * 2^20
  resident <- resident_bytes()
  stopifnot(all.equal(got[991:1000, 1:10], crossprod(scale(matrix(block, ncol = 10)))))
  gpuMemoryLimit(usual)
  host <- rep(block, 10)
  upload <- function() {
    on_card <- vclVector(host)
    synchronize()
    gpumat:::cpp_discard(on_card)
  }
  rates <- c(passes * file.size(path) / seconds, 8 * length(host) / median_seconds(upload, times))
  data.frame(
    seconds, passes,
    gb_per_s = rates[1] / 1e9, upload_gb_per_s = rates[2] / 1e9, speed = rates[1] / rates[2],
    target = 0.5, most_r_heap_gb = heap / 1e9, resident_gb = resident / 1e9,
    verdict = verdict(rates[1] / rates[2] >= 0.5 && heap < 2e9)
  )
}

# Each call opens the files anew, so that none finds the genotypes on the card.
relationships <- function(missing, shape) {
  stem <- plink_files(shape[1], shape[2], missing)
  on.exit(unlink(paste0(stem, c(".bed", ".fam", ".bim"))))
  x <- gpuBedMatrix(stem)
  means <- as.vector(colMeans(x, na.rm = TRUE))
  z <- sweep(as.matrix(x[1:20, ]), 2, means)
  want <- tcrossprod(replace(z, is.na(z), 0)) / sum(means * (1 - means / 2))
  stopifnot(all.equal(as.matrix(gpuGRM(x)[1:20, 1:20]), want, tolerance = 1e-10))
  run <- function() {
    gpuGRM(gpuBedMatrix(stem))
    synchronize()
  }
  1e3 * median_seconds(run, times)
}

if (grepl(only, "crossprod(scale(x))")) print(scaled_cross_product(), digits = 3, row.names = FALSE)

if (grepl(only, "gpuGRM")) {
  shape <- c(20000, 200000) * sqrt(scale)
  results <- data.frame(missing = c(0, 0.01), target = c(5, 1.5))
  results$ms <- vapply(results$missing, relationships, 0, shape)
  empty_the_card()
  key <- sprintf("gpuGRM|%.0f x %.0f|float", shape[1], shape[2])
  results$pytorch_ms <- peer_ms(ask_pytorch(key, times), key)
  results$speed <- results$pytorch_ms / results$ms
  results$verdict <- verdict(results$speed >= results$target)
  print(results, digits = 3, row.names = FALSE)
}
