skip_without_device()
skip_on_cran()
context <- currentContext()

local_untuned <- function(frame = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = frame)
  withr::local_envvar(R_USER_CACHE_DIR = folder, .local_envir = frame)
  withr::defer(for (work in names(tuned_work)) use_candidate(NULL, work, context), frame)
}

local_replacement <- function(name, value, frame = parent.frame()) {
  old <- get(name)
  assignInNamespace(name, value, "gpumat")
  withr::defer(assignInNamespace(name, old, "gpumat"), frame)
}

small_shape <- "tiled 32x32x8, 4x4 each, 2 stages"

test_that("the fastest candidate that is right wins, and is stored", {
  skip_on_llvmpipe()
  local_untuned()
  real <- product_candidates(context)
  # The last two are the fastest by this clock. One leaves cells unwritten, and one does not build.
  offered <- c(real[c("tiled", small_shape)], list(
    wrong = list(engine = "tiled", shape = c(32, 32, 8, 6, 4, 2, 1)),
    refused = list(engine = "tiled", shape = c(32, 32, 8, -4, -4, 2, 1))
  ))
  local_replacement("product_candidates", function(context) offered)
  local_replacement("square_candidates", function() list(wide = list(shape = c(16, 16))))
  in_use <- NULL
  use <- use_candidate
  local_replacement("use_candidate", function(candidate, ...) use(in_use <<- candidate, ...))
  local_replacement("time_calls", function(...) 1 / match(list(in_use), offered, 1L))

  seed <- globalenv()$.Random.seed
  progress <- capture_messages(table <- gpuTune("float", size = 64))
  expect_match(paste(progress, collapse = ""), "s \\. 1 of 1\nfloat products \\.\\.xx 4 of 4\n$")
  expect_identical(
    table[c("rejected", "winner", "gain")],
    data.frame(rejected = c(0L, 2L), winner = c("default", small_shape), gain = c(1, 2))
  )
  expect_identical(read_tuning(context), list(float = list(winner = small_shape, gain = 2)))
  expect_identical(dir(dirname(tuning_path(context)), "tuning"), basename(tuning_path(context)))
  expect_identical(globalenv()$.Random.seed, seed)
  expect_null(getOption("gpumat.engine"))

  expect_identical(suppressMessages(gpuTune("float", size = 64, seconds = 0))$tried, c(1L, 1L))
  expect_length(read_tuning(context), 0)
})

test_that("a later process uses the stored engine for large products only", {
  skip_without_double()
  local_untuned()
  write_tuning(list(float = list(winner = small_shape, gain = 2)), context)
  engines <- in_new_process({
    engine <- function(n, k, type) {
      costs <- gpuProfile(vclMatrix(1, n, k, type) %*% vclMatrix(1, k, n, type))
      unique(costs$engine[costs$op == "gemm" & costs$phase == "kernel"])
    }
    c(engine(256, 1024, "float"), engine(256, 1024, "double"), engine(8, 8, "double"))
  })
  expect_identical(engines[1], "tiled")
  expect_identical(engines[2], engines[3])
})

test_that("a damaged or stale file is ignored, and an unwritable folder is a warning", {
  local_untuned()
  choices <- list(squares = list(winner = "64x64, 4x8 each", gain = 1.5))
  write_tuning(choices, context)
  expect_identical(read_tuning(context), choices)
  path <- tuning_path(context)
  good <- readLines(path)
  damaged <- list(
    character(), good[1:4], "no colon", sub("^driver: ", "driver: 0", good),
    sub("gain: 1.5", "gain: NaN", good), sub("format: 1", "format: 2", good),
    sub("64x64", "63x63 -D X", good), sub("squares", "int", good)
  )
  for (lines in damaged) {
    writeLines(lines, path)
    expect_length(expect_silent(read_tuning(context)), 0)
  }
  writeBin(as.raw(0:255), path)
  expect_length(expect_silent(read_tuning(context)), 0)

  withr::local_envvar(R_USER_CACHE_DIR = file.path(path, "under-a-file"))
  expect_warning(write_tuning(choices, context), "cannot be stored", class = "gpumat_warning")
  expect_error(gpuTune("integer"), class = "gpumat_argument_error")
})

test_that("every way to transpose is right, and the candidate shapes are too", {
  local_untuned()
  m <- whole(131, 67)
  for (candidate in square_candidates()) {
    use_candidate(candidate, "squares", context)
    expect_same(t(vclMatrix(m)) + 1, t(m) + 1, toString(candidate$shape))
  }
  shapes <- Filter(function(candidate) !is.null(candidate$shape), product_candidates(context))
  withr::local_seed(1)
  # Each is a build, and builds are slow.
  for (candidate in sample(shapes, 4)) {
    withr::local_options(gpumat.engine = candidate$engine)
    use_candidate(candidate, "float", context, gain = 1e9)
    expect_same(vclMatrix(m, type = "float") %*% t(m), tcrossprod(m), toString(candidate$shape))
  }
})
