skip_without_device()
skip_without_pocl()
skip_if_not_installed("callr")

local_holder <- function(frame = parent.frame()) {
  process <- callr::r_session$new()
  withr::defer(process$kill(), frame)
  process
}

acquire <- function(timeout = 0) tryCatch(gpumat::gpuAcquire(timeout), error = identity)

test_that("processes take different devices, wait for one, and get it when its holder dies", {
  local_lock_folder()
  first <- local_holder()
  second <- local_holder()
  third <- local_holder()
  expect_identical(c(first$run(acquire), second$run(acquire), first$run(acquire)), c(1L, 2L, 1L))
  expect_identical(second$run(function() gpumat::vclMatrix(1)@.context_index), 2L)

  refusal <- third$run(acquire, list(0.2))
  expect_s3_class(refusal, "gpumat_device_error")
  expect_match(conditionMessage(refusal), "held by another process after 0.2 s")

  third$call(acquire, list(60))
  expect_identical(third$poll_process(300), "timeout")
  second$kill()
  third$poll_process(20000)
  expect_identical(third$read()$result, 2L)

  yielded <- first$run(function() {
    x <- gpumat::vclMatrix(volcano)
    held <- c(gpumat::gpuYield(), gpumat::gpuYield())
    list(held = held, memory = gpumat::gpuMemory()[c("used", "pooled")], sum = sum(x))
  })
  expect_identical(
    yielded, list(held = c(TRUE, FALSE), memory = list(used = 0, pooled = 0), sum = sum(volcano))
  )
  expect_identical(local_holder()$run(acquire), 1L)
})

test_that("the device with the most free memory goes first, and a lock follows its identity", {
  local_lock_folder()
  roomiest <- local_holder()$run(function() {
    utils::assignInNamespace("cpp_free_on_card", function(context) 10 * context, "gpumat")
    gpumat::gpuAcquire(0)
  })
  expect_identical(roomiest, 2L)
  # This process numbers the same two devices the other way round.
  reversed <- local_holder()$run(function() {
    assign("devices", rev(gpumat:::devices()), gpumat:::state)
    gpumat::gpuAcquire(0)
  })
  expect_identical(reversed, 2L)
})

test_that("cards come before devices that share the host's memory, and those before CPUs", {
  device <- function(kind, shares) list(kind = kind, shares_host_memory = shares, available = TRUE)
  all <- list(device("cpu", TRUE), device("gpu", FALSE), device("gpu", TRUE), device("gpu", FALSE))
  expect_identical(best_kind(all), c(2L, 4L))
  expect_identical(best_kind(all[c(1, 3)]), 2L)
})

test_that("the lock holds between users, whatever their umask", {
  skip_if_not(Sys.info()[["user"]] == "root" && nzchar(Sys.which("setpriv")), "needs root")
  folder <- local_lock_folder()
  home <- withr::local_tempdir()
  file.copy(find.package(c("gpumat", "Rcpp", "filelock")), home, recursive = TRUE)
  Sys.chmod(c(tempdir(), dirname(folder), home), "777", use_umask = FALSE)
  withr::defer(Sys.chmod(tempdir(), "700"))
  as_nobody <- function() {
    command <- c(
      "--reuid=65534", "--regid=65534", "--clear-groups", file.path(R.home("bin"), "Rscript"), "-e",
      shQuote("cat(gpumat::gpuAcquire(0))")
    )
    variables <- paste0(c("HOME=", "R_LIBS=", "TMPDIR=", "XDG_CACHE_HOME="), shQuote(home))
    withr::with_dir(home, system2("setpriv", command, stdout = TRUE, env = variables))
  }
  holder <- local_holder()
  holder$run(function() Sys.umask("077"))
  expect_identical(holder$run(acquire), 1L)
  expect_identical(as_nobody(), "2")
  holder$kill()
  expect_identical(as_nobody(), "1")
})

test_that("a lock that is a link, or a bad timeout, is refused", {
  skip_on_os("windows")
  folder <- local_lock_folder()
  dir.create(folder)
  target <- file.path(folder, "other")
  file.symlink(target, file.path(folder, "card.lock"))
  expect_error(lock_device("card"), "GPUMAT_LOCK_DIR", class = "gpumat_device_error")
  expect_false(file.exists(target))
  expect_error(gpuAcquire(-1), class = "gpumat_argument_error")
})

test_that("each device has its own budget, and objects move between them", {
  local_lock_folder()
  found <- in_new_process({
    gpuMemoryLimit(50000, ctx_id = 2)
    x <- vclMatrix(volcano + 0, ctx_id = 1)
    moved <- lapply(1:3, function(i) vclMatrix(x * i, ctx_id = 2))
    list(sums = sapply(moved, sum), memory = lapply(1:2, gpuMemory))
  })
  expect_identical(found$sums, sum(volcano) * 1:3)
  expect_identical(found$memory[[1]]$spills, 0)
  expect_gt(found$memory[[2]]$spills, 0)
  expect_lte(found$memory[[2]]$peak, 50000)
})
