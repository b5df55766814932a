#' Find the fastest kernels for this device
#'
#' Untuned, gpumat picks from a table of kernel shapes by the device's compute units and limits.
#' `gpuTune()` times more shapes, every [engine][products], and ways to transpose, on the current
#' device. A candidate that gives a wrong result, or that the device refuses, is left out.
#'
#' The winners apply at once, and in every later process that has the same device and driver. They
#' are stored in `tools::R_user_dir("gpumat", "cache")`: delete the file there to go back. A file
#' that is damaged, or is for another driver, is ignored. A tuned engine is offered the products
#' that have at least 256 rows and columns, and 1024 terms in each cell.
#'
#' @param types The types of product to tune. `NULL` means all that the device has.
#' @param size The side of the matrices. `NULL` takes the least that keeps the device busy for 10
#'   ms, up to 4096.
#' @param seconds About how long to take at most. Candidates that there is no time for are not
#'   tried.
#' @return A data frame with a row for each kind of `work`: how many candidates were `tried` and
#'   `rejected`, the `winner`, the times before and after, and their ratio as the `gain`. The
#'   default stays unless it is beaten by 3%.
#' @examplesIf nrow(listContexts()) > 0
#' \dontshow{Sys.setenv(R_USER_CACHE_DIR = tempfile())}
#' gpuTune("float", size = 64, seconds = 0.5)
#' \dontshow{Sys.unsetenv("R_USER_CACHE_DIR")}
#' @export
gpuTune <- function(types = NULL, size = NULL, seconds = 90) {
  context <- open_context()
  offered <- c(if (deviceHasDouble()) "double", "float")
  types <- vapply(types %or% offered, check_choice, "", offered, name = "types")
  works <- c("squares", unique(types))
  if (!is.null(size)) check_whole(size, 64, 16384)
  deadline <- now() + check_seconds(seconds)
  old <- options(gpumat.engine = "auto", gpumat.fusion = TRUE)
  choices <- read_tuning(context)
  on.exit({
    options(old)
    for (work in works) use_candidate(NULL, work, context)
    apply_tuning(choices, context)
  })
  # Transposes have few candidates, which build quickly.
  shares <- ifelse(works == "squares", 1, 4)
  rows <- lapply(seq_along(works), function(i) {
    tune(works[i], context, size, (deadline - now()) * shares[i] / sum(shares[i:length(works)]))
  })
  table <- do.call(rbind, rows)
  choices[works] <- Map(list, winner = table$winner, gain = table$gain)
  choices[works[table$winner == "default"]] <- NULL
  write_tuning(choices, context)
  table
}

# A smaller gain may be noise.
least_gain <- 1.03

# It builds all of its kernels at once.
clblast_build_seconds <- 10

time_each <- function(names, measure, deadline) {
  times <- double()
  for (name in names) {
    if (length(times) > 0L && now() > deadline) break
    if (name == "clblast" && now() + clblast_build_seconds > deadline) next
    times[name] <- measure(name)
    message(if (is.na(times[name])) "x" else ".", appendLF = FALSE)
  }
  message(sprintf(" %d of %d", length(times), length(names)))
  times
}

tune <- function(work, context, size, seconds) {
  deadline <- now() + seconds
  use_candidate(NULL, work, context)
  trial <- if (work == "squares") transpose_trial(size) else product_trial(work, size)
  candidates <- candidates_for(work, context)
  measure <- function(name, is_thorough = FALSE) {
    use_candidate(candidates[[name]], work, context, gain = Inf)
    time_candidate(trial, candidates[[name]]$engine, is_thorough)
  }
  message(tuned_work[[work]], " ", appendLF = FALSE)
  times <- time_each(names(candidates), measure, deadline)

  # The least of many times is partly luck, so the winner is timed again, by turns with the default.
  winner <- "default"
  pair <- rep(measure("default"), 2L)
  for (name in names(sort(times[times * least_gain < pair[1L]]))) {
    times[name] <- measure(name, is_thorough = TRUE)
    if (is.na(times[name])) next
    again <- apply(replicate(3L, c(measure("default"), measure(name))), 1L, min)
    if (isTRUE(again[2L] * least_gain < again[1L])) {
      winner <- name
      pair <- again
    }
    break
  }
  data.frame(
    work = tuned_work[[work]], tried = length(times), rejected = sum(is.na(times)),
    winner = winner, before_ms = signif(1e3 * pair[1L], 3L), after_ms = signif(1e3 * pair[2L], 3L),
    gain = round(pair[1L] / pair[2L], 2L)
  )
}

# NA unless the candidate is what runs, and is right. Fresh blocks are poisoned meanwhile, since one
# from the pool may still hold the right answer.
time_candidate <- function(trial, engine, is_thorough) {
  options(gpumat.engine = engine %or% "auto")
  cpp_poison_blocks(TRUE)
  on.exit(cpp_poison_blocks(FALSE))
  is_right <- tryCatch(gpumat_device_error = function(error) FALSE, {
    costs <- profile_costs(result <- trial$run())
    ran <- setdiff(costs$engine[costs$phase == "kernel" & costs$op == "gemm"], "")
    setequal(ran, engine %or% ran) && isTRUE(all(abs(result - trial$want) <= trial$error)) &&
      (!is_thorough || trial$is_right_at_edges())
  })
  cpp_poison_blocks(FALSE)
  if (is_right) stats::median(time_calls(trial$run, 9L, patience = 0.2)) else NA
}

# Small whole numbers, whose products are exact in float whatever the order of the sums.
whole_noise <- function(extents, phase) round(4 * noise(extents, phase, "double"))

# The timed factors use every bit, since the residue engine is faster on whole numbers.
product_trial <- function(type, size) {
  most <- min(4096, gpuMaxDim(type, count = 8L))
  n <- size %or% min(256, most)
  repeat {
    host <- lapply(1:2, noise, extents = c(n, n), type = type)
    factors <- lapply(host, vclMatrix, type = type)
    run <- function() synchronize(factors[[1L]] %*% factors[[2L]])
    want <- run()
    if (!is.null(size) || 2 * n > most || min(time_calls(run, 2L)) >= 0.01) break
    n <- 2 * n
  }
  # Freivalds's check spares the host the whole product.
  probe <- whole_noise(c(n, 4), 3)
  error <- 16 * n * if (type == "double") 2^-53 else 2^-24
  missed <- want[] %*% probe - host[[1L]] %*% (host[[2L]] %*% probe)
  if (!isTRUE(all(abs(missed) <= 4 * sqrt(n) * error))) {
    abort("device", "%s gives wrong products even untuned.", currentDevice()$device)
  }
  x <- whole_noise(c(131, 131), 4)
  y <- vclMatrix(x, type = type)
  at_edges <- function(x) list(x %*% x, t(x) %*% t(x), crossprod(x))
  is_right_at_edges <- function() identical(lapply(at_edges(y), download), at_edges(x))
  list(run = run, want = want, error = error, is_right_at_edges = is_right_at_edges)
}

transpose_trial <- function(size) {
  type <- if (deviceHasDouble()) "double" else "float"
  n <- size %or% min(if (deviceType() == "gpu") 8192 else 2048, gpuMaxDim(type, count = 8L))
  host <- noise(c(n, n), 1, type)
  x <- vclMatrix(host, type = type)
  odd <- noise(c(131, 67), 2, type)
  list(
    run = function() synchronize(deepcopy(t(x))), want = vclMatrix(t(host), type = type),
    error = 0,
    is_right_at_edges = function() identical(deepcopy(t(vclMatrix(odd, type = type)))[], t(odd))
  )
}
