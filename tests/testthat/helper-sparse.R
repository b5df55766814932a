# The Matrix package is the oracle for sparse matrices.

# Whole numbers in about this share of the cells.
patchy <- function(rows, cols, share = 0.15) whole(rows, cols) * (runif(rows * cols) < share)

as_csc <- function(x) as(as(Matrix::Matrix(x, sparse = TRUE), "generalMatrix"), "CsparseMatrix")

matrix_data <- function(name) get(data(list = name, package = "Matrix", envir = environment()))

laplacian <- function(side) {
  line <- Matrix::bandSparse(side, k = -1:1, diagonals = lapply(c(-1, 2, -1), rep, side))
  unit <- Matrix::Diagonal(side)
  as_csc(Matrix::kronecker(line, unit) + Matrix::kronecker(unit, line))
}

# Values and names, and whether a matrix is sparse. Matrix keeps a product with a vector dense too.
plain_form <- function(x) {
  if (is.list(x)) {
    return(lapply(x, plain_form))
  }
  if (length(dim(x)) != 2L) {
    return(x[])
  }
  for (band in if (is_sparse(x)) stored_bands(x)) {
    cpp_check_sparse(`attr<-`(band, ".pattern", new("externalptr")))
  }
  cells <- as.matrix(x)
  dimnames(cells) <- if (any(lengths(dimnames(cells)))) unname(dimnames(cells))
  list(cells = cells, is_sparse = is_any_sparse(x))
}

# Each line gives the same on our objects as on Matrix's. Names in capitals are moved to the device.
expect_lines_like_matrix <- function(data, block, types = c("double", "float")) {
  scope <- list2env(data, parent = asNamespace("Matrix"))
  moved <- grep("^[A-Z]", names(data))
  problems <- character()
  for (type in device_types(types)) {
    ours <- list2env(data, parent = globalenv())
    list2env(envir = ours, lapply(data[moved], function(x) {
      if (isS4(x)) vclSparseMatrix(x, if (is(x, "dMatrix")) type) else wrap(x, "vcl", type)
    }))
    for (code in as.list(substitute(block))[-1L]) {
      want <- plain_form(eval(code, scope))
      got <- tryCatch(plain_form(eval(code, ours)), error = identity)
      found <- differences(got, want, 10 * tolerance_for(type))
      problems <- c(problems, sprintf("%s [%s]: %s", deparse1(code), type, found))
    }
  }
  expect(length(problems) == 0L, paste(problems, collapse = "\n"))
}

# Cuts sparse matrices as a small budget would, without the collections that such a budget costs.
local_bands <- function(limit, frame = parent.frame()) {
  real <- band_limit
  withr::defer(utils::assignInNamespace("band_limit", real, "gpumat"), frame)
  utils::assignInNamespace("band_limit", function(where) limit, "gpumat")
}
