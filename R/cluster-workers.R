# Calling the workers of a parallel cluster.
#
# A team is a cluster and the names of its workers. Nodes are not workers: mirai hands a node's call
# to whichever process is next. So every reply is signed, and a call is repeated until each worker
# has answered it.

worker_name <- function() paste(Sys.getpid(), basename(tempdir()))

new_id <- function() sprintf("%s %.0f", worker_name(), state$ids <- sum(state$ids, 1))

# What a worker keeps for its master, by id.
parts <- new.env(parent = emptyenv())

# Runs on a worker. A request without `f` only asks who is there.
serve <- function(request) {
  rm(list = intersect(request$garbage, names(parts)), envir = parts)
  reply <- list(name = worker_name())
  is_mine <- !is.null(request$f) && identical(request$to %or% reply$name, reply$name)
  if (!is_mine || identical(state$ticket, request$ticket)) {
    return(reply)
  }
  state$ticket <- request$ticket
  reply$answer <- answer_of(do.call(request$f, request$arguments, quote = TRUE))
  reply
}

answer_of <- function(code) {
  warnings <- list()
  keep <- function(warning) {
    warnings[[length(warnings) + 1L]] <<- warning
    tryInvokeRestart("muffleWarning")
  }
  answer <- tryCatch(
    list(value = withCallingHandlers(code, warning = keep)),
    error = function(error) list(error = error)
  )
  c(answer, list(warnings = warnings))
}

# Whether it has not been stopped. A closed socket's number may belong to another connection by now.
is_running <- function(cl) {
  if (inherits(cl, "miraiCluster")) {
    return(is.character(mirai::status(cl)$daemons))
  }
  is_open <- function(node) {
    id <- attr(node$con, "conn_id")
    is.null(id) || node$con %in% getAllConnections() &&
      identical(id, attr(getConnection(node$con), "conn_id"))
  }
  all(vapply(cl, is_open, NA))
}

attempt_or_null <- function(code) tryCatch(code, error = function(error) NULL)

# What a node evaluates. It gives an envelope, whose ticket says which call the reply is to.
call_to_serve <- function(request, ticket = request$ticket) {
  serving <- as.call(list(call(":::", "gpumat", "serve"), request))
  call("list", ticket = ticket, reply = call("try", serving, silent = TRUE))
}

# A reply from each node, or NULL from one that is dead.
exchange <- function(cl, requests) {
  if (!is_running(cl)) {
    return(vector("list", length(cl)))
  }
  envelopes_from <- if (inherits(cl, "miraiCluster")) mirai_envelopes else socket_envelopes
  lapply(unname(envelopes_from(cl, requests)), open_envelope)
}

# mirai would wait for ever for a process to take the call. Counting them before the call is not
# enough, since the last may die, or still be counted, just after.
mirai_envelopes <- function(cl, requests) {
  send <- function(request) {
    code <- call_to_serve(request)
    attempt_or_null(mirai::mirai(eval(code), .args = list(code = code), .compute = attr(cl, "id")))
  }
  receive <- function(task) {
    is_settled <- function() {
      if (mirai::status(cl)$connections == 0L) mirai::stop_mirai(task)
      if (!mirai::unresolved(task)) TRUE
    }
    wait_until(is_settled, Inf, pause = 5e-5)
    task$data
  }
  lapply(lapply(requests, send), function(task) if (!is.null(task)) attempt_or_null(receive(task)))
}

# clusterApply() stops at a dead node, and drops the others' answers or leaves them unread. Each
# node is then asked again alone, which finds the dead and clears the sockets of the rest.
socket_envelopes <- function(cl, requests) {
  ask_all <- function() {
    firsts <- parallel::clusterApply(cl, lapply(requests, call_to_serve), "eval")
    Map(skip_stale, cl, lapply(requests, `[[`, "ticket"), firsts)
  }
  ask_alone <- function(node) {
    ticket <- new_id()
    code <- call_to_serve(requests[[node]], ticket)
    first <- attempt_or_null(parallel::clusterCall(cl[node], "eval", code)[[1L]])
    attempt_or_null(skip_stale(cl[[node]], ticket, first))
  }
  tryCatch(ask_all(), error = function(error) {
    envelopes <- lapply(seq_along(cl), ask_alone)
    if (all(lengths(envelopes) > 0L)) stop(error)
    envelopes
  })
}

# An interrupted call leaves its reply in the socket, and parallel cannot read without sending.
skip_stale <- function(node, ticket, envelope) {
  while (!is.list(envelope) || !identical(envelope[["ticket"]], ticket)) {
    envelope <- unserialize(node$con)$value
  }
  envelope
}

