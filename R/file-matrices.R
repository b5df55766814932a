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
#' Subsets of subsets merge, also across `t()`, joins and element-wise steps, so a loop may drop a
#' row or column at each turn. A subset cannot merge if it has `NA` subscripts or reorders the parts
#' of a join, or across a change of `dim` or a step with a whole matrix that is in memory.
#'
#' A file of up to three quarters of the budget is read once, and stays on the device until the room
#' is needed. Bytes and genotypes cross the bus, and stay, as small as the file has them.
#'
#' All other work needs the whole matrix in memory: `qr()`, [sorting] and all that is built on it,
#' `x[i, j] <- value`, another package's code, a chain of hundreds of steps, and one of three
#' subsets that cannot merge. It is a `gpumat_memory_error` at once if the host has no room.
#' Assignment never changes the file.
#'
#' @section When the file changes:
#' An object keeps the file that it opened, whatever later replaces or removes that path. So
#' `gpuWrite(x * 2, path)` leaves `x` as it was, even if `x` came from `path`. The old file's space
#' on the disk comes back once R has collected its last object. Each file takes one descriptor, and
#' gpumat raises the soft limit on those (`ulimit -n`) if they run out.
#'
#' A file that is written to in place, as by [writeBin()], has another size or time of change. Using
#' its objects is then a `gpumat_file_error`. So is a missing file, a wrong size and a full disk.
#'
#' @section Other packages' matrices:
#' [gpuMatrix()] and [vclMatrix()] take a `raw` matrix as integers from 0 to 255. They also take
#' bigstatsr's `FBM` and bigmemory's `big.matrix`, with the values that it has at that moment. After
#' writing to one, call them again.
#'
#' On Linux's ext4, XFS and Btrfs they open its backing file, so a later write makes the object an
#' error. Other systems may not record such writes, so there the cells are first copied to a file in
#' [tempdir()]. So are those of a matrix whose file has been removed, or has the name of another
#' one's. To spare that copy for a file that nothing writes to, open it with `gpuFileMatrix()`.
#'
#' @param path The file.
#' @param nrow,ncol Its dimensions.
#' @param type What a cell is: `"double"`, `"float"`, `"integer"`, or `"raw"` (also `"bytes"`) for a
#'   byte, which becomes an integer. They are little-endian.
#' @param offset How many bytes come before the first cell. None may follow the last.
#' @param x A matrix or vector, on a device or not. Its cells are written in its own type, and
#'   logicals and bytes as integers. The file appears whole or not at all, in place of any that was
#'   there and with its permissions. A symbolic link is followed.
#' @return A `gpuMatrix`. That of `gpuWrite()` has the dimnames of `x`, which the file lacks.
#' @seealso [gpuBedMatrix()], and [saving] for what is stored of such a matrix.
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
  cells <- cells_in_file(dim(x), list(type = typeof(x)))
  with_labels(cpp_write_matrix(x, path, tempfile(".gpumat-", dirname(path)), cells), labels_of(x))
}

# The `type` of the values. A code of so many `bits` stands for that value of `table`, or for
# itself.
encodings <- list(
  double = list(type = "double"), float = list(type = "float"), integer = list(type = "integer"),
  raw = list(type = "integer", bits = 8)
)

bits_of <- function(encoding) encoding$bits %or% (8 * cpp_type_bytes(encoding$type))

# These fields are saved as they are: see ?saving.
cells_in_file <- function(shape, encoding, offset = 0) {
  list(
    offset = offset, extents = shape, type = encoding$type, bits = encoding$bits %or% 0,
    table = encoding$table
  )
}

# `whose` says where the shape comes from.
file_matrix <- function(path, shape, encoding, offset = 0, context = NULL, whose = "") {
  path <- full_path(path)
  check_size <- function(size) {
    wanted <- offset + ceiling(shape[1L] * bits_of(encoding) / 8) * shape[2L]
    if (size != wanted) {
      abort(
        "file", '"%s" has the wrong size: %.0f bytes, where %s cells%s of %.0f bits need %.0f.',
        path, size, format_extents(shape), whose, bits_of(encoding), wanted
      )
    }
  }
  cpp_file_matrix(path, cells_in_file(shape, encoding, offset), check_size, open_context(context))
}

# The result of `f` for each of some bands of rows, which fit the budget.
for_each_band <- function(x, f) {
  cells <- gpuMemoryLimit(ctx_id = cpp_context(x)) / 16 / cpp_type_bytes(typeof(x))
  height <- max(2 * ncol(x), min(cells, 2^27) %/% ncol(x))
  starts <- seq(0, nrow(x) - 1, by = height)
  advance <- local_progress("working through the rows", length(starts))
  lapply(starts, function(skipped) {
    advance()
    f(function(v) rows_after(v, skipped, min(height, nrow(x) - skipped)))
  })
}
