# Wall-clock times, for the profile, benchmarks, tuning and timeouts.

now <- function() unclass(Sys.time())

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
