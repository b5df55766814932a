#' Sparse matrices
#'
#' `vclSparseMatrix()` keeps a matrix's entries on the device, in compressed rows. The Matrix
#' package is the specification for what follows.
#'
#' | Work | Result |
#' |---|---|
#' | `%*%`, `crossprod()`, `tcrossprod()` | sparse if both operands are, and otherwise dense |
#' | `t()`, `x[i, j]`, `dimnames<-` | sparse. What drops to a vector is a base vector |
#' | operators, [Math], `round()`, `is.na()` | sparse if zeros stay zero, and otherwise dense |
#' | `rowSums()`, `colSums()`, `rowMeans()`, `colMeans()`, `diag()` | [plain][results] |
#' | `colVars()`, `rowMaxs()` and [their relatives][rowMins] | plain |
#' | `cov()`, `cor()` | a `vclMatrix`. `x` stays sparse unless `use` must drop rows |
#' | Matrix's `triu()`, `tril()` and `band()` | sparse |
#' | `sum()`, `mean()`, `sd()`, `norm()`, `which()` and the rest of [Summary] | base R's |
#' | `as(x, "dgCMatrix")`, `as.matrix()`, `as.numeric()`, `x[]` | on the host |
#' | `solve()` | see [gpuSolve()] |
#'
#' A sparse matrix of the Matrix package may be the other operand, also of a dense device matrix in
#' a product. A zero that is not stored takes no part in a product, or in `*` of two sparse
#' matrices, even beside `NA`.
#'
#' @section Memory:
#' Nothing becomes dense unless it fits the [budget][gpuMemory]. A dense result that does not is a
#' `gpumat_memory_error`. A product makes an operand dense if a quarter of its cells are stored and
#' there is room, which [gpuProfile()] shows as `"to dense"`.
#'
#' A matrix remembers its transpose once a product or `colSums()` has needed it, which doubles its
#' memory.
#'
#' Work that does not fit goes to the Matrix package on the host, and so do `[<-`, `x[i]`,
#' `cbind()`, `rbind()`, `kronecker()`, `determinant()`, `chol()`, `diag<-` and `diff()`. Any other
#' function gets a dense [host copy][fallback].
#'
#' @param x Any of the Matrix package's matrices, a base matrix, or a device matrix. It may have up
#'   to 2^31 - 2 entries.
#' @param type `"double"`, `"float"` or `"logical"`. `NULL` is as in [vclMatrix()], except that
#'   integers count as doubles.
#' @param ctx_id A context, as in [vclMatrix()].
#' @slot starts,columns,values Device vectors: the first entry of each row and then the number of
#'   entries, and each entry's column and value. Both count from 0. An object whose slots disagree
#'   is refused with a `gpumat_format_error`.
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
#' @exportClass vclSparseMatrix
#' @include dense-classes.R
#' @export
vclSparseMatrix <- function(x, type = NULL, ctx_id = NULL) {
  if (!is_any_sparse(x)) x <- as_column_matrix(as_operand(x, "x"))
  values <- if (is_sparse(x) || is_device(x)) values_of(x) else sample_value(x)
  context <- context_for(values, ctx_id)
  if (is.null(type) && typeof(values) == "integer") values <- double()
  type <- check_choice(resolve_type(type, values), c("double", "float", "logical"), "type", "type")
  rows <- if (is_device(x)) {
    cpp_to_sparse(x) %or% rows_of_dense(download(x))
  } else if (is_sparse(x)) {
    x
  } else if (is_host_sparse(x)) {
    rows_of_host_sparse(x)
  } else {
    rows_of_dense(x)
  }
  with_dimnames(place_rows(rows, type, context), dimnames(x))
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

# The dense object that holds its numbers.
values_of <- function(x) {
  switch(kind_of(x),
    sparse = x@values,
    qr = x$qr,
    x
  )
}

with_dimnames <- function(x, dimnames) {
  attr(x, "Dimnames") <- if (length(dimnames) == 2L) dimnames else list(NULL, NULL)
  x
}

# The same pattern and names.
with_values <- function(x, values) with_dimnames(cpp_with_values(x, values), x@Dimnames)

# An empty vector of the type of a base or Matrix object's values.
sample_value <- function(x) {
  if (!isS4(x)) vector(typeof(x)) else if (is(x, "dMatrix")) double() else logical()
}

# `rows` is one of our sparse matrices, or a list of its first four slots as base vectors.
place_rows <- function(rows, type, context) {
  part <- function(name) if (isS4(rows)) slot(rows, name) else rows[[name]]
  on_device <- function(name, type) make_vector(part(name), NULL, type, "vcl", context)
  values <- on_device("values", type)
  if (isS4(rows) && cpp_context(rows@starts) == context) {
    return(cpp_with_values(rows, values))
  }
  starts <- on_device("starts", "integer")
  cpp_new_sparse(starts, on_device("columns", "integer"), values, part("Dim"))
}

rows_of_dense <- function(x) {
  cells <- which(x != 0 | is.na(x), useNames = FALSE) - 1
  cells <- cells[order(cells %% nrow(x))]
  list(
    starts = c(0L, cumsum(tabulate(cells %% nrow(x) + 1, nrow(x)))),
    columns = as.integer(cells %/% nrow(x)), values = x[cells + 1], Dim = dim(x)
  )
}

rows_of_host_sparse <- function(x) {
  # Matrix's own code trusts the slots too.
  classify_errors(validObject(x), "format")
  x <- as(as(x, "generalMatrix"), "RsparseMatrix")
  values <- if (.hasSlot(x, "x")) x@x else rep(TRUE, length(x@j))
  list(starts = x@p, columns = x@j, values = values, Dim = dim(x))
}

# A device matrix, if there is room for one.
dense_of <- function(x) with_labels(cpp_to_dense(x), x@Dimnames)
