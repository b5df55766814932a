#' Run an OpenCL kernel of your own
#'
#' `gpuKernel()` builds OpenCL C with the driver's compiler, and gives an R function. That has the
#' kernel's parameters, by name and in order, and then
#' * `global`: how many work-items to run in each of one to three dimensions;
#' * `local`: the size of a work-group, which must divide `global`. `NULL` leaves it to the driver.
#'
#' | Parameter | Takes |
#' |---|---|
#' | `__global const` or `__constant` pointer | a device object of that type, or base data |
#' | `__global` pointer | a device object of that type, which the kernel may overwrite |
#' | `__local` pointer | the number of elements to set aside for each work-group |
#' | a number, such as `uint` or `float`, or a vector such as `int2` | as many base numbers |
#'
#' A kernel sees a matrix as R stores it: cell (i, j), counted from 0, is at `i + j * nrow`.
#' Integers and logicals are `int`, and their `NA` is `INT_MIN`. It must stay within bounds, which
#' nothing checks. All of its objects must fit on the device together, and it runs as one launch, so
#' keep it under two seconds on a card that drives a display.
#'
#' @section Writing:
#' A kernel changes its outputs as [inplace()] does: any variable assigned from one by `y <- x`
#' changes too, and so do its [views][block]. Results that were computed from it earlier do not.
#'
#' @param source OpenCL C, as one string or as lines. Or the path of a file of it.
#' @param name The kernel, if the source has several.
#' @param file The path, in place of `source`.
#' @return A function, which queues the kernel and gives `NULL` invisibly. It can be saved and sent
#'   to workers. Source that does not build is a `gpumat_kernel_error`, with the compiler's message.
#' @seealso [custom_opencl()] for kernels that were written for gpuR, and [gpumat.h] for C++.
#' @examplesIf nrow(listContexts()) > 0
#' axpy <- gpuKernel("
#'   __kernel void axpy(float a, __global const float* x, __global float* y) {
#'     const size_t i = get_global_id(0);
#'     y[i] += a * x[i];
#'   }")
#' y <- vclVector(1, 4, type = "float")
#' axpy(10, 1:4, y, global = length(y))
#' y
#' @export
gpuKernel <- function(source, name = NULL, file = NULL) {
  source <- if (is.null(file)) kernel_source(source) else read_kernel_file(file)
  kernels <- built_kernels(source)
  if (length(kernels) == 1L) name <- name %or% names(kernels)
  check_choice(name, names(kernels))
  kernel_function(new_kernel(source, name, kernels[[name]]))
}

# It holds nothing of the device's, so that it survives saving.
new_kernel <- function(source, name, signature) {
  parameters <- Map(describe_parameter, names(signature), signature, source)
  list(source = source, name = name, parameters = parameters)
}

# A function that sees the package and these `data`.
function_of <- function(names, body, data, defaults = list()) {
  required <- setNames(blank_arguments(length(names)), names)
  as.function(c(required, defaults, body), list2env(data, parent = topenv()))
}

# `global` and `local` are keywords of OpenCL C, so no parameter has those names.
kernel_function <- function(kernel) {
  names <- as.character(names(kernel$parameters))
  values <- as.call(c(quote(base::list), lapply(names, as.name)))
  body <- bquote(.run_kernel(.kernel, .(values), global, local))
  run <- function_of(c(names, "global"), body, list(.kernel = kernel), list(local = NULL))
  structure(run, class = c("gpuKernel", "function"))
}

#' @export
print.gpuKernel <- function(x, ...) {
  kernel <- environment(x)$.kernel
  declarations <- field(kernel$parameters, "declaration", "")
  writeLines(sprintf("<gpuKernel> %s(%s)", kernel$name, toString(declarations)))
  invisible(x)
}

# Saved functions call it, so it keeps this name and these arguments.
.run_kernel <- function(kernel, values, global, local) {
  objects <- Filter(is_device, values)
  context <- if (length(objects) > 0L) cpp_common_context(objects) else open_context()
  arguments <- Map(kernel_argument, kernel$parameters, values, context)
  check_work_sizes(global, local, devices()[[context]])
  is_local <- field(kernel$parameters, "role", "") == "local"
  check_local_memory(sum(unlist(arguments[is_local])), devices()[[context]])
  if (all(global > 0)) {
    cpp_run_kernel(context, kernel$source, kernel$name, arguments, global, as.double(local))
  }
  for (i in which(field(kernel$parameters, "role", "") == "output")) {
    if (!cpp_is_whole(values[[i]])) cpp_assign(values[[i]], list(NULL), arguments[[i]], TRUE)
  }
  invisible()
}

are_counts <- function(x, least) {
  is.numeric(x) && !is.object(x) && isTRUE(all(x >= least & x < 2^53 & x == trunc(x)))
}

check_work_sizes <- function(global, local, device) {
  if (!are_counts(global, 0) || !length(global) %in% 1:3) {
    abort("argument", "`global` must be one to three whole numbers, not %s.", describe(global))
  }
  if (is.null(local)) {
    return()
  }
  if (!are_counts(local, 1) || length(local) != length(global) || any(global %% local != 0)) {
    text <- "`local` must divide `global` (%s). Round that up, and check bounds in the kernel."
    abort("argument", text, format_extents(global))
  }
  most <- device$max_item_sizes[seq_along(local)]
  if (prod(local) > device$max_group_size || any(local > most)) {
    abort(
      "argument", "`local` is %s, but %s allows %.0f work-items in a group, and at most %s.",
      format_extents(local), device$name, device$max_group_size, format_extents(most)
    )
  }
}

check_local_memory <- function(bytes, device) {
  if (bytes > device$local_memory) {
    text <- "The kernel asks for %.0f bytes of local memory, but %s has %.0f."
    abort("argument", text, bytes, device$name, device$local_memory)
  }
}
