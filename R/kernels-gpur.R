#' Run kernels that were written for gpuR
#'
#' These keep gpuR's contract, on top of [gpuKernel()], which suits new kernels better. They need no
#' C++ compiler.
#'
#' * A matrix is copied to gpuR's layout, and back if the kernel may have changed it: by row, with
#'   both dimensions padded with zeros to a multiple of 128. Cell (i, j), counted from 0, is at
#'   `i * internal_size2 + j`. A vector is padded likewise.
#' * For an object mapped to `A`, the parameters `A_size1`, `A_size2`, `A_internal_size1` and
#'   `A_internal_size2`, or `A_size` for a vector, are filled in.
#' * Every kernel in the file runs once, in order. One that asks for `get_global_id(1)` gets the
#'   padded rows by the padded columns. One that asks only for `get_global_id(0)` gets the longest
#'   vector or the most padded rows. There may be more work-items than cells, so check bounds.
#'
#' @param objects For each argument, `"vclMatrix"`, `"vclVector"`, `"gpuMatrix"`, `"gpuVector"` or
#'   `"scalar"`.
#' @param intents For each, `"IN"`, `"OUT"` or `"INOUT"`.
#' @param queues A list with the names of the kernels that take each.
#' @param kernel_maps For each, the name of its parameter in the kernels. `NULL` means
#'   `names(objects)`.
#' @param kernel The path of a file of OpenCL C.
#' @param cl_args A result of `setup_opencl()`.
#' @param type `"double"`, `"float"` or `"integer"`: the type of every buffer.
#' @param envir Where to define the function.
#' @return `setup_opencl()` gives a data frame with a row for each argument. `custom_opencl()`
#'   defines a function that is named after the file, and gives it invisibly. That takes the
#'   arguments in order, as `ptr<map>_` for objects and `<map>_` for scalars, and changes its
#'   outputs in place.
#' @examplesIf nrow(listContexts()) > 0
#' file <- file.path(tempdir(), "add_one.cl")
#' writeLines(con = file, "
#'   __kernel void add_one(__global float* x, unsigned int x_size) {
#'     const int i = get_global_id(0);
#'     if (i < x_size) x[i] += 1;
#'   }")
#' cl_args <- setup_opencl("vclVector", "INOUT", list("add_one"), "x")
#' custom_opencl(file, cl_args, "float", envir = environment())
#' x <- vclVector(1:3, type = "float")
#' add_one(x)
#' x
#' @export
custom_opencl <- function(kernel, cl_args, type, envir = globalenv()) {
  source <- read_kernel_file(kernel)
  check_choice(type, c("double", "float", "integer"), "type")
  columns <- c("object", "intents", "queues", "map")
  if (!is.data.frame(cl_args) || !all(columns %in% names(cl_args))) {
    abort("argument", "`cl_args` must come from setup_opencl(), not be %s.", describe(cl_args))
  }
  cl_args <- do.call(setup_opencl, unname(as.list(cl_args[columns])))
  program <- list(kernels = gpur_kernels(source, cl_args), arguments = cl_args, type = type)
  names <- paste0(ifelse(cl_args$object == "scalar", "", "ptr"), cl_args$map, "_")
  values <- as.call(c(quote(list), setNames(lapply(names, as.name), cl_args$map)))
  body <- bquote(.run_gpur_kernels(.program, .(values)))
  run <- function_of(names, body, list(.program = program))
  assign(sub("\\.[^.]*$", "", basename(kernel)), run, envir)
}

#' @rdname custom_opencl
#' @export
setup_opencl <- function(objects, intents, queues, kernel_maps = NULL) {
  maps <- kernel_maps %or% names(objects)
  if (length(objects) == 0L || any(lengths(list(intents, queues, maps)) != length(objects))) {
    abort("argument", "`intents`, `queues` and `kernel_maps` must be as long as `objects`.")
  }
  kinds <- c("vclMatrix", "vclVector", "gpuMatrix", "gpuVector", "scalar")
  data.frame(
    object = unname(vapply(objects, check_choice, "", kinds, name = "objects")),
    intents = unname(vapply(intents, check_choice, "", c("IN", "OUT", "INOUT"), name = "intents")),
    queues = if (all(lengths(queues) == 1L)) unname(unlist(queues)) else I(unname(queues)),
    map = unname(unlist(maps))
  )
}

gpur_padding <- 128

