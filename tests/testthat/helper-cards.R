# Cards that PoCL can pass for, through card-layer.cpp.

# `group` is the largest work-group, and `local` the KiB of local memory that one may have.
cards <- utils::read.table(header = TRUE, text = "
  name          maker  target   capability units group local version doubles
  'GTX 1080'    nvidia sm_61    61         20    1024  48    3.0     TRUE
  'Tesla T4'    nvidia sm_75    75         40    1024  64    3.0     TRUE
  'RTX 3080'    nvidia sm_86    86         68    1024  99    3.0     TRUE
  'RTX 4090'    nvidia sm_89    89         128   1024  99    3.0     TRUE
  'RTX 5080'    nvidia sm_120   120        84    1024  99    3.0     TRUE
  'RX 6800'     amd    gfx1030  0          30    256   64    2.0     TRUE
  'RX 7900 XTX' amd    gfx1100  0          48    256   64    2.0     TRUE
  'RX 9070 XT'  amd    gfx1201  0          32    256   64    2.0     TRUE
  'MI210'       amd    gfx90a   0          104   256   64    2.0     TRUE
  'Iris Xe'     intel  tgllp    0          96    512   64    3.0     FALSE
  'Arc A770'    intel  acm-g10  0          512   1024  64    3.0     FALSE
")

card_makers <- list(
  nvidia = list(vendor = 0x10DE, extension = "cl_nv_device_attribute_query"),
  amd = list(vendor = 0x1002),
  intel = list(vendor = 0x8086, extension = "cl_khr_integer_dot_product")
)

# The variables of a process in which PoCL passes for `card`, and whose programs are kept in
# `folder`. It has no builders, which would hand over binaries.
card_variables <- function(card, folder, layer = built_library("card-layer")) {
  maker <- card_makers[[card$maker]]
  extensions <- paste("cl_khr_icd", maker$extension, if (card$doubles) "cl_khr_fp64")
  about <- c(unlist(card), vendor = maker$vendor, extensions = extensions, programs = folder)
  c(setNames(about, paste0("CARD_", names(about))), OPENCL_LAYERS = layer, GPUMAT_BUILDERS = "0")
}

# The texts of the programs in `folder` that have a kernel of that name.
kept_programs <- function(folder, kernel) {
  texts <- vapply(list.files(folder, full.names = TRUE), readChar, "", nchars = 1e6)
  unname(grep(paste0("void ", kernel, "("), texts, fixed = TRUE, value = TRUE))
}
