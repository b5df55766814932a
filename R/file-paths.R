# The paths that users give.

# Linux follows no more than this either.
most_links <- 40L

check_path <- function(path, name = "path") {
  if (!is.character(path) || length(path) != 1L || is.na(path) || grepl("(^|/)$", path)) {
    abort("argument", "`%s` must be the name of a file, not %s.", name, describe(path))
  }
  path
}

# Absolute and without links, even if the file has yet to be made.
full_path <- function(path, name = "path") {
  target <- check_path(path, name)
  for (link in seq_len(most_links)) {
    if (file.exists(target)) {
      return(normalizePath(target))
    }
    folder <- normalizePath(dirname(target), mustWork = FALSE)
    further <- Sys.readlink(target)
    if (further %in% c(NA, "")) {
      return(file.path(folder, basename(target)))
    }
    target <- if (startsWith(further, "/")) further else file.path(folder, further)
  }
  abort("file", '"%s" is a symbolic link that leads round in a circle.', path)
}

# Whether R will remove the file when it ends.
is_temporary <- function(path) {
  plain <- function(path) normalizePath(path, "/", mustWork = FALSE)
  startsWith(plain(path), paste0(plain(tempdir()), "/"))
}

# Runs one of R's own readers or writers, and gives its failures our class.
using_file <- function(path, verb, code) {
  force(path)
  outcome <- tryCatch(list(code), error = identity, warning = identity)
  if (inherits(outcome, "condition")) {
    abort("file", 'Cannot %s "%s": %s.', verb, path, conditionMessage(outcome))
  }
  outcome[[1L]]
}
