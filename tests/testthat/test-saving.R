skip_without_device()

round_trip <- function(x, ...) unserialize(serialize(x, NULL, ...))

# Loads `x` from text in which `pattern` has been replaced.
tampered <- function(x, pattern, replacement) {
  text <- rawToChar(serialize(x, NULL, ascii = TRUE))
  stopifnot(grepl(pattern, text, fixed = TRUE))
  unserialize(charToRaw(sub(pattern, replacement, text, fixed = TRUE)))
}

test_that("every way of saving carries every kind of object", {
  file <- withr::local_tempfile()
  objects <- objects_to_save()
  expect_saved_objects(round_trip(objects, ascii = TRUE))
  expect_saved_objects(round_trip(round_trip(objects)))
  saveRDS(objects, file)
  expect_saved_objects(readRDS(file))
  save(list = names(objects), envir = list2env(objects), file = file)
  expect_saved_objects(mget(load(file, scope <- new.env()), scope))
  expect_same(objects$parent, saved_values()$parent)
})

test_that("format 1 still opens", {
  expect_saved_objects(readRDS(test_path("fixtures", "format-1.rds")))
  sparse <- readRDS(test_path("fixtures", "sparse-1.rds"))
  expect_named(sparse, c("double", "float", "logical"))
  for (type in names(sparse)) {
    expect_identical(typeof(sparse[[type]]), type)
    expect_same(t(sparse[[type]]), t(in_base_type(saved_sparse_values(), type)))
  }
})

test_that("format 2 still opens", {
  expect_saved_objects(readRDS(test_path("fixtures", "format-2.rds")))
})

test_that("objects of format 1 compute, also once saved again, and attach nothing", {
  before <- search()
  x <- round_trip(readRDS(test_path("fixtures", "format-1.rds")))$integer
  want <- saved_values()$integer
  got <- list(pt(x, 2)[], rank(x), (t(x) + 1L)[])
  expect_equal(got, list(pt(want, 2), rank(want), t(want) + 1L))
  expect_identical(search(), before)
})

test_that("every class comes back as itself, whatever state it was in", {
  a <- whole(40, 30)
  for (make in c(families, vector_families)) {
    for (type in element_types) {
      x <- make(a, type = type)
      part <- if (is.matrix(x)) block(deepcopy(x), 2, 5, 3, 4) else slice(deepcopy(x), 2, 5)
      for (object in list(x, part, -x)) {
        expect_identical(class(round_trip(object)), class(object))
        expect_same(round_trip(object), object[])
      }
    }
  }
  x <- older <- scale(vclMatrix(a))
  x[1, 1] <- 0
  local_budget(100)
  gpuMemoryLimit(4000)
  expect_equal(round_trip(older)[], scale(a))
  expect_identical(round_trip(x)[1, 1], 0)
})

test_that("floats take four bytes, and aliases and views are stored once", {
  size <- function(x) length(serialize(x, NULL)) %/% 40000
  x <- vclMatrix(1, 100, 100, type = "float")
  expect_identical(size(x), 1)
  expect_identical(size(vclMatrix(1, 100, 100)), real_bytes() / 4)
  expect_identical(size(list(x, x, block(x, 1, 100, 1, 100), as.vclVector(x, shared = TRUE))), 1)
  expect_identical(size(deepcopy(block(x, 1, 2, 1, 2))), 0)
})

test_that("a loaded object is a value of its own", {
  x <- vclMatrix(diag(2))
  pair <- round_trip(list(x, x))
  pair[[1]][1, 1] <- 5
  expect_same(pair[[2]], diag(2))
  view <- round_trip(block(x, 1, 1, 1, 2))
  view[] <- 7
  expect_same(deepcopy(view, source = TRUE), rbind(7, 0:1))
  expect_same(x, diag(2))
})

