# R loads neither the builder nor the library that intercepts BLAS, so each has a folder of its own.
folders <- file.path(R_PACKAGE_DIR, c(paste0("libs", R_ARCH), "intercept", "builder"))
builder <- paste0("gpumat-builder", if (WINDOWS) ".exe")
binaries <- c(paste0(R_PACKAGE_NAME, SHLIB_EXT), "libgpumat-blas.so", builder)

install_into <- function(folder, file) {
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  stopifnot(file.copy(file, folder, overwrite = TRUE))
  file.path(folder, file)
}

is_built <- file.exists(binaries)
installed <- mapply(install_into, folders[is_built], binaries[is_built])
if (file.exists("symbols.rds")) install_into(folders[1L], "symbols.rds")

# R leaves its two requests to strip to a package that has this file. Nothing is stripped unasked,
# which CRAN's policy forbids.
is_asked <- "--strip" %in% unlist(strsplit(commandArgs(), "nextArg", fixed = TRUE)) ||
  tolower(Sys.getenv("_R_SHLIB_STRIP_")) %in% c("true", "yes", "1")
strip <- Sys.getenv("R_STRIP_SHARED_LIB")
if (is_asked && nzchar(strip)) system(paste(c(strip, shQuote(installed)), collapse = " "))