# mirai reports a lost connection as a number.
open_envelope <- function(envelope) {
  reply <- if (is.list(envelope)) envelope$reply
  if (is.character(reply)) {
    abort("device", "A worker could not run gpumat. Is it installed there? It said: %s", reply)
  }
  reply
}

signatures <- function(replies) vapply(replies, function(reply) reply$name %or% "", "")

roll_call <- function(cl) signatures(exchange(cl, rep(list(list(ticket = new_id())), length(cl))))

# Workers that a scheduler launches may still be on their way.
new_team <- function(cl, timeout) {
  team <- list2env(list(cl = cl, key = new_id(), names = character(), garbage = character()))
  is_settled <- function() {
    team$names <- setdiff(c(team$names, roll_call(cl)), "")
    if (length(team$names) == length(cl) || !inherits(cl, "miraiCluster")) TRUE
  }
  if (is_running(cl)) wait_until(is_settled, timeout)
  if (length(team$names) < length(cl)) {
    text <- "Only %d of the cluster's %d workers answered. Make a new cluster."
    abort("lost", text, length(team$names), length(cl))
  }
  # A socket would hold back the end of each long message for 40 ms.
  for (port in socket_ports(cl)) {
    cpp_send_without_delay(port)
    ask_workers(team, "cpp_send_without_delay", list(port))
  }
  team
}

socket_ports <- function(cl) {
  sockets <- Filter(function(con) inherits(con, "sockconn"), lapply(cl, `[[`, "con"))
  unique(as.integer(sub(".*:", "", vapply(sockets, function(con) summary(con)$description, ""))))
}

# A worker that misses this many rounds in a row is dead.
most_silent_rounds <- 3L

# The values of our function named `f` on each worker. `arguments` are the same for all, or else
# `each` has them for each. `rows` counts the rows that they hold, for the message if one is dead.
ask_workers <- function(team, f, arguments = list(), each = NULL, rows = NULL) {
  request <- list(ticket = new_id(), garbage = team$garbage, f = f, arguments = arguments)
  addressed <- function(worker) {
    if (is.null(each)) {
      return(request)
    }
    replace(request, c("to", "arguments"), list(team$names[worker], each[[worker]]))
  }
  workers <- seq_along(team$names)
  route <- if (is.null(each)) workers else match(roll_call(team$cl), team$names, 1L)
  answers <- vector("list", length(workers))
  silence <- integer(length(workers))
  repeat {
    replies <- exchange(team$cl, lapply(route, addressed))
    heard <- match(signatures(replies), team$names)
    for (node in which(!is.na(heard))) {
      if (!is.null(replies[[node]]$answer)) answers[[heard[node]]] <- replies[[node]]$answer
    }
    silence <- ifelse(workers %in% heard, 0L, silence + 1L)
    waiting <- which(lengths(answers) == 0L)
    if (length(waiting) == 0L) break
    dead <- waiting[silence[waiting] >= most_silent_rounds]
    if (length(dead) > 0L) report_dead(dead, rows)
    # Sent to every node, a request is sure to reach its worker.
    route[] <- waiting[which.min(silence[waiting])]
  }
  team$garbage <- setdiff(team$garbage, request$garbage)
  values_of_answers(answers)
}

report_dead <- function(dead, rows) {
  who <- paste(ngettext(length(dead), "Worker", "Workers"), toString(dead))
  holders <- dead[rows[dead] > 0]
  ranges <- sprintf("%.0f to %.0f", (cumsum(rows) - rows + 1)[holders], cumsum(rows)[holders])
  loss <- if (length(ranges) > 0L) sprintf(" Rows %s are gone.", toString(ranges))
  text <- paste0(who, " stopped.", loss, " Make a new cluster, and distribute the data again.")
  signal_error("lost", text, list(worker = dead))
}

# A worker's conditions keep their class, and gain its number.
values_of_answers <- function(answers) {
  signed <- function(condition, worker) {
    condition$message <- sprintf("Worker %d: %s", worker, conditionMessage(condition))
    condition[c("call", "worker")] <- list(users_call(), worker)
    condition
  }
  seen <- character()
  for (worker in seq_along(answers)) {
    for (condition in answers[[worker]]$warnings) {
      if (!conditionMessage(condition) %in% seen) warning(signed(condition, worker))
      seen <- c(seen, conditionMessage(condition))
    }
    if (!is.null(answers[[worker]]$error)) stop(signed(answers[[worker]]$error, worker))
  }
  lapply(answers, `[[`, "value")
}