# A GPU runs a launch of awkward length slowly. Rounded up to this, it stays within the padding.
gpur_group <- 32

padded <- function(extents, unit = gpur_padding) ceiling(extents / unit) * unit

size_parameters <- function(map, extents) {
  if (length(extents) == 1L) {
    return(setNames(list(extents), paste0(map, "_size")))
  }
  suffixes <- c("_size1", "_size2", "_internal_size1", "_internal_size2")
  setNames(as.list(c(extents, padded(extents))), paste0(map, suffixes))
}

# In the order of the file, each with the `rank` of its launch.
gpur_kernels <- function(source, arguments) {
  signatures <- built_kernels(source)
  for (name in unlist(arguments$queues)) check_choice(name, names(signatures), name = "queues")
  code <- gsub("(?s)/\\*.*?\\*/|//[^\n]*", "", source, perl = TRUE)
  start_of <- function(name) regexpr(sprintf("void\\s+%s\\s*\\(", name), code)[1L]
  starts <- sort(vapply(names(signatures), start_of, 0L))
  objects <- arguments[arguments$object != "scalar", ]
  shapes <- lapply(endsWith(objects$object, "Matrix") + 1L, double)
  known <- c(arguments$map, names(unlist(unname(Map(size_parameters, objects$map, shapes)))))
  Map(function(name, body) {
    unmapped <- setdiff(names(signatures[[name]]), known)
    if (length(unmapped) > 0L) {
      text <- "Nothing is mapped to `%s` of %s(). There are %s."
      abort("argument", text, unmapped[1L], name, toString(known))
    }
    c(new_kernel(source, name, signatures[[name]]), rank = launch_rank(body, name))
  }, names(starts), substring(code, starts, c(starts[-1L], nchar(code))))
}

launch_rank <- function(body, name) {
  asks <- function(axis) grepl(sprintf("get_global_id\\s*\\(\\s*%s", axis), body)
  if (asks(2)) abort("argument", "%s() has three dimensions. Use gpuKernel().", name)
  asks("") + asks(1)
}

in_gpur_layout <- function(x, type) {
  if (is.matrix(x)) x <- t(x)
  frame <- zeros_beside(x, padded(extents(x)), type)
  write_cells(frame, lapply(extents(x), seq_len), cast(x, type), in_place = TRUE)
}

from_gpur_layout <- function(frame, x) {
  cells <- cpp_block(frame, rep(1, length(extents(x))), rev(extents(x)))
  write_cells(x, list(NULL), if (is.matrix(x)) t(cells) else cells, in_place = TRUE)
}

gpur_work_size <- function(rank, objects) {
  reach <- function(x) if (is.matrix(x)) padded(dim(x)) else c(length(x), 1)
  global <- c(Reduce(pmax, lapply(objects, reach))[seq_len(rank)], if (rank == 0L) 1)
  is_gpu <- deviceType(context_idx = cpp_context(objects[[1L]])) == "gpu"
  if (is_gpu && rank == 1L) padded(global, gpur_group) else global
}

check_gpur_object <- function(x, class, name) {
  if (!is_device(x) || is.matrix(x) != endsWith(class, "Matrix")) {
    abort("argument", "`%s` must be a %s, not %s.", name, class, describe(x))
  }
}

# Saved functions call it, so it keeps this name and these arguments.
.run_gpur_kernels <- function(program, values) {
  arguments <- program$arguments[program$arguments$object != "scalar", ]
  objects <- values[arguments$map]
  Map(check_gpur_object, objects, arguments$object, arguments$map)
  frames <- lapply(objects, in_gpur_layout, program$type)
  sizes <- do.call(c, unname(Map(size_parameters, names(objects), lapply(objects, extents))))
  known <- c(frames, values, sizes)
  writable <- character()
  for (kernel in program$kernels) {
    parameters <- kernel$parameters
    .run_kernel(kernel, known[names(parameters)], gpur_work_size(kernel$rank, objects), NULL)
    writable <- c(writable, names(parameters)[field(parameters, "role", "") == "output"])
  }
  # gpuR gives kernels the memory of a vcl object itself, whatever its intent.
  is_shared <- startsWith(arguments$object, "vcl") & vapply(objects, typeof, "") == program$type
  for (map in intersect(writable, arguments$map[arguments$intents != "IN" | is_shared])) {
    from_gpur_layout(frames[[map]], objects[[map]])
  }
  invisible()
}
