# Everything in R that depends on the operating system.

this_system <- function() {
  switch(Sys.info()[["sysname"]], Windows = "windows", Darwin = "macos", "linux")
}

remedies <- list(
  linux = c(
    loader = "Install it (Debian and Ubuntu: sudo apt-get install ocl-icd-libopencl1).",
    driver = paste(
      "Install your graphics card's driver with its OpenCL part, or PoCL to use the CPU (Debian",
      "and Ubuntu: sudo apt-get install ocl-icd-libopencl1 pocl-opencl-icd), then restart R."
    ),
    gpu = paste(
      "If there is a card, install NVIDIA's driver, AMD's rocm-opencl-runtime or intel-opencl-icd.",
      "For the last two, join the group render. Pass the card to a container, as by --gpus all."
    )
  ),
  windows = c(
    loader = "OpenCL.dll comes with the graphics driver.",
    driver = "Install the driver from your card's maker (NVIDIA, AMD or Intel), then restart R.",
    gpu = "Install the driver from the card's maker. The one from Windows Update may lack OpenCL."
  ),
  macos = c(
    loader = "This version of macOS has no OpenCL framework.",
    driver = "macOS includes OpenCL, but virtual machines may hide it. Run R outside one.",
    gpu = "Run R outside a virtual machine, since those may hide the GPU."
  )
)

remedy_for <- function(lacking) remedies[[this_system()]][[lacking]]

# One that every user can write to.
shared_folder <- function() if (this_system() == "windows") Sys.getenv("PUBLIC") else "/tmp"

as_file_name <- function(text) gsub("[^A-Za-z0-9]+", "-", text)

# PoCL starts a thread for each core, unless it is told of the limit that our own threads keep to.
pass_on_thread_limit <- function() {
  is_checked <- !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  limit <- Sys.getenv("OMP_THREAD_LIMIT", if (is_checked) "2" else "")
  names <- c("OMP_THREAD_LIMIT", "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT")
  for (name in names[nzchar(limit) & !nzchar(Sys.getenv(names))]) {
    do.call(Sys.setenv, setNames(list(limit), name))
  }
}
