skip_without_device()
withr::local_seed(3)
local_lock_folder()

on_workers <- function(cl, code) unlist(do.call(parallel::clusterEvalQ, list(cl, substitute(code))))

data <- list(
  X = labelled(eighths(11, 3)), Y = eighths(11, 2), I = matrix(c(NA, -10:10), 11),
  N = replace(eighths(11, 4), c(2, 20), NA), b = eighths(3, 2), y = eighths(11, 2), v = 11:1 / 4,
  far = if (has_double()) 1e9 else 1e5, vast = if (has_double()) 1e150 else 1e30,
  # Without fp64, sums of integers stay integers.
  one = if (has_double()) 1L else 1
)

test_that("a distributed matrix gives base R's answers", {
  skip_if_not_installed("matrixStats")
  expect_distributed_like_base(local_cluster("PSOCK"), data, {
    list(X, I, dim(X), length(X), dimnames(X), dimnames(Y), typeof(I), as.vector(I), head(X, 7))
    list(X[c(9, 1, 9), ], X[-1, 2], X["r7", ], X[, 3:2], X[, "b"], X[, 1][c(11, 2)], Y[0, ])
    list(c(X[, 1], 0, Y), as.data.frame(X))
    list(`colnames<-`(Y, c("p", "q")), unname(X), `rownames<-`(Y, letters[1:11]))
    list(X * 2 - X, -I, Y > y, 1 / N, I %/% 2L, Y * v, Y + 1:2, Y * 1:22, X - rowMeans(X), !I)
    list(exp(X), round(X, 1), log(abs(Y), 2), is.na(N), pmax(X, 0), ifelse(Y > 0, Y, v), plogis(X))
    list(sweep(X, 2, 1:3), sweep(X, 1, v, "*"), sweep(Y, 1, rowSums(Y), pmin), scale(N))
    list(X[, 1] * Y, Y[, 1] + 1:22, pmax(0, Y), X + double(), colVars(N, na.rm = TRUE))
    list(cor(N, use = "pairwise"), cov(X / (X != X[2, 1])), rowSds(X, useNames = FALSE))
    list(scale(X, FALSE, 1:3), cbind(1, X, w = v), cbind(Y, y))
    list(X %*% b, X %*% 1:3, tcrossprod(X, t(b)), t(y) %*% X, v %*% Y, drop(Y %*% 1:2))
    list(crossprod(X), crossprod(N), crossprod(X, Y), crossprod(y, X), crossprod(X[, 1], v))
    list(rowSums(X), rowMeans(N, na.rm = TRUE), colSums(X), colMeans(N, TRUE), colSums(I) * one)
    list(sum(X), sum(I, na.rm = TRUE), range(N, finite = TRUE), max(0, X), mean(N, na.rm = TRUE))
    list(any(X > 4), all(I < 11), anyNA(N), anyNA(X), mean(I))
    lapply(c(colMins, colMaxs, colSds, colProds, rowMaxs, rowVars), function(f) f(Y, na.rm = TRUE))
    list(cov(X), cor(X), cov(N), cor(N), cor(X, Y), cov(y, X), var(X + far), cor(X[, 1], v))
    list(cor(N, use = "complete"), var(N, Y, na.rm = TRUE), cor(cbind(X, 0.1)), cor(X * vast))
    list(qr.solve(X, v), qr.solve(X, Y), qr.solve(y, X), qr.solve(cbind(1, Y + 1e3), X[, 2]))
    rapply(unclass(prcomp(X, scale. = TRUE))[1:4], abs, how = "list")
    list(abs(prcomp(X, rank. = 2)$x), svd(X, nu = 0)$d)
  })
})

