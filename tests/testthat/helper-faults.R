# Steering fault-layer.cpp, which sits between gpumat and the driver.

built_library <- function(name) compiled(name, paste0(name, ".so"), "-shared -fPIC -pthread")

compiled <- function(name, output, flags) {
  config <- function(name) system2(file.path(R.home("bin"), "R"), c("CMD config", name), TRUE)
  files <- c(test_path(paste0(name, ".cpp")), file.path(tempdir(), output))
  words <- c(config("CPPFLAGS"), "-std=c++17", shQuote(files[1]), flags, "-o", shQuote(files[2]))
  stopifnot(system(paste(c(config("CXX17"), words), collapse = " ")) == 0)
  files[2]
}

# Builds it once. FAULT_LAYER names one that is built already, for a machine with no compiler.
fault_layer <- local({
  path <- Sys.getenv("FAULT_LAYER")
  function() {
    skip_on_cran()
    skip_on_os(c("windows", "mac"))
    if (!nzchar(path)) path <<- built_library("fault-layer")
    path
  }
})

# Runs `code` in a new process that has the layer. Expectations that fail in it are errors here.
under_faults <- function(code) {
  code <- bquote({
    dyn.load(Sys.getenv("OPENCL_LAYERS"))
    .(substitute(code))
    layer_count("sources")
  })
  call <- bquote(in_new_process(.(code), OPENCL_LAYERS = .(fault_layer()), helpers = TRUE))
  expect_gt(eval(call), 0)
}

call_layer <- function(name, entry, value) {
  .C(getNativeSymbolInfo(name, "fault-layer"), entry, as.double(value))[[2L]]
}

set_layer <- function(...) invisible(Map(call_layer, "fault_set", ...names(), c(...)))

layer_count <- function(name) call_layer("fault_count", name, 0)

fault_kinds <- c("allocation", "build", "launch", "transfer")
pretended_makers <- c(own = 0, apple = 1, amd = 2, microsoft = 3)
fault_effects <- c("fail", "lose", "interrupt")

# The value of `code`, or the condition that ended it, if its nth call of a kind has a fault. NULL
# if it makes no such call.
with_fault <- function(code, kind, n, effect = "fail") {
  before <- layer_count("fired")
  set_layer(
    kind = match(kind, fault_kinds) - 1, countdown = n, effect = match(effect, fault_effects) - 1
  )
  on.exit(set_layer(kind = -1))
  value <- tryCatch(suppressWarnings(code), error = identity, interrupt = identity)
  if (layer_count("fired") > before) value
}

# By the layer's own count, the driver holds what the allocator says and nothing else.
expect_books_balance <- function(info = NULL) {
  memory <- cpp_memory(currentContext())
  leaks <- c(
    bytes = layer_count("bytes") - memory$used - memory$pooled, programs = layer_count("programs"),
    mappings = layer_count("mappings"),
    events = max(0, layer_count("events") - layer_count("staging"))
  )
  expect(all(leaks == 0), paste(info, "leaks", toString(names(which(leaks != 0)))))
}

fault_problem <- function(got, want) {
  if (!inherits(got, "error")) {
    differences(got, want, 0)
  } else if (!inherits(got, "gpumat_error")) {
    conditionMessage(got)
  }
}

# Which calls get a fault. An operation's later calls mostly repeat its loops.
faulted_calls <- function() if (is_thorough()) 1:1000 else unique(c(1:6, round(1.4^(6:20))))

# Gives one operation a fault at those calls of a kind in turn, and tells how many there were.
expect_survives_faults <- function(code, kind, budget) {
  data <- operation_data()
  data <- data[names(data) %in% all.names(code)]
  want <- outcome(code, data)$value
  skipped <- 0
  for (turn in faulted_calls()) {
    gpuMemoryLimit(budget)
    inputs <- lapply(data, wrap)
    cpp_empty_pools()
    if (kind == "build" && skipped == 0) cpp_forget_kernels(currentContext())
    scope <- c(inputs, operation_helpers, w = wrap)
    run <- function() on_host_deeply(eval(code, scope, globalenv()))
    got <- with_fault(run(), kind, turn - skipped)
    # A kernel takes three calls to build. Those before a failure need not be built again.
    if (kind == "build") skipped <- if (inherits(got, "error")) (turn - 1) %/% 3 * 3 else 0
    info <- paste(deparse1(code), "with a fault in", kind, turn)
    expect_books_balance(info)
    for (name in names(data)) expect_same(inputs[[name]], data[[name]], info)
    if (is.null(got)) break
    problem <- fault_problem(got, want)
    expect(is.null(problem), paste(c(info, problem), collapse = ": "))
  }
  expect_null(differences(outcome(code, data, "vcl", fallback = "error")$value, want, 0))
  match(turn, faulted_calls()) - 1
}
