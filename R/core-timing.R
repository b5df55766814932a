# Wall-clock times, for the profile, benchmarks, tuning and timeouts.

now <- function() unclass(Sys.time())

longest_pause <- 0.05

# The first value of `attempt()` that is not NULL, or NULL once the time is up. The pauses
# grow slowly, so that a short first one makes it late by only a small share of the wait.
wait_until <- function(attempt, timeout, pause = longest_pause) {
  deadline <- now() + check_seconds(timeout)
  repeat {
    result <- attempt()
    if (!is.null(result) || now() >= deadline) {
      return(result)
    }
    Sys.sleep(pause)
    pause <- min(pause * 1.02, longest_pause)
  }
}

# The seconds that each call took. It stops early once they add up to `patience`.
time_calls <- function(call, times, patience = Inf) {
  seconds <- double()
  while (length(seconds) < times && sum(seconds) < patience) {
    start <- now()
    call()
    seconds <- c(seconds, now() - start)
  }
  seconds
}
