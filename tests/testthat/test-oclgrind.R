# Oclgrind interprets kernels, and reports races and accesses out of bounds that a CPU device hides.

skip_on_cran()
driver <- "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
skip_if_not(file.exists(driver), "needs Oclgrind")

kernel_names <- function() {
  files <- list.files(system.file("kernels", package = "gpumat"), full.names = TRUE)
  lines <- unlist(lapply(files, readLines))
  unique(sub(".*void (\\w+)\\(.*", "\\1", grep("__kernel.*void \\w+\\(", lines, value = TRUE)))
}

for (limit in c(1024, if (is_thorough()) 16)) {
  test_that(paste("every kernel is clean with work-groups of up to", limit), {
    vendors <- withr::local_tempdir()
    writeLines(driver, file.path(vendors, "oclgrind.icd"))
    log <- withr::local_tempfile()
    counts <- withr::local_tempfile()
    in_new_process(
      {
        options(gpumat.engine = "tiled")
        expect_lines_like_base(operation_data(), lines = operations, in_families = "vcl")
        gpumat:::cpp_set_stand_ins(currentContext(), FALSE)
        synchronize(batchProduct(array(c(NA, 2:6), c(6, 5, 70)), array(1, c(5, 9, 70))))
      },
      OCL_ICD_VENDORS = vendors, CUDA_VISIBLE_DEVICES = "", OCLGRIND_DATA_RACES = "1",
      OCLGRIND_MAX_WGSIZE = format(limit), OCLGRIND_LOG = log, OCLGRIND_INST_COUNTS = "1",
      helpers = TRUE, stdout = counts
    )
    expect_identical(readLines(log), character())
    ran <- sub(".*'(\\w+)'.*", "\\1", grep("for kernel '", readLines(counts), value = TRUE))
    # Only the tensor engine, which needs an NVIDIA card, launches that one.
    expect_identical(setdiff(kernel_names(), ran), "tf32_range")
  })
}
