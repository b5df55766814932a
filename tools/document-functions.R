# The roxygen tags that export and document functions which are made in a loop. roxygen2 sources
# this file, and calls its value with their names.

function(names) {
  usage <- function(name) {
    defaults <- vapply(formals(get(name, asNamespace("gpumat"))), deparse1, "")
    arguments <- paste0(names(defaults), ifelse(nzchar(defaults), " = ", ""), defaults)
    # Lines may break only between arguments.
    call <- sprintf("%s(%s)", name, toString(gsub(" ", "~", arguments, fixed = TRUE)))
    chartr("~", " ", strwrap(call, 80L, exdent = 2L))
  }
  listed <- paste(names, collapse = " ")
  c(paste("@export", listed), paste("@aliases", listed), "@usage", unlist(lapply(names, usage)))
}