for (kind in cluster_kinds) {
  test_that(paste("workers get devices, keep their rows and free them:", kind), {
    cl <- local_cluster(kind, 3)
    table <- gpuCluster(cl)
    expect_identical(table$worker, 1:3)
    expect_setequal(table$pid, on_workers(cl, Sys.getpid()))
    expect_setequal(table$budget, on_workers(cl, gpuMemoryLimit()))
    if (currentPlatform()$platform == "Portable Computing Language") {
      expect_setequal(table$context, 1:2)
      sharing <- ave(table$worker, table$identity, FUN = length)
      expect_equal(table$budget * sharing, rep(max(table$budget), 3), tolerance = 0.1)
    }
    expect_identical(gpuCluster(cl), table)

    # A call to one node changes which process gets mirai's next.
    x <- clusterMatrix(cl, function(worker) matrix(if (worker == 1) 1L else worker, worker - 1, 2))
    for (turn in 1:3) {
      parallel::clusterApply(cl, 1, identity)
      expect_same(x * 1:3, matrix(c(2L, 6L, 9L), 3, 2))
    }
    small <- list(A = labelled(eighths(2, 3)), V = matrix(1:2), a = eighths(2, 2))
    expect_distributed_like_base(cl, small, type = "float", tolerance = 1e-5, {
      list(A + 1:2, crossprod(A), crossprod(A, a), colMeans(A), range(A), cbind(1, A), rowSums(A))
      list(cov(A), qr.solve(A[, 1:2], V), A[2:1, ], crossprod(V[, 1]), max(V), prcomp(A)$sdev[1])
    })

    large <- clusterMatrix(cl, function(worker) vclMatrix(worker, 1000, 100, type = "float"))
    expect_output(print(large), "3000 x 100 float on 3 workers.*1000 \\+ 1000.*2990 more rows")
    expect_gte(min(on_workers(cl, gpuMemory()$used)), 4e5)
    rm(large)
    gc()
    expect_lt(max(on_workers(cl, gpuMemory()$used)), 1e4)
  })

  test_that(paste("a worker's error keeps its class, and a dead worker names its rows:", kind), {
    cl <- local_cluster(kind)
    table <- gpuCluster(cl)
    failing <- function(i) if (i == 2) stop(errorCondition("no file", class = "mine")) else 1
    error <- expect_error(clusterMatrix(cl, failing), "^Worker 2: no file$", class = "mine")
    expect_identical(error$worker, 2L)
    expect_error(clusterMatrix(cl, as.character), "Worker 1: .*num", class = "gpumat_type_error")
    expect_warning(clusterMatrix(cl, function(i) sqrt(1 - i)), "Worker 2: NaNs")
    expect_error(clusterMatrix(cl, base::diag), "worker 2 has \\(2", class = "gpumat_shape_error")

    x <- clusterMatrix(cl, volcano)
    uneven <- clusterMatrix(cl, function(i) matrix(1, c(80, 7)[i], 61))
    expect_error(x + uneven, "43 \\+ 44 .* 80 \\+ 7", class = "gpumat_shape_error")
    bad <- alist(t(x), x %*% x, x + diag(2), x[88, ], vclMatrix(x), qr.solve(x * 0, x))
    for (code in bad) {
      expect_error(eval(code), class = "gpumat_error", info = deparse(code))
    }
    expect_identical(sum(x), sum(volcano))

    tools::pskill(table$pid[1], tools::SIGKILL)
    for (code in alist(crossprod(x), sum(x), x * 1:87, as.matrix(x))) {
      expect_error(eval(code), "Worker 1 .* Rows 1 to 43 are gone", class = "gpumat_lost_error")
    }
    expect_output(print(x), "Rows 1 to 43 are gone")
    # The other dies in the middle of a call.
    expect_error(
      sweep(x, 2, 1, function(x, y) tools::pskill(Sys.getpid(), tools::SIGKILL)), "44 to 87",
      class = "gpumat_lost_error"
    )
    expect_error(sum(x), "Rows 1 to 43, 44 to 87", class = "gpumat_lost_error")
  })
}

test_that("a call does not wait for a dead worker that mirai was still counting", {
  cl <- local_cluster("mirai", 1)
  x <- clusterMatrix(cl, volcano)
  tools::pskill(gpuCluster(cl)$pid, tools::SIGKILL)
  status <- mirai::status
  wait_until(function() if (status(cl)$connections == 0L) TRUE, 60)

  stale_counts <- 5L
  withr::defer(utils::assignInNamespace("status", status, "mirai"))
  utils::assignInNamespace("status", ns = "mirai", function(...) {
    stale_counts <<- stale_counts - 1L
    replace(status(...), "connections", as.integer(stale_counts >= 0L))
  })
  expect_error(sum(x), "Rows 1 to 87 are gone", class = "gpumat_lost_error")
  expect_lt(stale_counts, 0L)
})

