library(testthat)
library(gpumat)

# The whole suite builds hundreds of kernels, which takes minutes.
quick <- "^(constructors|gpur|kernels|printing|sitrep)$"
test_check("gpumat", filter = if (!identical(Sys.getenv("NOT_CRAN"), "true")) quick)
