#' Matrix products
#'
#' `%*%`, `crossprod()`, `tcrossprod()` and `%o%` take any mix of device and base matrices and
#' vectors, and follow base R in shapes, dimnames, `Inf`, `NaN` and `NA`. No transpose is ever
#' copied. `crossprod(x)`, `tcrossprod(x)` and `t(x) %*% x` do half the work, and their result is
#' exactly symmetric.
#'
#' @section Engines:
#' `options(gpumat.engine =)` is `"auto"` for the fastest, or one of
#' * `"residue"`: exact products of 8-bit integers, on any device. See below.
#' * `"tensor"`: NVIDIA's tensor cores, from compute capability 8.0. Floats are split in two
#'   halves, which keeps float's accuracy.
#' * `"tiled"`: a portable kernel, for any device.
#' * `"host"`: R's BLAS, working in place on a CPU device's memory.
#' * `"clblast"`: the CLBlast library, if it is installed. `"auto"` uses it only if [gpuTune()]
#'   found it fastest, and never for symmetric or matrix-vector products.
#'
#' An engine hands input that it would get wrong to `"tiled"`: `"host"` and `"clblast"` do so for
#' `NA` and `NaN`, the first for `Inf` too, and `"tensor"` for floats that are not zero or between
#' 2e-31 and 9e18 in size.
#'
#' @section Products by residues:
#' Cards multiply 8-bit integers far faster than doubles. The `"residue"` engine scales each row and
#' column to whole numbers, multiplies their remainders by some 14 small moduli (7 in float), and
#' rebuilds each cell from those exact products.
#'
#' * **Accuracy.** Each cell is within a plain loop's bound: `k * u * abs(x) %*% abs(y)`, for `k`
#'   terms and the unit roundoff `u`. A guard checks this first, for each square of 128 x 128 cells.
#'   It gives those that it cannot certify, and all that `Inf`, `NaN` or `NA` reach, to another
#'   engine, which [gpuProfile()] then lists too. Columns of `x` in very different units are the
#'   usual cause.
#' * **Whole numbers** such as genotypes, counts and logicals are multiplied exactly, and several
#'   times faster still. Integer and logical matrices are read as they are stored.
#' * **Memory.** Its workspace is at most an eighth of the [budget][gpuMemory], or 4 MiB. A product
#'   in tiles gives it a quarter.
#' * **When `"auto"` uses it.** On an H100 or H200, where every side is a few thousand. On any other
#'   GPU, a process's first large product of each type checks it against `"tiled"` and times both,
#'   and the faster takes such products from then on. On a CPU device, never.
#'
#' @param x,y,X,Y Device or base matrices or vectors, with at least one on a device.
#' @param ... Must be empty.
#' @return A device matrix: a `vclMatrix` if either operand is of that family, and otherwise a
#'   `gpuMatrix`. It is float if an operand is float and no device operand is double, and otherwise
#'   double. A cell that both `NA` and `NaN` reach is `NA`.
#'
#'   As in gpuR, the inner product of two device vectors by `%*%` is a base 1 x 1 matrix.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(mtcars[c("wt", "hp")])
#' crossprod(x)
#' solve(crossprod(x), crossprod(x, mtcars$mpg))
#' @name products
#' @aliases crossprod tcrossprod %o%
#' @include dense-broadcast.R
NULL

# C++ calls the next two, and only when it must, because small products are short of time.
check_engine <- function(engine, name) {
  check_choice(engine, c("auto", cpp_engines(0L)), name = name)
}

label_product <- function(result, op, x, y) with_labels(result, product_labels(result, op, x, y))

product_labels <- function(result, op, x, y) {
  labels <- c(
    side_labels(x, if (op == "crossprod") 2L else 1L, if (op == "%*%") nrow(result)),
    side_labels(y, if (op == "tcrossprod") 1L else 2L, if (op != "tcrossprod") ncol(result))
  )
  if (any(lengths(labels))) labels
}

# One side of the result's dimnames. A one-dimensional array names it only if it has that `extent`.
side_labels <- function(x, side, extent) {
  dimnames <- dimnames(x)
  if (length(dimnames) == 2L) {
    dimnames[side]
  } else if (length(dimnames) == 1L && identical(length(dimnames[[1L]]), extent)) {
    dimnames
  } else {
    list(NULL)
  }
}

#' @export
product.deviceArray <- function(op, x, y) cpp_product(op, x, y) %or% with_matrix_class(op, x, y)

# Its shortcut saves a fifth of a small product's time.
declare_product <- function(op, definition, right, ...) {
  declare(op, definition, 2L, c("dense", "sparse", "cluster", "complex"), ..., shortcut = bquote(
    if (isS4(x) || isS4(y)) .Call(`_gpumat_cpp_product`, .(op), x, .(right))
  ))
}

declare_product("%*%", function(x, y) product("%*%", x, y), quote(y))

local({
  across <- function(op, x, y = NULL) product(op, x, y %or% x)
  declare_product("crossprod", across, quote(if (is.null(y)) x else y))
  declare_product("tcrossprod", across, quote(if (is.null(y)) x else y), recalls = 2)
})

set_method("%*%", c("deviceVector", "deviceVector"), function(x, y) {
  result <- cpp_product("%*%", x, y) %or% (to_base(x) %*% to_base(y))
  if (length(x) == length(y)) to_base(result) else result
})

declare("%o%", function(X, Y) {
  x <- any_operand(X, "X")
  y <- any_operand(Y, "Y")
  if (length(dim(x)) <= 1L && length(dim(y)) <= 1L) {
    labels <- lapply(list(x, y), function(side) dimnames(side) %or% list(names(side)))
    with_labels(cpp_product("tcrossprod", x, y), do.call(c, labels))
  }
}, 2L, c("dense", "complex"), recalls = 2, on_host = list(cells = all_pairs))
