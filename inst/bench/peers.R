# Runs gpuBenchmark()'s work beside the peers that are installed, and holds each row to its target.
#
#   Rscript peers.R [regular expression that picks rows]
#
# cuBLAS needs python3 with PyTorch and CuPy. CLBlast and ViennaCL need their headers.

source(system.file("bench", "common.R", package = "gpumat"))
on_gpu <- deviceType() == "gpu"

targets <- utils::read.csv(file.path(here, "targets.csv"), strip.white = TRUE)
targets <- targets[targets$device == deviceType(), ]

# Each row that has a target is run, and so are the plain products of large squares.
squares <- expand.grid(
  work = "a %*% b", shape = c("4096 x 4096", "8192 x 8192"), type = c("double", "float"),
  stringsAsFactors = FALSE
)
wanted <- unique(rbind(if (on_gpu) squares, targets[names(squares)]))
wanted <- wanted[grepl(only, wanted$work), ]

measure <- function(label, shape, type) {
  all <- gpumat:::benchmark_work(as.double(strsplit(shape, " x ")[[1]]))
  gc()
  gpumat:::measure_work(Find(function(work) work$label == label && work$type == type, all), 15)
}

ours <- do.call(rbind, unname(Map(measure, wanted$work, wanted$shape, wanted$type)))
print(ours[names(ours) != "size"], digits = 3, row.names = FALSE)
empty_the_card()
keys <- paste(ours$work, ours$shape, ours$type, sep = "|")

peers <- rbind(
  data.frame(key = keys, peer = "base R", seconds = ours$base_seconds),
  data.frame(key = keys, peer = "20 microseconds", seconds = 20e-6)[grepl("looped", keys), ],
  ask_pytorch(keys),
  if (on_gpu) ask_opencl_peers(keys)
)

targets$key <- paste(targets$work, targets$shape, targets$type, sep = "|")
rows <- merge(peers, targets[c("key", "peer", "target")], all.x = TRUE)
rows <- rows[rows$peer != "base R" | !is.na(rows$target), ]
rows <- rows[order(match(rows$key, keys)), ]
mine <- ours[match(rows$key, keys), c("work", "shape", "type", "seconds")]
speed <- rows$seconds / mine$seconds

print(data.frame(
  mine[1:3],
  ms = signif(1e3 * mine$seconds, 3), peer = rows$peer, peer_ms = signif(1e3 * rows$seconds, 3),
  speed = round(speed, 2), target = rows$target,
  verdict = verdict(speed >= rows$target)
), row.names = FALSE, right = FALSE)
