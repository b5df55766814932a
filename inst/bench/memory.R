# The part of the benchmark that is about memory. It needs 30 GiB on the card and 40 on the host.
#
# In tiles, transfers and kernels overlap only in part, since each band of rows must arrive before
# its first tile can start. A download is slower when its result sets off a full collection in R.
#
#   Rscript memory.R [side of the product, 32768 by default]

source(system.file("bench", "common.R", package = "gpumat"))
side <- as.double(c(commandArgs(trailingOnly = TRUE), 32768)[1])
card <- gpuMemoryLimit()
seconds <- function(code) system.time(code)[["elapsed"]]

# The median of three products, after one that is checked along a random vector.
time_product <- function(a, b, probe, expected) {
  product <- synchronize(a %*% b)
  stopifnot(isTRUE(all.equal((product %*% probe)[], expected, tolerance = 1e-12)))
  stats::median(vapply(1:3, function(time) {
    gpuRelease(product)
    seconds(product <<- synchronize(a %*% b))
  }, 0))
}

product <- local({
  set.seed(1)
  a <- vclRandom(side, side, "normal")
  b <- vclRandom(side, side, "normal")
  probe <- rnorm(side)
  expected <- (a %*% (b %*% probe))[]
  resident <- time_product(a, b, probe, expected)
  gpuMemoryLimit(3 * 8 * side^2 / 4)
  tiled <- time_product(a, b, probe, expected)
  stopifnot(gpuMemory()$peak <= gpuMemoryLimit(card))
  c(tiled = tiled, resident = resident)
})
empty_the_card()

loop <- local({
  a <- vclRandom(16384, 8192)
  turns <- ceiling(10 * gpuInfo()$deviceMemory / 2^30)
  synchronize(a + 0)
  before <- gpuMemory()
  collecting <- gc.time(TRUE)[3]
  total <- system.time(for (turn in seq_len(turns)) x <- synchronize(a + turn), FALSE)[["elapsed"]]
  collecting <- gc.time()[3] - collecting
  runs <- unlist(gpuMemory()[c("minor_collections", "full_collections", "spills")])
  print(c(turns = turns, runs - unlist(before[names(runs)]), peak_gib = gpuMemory()$peak %/% 2^30))
  c(collecting = collecting, total = total)
})
empty_the_card()

rates <- gpuBandwidth(times = 9)
print(rates)
ours <- rates$seconds[rates$bytes == 2^29][1:2]
pageable <- ask_pytorch(paste0(c("upload", "download"), "|8192 x 8192|double"), 9, 0)
pageable <- c(pageable$seconds, NA, NA)[1:2]

rows <- data.frame(
  work = c("product in tiles", "upload of 512 MiB", "download of 512 MiB", "collector in a loop"),
  seconds = c(product[["tiled"]], ours, loop[["collecting"]]),
  against = c("resident", "pageable", "pageable", "the whole loop"),
  its_seconds = c(product[["resident"]], pageable, loop[["total"]]),
  target = c(0.45, 2.5, 1, 10)
)
rows$ratio <- rows$its_seconds / rows$seconds
rows$verdict <- verdict(rows$ratio >= rows$target)
print(rows, digits = 3, row.names = FALSE, right = FALSE)
