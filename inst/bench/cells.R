# The part of the benchmark that is about single cells and scans of a genome. It needs Matrix, tens
# of GB of the host's memory, and 6 GB in tempdir().
#
#   Rscript cells.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
invisible(loadNamespace("Matrix"))
options(gpumat.fallback = "error")
set.seed(1)
times <- 3

genes <- round(2e4 * sqrt(scale))
cells_in_part <- round(5e3 * sqrt(scale))
variable_genes <- genes %/% 10
group_in_part <- rep_len(1:20, cells_in_part)

# A tenth of the cells are stored. The parts share their pattern, and each has counts of its own.
parts_of_counts <- function(count) {
  seen <- genes %/% 10
  columns <- replicate(cells_in_part, sort(sample.int(genes, seen)))
  rates <- matrix(rexp(genes * 20)^2, genes)[cbind(c(columns), rep(group_in_part, each = seen))]
  starts <- as.integer(0:cells_in_part * seen)
  columns <- c(columns) - 1L
  shape <- as.integer(c(cells_in_part, genes))
  # The counts are geometric, each part's from another stretch of the same draws.
  draws <- rexp(2 * length(rates))
  replicate(count, simplify = FALSE, {
    own <- seq.int(sample.int(length(rates), 1), length.out = length(rates))
    new("dgRMatrix", p = starts, j = columns, x = ceiling(rates * draws[own]), Dim = shape)
  })
}

upload <- function(parts) vclSparseMatrix(parts, "float", bind = "rbind")

normalised <- function(counts) log1p(sweep(counts, 1, 1e4 / rowSums(counts), "*"))

components <- function(parts) {
  logs <- normalised(upload(parts))
  variable <- sort(order(colVars(logs), decreasing = TRUE)[seq_len(variable_genes)])
  gpuSvd(logs[, variable], min(50, variable_genes %/% 2), center = TRUE, tol = 1e-3)
}

neighbours <- function(parts) {
  pca <- components(parts)
  gpuKnn(sweep(pca$u, 2, pca$d, "*"), 15)
}

wilcoxon <- function(logs, group) {
  ranks <- colRanks(logs, ties.method = "average", preserveShape = TRUE, fromZero = TRUE)
  sizes <- tabulate(group)
  excess <- as.matrix(rowsum(ranks, group)) - sizes %o% colMeans(ranks)[]
  excess / sqrt((sizes * (1 - sizes / nrow(logs))) %o% colVars(ranks)[])
}

# The peer reads the same counts from a folder, and checks its first singular value against ours.
peer_seconds <- function(parts, first) {
  folder <- tempfile()
  dir.create(folder)
  on.exit(unlink(folder, TRUE))
  writeBin(parts[[1]]@j, file.path(folder, "columns"))
  connection <- file(file.path(folder, "values"), "wb")
  for (part in parts) writeBin(part@x, connection, size = 4)
  close(connection)
  key <- paste(folder, length(parts), cells_in_part, genes, first)
  empty_the_card()
  peer_ms(ask_pytorch(key, times, script = "cells.py"), key) / 1e3
}

if (grepl(only, "neighbours budget wilcoxon")) parts <- parts_of_counts(100)

if (grepl(only, "neighbours")) {
  seconds <- median_seconds(function() neighbours(parts), times)
  cat(sprintf("From counts to neighbours: %.2f s\n", seconds))
  peer <- peer_seconds(parts, components(parts)$d[1])
  report("  speed beside CuPy and PyTorch", peer / seconds, 1.5)
}

if (grepl(only, "budget")) {
  want <- components(parts)$d
  roomy <- median_seconds(function() components(parts), times)
  usual <- gpuMemoryLimit(8 * length(parts) * length(parts[[1]]@x) / 4)
  checked <- function() stopifnot(all.equal(components(parts)$d, want, tolerance = 1e-3))
  tight <- median_seconds(checked, 1, warm_for = 0)
  gpuMemoryLimit(usual)
  cat(sprintf("To the components: %.2f s, and %.2f s in a quarter of the matrix\n", roomy, tight))
  report("  speed beside that with enough", roomy / tight, 0.3)
}

if (grepl(only, "wilcoxon")) {
  logs <- synchronize(normalised(upload(parts)))
  group <- rep(group_in_part, length(parts))
  gene <- logs[, genes]
  want <- wilcox.test(gene[group == 1], gene[group != 1], exact = FALSE, correct = FALSE)$p.value
  stopifnot(all.equal(abs(wilcoxon(logs, group)[[1, genes]]), -qnorm(want / 2), tolerance = 1e-4))
  seconds <- median_seconds(function() wilcoxon(logs, group), times)
  cat(sprintf("Wilcoxon's statistics: %.2f s, for 10. %s\n", seconds, verdict(seconds <= 10)))
  rm(logs)
}

if (grepl(only, "scan")) {
  shape <- 100 * round(c(500, 1000) * sqrt(scale))
  stem <- plink_files(shape[1], shape[2], 0.01)
  covariates <- matrix(rnorm(10 * shape[1]), ncol = 10)
  y <- rbinom(shape[1], 1, plogis(covariates[, 1] - 1))
  scan <- function() gpuGlmScan(gpuBedMatrix(stem), y, covariates, binomial)
  first <- as.matrix(gpuBedMatrix(stem)[, 1:200])
  base_seconds <- system.time(want <- apply(first, 2, function(x) {
    called <- !is.na(x)
    glm.fit(cbind(x, 1, covariates)[called, ], y[called], family = binomial())$coefficients[[1]]
  }))[["elapsed"]] * shape[2] / 200
  stopifnot(all.equal(scan()$estimate[1:200], unname(want), tolerance = 1e-6))
  seconds <- median_seconds(scan, times)
  cat(sprintf("A logistic scan: %.2f s\n", seconds))
  report("  speed beside glm.fit()", base_seconds / seconds, 500)
}

# Run this row by itself, or the peak is that of the others.
if (grepl(only, "3e9 entries")) {
  part <- parts_of_counts(1)
  seconds <- system.time({
    counts <- upload(rep(part, 300))
    variances <- colVars(normalised(counts))
  })[["elapsed"]]
  stopifnot(all.equal(sum(rowSums(counts)), 300 * sum(part[[1]]@x)), all(variances >= 0))
  peak <- as.double(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)))
  text <- "%.3g entries, to the genes' variances: %.1f s, with %.1f GB of the host's memory\n"
  cat(sprintf(text, 300 * length(part[[1]]@x), seconds, peak * 1024 / 1e9))
}
