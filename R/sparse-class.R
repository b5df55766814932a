#' Sparse matrices
#'
#' `vclSparseMatrix()` keeps a matrix's entries on the device, in compressed rows. The Matrix
#' package is the specification for what follows.
#'
#' | Work | Result |
#' |---|---|
#' | `%*%`, `crossprod()`, `tcrossprod()` | sparse if both operands are, and otherwise dense |
#' | `t()`, `x[i, j]`, `x[i]`, `dimnames<-` | sparse. What drops to a vector is a base vector |
#' | `cbind()`, `rbind()`, `x[mask] <- number`, `diag<-`, [drop0()] | sparse |
#' | operators, [Math], `round()`, `is.na()` | sparse if zeros stay zero, and otherwise dense |
#' | `sweep()` by `*` or `/` | sparse. A line whose zeros become `NaN` or `NA` is stored in full |
#' | `rowSums()`, `colSums()`, `rowMeans()`, `colMeans()`, `diag()` | [plain][results] |
#' | `colVars()`, `rowMaxs()` and [their relatives][rowMins], `colMedians()`, `colMads()` | plain |
#' | `apply()` with a [reduction][reductions], `median`, `mad` or `quantile` | base R's |
#' | `rowsum()`, `colQuantiles()`, `colRanks()`, and those for rows | a `vclMatrix` |
#' | `cov()`, `cor()` | a `vclMatrix`. `x` stays sparse unless `use` must drop rows |
#' | Matrix's `triu()`, `tril()` and `band()` | sparse |
#' | `sum()`, `mean()`, `sd()`, `norm()`, `which()` and the rest of [Summary] | base R's |
#' | `as(x, "dgCMatrix")`, `as.matrix()`, `as.numeric()`, `x[]` | on the host |
#' | `summary()` | Matrix's data frame of triplets |
#' | `solve()` | see [gpuSolve()] |
#'
#' A sparse matrix of the Matrix package may be the other operand, also of a dense device matrix in
#' a product. A zero that is not stored takes no part in a product, or in `*` of two sparse
#' matrices, even beside `NA`.
#'
#' @section Ranks:
#' Only the entries are sorted, since a line's zeros are one tie. Ranks fill a dense matrix all the
#' same. With the further argument `fromZero = TRUE`, `rowRanks()` and `colRanks()` give each rank
#' less that of a zero in its line, which is a sparse matrix. Tests and correlations of ranks do not
#' mind that shift: see `vignette("cells", "gpumat")`. Ties that go `"first"`, `"last"` or at random
#' need a dense host copy.
#'
#' @section Any size:
#' A matrix with more entries than a 32nd of the [budget][gpuMemory]'s bytes, or than 2^29, is held
#' as bands of rows that have about as many entries each. They come to the device in turn, and
#' wait in the host's memory if it is full. So all of the above works beyond the budget and beyond
#' 2^31 entries, as do [gpuSvd()] and `prcomp()`. Only `solve()` and Matrix's own classes need the
#' matrix in one piece, of fewer than 2^31 entries.
#'
#' @section Memory:
#' A dense result that cannot be held is a `gpumat_memory_error`. A product makes an operand dense
#' if a quarter of its cells are stored and there is room, which [gpuProfile()] shows as
#' `"to dense"`.
#'
#' A matrix remembers its transpose once a product or `colSums()` has needed it, which doubles its
#' memory.
#'
#' The Matrix package does other assignments on the host, and `kronecker()`, `determinant()`,
#' `chol()` and `diff()`, and work for which not even one band fits. Any other function gets a dense
#' [host copy][fallback]. Give `as(x, "CsparseMatrix")` to a package that refuses the class.
#'
#' @param x Any of the Matrix package's matrices, a base matrix, or a device matrix. Or a
#'   `DelayedArray`, such as HDF5Array's `TENxMatrix()` and `H5ADMatrix()` give, which is read a
#'   block at a time. Or a list of any of those, to be joined.
#' @param type `"double"`, `"float"` or `"logical"`. `NULL` is as in [vclMatrix()], except that
#'   integers count as doubles.
#' @param ctx_id A context, as in [vclMatrix()].
#' @param bind How to join a list: `"cbind"`, `"rbind"`, or `NULL` for the only one that its
#'   matrices allow. The side that they share must have the same names in all that name it.
#' @slot starts,columns,values Device vectors: the first entry of each row and then the number of
#'   entries, and each entry's column and value. Both count from 0. An object whose slots disagree
#'   is refused with a `gpumat_format_error`. They are empty in a matrix that is held in bands,
#'   whose subclass has a list of those as its slot `bands`.
#' @slot Dim,Dimnames As in the Matrix package.
#' @slot .pattern What has been worked out about the entries' places. It is not saved.
#' @return A `vclSparseMatrix`.
#' @examplesIf nrow(listContexts()) > 0 && requireNamespace("Matrix", quietly = TRUE)
#' data(KNex, package = "Matrix")
#' x <- vclSparseMatrix(KNex$mm, type = "float")
#' x
#' crossprod(x)
#' head(crossprod(x, KNex$y))
#' @aliases vclSparseMatrix-class
#' @exportClass vclSparseMatrix vclBandedSparseMatrix
#' @include dense-classes.R
#' @export
vclSparseMatrix <- function(x, type = NULL, ctx_id = NULL, bind = NULL) {
  if (is_list_of_parts(x)) {
    return(sparse_from_list(x, type, ctx_id, bind))
  }
  if (!is_any_sparse(x) && !is_delayed(x)) x <- as_column_matrix(as_operand(x, "x"))
  values <- if (is_sparse(x) || is_device(x)) values_of(x) else sample_value(x)
  context <- context_for(values, ctx_id)
  if (is.null(type) && typeof(values) == "integer") values <- double()
  type <- check_choice(resolve_type(type, values), c("double", "float", "logical"), "type", "type")
  with_dimnames(sparse_from(x, type, context), dimnames(x))
}

