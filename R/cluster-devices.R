#' Give each worker of a cluster a device
#'
#' The workers [acquire][gpuAcquire] the free cards of their machines. Those that are left over
#' share the cards that their fellows took, and a card's budget is divided among its workers. Each
#' also attaches gpumat. The calling process needs no device.
#'
#' A card that the calling process or another of its clusters holds is shared too.
#'
#' @param cl A cluster of the parallel package, such as one from `makeCluster()`, or from mirai's
#'   `make_cluster()`. gpumat must be installed where its workers run.
#' @param timeout How many seconds to wait for the workers to connect, and for a free card.
#' @return A data frame with a row for each worker: its number as `worker`, its `host` and `pid`,
#'   its `context` there, the `device`'s name and `identity`, and its `budget` in bytes.
#' @seealso [clusterMatrix()], `vignette("clusters", "gpumat")`
#' @examplesIf nrow(listContexts()) > 0
#' \dontshow{Sys.setenv(GPUMAT_LOCK_DIR = tempfile())}
#' cl <- parallel::makeCluster(1)
#' gpuCluster(cl)
#' parallel::clusterEvalQ(cl, colSums(vclMatrix(diag(2)))[])
#' parallel::stopCluster(cl)
#' \dontshow{Sys.unsetenv("GPUMAT_LOCK_DIR")}
#' @export
gpuCluster <- function(cl, timeout = 60) {
  team <- known_team(cl) %or% new_team(cl, timeout)
  choose <- function() choose_devices(ask_workers(team, "survey_devices"))
  contexts <- wait_until(choose, timeout) %or% all_taken(timeout, " of a worker's machine")
  table <- do.call(rbind, ask_workers(team, "use_assigned_device", each = lapply(contexts, list)))
  card <- paste(table$host, table$identity)
  table$budget <- stats::ave(table$budget, card, FUN = function(all) min(all) %/% length(all))
  ask_workers(team, "gpuMemoryLimit", each = lapply(table$budget, list))
  team$table <- data.frame(worker = seq_along(contexts), table)
  state$teams[[team$key]] <- team
  team$table
}

known_team <- function(cl) {
  if (!inherits(cl, "cluster") || length(cl) == 0L) {
    abort("argument", "`cl` must be a cluster, as from makeCluster(), not %s.", describe(cl))
  }
  state$teams <- Filter(function(team) is_running(team$cl), as.list(state$teams))
  Find(function(team) identical(team$cl, cl), state$teams)
}

host_name <- function() Sys.info()[["nodename"]]

cards_at <- function(contexts) {
  if (length(contexts) > 0L) paste(host_name(), field(devices()[contexts], "identity", ""))
}

# Runs on a worker: the card that it could acquire, and those that it sees.
survey_devices <- function() {
  held <- cards_at(try_to_acquire())
  contexts <- best_kind(devices())
  list(held = held, seen = setNames(contexts, cards_at(contexts)))
}

# A context for each worker, or NULL if some worker sees only cards that strangers hold.
choose_devices <- function(surveys) {
  cards_of <- function(team) paste(team$table$host, team$table$identity)
  taken <- unlist(lapply(surveys, `[[`, "held"))
  ours <- c(taken, cards_at(state$acquired$context), unlist(lapply(state$teams, cards_of)))
  contexts <- integer()
  for (survey in surveys) {
    choices <- survey$held %or% intersect(names(survey$seen), ours)
    if (length(choices) == 0L) {
      return(NULL)
    }
    card <- choices[which.min(table(factor(taken, choices)))]
    if (is.null(survey$held)) taken <- c(taken, card)
    contexts <- c(contexts, survey$seen[[card]])
  }
  contexts
}

# Runs on a worker. It reports the budget that it had before any was shared out.
use_assigned_device <- function(context) {
  if (!"package:gpumat" %in% search()) attachNamespace("gpumat")
  setContext(context)
  device <- devices()[[context]]
  whole <- state$whole_budgets[[device$identity]] %or% gpuMemoryLimit()
  state$whole_budgets[device$identity] <- list(whole)
  data.frame(
    host = host_name(), pid = Sys.getpid(), context = context, device = device$name,
    identity = device$identity, budget = whole
  )
}
