# Methods for the generics of Bioconductor and Seurat. See ?packages.

# DelayedArray() takes any object that has this method, and so does all that is built on it.
join_delayed_array <- function() {
  set_foreign_method("DelayedArray", "extract_array", "vclSparseMatrix", function(x, index) {
    lines <- lapply(index, function(i) if (!is.null(i)) as.integer(i))
    unname(as.matrix(sparse_lines_at(x, lines, FALSE)))
  })
}

# The device has one algorithm, and needs no workers, so it takes the arguments about those and
# leaves them unused.
run_pca <- function(x, rank, center = TRUE, scale = FALSE, get.rotation = TRUE, get.pcs = TRUE,
                    ..., BSPARAM = NULL, BPPARAM = NULL) {
  refuse_dots(...)
  found <- gpuSvd(x, min(check_whole(rank, 1), dim(x)), center %or% FALSE, scale %or% FALSE)
  labelled <- function(vectors, names) {
    `dimnames<-`(as.matrix(vectors), list(names, sprintf("PC%d", seq_along(found$d))))
  }
  result <- list(sdev = found$d / sqrt(nrow(x) - 1))
  if (check_flag(get.rotation)) result$rotation <- labelled(found$v, colnames(x))
  if (check_flag(get.pcs)) result$x <- labelled(by_line(found$u, "*", found$d, 2L), rownames(x))
  result
}

join_bioc_singular <- function() {
  for (class in c("deviceMatrix", "vclSparseMatrix")) {
    set_foreign_method("BiocSingular", "runPCA", class, function(x, ...) run_pca(x, ...))
  }
}

#' @rawNamespace S3method(SeuratObject::as.sparse, vclSparseMatrix)
as.sparse.vclSparseMatrix <- function(x, ...) host_sparse(as_floating(x))
