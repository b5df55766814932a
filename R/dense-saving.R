#' Saving and sending device objects
#'
#' `saveRDS()`, `save()`, `save.image()`, knitr's cache, callr and the clusters of the parallel
#' package carry device objects like any other, with no extra call. Floats take four bytes each.
#'
#' A loaded object waits on the host, where it can be printed, read and saved again without a
#' device. It joins the current context when it is first computed with; its slots still name the
#' device that it was made on.
#'
#' Loading one loads gpumat but does not attach it. So code that runs in another process needs
#' `library(gpumat)` there as it does here, or base R's `colSums()` and the like will be found.
#'
#' A [view][block] is saved with all of its parent, and those that are saved together share memory
#' again when loaded. To send only a view's cells, send `deepcopy()` of it.
#'
#' @section Matrices in files:
#' A [matrix in a file][gpuFileMatrix] is saved with its cells, like any other, unless all of these
#' hold. Then only a reference to the file is saved.
#'
#' - Its cells would take over 64 MiB. Bytes and genotypes count as four each.
#' - Its path still leads to the file that it opened, and is outside [tempdir()].
#' - It is the file's matrix, `t()` of that, or a range of its rows and columns that
#'   [streams][gpuFileMatrix]. For any other subset or expression, save `gpuWrite()` of it.
#'
#' To save the cells all the same, save `deepcopy()` of it.
#'
#' The first reference to be saved reads the whole file, for a digest. The loaded object opens the
#' file when it is first used, and needs a device even to be printed. It takes a copy of the file
#' too, once it has read that and found the same digest. Any other file is a `gpumat_file_error`.
#' If the file has moved, [gpuRelink()] says where to.
#'
#' An object whose file has been written to in place is saved without its data, with a warning.
#'
#' @section Forking:
#' OpenCL drivers hang in a forked process. So in a worker of `mclapply()`, using a device is an
#' error if the parent has used one or listed them. Use `parallel::makeCluster()` instead.
#'
#' @section The stored form:
#' In format 2, a dense object is an ALTREP vector whose state is a list of its `length` and its
#' `address`, the external pointer. In format 1 it is an S4 object with that pointer as a slot.
#' Dimnames and other attributes are saved on the object, as usual. In both, the pointer protects a
#' list with these fields:
#'
#' | Field | Holds |
#' |---|---|
#' | `version` | the format: `2L` or `1L` |
#' | `extents` | a matrix's dimensions, or a vector's length |
#' | `strides`, `offset` | where the cells lie in `bytes`, in elements counted from 0 |
#' | `checksum` | see below |
#' | `type`, `family` | as `typeof()` gives it, and `"gpu"` or `"vcl"` |
#' | `bytes` | a raw vector of little-endian numbers or parts: 8 bytes for a double, or else 4 |
#'
#' A view or its parent has `anchor` in place of the last three: another such pointer, which stands
#' for the parent. An object with no data has only `version`, and `gone`: `"released"`, `"lost"` or
#' `"changed"`. A reference has `file` in place of the last three, which is a list of:
#'
#' | Field | Holds |
#' |---|---|
#' | `path`, `stamp` | where it is; its size, and the seconds and nanoseconds of its last change |
#' | `offset`, `extents`, `type` | where its cells start, in bytes, and what they are |
#' | `bits`, `table` | the size of a code, or 0 for plain cells; any table of the codes' values |
#' | `digest` | a 64-bit hash of the file. Without one, the `stamp` must match |
#' | `incarnation` | the file's number and time of status. If these match too, it is not read |
#'
#' A [sparse matrix][vclSparseMatrix] is saved as its slots, each vector in this form. They are
#' checked against each other when it is next used. One in bands has a list of such matrices.
#'
#' The checksum is Fletcher's two sums modulo 2^64, in hexadecimal and joined by `-`. They run over
#' the 32-bit words of `bytes`, and then the rows, the columns (1 for a vector), the strides and the
#' offset.
#'
#' Using an object whose list is damaged or of a later version is a `gpumat_format_error`.
#'
#' R's serialization version 2 stores the plain values, with floats in eight bytes, and parts a view
#' from its parent.
#'
#' @section Objects of format 1:
#' They open whole and compute. But they are not R vectors, so give other code `x[]` or
#' `vclMatrix(x)`. Results made from them are of the current format.
#' @examplesIf nrow(listContexts()) > 0
#' file <- tempfile()
#' saveRDS(vclMatrix(volcano, type = "float"), file)
#' x <- readRDS(file)
#' sum(x)
#' @name saving
NULL

#' Point a loaded matrix at its moved file
#'
#' A large [matrix in a file][gpuFileMatrix] is [saved][saving] as a reference to that file. If the
#' file has moved since, this gives the loaded object its new path. The object changes in place, so
#' it may be part of a list or a model. Save it again to keep the new path.
#'
#' @param x A loaded object. One that holds its cells, or has found its file, is left as it is.
#' @param path The file, or a copy of it. One with other contents is a `gpumat_file_error`. For
#'   genotypes, it is the `.bed`.
#' @return `x`, invisibly.
#' @examplesIf nrow(listContexts()) > 0
#' path <- tempfile()
#' saved <- serialize(gpuWrite(volcano, path), NULL)
#' file.rename(path, moved <- tempfile())
#' x <- gpuRelink(unserialize(saved), moved)
#' sum(x)
#' @export
gpuRelink <- function(x, path) {
  if (!is_dense(x)) abort("argument", "`x` must be a device object, not %s.", describe(x))
  cpp_relink(x, full_path(path))
  invisible(x)
}
