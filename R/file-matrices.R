#' Matrices in files
#'
#' `gpuFileMatrix()` opens a file of bare cells in column-major order, as [writeBin()] makes of a
#' matrix. The result is a `gpuMatrix` whose cells stay in the file, so it may be larger than the
#' host's memory. `gpuWrite()` makes such a file of any matrix or expression.
#'
#' @section What streams:
#' Subsets of rows and columns, `cbind()`, `rbind()`, `t()`, element-wise work, [reductions],
#' `scale()`, products, `cov()`, Pearson's `cor()`, [gpuSvd()], [gpuGlmFit()] and [gpuKmeans()] take
#' a few tiles at a time, and the host holds only their results. A subset or an expression that is
#' over a quarter of the [budget][gpuMemoryLimit] is not made at all: each use computes it again
#' from the file. To pay for it once, give it to `gpuWrite()` or [gpumat::deepcopy()]. Do that to
#' rows that are out of order, as in `x[match(ids, rownames(x)), ]`, since `crossprod()` of them
#' takes many passes.
#'
#' A file of up to three quarters of the budget is read once, and stays on the device until the room
#' is needed. Bytes and genotypes cross the bus, and stay, as small as the file has them.
#'
#' All other work needs the whole matrix in memory: `qr()`, [sorting] and all that is built on it,
#' `x[i, j] <- value`, another package's code, and a chain of hundreds of steps. It is a
#' `gpumat_memory_error` at once if the host has no room. Assignment never changes the file.
#'
#' @section Other packages' matrices:
#' [gpuMatrix()] and [vclMatrix()] open bigstatsr's `FBM` and bigmemory's file-backed `big.matrix`
#' in the same way, and take a `raw` matrix as integers from 0 to 255.
#'
#' @section When the file changes:
#' A file that is missing, has the wrong size, or has another size or time of change than when it
#' was opened, is a `gpumat_file_error`, and so is a full disk. Writes through a memory map, as
#' those two packages make them, may not change that time at once, so open the matrix after them.
#'
#' @param path The file.
#' @param nrow,ncol Its dimensions.
#' @param type What a cell is: `"double"`, `"float"`, `"integer"`, or `"raw"` (also `"bytes"`) for a
#'   byte, which becomes an integer. They are little-endian.
#' @param offset How many bytes come before the first cell. None may follow the last.
#' @param x A matrix or vector, on a device or not. Its cells are written in its own type, and
#'   logicals and bytes as integers. The file appears whole or not at all, in place of any that was
#'   there.
#' @return A `gpuMatrix`. That of `gpuWrite()` has the dimnames of `x`, which the file lacks.
#' @seealso [gpuBedMatrix()], and [saving], which stores only where the file is.
#' @examplesIf nrow(listContexts()) > 0
#' path <- tempfile()
#' writeBin(c(volcano), path, size = 4)
#' x <- gpuFileMatrix(path, nrow(volcano), ncol(volcano), "float")
#' crossprod(scale(x[, 1:3]))
#' gpuWrite(x - min(x), tempfile())
#' @export
gpuFileMatrix <- function(path, nrow, ncol, type = "double", offset = 0) {
  if (identical(type, "bytes")) type <- "raw"
  encoding <- encodings[[check_choice(type, c("double", "float", "integer", "raw"), "type")]]
  shape <- c(check_whole(nrow), check_whole(ncol))
  file_matrix(path, shape, encoding, check_whole(offset, 0, max_length))
}

#' @rdname gpuFileMatrix
#' @export
gpuWrite <- function(x, path) {
  path <- full_path(path)
  if (file.exists(path) && file.access(path, 2L) != 0L) {
    abort("file", 'Cannot write "%s": it is read-only.', path)
  }
  x <- as_column_matrix(as_data(x, "x"))
  if (!is_device(x)) x <- gpuMatrix(x, type = typeof(x))
  cpp_write_matrix(x, path, tempfile(".gpumat-", dirname(path)))
  with_labels(file_matrix(path, dim(x), list(type = typeof(x)), 0, cpp_context(x)), labels_of(x))
}

# The `type` of the values. A code of so many `bits` stands for that value of `table`, or for
# itself.
encodings <- list(
  double = list(type = "double"), float = list(type = "float"), integer = list(type = "integer"),
  raw = list(type = "integer", bits = 8)
)

full_path <- function(path, name = "path") {
  if (!is.character(path) || length(path) != 1L || is.na(path) || grepl("(^|/)$", path)) {
    abort("argument", "`%s` must be the name of a file, not %s.", name, describe(path))
  }
  if (!file.exists(path)) {
    return(file.path(normalizePath(dirname(path), mustWork = FALSE), basename(path)))
  }
  normalizePath(path)
}

# `whose` says where the shape comes from.
file_matrix <- function(path, shape, encoding, offset = 0, context = NULL, whose = "") {
  path <- full_path(path)
  stamp <- cpp_file_stamp(path)
  bits <- encoding$bits %or% (8 * cpp_type_bytes(encoding$type))
  wanted <- offset + ceiling(shape[1L] * bits / 8) * shape[2L]
  if (stamp[1L] != wanted) {
    abort(
      "file", '"%s" has the wrong size: %.0f bytes, where %s cells%s of %.0f bits need %.0f.',
      path, stamp[1L], format_extents(shape), whose, bits, wanted
    )
  }
  location <- list(
    path = path, stamp = stamp, offset = offset, extents = shape, type = encoding$type,
    bits = encoding$bits %or% 0, table = encoding$table
  )
  cpp_file_matrix(location, open_context(context))
}

# The result of `f` for each of some bands of rows, which fit the budget.
for_each_band <- function(x, f) {
  cells <- gpuMemoryLimit(ctx_id = cpp_context(x)) / 16 / cpp_type_bytes(typeof(x))
  height <- max(2 * ncol(x), min(cells, 2^27) %/% ncol(x))
  starts <- seq(0, nrow(x) - 1, by = height)
  advance <- local_progress(length(starts))
  lapply(starts, function(skipped) {
    advance()
    f(function(v) rows_after(v, skipped, min(height, nrow(x) - skipped)))
  })
}
