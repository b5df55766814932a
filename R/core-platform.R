# Everything in R that depends on the operating system.

this_system <- function() {
  switch(Sys.info()[["sysname"]], Windows = "windows", Darwin = "macos", "linux")
}

# What marks a container of Docker, of Podman, and of Apptainer.
container_marks <- c("/.dockerenv", "/run/.containerenv", "/.singularity.d")

# The system, or what Linux runs inside. WSL comes first, since its containers share its limits.
this_setting <- function(system = this_system(), kernel = Sys.info()[["release"]],
                         marks = container_marks) {
  if (system != "linux") {
    system
  } else if (grepl("microsoft", kernel, ignore.case = TRUE)) {
    "wsl"
  } else if (any(file.exists(marks)) || nzchar(Sys.getenv("KUBERNETES_SERVICE_HOST"))) {
    "container"
  } else {
    "linux"
  }
}

without_doubles <- "If you need more than 7 digits, use another device or base R."

linux_remedies <- function(gpu) {
  c(
    loader = "Install it (Debian and Ubuntu: sudo apt-get install ocl-icd-libopencl1).",
    driver = paste(
      gpu, "Or install PoCL to use the CPU (Debian and Ubuntu: sudo apt-get install",
      "ocl-icd-libopencl1 pocl-opencl-icd), then restart R."
    ),
    gpu = gpu,
    double = without_doubles
  )
}

remedies <- list(
  linux = linux_remedies(paste(
    "If there is a card, install NVIDIA's driver, AMD's rocm-opencl-runtime or intel-opencl-icd.",
    "For the last two, join the group render."
  )),
  wsl = linux_remedies(paste(
    "This is WSL, where NVIDIA's driver has no OpenCL, even if nvidia-smi and CUDA work.",
    "To use the card, install R and gpumat on Windows itself."
  )),
  container = linux_remedies(paste(
    "This is a container, which has a card only if it was started with one. For NVIDIA's, the",
    "host lends its driver: use docker run --gpus all with compute among the",
    "NVIDIA_DRIVER_CAPABILITIES, or apptainer --nv. For AMD's or Intel's, pass --device /dev/dri",
    "(AMD: also /dev/kfd), and install rocm-opencl-runtime or intel-opencl-icd inside."
  )),
  windows = c(
    loader = "OpenCL.dll comes with the graphics driver.",
    driver = "Install the driver from your card's maker (NVIDIA, AMD or Intel), then restart R.",
    gpu = "Install the driver from the card's maker. The one from Windows Update may lack OpenCL.",
    double = without_doubles
  ),
  macos = c(
    loader = "This version of macOS has no OpenCL framework.",
    driver = "macOS includes OpenCL, but virtual machines may hide it. Run R outside one.",
    gpu = "Run R outside a virtual machine, since those may hide the GPU.",
    double = paste(
      "Apple's own GPUs have none, so no driver or setting adds it.",
      "Keep work that needs more than 7 digits in base R."
    )
  )
)

remedy_for <- function(lacking) remedies[[this_setting()]][[lacking]]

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