setClass("vclSparseMatrix",
  contains = "gpumatObject",
  slots = c(
    starts = "deviceVector", columns = "deviceVector", values = "deviceVector", Dim = "integer",
    Dimnames = "list", .pattern = "externalptr"
  ),
  prototype = list(Dimnames = list(NULL, NULL))
)

# C++ calls this once, and copies the answer.
new_sparse_prototype <- function() new("vclSparseMatrix")

is_host_sparse <- function(x) isS4(x) && !is_ours(x) && is(x, "sparseMatrix")

is_any_sparse <- function(x) is_sparse(x) || is_host_sparse(x)

# A dense object of its type, on its device. That holds its numbers, unless they are in bands.
values_of <- function(x) {
  switch(kind_of(x),
    sparse = x@values,
    qr = x$qr,
    x
  )
}

# A list of the dense objects that hold its numbers.
value_holders <- function(x) if (is_sparse(x)) entry_vectors(x) else list(values_of(x))

with_dimnames <- function(x, dimnames) {
  attr(x, "Dimnames") <- if (length(dimnames) == 2L) dimnames else list(NULL, NULL)
  x
}

# The same pattern and names, for a matrix in one piece.
with_values <- function(x, values) with_dimnames(cpp_with_values(x, values), x@Dimnames)

# For `code` that makes a dense copy, which is often what another package does with a class that it
# does not know.
advising_sparse_copy <- function(code) {
  withCallingHandlers(code, gpumat_memory_error = function(error) {
    advice <- 'That is a dense copy of a sparse matrix. as(x, "CsparseMatrix") gives a sparse one.'
    error$message <- paste(conditionMessage(error), advice)
    stop(error)
  })
}

# A device matrix, if there is room for one.
dense_of <- function(x) {
  advising_sparse_copy({
    if (is_banded(x)) cpp_check_possible(x@values, nrow(x), ncol(x))
    with_labels(end_to_end(lapply(stored_bands(x), cpp_to_dense)), x@Dimnames)
  })
}

sparse_fallback <- function(op, operands, f = op) {
  by_matrix_package(op, operands, "no method", f = f)
}
