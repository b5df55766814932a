# Runs gpuBenchmark() beside the peers that are installed, and holds each row to its target.
#
#   Rscript peers.R [regular expression that picks rows]
#
# cuBLAS needs python3 with PyTorch and CuPy. CLBlast and ViennaCL need their headers.

source(system.file("bench", "common.R", package = "gpumat"))
on_gpu <- deviceType() == "gpu"
only <- c(commandArgs(trailingOnly = TRUE), if (on_gpu) "" else "^a %\\*% b$")[1]
side <- if (on_gpu) 4096 else 2048

ours <- gpuBenchmark(side, only = only)
print(ours)
empty_the_card()
keys <- paste(ours$work, ours$shape, ours$type, sep = "|")

peers <- rbind(
  data.frame(key = keys, peer = "base R", seconds = ours$base_seconds),
  data.frame(key = keys, peer = "20 microseconds", seconds = 20e-6)[grepl("looped", keys), ],
  ask_pytorch(keys),
  if (on_gpu) ask_opencl_peers(keys)
)

targets <- utils::read.csv(file.path(here, "targets.csv"), strip.white = TRUE)
targets <- targets[targets$device == deviceType(), ]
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
