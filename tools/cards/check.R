# Compiles the programs that tools/cards/programs.R has kept. It fails if one does not build, lacks
# a kernel, spills registers or needs more local memory than its card has.
#
#   Rscript tools/cards/check.R FOLDER

offline <- new.env()
for (file in c("tools/cards/compilers.R", "tests/testthat/helper-cards.R")) source(file, offline)
cards <- offline$cards
folder <- commandArgs(trailingOnly = TRUE)
is_thorough <- nzchar(Sys.getenv("GPUMAT_THOROUGH_TESTS"))

# Every card compiles its products. A maker's cards share the other programs out among them, and
# leave out two thirds of the generated ones.
programs_of <- function(card) {
  files <- function(part) dir(file.path(folder, card$target, part), full.names = TRUE)
  others <- setdiff(files("others"), sub("products", "others", files("products")))
  siblings <- cards$target[cards$maker == card$maker]
  is_generated <- grepl("-DVALUE=", vapply(others, readLines, "", n = 1L))
  # A file's name is a hash of its text.
  draws <- as.integer(substr(basename(others), 5L, 10L))
  lots <- draws %% (length(siblings) * ifelse(is_generated, 3L, 1L))
  c(files("products"), others[is_thorough | lots == match(card$target, siblings) - 1L])
}

# Intel's compiler has been known to drop a kernel, and report success.
problems_of <- function(file, card) {
  options <- setdiff(strsplit(readLines(file, 1L), " ")[[1L]], c("//", "-w"))
  problems <- tryCatch(error = conditionMessage, {
    found <- offline$compilers[[card$maker]](file, options, card$target)
    is_too_large <- found$local > 1024 * card$local
    c(
      sprintf("%s is missing", setdiff(offline$kernels_in(file, options), found$kernel)),
      sprintf("%s spills %.0f bytes", found$kernel, found$spilled)[found$spilled > 0],
      sprintf("%s needs %.0f local bytes", found$kernel, found$local)[is_too_large]
    )
  })
  sprintf("  %s, in %s with %s", problems, file, paste(options, collapse = " "))
}

passes <- function(card) {
  files <- programs_of(card)
  found <- parallel::mclapply(files, problems_of, card, mc.cores = parallel::detectCores())
  problems <- unlist(found)
  summary <- sprintf("%s: %d programs, %d problems", card$name, length(files), length(problems))
  writeLines(c(summary, problems))
  length(files) > 0L && length(problems) == 0L
}

passed <- vapply(split(cards, cards$target)[dir(folder)], passes, NA)
cat(sprintf("%d passed, %d failed, 0 skipped\n", sum(passed), sum(!passed)))
quit(status = as.integer(!all(passed) || length(passed) == 0L))
