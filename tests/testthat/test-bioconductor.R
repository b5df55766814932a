# The packages of single-cell work.
skip_without_device()
skip_on_cran()
skip_if_not_installed("Matrix")
withr::local_seed(24)

counts <- as_csc(abs(patchy(30, 20, 0.4)))
dimnames(counts) <- list(paste0("gene", 1:30), paste0("cell", 1:20))

test_that("a DelayedArray comes in block by block, from memory or from a file", {
  skip_if_not_installed("HDF5Array")
  withr::local_options(DelayedArray.auto.block.size = 1000)
  stored <- HDF5Array::writeHDF5Array(counts, tempfile(), "counts", with.dimnames = TRUE)
  expect_gt(length(DelayedArray::colAutoGrid(stored)), 2)
  expect_identical(as(vclSparseMatrix(stored), "CsparseMatrix"), counts)
  both <- vclSparseMatrix(list(stored, DelayedArray::DelayedArray(counts) > 1), bind = "cbind")
  expect_same(both, as.matrix(cbind(counts, counts > 1)))
  expect_identical(dim(vclSparseMatrix(stored[0, ])), c(0L, 20L))
  wrapped <- DelayedArray::DelayedArray(vclSparseMatrix(counts))
  expect_equal(as.matrix(wrapped[3:1, ] + 1), as.matrix(counts[3:1, ] + 1))
})

test_that("as an assay it subsets, joins, prints and saves", {
  skip_if_not_installed("SummarizedExperiment")
  for (x in list(vclSparseMatrix(counts), vclMatrix(counts))) {
    experiment <- SummarizedExperiment::SummarizedExperiment(list(counts = x))
    expect_output(print(experiment), "dim: 30 20")
    changed <- BiocGenerics::cbind(experiment[-1, 2:5], experiment[-1, "cell9"])
    assay <- SummarizedExperiment::assay(unserialize(serialize(changed, NULL)))
    expect_identical(class(assay), class(x))
    expect_same(assay, as.matrix(counts[-1, c(2:5, 9)]))
  }
})

test_that("runPCA() works on the device", {
  skip_if_not_installed("BiocSingular")
  want <- BiocSingular::runPCA(counts, 2, scale = TRUE)
  withr::local_options(gpumat.fallback = "strict")
  for (x in list(vclSparseMatrix(counts), vclMatrix(counts))) {
    got <- BiocSingular::runPCA(x, 2, scale = TRUE, BSPARAM = BiocSingular::IrlbaParam())
    expect_equal(lapply(got, abs), lapply(want, abs), tolerance = 1e-3)
  }
})

test_that("Seurat is given Matrix's class, and a dense copy that cannot exist names that", {
  huge <- vclSparseMatrix(Matrix::sparseMatrix(3e5, 3e5, x = 1))
  for (f in c(as.matrix, vclMatrix)) {
    expect_error(f(huge), 'as(x, "CsparseMatrix")', fixed = TRUE, class = "gpumat_memory_error")
  }
  skip_if_not_installed("SeuratObject")
  expect_identical(SeuratObject::as.sparse(vclSparseMatrix(counts)), counts)
})

test_that("cosine neighbours are exact, and go into uwot and igraph", {
  x <- matrix(rnorm(60 * 4), 60)
  angles <- 1 - cov2cor(tcrossprod(x)) + diag(Inf, 60)
  nn <- gpuKnn(x * 10^sample(-20:20, 60, TRUE), 5, method = "cosine")
  expect_identical(nn$index, t(apply(angles, 1, order))[, 1:5])
  expect_equal(nn$distance, t(apply(angles, 1, sort))[, 1:5], tolerance = 1e-4)
  expect_identical(c(gpuKnn(x, 1, 3 * x[9:7, ], "cosine")$index), 9:7)
  expect_error(gpuKnn(rbind(x, 0), 1, method = "cosine"), "Row 61", class = "gpumat_numeric_error")
  skip_if_not_installed("igraph")
  skip_if_not_installed("uwot")
  self <- seq_len(nrow(x))
  graph <- igraph::graph_from_edgelist(cbind(self, c(nn$index)))
  expect_equal(as.integer(igraph::neighbors(graph, 7)), sort(nn$index[7, ]))
  given <- list(idx = cbind(self, nn$index), dist = cbind(0, nn$distance))
  layout <- uwot::umap(x, nn_method = given)
  expect_true(identical(dim(layout), c(60L, 2L)) && all(is.finite(layout)))
})