test_that("only small results cross the network, and a loop needs no gc()", {
  meter <- list2env(list(bytes = 0))
  withr::local_envvar(GPUMAT_MEMORY_LIMIT = "64 MB")
  cl <- metered(local_cluster("PSOCK"), meter)
  traffic <- function(code) {
    meter$bytes <- 0
    force(code)
    meter$bytes
  }
  reader <- removeSource(function(worker) vclRandom(50000, 4, type = "double"))
  environment(reader) <- globalenv()
  expect_lt(traffic(x <- clusterMatrix(cl, reader)), 4e4)
  lines <- alist(
    crossprod(x), x %*% diag(4), scale(x), rowSums(x), cor(x), prcomp(x), capture.output(x),
    qr.solve(cbind(1, x[, -1]), x[, 1])
  )
  for (code in lines) expect_lt(traffic(eval(code)), 4e4, label = deparse(code))
  expect_gt(traffic(as.matrix(x)), real_bytes() * length(x))

  for (turn in 1:60) x <- x %*% diag(4)
  expect_identical(on_workers(cl, gpuMemory()$spills), c(0, 0))
})

test_that("a cluster's sockets stop holding messages back, and no other socket changes", {
  skip_on_os("windows")
  cl <- local_cluster("PSOCK")
  other <- local_cluster("PSOCK", 1, port = parallel:::getClusterOption("port") + 1L)
  still_delaying <- function(cl) {
    port <- socket_ports(cl)
    ask <- as.call(list(call(":::", "gpumat", "cpp_send_without_delay"), port))
    c(cpp_send_without_delay(port), unlist(parallel::clusterCall(cl, "eval", ask)))
  }
  gpuCluster(cl)
  expect_identical(still_delaying(cl), c(0L, 0L, 0L))
  expect_identical(still_delaying(other), c(1L, 1L))
})

test_that("an abandoned reply is not taken for the next, and a stopped cluster says so", {
  cl <- local_cluster("PSOCK", 1)
  x <- clusterMatrix(cl, volcano)
  asNamespace("parallel")$sendCall(cl[[1]], sum, list(1, 2))
  expect_identical(sum(x), sum(volcano))
  expect_identical(on_workers(cl, 7), 7)
  parallel::stopCluster(cl)
  expect_error(sum(x), class = "gpumat_lost_error")
  expect_error(clusterMatrix(cl, 1), class = "gpumat_lost_error")
  expect_error(clusterMatrix(2, 1), class = "gpumat_argument_error")
})

test_that("a dead worker leaves no reply behind in the sockets of the living", {
  cl <- local_cluster("PSOCK", 3)
  team <- new_team(cl, 60)
  tools::pskill(on_workers(cl, Sys.getpid())[2], tools::SIGKILL)
  expect_error(ask_workers(team, "worker_name"), "^Worker 2 stopped", class = "gpumat_lost_error")
  expect_identical(on_workers(cl[-2], 7), c(7, 7))
})

test_that("futures carry device objects", {
  skip_if_not_installed("future")
  old <- future::plan(future::cluster, workers = local_cluster("PSOCK", 1), .cleanup = FALSE)
  withr::defer(future::plan(old))
  x <- vclMatrix(volcano, type = "float")
  result <- future::value(future::future(x * 2))
  expect_s4_class(result, "fvclMatrix")
  expect_same(result, volcano * 2)
})

test_that("one centre or scale serves every column, on a cluster as on a device", {
  want <- c(data$Y - 1) / 2
  for (x in list(clusterMatrix(local_cluster("PSOCK", 1), data$Y), vclMatrix(data$Y))) {
    expect_identical(as.vector(scale(x, 1, 2)), want)
  }
})
