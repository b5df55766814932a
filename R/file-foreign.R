# Raw matrices, and other packages' matrices in files. See ?gpuFileMatrix.

is_stored <- function(x) {
  if (isS4(x)) inherits(x, c("FBM", "big.matrix")) else is.raw(x) && length(dim(x)) <= 2L
}

stored_matrix <- function(x, ctx_id = NULL) {
  context <- open_context(ctx_id)
  if (is.raw(x)) {
    with_labels(cpp_raw_matrix(x, context), labels_of(x))
  } else if (inherits(x, "FBM")) {
    fbm_matrix(x, context)
  } else {
    big_matrix(x, context)
  }
}

# The least number is NA.
signed_codes <- function(bits) {
  half <- as.integer(2^(bits - 1))
  list(type = "integer", bits = bits, table = c(seq_len(half) - 1L, NA, (1L - half):-1L))
}

# Both packages take the least normal float for NA.
with_float_na <- function(x, type) if (type == "float") fill_where(x, x == 2^-126, NA) else x

fbm_matrix <- function(x, context) {
  type <- names(x$type)
  encoding <- if (inherits(x, "FBM.code256")) {
    list(type = "double", bits = 8, table = as.double(x$code256))
  } else {
    switch(type,
      "unsigned short" = list(type = "integer", bits = 16),
      "unsigned char" = encodings$raw,
      encodings[[type]]
    )
  }
  with_float_na(file_matrix(x$backingfile, c(x$nrow, x$ncol), encoding, 0, context), type)
}

big_matrix <- function(x, context) {
  about <- if (bigmemory::is.filebacked(x)) bigmemory::describe(x)@description
  if (is.null(about) || about$separated) {
    cells <- x[, , drop = FALSE]
    return(if (is.raw(cells)) stored_matrix(cells, context) else cells)
  }
  encoding <- switch(about$type,
    char = signed_codes(8),
    short = signed_codes(16),
    encodings[[about$type]]
  )
  path <- file.path(about$dirname, about$filename)
  all <- file_matrix(path, c(about$totalRows, about$totalCols), encoding, 0, context)
  own <- cpp_block(all, c(about$rowOffset[1L], about$colOffset[1L]) + 1, dim(x))
  with_labels(with_float_na(own, about$type), dimnames(x))
}
