# Each maker's offline compiler. It takes a program's file, its options and a target, and gives for
# each kernel the bytes that a work-item `spilled` and the bytes of `local` memory. It stops with
# the compiler's words if the program does not build.

run <- function(command, ...) {
  output <- suppressWarnings(system2(command, shQuote(c(...)), stdout = TRUE, stderr = TRUE))
  if (!is.null(attr(output, "status"))) stop(paste(head(output, 10L), collapse = "\n"))
  paste(output, collapse = "\n")
}

# The number that follows `label` in each text, or 0.
number_after <- function(label, texts) {
  found <- regmatches(texts, regexec(paste0(label, " *([0-9]+)"), texts))
  vapply(found, function(match) if (length(match) > 0L) as.double(match[2L]) else 0, 0)
}

parts_after <- function(mark, text) strsplit(text, mark, fixed = TRUE)[[1L]][-1L]

first_words <- function(texts) sub("^\\W*(\\w+).*", "\\1", texts)

clang <- function(file, options, ...) {
  assembly <- tempfile()
  run("clang-19", "-x", "cl", "-cl-std=CL1.2", "-O3", "-S", options, ..., file, "-o", assembly)
  assembly
}

# NVIDIA's own front end is inside its driver, so clang and libclc stand in for it.
compile_for_nvidia <- function(file, options, target) {
  ptx <- clang(
    file, options, "-target", "nvptx64-nvidia-nvcl", "-march=sm_61", "--cuda-feature=+ptx78",
    "-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc",
    "-include", "tools/cards/nvidia.cl"
  )
  lines <- sub("^\\.version .*", ".version 8.7", readLines(ptx))
  writeLines(sub("^\\.target sm_61", paste(".target", target), lines), ptx)
  over_48_kib <- "--enable-extended-smem=true"
  report <- run("ptxas", "-v", over_48_kib, "-arch", target, ptx, "-o", tempfile())
  kernels <- parts_after("Compiling entry function", report)
  data.frame(
    kernel = first_words(kernels), spilled = number_after("stack frame,", kernels),
    local = number_after("barriers,", sub(", [0-9]+ bytes cumulative stack size", "", kernels))
  )
}

compile_for_amd <- function(file, options, target) {
  assembly <- clang(
    file, options, "-target", "amdgcn-amd-amdhsa", paste0("-mcpu=", target),
    paste0("--rocm-device-lib-path=", Sys.getenv("ROCM_DEVICE_LIBS"))
  )
  kernels <- parts_after(".group_segment_fixed_size:", paste(readLines(assembly), collapse = "\n"))
  data.frame(
    kernel = first_words(sub(".*\\.symbol:", "", kernels)),
    spilled = 4 * number_after("vgpr_spill_count:", kernels), local = number_after("^", kernels)
  )
}

compile_for_intel <- function(file, options, target) {
  source <- tempfile(fileext = ".cl")
  writeLines(c(readLines("tools/cards/intel.cl"), readLines(file)), source)
  binary <- tempfile()
  run(
    "ocloc", "compile", "-q", "-file", source, "-device", target, "--format", "zebin", "-options",
    paste(options, collapse = " "), "-output", basename(binary), "-out_dir", dirname(binary),
    "-output_no_suffix"
  )
  about <- sub("kernels_misc_info.*", "", run("strings", binary))
  kernels <- parts_after("\n  - name:", about)
  kernels <- kernels[!grepl("^ *Intel_Symbol_Table", kernels)]
  # Where a product would spill, this compiler starts again and keeps its sums in memory, which it
  # then does not call a spill. Other kernels have small tables there.
  is_product <- first_words(kernels) %in% c("gemm", "multiply_planes")
  scratch <- function(usage) number_after(sprintf("usage: *%s_space\\s*size:", usage), kernels)
  data.frame(
    kernel = first_words(kernels), local = number_after("slm_size:", kernels),
    spilled = (scratch("spill_fill") + is_product * scratch("single")) /
      number_after("simd_size:", kernels)
  )
}

# The names of the kernels that a program should have.
kernels_in <- function(file, options) {
  text <- run("clang-19", "-x", "cl", "-E", "-P", grep("^-D", options, value = TRUE), file)
  first_words(sub("(?s).*?\\bvoid\\b", "", parts_after("__kernel", text), perl = TRUE))
}

compilers <- list(nvidia = compile_for_nvidia, amd = compile_for_amd, intel = compile_for_intel)
