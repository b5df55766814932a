# Methods for other packages' generics, which wait until those packages are loaded.

set_foreign_method <- function(package, name, signature, definition) {
  home <- list2env(list(.packageName = "gpumat"), parent = asNamespace(package))
  # R says so if it cannot see a class from that namespace.
  suppressMessages(setMethod(getExportedValue(package, name), signature, definition, home))
}

# A method that passes the arguments that it was given to our function of that name.
forwarding_method <- function(name, generic) {
  given <- call("given_values", quote(environment()), names(formals(generic)))
  code <- bquote(do.call(our_function(.(name)), .(given), quote = TRUE, envir = parent.frame()))
  as.function(c(formals(generic), code), topenv())
}

our_function <- function(name) masks[[name]] %or% s3_entries[[name]] %or% get(name, topenv())

# The package's S4 generics that have the names of our functions find those for our objects.
join_generics_of <- function(package, partners = NULL) {
  names <- c(names(masks), names(s3_entries), matrix_stats_names)
  # table(), like cbind(), names its result after code that a forwarded call has lost.
  names <- setdiff(names, c("c", "cbind", "rbind", "table"))
  for (name in intersect(names, getNamespaceExports(package))) {
    generic <- getExportedValue(package, name)
    if (!is(generic, "standardGeneric")) next
    count <- min(function_table[[name]]$operands %or% 1L, length(generic@signature))
    method <- forwarding_method(name, generic)
    for (signature in signatures_for(count, partners)) {
      set_foreign_method(package, name, signature, method)
    }
    # Dispatch on dots finds only a class that all of them share, so a mix gets the default.
    if (identical(generic@signature[1L], "...") && has_original_default(generic, name)) {
      set_foreign_method(package, name, "ANY", masks[[name]])
    }
  }
}

has_original_default <- function(generic, name) {
  default <- getMethod(generic, "ANY", optional = TRUE)
  !is.null(default) && identical(body(default), body(original_of(name)))
}

# vctrs is the tidyverse's rule for combining vectors. To it, ours are their plain values.
join_vctrs <- function() {
  register <- function(generic, class, f) registerS3method(generic, class, f, asNamespace("vctrs"))
  register("vec_proxy", "deviceArray", function(x, ...) to_base(x))
  register("vec_restore", "deviceArray", function(x, to, ...) x)
  common_type <- function(x, y, ...) vctrs::vec_ptype2(to_base(x), to_base(y), ...)
  cast <- function(x, to, ...) vctrs::vec_cast(to_base(x), to_base(to), ...)
  # Its methods for pairs are not inherited.
  ours <- grep("Vector", concrete_classes, value = TRUE)
  all <- c(ours, "logical", "integer", "double", "complex")
  pairs <- function(first, second) base::outer(first, second, paste, sep = ".")
  for (pair in union(pairs(ours, all), pairs(all, ours))) {
    register("vec_ptype2", pair, common_type)
    register("vec_cast", pair, cast)
  }
}

joining_hooks <- list(
  Matrix = function(...) {
    join_generics_of("Matrix", c("Matrix", "MatrixFactorization"))
    add_band_methods()
    add_exponential_method()
  },
  BiocSingular = function(...) join_bioc_singular(),
  DelayedArray = function(...) join_delayed_array(),
  BiocGenerics = function(...) join_generics_of("BiocGenerics"),
  MatrixGenerics = function(...) join_generics_of("MatrixGenerics"),
  vctrs = function(...) join_vctrs()
)
