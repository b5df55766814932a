# What a sparse matrix is made from: base R's and Matrix's matrices, lists of them, and a
# DelayedArray. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

is_delayed <- function(x) isS4(x) && is(x, "DelayedArray")

# An empty vector of the type of a base, Matrix or delayed object's values.
sample_value <- function(x) {
  if (is_delayed(x)) {
    if (length(dim(x)) != 2L) abort("shape", "`x` has %d dimensions, and not 2.", length(dim(x)))
    return(host_data(vector(DelayedArray::type(x)), "x"))
  }
  if (!isS4(x)) vector(typeof(x)) else if (is(x, "dMatrix")) double() else logical()
}

# `x` as a sparse matrix of that type and context. It may lack its names.
sparse_from <- function(x, type, context) {
  if (is_device(x)) x <- cpp_to_sparse(x) %or% download(x)
  if (is_sparse(x)) {
    from_bands(lapply(stored_bands(x), place_rows, type, context))
  } else if (is_delayed(x)) {
    sparse_from_blocks(x, type, context)
  } else if (is_host_sparse(x)) {
    sparse_from_matrix_class(x, type, context)
  } else {
    place_in_bands(rows_of_dense(x), type, context)
  }
}

# `rows` is a sparse matrix in one piece, or a list of its first four slots as base vectors.
place_rows <- function(rows, type, context) {
  part <- function(name) if (isS4(rows)) slot(rows, name) else rows[[name]]
  placed <- function(name, type, family) make_vector(part(name), NULL, type, family, context)
  values <- placed("values", type, "vcl")
  if (isS4(rows) && cpp_context(rows@starts) == context) {
    return(cpp_with_values(rows, values))
  }
  pattern <- lapply(c("starts", "columns"), placed, "integer", "gpu")
  cpp_new_sparse(pattern[[1L]], pattern[[2L]], values, part("Dim"))
}

# Such a list of any size.
place_in_bands <- function(rows, type, context) {
  cuts <- balanced_rows(diff(rows$starts), band_limit(context))
  if (length(cuts) == 1L) {
    return(place_rows(rows, type, context))
  }
  from_bands(lapply(cuts, function(cut) {
    starts <- rows$starts[c(cut[1L], cut + 1L)]
    entries <- seq.int(starts[1L] + 1, length.out = starts[length(starts)] - starts[1L])
    band <- list(
      starts = starts - starts[1L], columns = rows$columns[entries], values = rows$values[entries],
      Dim = c(length(cut), rows$Dim[2L])
    )
    place_rows(band, type, context)
  }))
}

rows_of_dense <- function(x) {
  cells <- which(x != 0 | is.na(x), useNames = FALSE) - 1
  cells <- cells[order(cells %% nrow(x))]
  list(
    starts = c(0, cumsum(as.double(tabulate(cells %% nrow(x) + 1, nrow(x))))),
    columns = as.integer(cells %/% nrow(x)), values = x[cells + 1], Dim = dim(x)
  )
}

# Compressed columns are the compressed rows of the transpose.
compressed_lines <- function(x) {
  by_column <- is(x, "CsparseMatrix")
  columns <- if (by_column) x@i else x@j
  list(
    starts = x@p, columns = columns, Dim = if (by_column) rev(dim(x)) else dim(x),
    values = if (.hasSlot(x, "x")) x@x else rep(TRUE, length(columns))
  )
}

# From this many entries on, the device turns columns into rows, which spares the host a copy.
least_entries_to_turn <- 2^22

# A large matrix that none of Matrix's code will touch, with nothing left to check but its pattern.
is_ready_to_place <- function(x) {
  if (!class(x) %in% c("dgCMatrix", "dgRMatrix") || length(x@x) < least_entries_to_turn) {
    return(FALSE)
  }
  lines <- compressed_lines(x)
  ends <- c(0L, length(lines$values), length(lines$values), lines$Dim[1L] + 1L)
  identical(c(x@p[c(1L, length(x@p))], length(lines$columns), length(x@p)), ends) &&
    isFALSE(is.unsorted(x@p)) && all(lengths(x@Dimnames) == 0L | lengths(x@Dimnames) == x@Dim)
}

sparse_from_matrix_class <- function(x, type, context) {
  # Matrix's own code trusts the slots too. Its check takes longer than the upload.
  if (!is_ready_to_place(x)) classify_errors(validObject(x), "format")
  x <- as(x, "generalMatrix")
  if (is(x, "CsparseMatrix") && length(x@i) >= least_entries_to_turn) {
    return(t(place_in_bands(compressed_lines(x), type, context)))
  }
  place_in_bands(compressed_lines(as(x, "RsparseMatrix")), type, context)
}

# By columns, as the files of 10x and h5ad hold their cells.
sparse_from_blocks <- function(x, type, context) {
  if (any(dim(x) == 0L)) {
    return(sparse_from(matrix(0, nrow(x), ncol(x)), type, context))
  }
  grid <- DelayedArray::colAutoGrid(x)
  advance <- local_progress("reading blocks", length(grid))
  t(from_bands(lapply(seq_along(grid), function(k) {
    advance()
    block <- DelayedArray::read_block(x, grid[[k]], as.sparse = TRUE)
    place_in_bands(compressed_lines(as(block, "CsparseMatrix")), type, context)
  })))
}

is_list_of_parts <- function(x) is.list(x) && !is.data.frame(x) && is.null(dim(x))

sparse_from_list <- function(parts, type, ctx_id, bind) {
  is_matrix <- vapply(parts, function(part) length(dim(part)) == 2L, NA)
  if (length(parts) == 0L || !all(is_matrix)) {
    abort("type", "A list `x` must hold at least one matrix, and nothing else.")
  }
  op <- binding_for(parts, bind)
  joined_sparse(op, lapply(unname(parts), vclSparseMatrix, type, ctx_id))
}

# "cbind" or "rbind". The side that the parts share must have the same names wherever it has any,
# since files of counts often list their genes in different orders.
binding_for <- function(parts, bind) {
  is_shared <- function(margin) {
    labels <- Filter(length, lapply(parts, function(part) dimnames(part)[[margin]]))
    sizes <- vapply(parts, function(part) dim(part)[margin], 0)
    length(unique(sizes)) == 1L && length(unique(labels)) <= 1L
  }
  asked <- if (is.null(bind)) c("cbind", "rbind") else check_choice(bind, c("cbind", "rbind"))
  possible <- intersect(asked, c("cbind", "rbind")[c(is_shared(1L), is_shared(2L))])
  if (length(possible) == 0L) {
    shapes <- vapply(parts, function(part) format_extents(dim(part)), "")
    text <- "The matrices of `x` must have the same %s, with the same names. They are %s."
    sides <- paste(c(cbind = "rows", rbind = "columns")[asked], collapse = " or ")
    abort("shape", text, sides, toString(shapes, width = 120L))
  }
  if (length(possible) == 2L && length(parts) > 1L) {
    abort("argument", 'The matrices of `x` join either way. Give bind = "cbind" or "rbind".')
  }
  possible[1L]
}
