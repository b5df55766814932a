# What a release promises: that what it saved opens, and that the calls in its help still work.
# tools/record-release.R writes it down with these functions, and test-released.R holds every later
# version to the record.

# Each as "name" or "name = default".
arguments_of <- function(f) {
  defaults <- vapply(formals(f), deparse1, "")
  paste0(names(defaults), ifelse(nzchar(defaults), " = ", ""), defaults)
}

code_in_section <- function(page, tag) {
  section <- Filter(function(part) identical(attr(part, "Rd_tag"), tag), page)
  unlist(section)
}

# The arguments of each function that a help page shows in its usage.
documented_arguments <- function(pages) {
  usage <- unlist(lapply(pages, code_in_section, "\\usage"))
  shown <- intersect(sub("\\(.*", "", trimws(usage)), getNamespaceExports("gpumat"))
  sapply(sort(shown), function(name) arguments_of(get(name)), simplify = FALSE)
}

# The code of each help page's examples.
documented_examples <- function(pages) {
  examples <- lapply(pages, function(page) {
    lines <- utils::capture.output(tools::Rd2ex(page, commentDonttest = TRUE))
    grep("^#|^$", lines, value = TRUE, invert = TRUE)
  })
  Filter(length, examples)
}

released_matrix <- function() matrix(c(4, 1, 2, 1, 5, 3, 2, 3, 9), 3)

# An object of every dense class, named by it.
objects_of_every_class <- function() {
  objects <- list()
  for (type in device_types(element_types)) {
    for (make in c(families, vector_families)) {
      x <- make(labelled(released_matrix() - 2), type = type)
      part <- if (is.matrix(x)) block(deepcopy(x), 2, 3, 1, 2) else slice(deepcopy(x), 2, 5)
      objects[c(class(x), class(part))] <- list(x, part)
    }
    for (make in array_families) {
      x <- make(released_matrix() - 2, c(3, 1, 3), list(NULL, "only", letters[1:3]), type = type)
      objects[[class(x)]] <- x
    }
  }
  objects
}

# What a user's workspace may hold besides.
compound_objects <- function() {
  x <- vclMatrix(labelled(released_matrix()))
  source <- "__kernel void add_one(__global float* x, unsigned int x_size) {
    if (get_global_id(0) < x_size) x[get_global_id(0)] += 1;
  }"
  file <- withr::local_tempfile(lines = source)
  arguments <- setup_opencl("vclVector", "INOUT", list("add_one"), "x")
  design <- vclMatrix(cbind(1, cars$speed))
  list(
    scaled = scale(x), qr = qr(x), eigen = eigen(x), svd = svd(x), prcomp = prcomp(x),
    sparse = vclSparseMatrix(x), kernel = gpuKernel(source),
    gpur_kernel = custom_opencl(file, arguments, "float", new.env()), memory = gpuMemory(),
    profile = gpuProfile(x + 1), bandwidth = gpuBandwidth(4096, 1),
    benchmark = gpuBenchmark(8, 1, "sum\\(a"), lm = lm.fit(design, cars$dist),
    glm = gpuGlmFit(design, cars$dist, family = poisson()), kmeans = gpuKmeans(x, x[1:2, ])
  )
}
