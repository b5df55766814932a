# The package's masks, S4 methods and classes, as NAMESPACE and the help pages must list them.
# roxygen2 sources this file, because many of them are made in loops.

local({
  package <- asNamespace("gpumat")
  generics <- as.character(methods::getGenerics(package))
  alias <- function(topics) sprintf("\\alias{%s}", gsub("%", "\\%", topics, fixed = TRUE))
  signatures <- function(generic) {
    found <- names(methods::findMethods(generic, package))
    sprintf("%s,%s-method", generic, gsub("#", ",", found, fixed = TRUE))
  }
  classes <- methods::getClasses(package)
  classes <- classes[!grepl("^(deviceArray$|vclSparse|cluster)", classes)]
  functions <- names(package$masks)
  list(
    exports = c(sprintf('exportMethods("%s")', generics), sprintf('export("%s")', functions)),
    method_aliases = alias(sort(unlist(lapply(generics, signatures)), method = "radix")),
    class_aliases = alias(paste0(sort(classes, method = "radix"), "-class"))
  )
})
