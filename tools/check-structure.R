# Checks that the layers include each other only in the order of ARCHITECTURE.md's table, that
# outside code stays where that table puts it, that the site's index has every help page, and that
# no name is defined twice in R/, where the later would silently win.

matches <- function(pattern, lines) sub(pattern, "\\1", grep(pattern, lines, value = TRUE))

rows <- grep("^\\| `src/[a-z]+` ", readLines("ARCHITECTURE.md"), value = TRUE)
layers <- matches("^\\| `src/([a-z]+)`.*", rows)
stopifnot(setequal(layers, list.dirs("src", full.names = FALSE, recursive = FALSE)))
outside <- c(
  Rcpp = "^<Rcpp", ViennaCL = "^<viennacl/", Eigen = "^<Eigen/", "R's" = "^<R(_ext/|\\.h|internals)"
)

wrong_includes <- function(file, rank) {
  includes <- matches("^#include ([\"<][^\">]*).*", readLines(file))
  is_ours <- startsWith(includes, "\"")
  is_upward <- is_ours & !dirname(substring(includes, 2L)) %in% layers[seq_len(rank)]
  forbidden <- outside[!vapply(names(outside), grepl, NA, sub(".*\\|(.*)\\|$", "\\1", rows[rank]))]
  is_stray <- grepl(paste(forbidden, collapse = "|"), includes)
  sprintf("%s may not include %s", file, substring(includes[is_upward | is_stray], 2L))
}

problems <- unlist(lapply(seq_along(layers), function(rank) {
  files <- list.files(file.path("src", layers[rank]), "\\.(h|cpp)$", full.names = TRUE)
  lapply(files, wrong_includes, rank)
}))

topics <- matches("(.*)\\.Rd$", list.files("man"))
indexed <- matches("^ +- ([^:]+)$", readLines("_pkgdown.yml"))
problems <- c(
  problems, sprintf("_pkgdown.yml lacks %s", setdiff(topics, indexed)),
  sprintf("_pkgdown.yml has %s, which has no page", setdiff(indexed, topics))
)

r_code <- unlist(lapply(list.files("R", full.names = TRUE), readLines))
defined <- matches("^([[:alnum:]._]+) <- .*", r_code)
problems <- c(problems, sprintf("R/ defines %s twice", defined[duplicated(defined)]))
writeLines(problems)
quit(status = length(problems) > 0L)