test_that("loading and reading need no device", {
  skip_on_cran()
  file <- withr::local_tempfile()
  saveRDS(objects_to_save(), file)
  seen <- callr::r(function(file) {
    objects <- readRDS(file)
    library(gpumat)
    list(
      values = lapply(objects, function(x) x[]), cell = objects$float[3, 4],
      printed = capture.output(objects$view),
      error = tryCatch(objects$double + 1, error = identity), again = objects
    )
  }, list(file), env = c(callr::rcmd_safe_env(), no_drivers()))
  expect_identical(seen$values, saved_values())
  expect_identical(seen$cell, 6)
  expect_match(seen$printed[1], "vclMatrixBlock.* 2 x 2 on the host")
  expect_s3_class(seen$error, "gpumat_device_error")
  expect_saved_objects(seen$again)
})

test_that("other processes take and give objects with no extra call", {
  skip_on_cran()
  work <- function(x) list(x, x %*% t(x) + 1)
  environment(work) <- globalenv()
  inputs <- list(vclMatrix(labelled(whole(3, 2))), gpuMatrix(whole(2, 2), type = "float"))
  want <- lapply(on_host_deeply(inputs), work)
  expect_identical(on_host_deeply(callr::r(lapply, list(inputs, work))), want)
  cluster <- parallel::makePSOCKcluster(2)
  withr::defer(parallel::stopCluster(cluster))
  expect_identical(on_host_deeply(parallel::parLapply(cluster, inputs, work)), want)
})

test_that("save.image and knitr's cache keep objects for a later R", {
  skip_on_cran()
  skip_if_not_installed("knitr")
  withr::local_dir(withr::local_tempdir())
  chunk <- function(options, code) c(sprintf("```{r%s}", options), code, "```")
  writeLines(c(
    chunk(", cache = TRUE", c("x <- gpumat::vclMatrix(volcano)", "write('made', 'log', 1, TRUE)")),
    chunk("", "total <- sum(x * 2); save.image('image.RData')")
  ), "report.Rmd")
  for (time in 1:2) callr::r(
    function() knitr::knit("report.Rmd", quiet = TRUE, envir = globalenv())
  )
  expect_identical(readLines("log", warn = FALSE), "made")
  load("image.RData")
  expect_identical(total, 2 * sum(volcano))
  expect_same(x, volcano)
})

test_that("damaged data is an error that says so", {
  skip_without_double()
  x <- vclMatrix(c(1.5, 2, 3, 4, 5, 6, 7), 7, 1)
  damage <- list(
    checksum = c("\nf8\n3f\n", "\nf9\n3f\n"), extents = c("\n14\n2\n7\n1\n", "\n14\n2\n8\n1\n"),
    extents = c("\n14\n2\n7\n1\n", "\n14\n2\n-7\n1\n"), strides = c("strides", "strudel"),
    type = c("\ndouble\n", "\ntriple\n"), family = c("\n3\nvcl\n", "\n3\nxyz\n"),
    checksum = c("\n14\n2\n7\n1\n", "\n14\n2\n6\n1\n"), bytes = c("\nbytes\n", "\nbites\n")
  )
  for (i in seq_along(damage)) {
    broken <- tampered(x, damage[[i]][1], damage[[i]][2])
    expect_error(broken[], paste0("damaged.*", names(damage)[i]), class = "gpumat_format_error")
  }
  expect_output(print(broken), "damaged")
})

test_that("a newer format and a dropped payload are errors that say what to do", {
  x <- vclMatrix(1, 7, 1)
  newer <- tampered(x, "\n13\n1\n2\n14\n2\n7\n", "\n13\n1\n3\n14\n2\n7\n")
  expect_error(newer + 1, "format 3.*update", class = "gpumat_format_error")
  dropped <- round_trip(readRDS(test_path("fixtures", "format-1.rds"))$double, version = 2)
  expect_error(dropped[], "version = 3", class = "gpumat_lost_error")
  gpuRelease(x)
  released <- round_trip(x)
  expect_error(released[], class = "gpumat_released_error")
})
