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
#' Of a [matrix in a file][gpuFileMatrix], only where the file is gets saved. It loads as long as
#' that file is there and unchanged, and needs a device even to be printed. To save the cells, save
#' `deepcopy()` of it. A subset or an expression of one is saved with its cells, unless it is `t()`
#' or a large range of rows and columns. If those have yet to be read from a file that has since
#' changed or gone, saving is a `gpumat_file_error` until the object is removed.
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
#' for the parent. A matrix in a file has `file` there, a list of its `path`; its `stamp` (size, and
#' seconds and nanoseconds of last change); the `offset`, `extents` and `type` of its cells; and, if
#' those are codes, their `bits` (otherwise 0) and any `table` of their values.
#' An object with no data has only `version`, and `gone`: `"released"` or `"lost"`.
#'
#' A [sparse matrix][vclSparseMatrix] is saved as its slots, each vector in this form. They are
#' checked against each other when it is next used.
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
#' They open and work as they always did. But they are not R vectors, so other packages' code
#' cannot read them, and serialization version 2 drops their values. Results made from them are of
#' format 2, and so is `vclMatrix(x)` or `deepcopy(x)`. Loading one attaches `gpumat:format-1`,
#' which lets `match()`, `pt()` and the other functions of [fallback] take it.
#' @examplesIf nrow(listContexts()) > 0
#' file <- tempfile()
#' saveRDS(vclMatrix(volcano, type = "float"), file)
#' x <- readRDS(file)
#' sum(x)
#' @name saving
NULL
