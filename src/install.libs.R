# R loads neither the builder nor the library that intercepts BLAS, so each has a folder of its own.
install_into <- function(folder, files) {
  files <- Filter(file.exists, files)
  if (length(files) > 0L) {
    dir.create(folder, recursive = TRUE, showWarnings = FALSE)
    file.copy(files, folder, overwrite = TRUE)
  }
}

own <- c(paste0(R_PACKAGE_NAME, SHLIB_EXT), "symbols.rds")
install_into(file.path(R_PACKAGE_DIR, paste0("libs", R_ARCH)), own)
install_into(file.path(R_PACKAGE_DIR, "intercept"), "libgpumat-blas.so")
install_into(file.path(R_PACKAGE_DIR, "builder"), "gpumat-builder")
