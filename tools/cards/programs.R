# Keeps the programs that each card of tests/testthat/helper-cards.R would be given. Those of the
# products go into FOLDER/<target>/products, and the rest into FOLDER/<target>/others.
#
#   Rscript tools/cards/programs.R FOLDER [regular expression that picks targets]

library(testthat)
arguments <- c(commandArgs(trailingOnly = TRUE), "")
folder <- normalizePath(arguments[1])
helpers <- new.env(parent = asNamespace("gpumat"))
invisible(source_test_helpers("tests/testthat", helpers))

# These run in a process where PoCL passes for the card.
use_products <- quote({
  # A product that is refused tries every shape, and PoCL need build none of them.
  layouts <- alist(x %*% x, crossprod(odd), t(x) %*% t(x), odd %*% t(odd + 1))
  for (type in device_types()) {
    x <- vclMatrix(1, 256, 256, type = type)
    odd <- vclMatrix(1, 255, 255, type = type)
    withr::with_envvar(c(CARD_refused = "void gemm("), {
      for (code in head(layouts, if (is_thorough()) 4L else 2L)) try(eval(code), silent = TRUE)
    })
    withr::with_options(list(gpumat.engine = "residue"), {
      for (a in list(noisy(130, 200), whole(130, 200))) crossprod(vclMatrix(a, type = type))[]
    })
  }
})

use_others <- quote({
  for (type in device_types()[if (is_thorough()) TRUE else 1L]) {
    for (code in operations) outcome(code, operation_data(), "vcl", type, fallback = "error")
  }
})

keep_programs <- function(card, layer) {
  parts <- file.path(folder, card$target, c("products", "others"))
  for (part in parts) dir.create(part, recursive = TRUE)
  code <- bquote({
    options(gpumat.engine = "tiled")
    cpp_set_stand_ins(currentContext(), FALSE)
    .(use_products)
    cpp_forget_kernels(currentContext())
    Sys.setenv(CARD_programs = .(parts[2]))
    .(use_others)
  })
  variables <- helpers$card_variables(card, parts[1], layer)
  do.call(helpers$in_new_process, c(list(code, helpers = TRUE), variables))
  sprintf("%s gets %d programs", card$name, length(dir(parts)))
}

picked <- helpers$cards[grepl(arguments[2], helpers$cards$target), ]
layer <- helpers$built_library("card-layer")
counts <- parallel::mclapply(
  split(picked, picked$target), keep_programs, layer,
  mc.cores = parallel::detectCores(), mc.preschedule = FALSE
)
writeLines(unlist(counts))
quit(status = as.integer(any(vapply(counts, inherits, NA, "try-error"))))
