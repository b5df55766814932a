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
float_na <- 2^-126

with_float_na <- function(x, encoding) {
  if (encoding$type == "float") fill_where(x, x == float_na, NA) else x
}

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
  # One that was loaded maps its file only when it is first read.
  if (length(x) > 0) using_file(x$backingfile, "read", x[1L, 1L])
  mapped_matrix(x, basename(x$backingfile), dim(x), c(0, 0), encoding, context)
}

big_matrix <- function(x, context) {
  if (bigmemory::is.nil(x@address)) {
    abort("argument", "This big.matrix was loaded without its cells. Use attach.big.matrix().")
  }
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
  whole <- c(about$totalRows, about$totalCols)
  skipped <- c(about$rowOffset[1L], about$colOffset[1L])
  with_labels(mapped_matrix(x, about$filename, whole, skipped, encoding, context), dimnames(x))
}

# `x` maps a file called `name`, and is a block of the `whole` matrix there. The file itself serves
# only if it is known to be that of `x`, and if a write to `x` will be noticed.
mapped_matrix <- function(x, name, whole, skipped, encoding, context) {
  path <- only_mapped_file(name)
  if (!is.null(path)) {
    all <- file_matrix(path, whole, encoding, 0, context)
    own <- with_float_na(cpp_block(all, skipped + 1, dim(x)), encoding)
    # Asked only now, since a write before the opening would use the watch up.
    if (cpp_watch_mapped_writes(path) && agree_on_a_grid(own, x)) {
      return(own)
    }
  }
  with_float_na(copy_in_file(x, encoding, context), encoding)
}

# The folder that a matrix states may be relative, or hold another file by now. So the system is
# asked which files of that name are mapped. NULL unless there is just one, and it still exists.
only_mapped_file <- function(name) {
  namesakes <- function() {
    paths <- cpp_mapped_files()
    paths[basename(paths) %in% paste0(name, c("", " (deleted)"))]
  }
  if (length(namesakes()) > 1L) collect_garbage(TRUE)
  path <- namesakes()
  if (length(path) == 1L && file.exists(path)) path
}

# The file of `theirs` may have been renamed, and another matrix made under its old name.
agree_on_a_grid <- function(ours, theirs) {
  grid <- lapply(dim(theirs), function(n) round(seq(1, n, length.out = min(n, 16L))))
  cells <- function(x) as.double(to_base(x[grid[[1L]], grid[[2L]]]))
  isTRUE(all.equal(cells(ours), cells(theirs), tolerance = 1e-6))
}

# The host holds about this many cells at a time.
cells_per_copy <- 2^22

# The cells that `x` gives by its own `[`, in a file that lasts as long as the result.
copy_in_file <- function(x, encoding, context) {
  path <- tempfile("gpumat-")
  on.exit(unlink(path))
  width <- max(1, cells_per_copy %/% max(1, nrow(x)))
  bands <- split(seq_len(ncol(x)), (seq_len(ncol(x)) - 1L) %/% width)
  advance <- local_progress("reading the matrix", length(bands))
  using_file(path, "write", file.create(path))
  for (columns in bands) {
    append_cells(encoded(c(x[, columns]), encoding), path, bits_of(encoding) / 8)
    advance()
  }
  file_matrix(path, dim(x), encoding, 0, context)
}

encoded <- function(values, encoding) {
  if (!is.null(encoding$table)) {
    match(values, encoding$table) - 1L
  } else if (encoding$type == "float") {
    replace(values, is.na(values) & !is.nan(values), float_na)
  } else {
    as.vector(values, encoding$type)
  }
}

append_cells <- function(cells, path, size) {
  force(cells)
  connection <- file(path, "ab")
  on.exit(close(connection))
  using_file(path, "write", writeBin(cells, connection, size))
}
