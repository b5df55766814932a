#' k-means clustering
#'
#' Runs Lloyd's algorithm, with the steps and the result of `kmeans(algorithm = "Lloyd")`. Starts
#' are drawn by k-means++ (Arthur and Vassilvitskii, 2007), from R's own generator. A centre that
#' loses all its points stays where it is, and may win some back.
#'
#' @param x A matrix with a row for each point: on a device, distributed over a cluster, or base
#'   R's.
#' @param centers The number of clusters, or a matrix of distinct centres to start from.
#' @param iter.max The most iterations. If they are not enough, there is a warning.
#' @param nstart How many starts to draw, if `centers` is a number. The best result is kept.
#' @return A `kmeans` object, of base vectors and matrices.
#' @examplesIf nrow(listContexts()) > 0
#' set.seed(1)
#' fit <- gpuKmeans(vclMatrix(iris[1:4], type = "float"), 3, nstart = 2)
#' table(fit$cluster, iris$Species)
#' @export
gpuKmeans <- function(x, centers, iter.max = 100L, nstart = 1L) {
  x <- observations(x)
  labels <- list(rownames(x), column_names(x))
  unit <- taming_scale(x)
  if (unit != 1) x <- x / unit
  check_whole(iter.max, 1)
  given <- if (length(centers) != 1L) given_centres(centers, x) / unit
  count <- nrow(given) %or% check_whole(centers, 1, nrow(x))
  starts <- if (is.null(given)) check_whole(nstart, 1) else 1L
  advance <- local_progress(as.double(starts) * iter.max)
  best <- NULL
  for (start in seq_len(starts)) {
    fit <- lloyd(x, given %or% scattered_centres(x, count), iter.max, advance)
    if (is.null(best) || sum(fit$withinss) < sum(best$withinss)) best <- fit
  }
  if (any(best$size == 0L)) warn("empty cluster: try a better set of initial centers")
  if (best$iter > iter.max) warn(sprintf("did not converge in %d iterations", iter.max))
  total <- sum(centred(x)^2) * unit * unit
  withinss <- best$withinss * unit * unit
  structure(class = "kmeans", list(
    cluster = stats::setNames(as.vector(best$cluster), labels[[1L]]),
    centers = `dimnames<-`(best$centres * unit, list(seq_len(count), labels[[2L]])),
    totss = total, withinss = withinss, tot.withinss = sum(withinss),
    betweenss = total - sum(withinss), size = best$size, iter = best$iter,
    ifault = if (best$iter > iter.max) 2L
  ))
}

given_centres <- function(centers, x) {
  centres <- unname(as.matrix(host_data(centers, "centers"))) + 0
  if (ncol(centres) != ncol(x) || !nrow(centres) %in% seq_len(nrow(x))) {
    shapes <- lapply(list(dim(centres), dim(x)), format_extents)
    abort("shape", "`centers` is %s, which does not suit `x`, of %s.", shapes[[1L]], shapes[[2L]])
  }
  check_finite(centres, "centers")
  if (anyDuplicated(centres)) abort("argument", "initial centers are not distinct")
  centres
}

# Each is a point, drawn in proportion to its squared distance from the nearest of those before it.
scattered_centres <- function(x, count) {
  point <- function(row) unname(to_base(x[row, , drop = FALSE]))
  centres <- point(sample.int(nrow(x), 1L))
  nearest <- Inf
  while (nrow(centres) < count) {
    newest <- centres[nrow(centres), , drop = FALSE]
    nearest <- pmin(for_each_row("squared_distances", x, newest), nearest)
    running <- cumsum(if (is_distributed(nearest)) to_base(nearest) else nearest)
    total <- running[length(running)]
    if (total == 0) abort("argument", "more cluster centers than distinct data points.")
    centres <- rbind(centres, point(sum(running < stats::runif(1L) * total) + 1L))
  }
  centres
}

squared_distances <- function(x, centres) with_labels(distance(x, centres, "sqEuclidean"), NULL)

# Even the centres may be too many for the budget, and distances have tiles both ways.
nearest_centres <- function(x, centres) {
  found <- if (nrow(x) > 0L) unless_out_of_memory(cpp_nearest_centres(x, centres))
  found %or% flattened(reduce_lines("which_min", squared_distances(x, centres), 1L))
}

# A base matrix with a row for each of `count` clusters: its size, and its sums of the columns.
cluster_totals <- function(x, cluster, count) {
  sums <- cpp_bin_totals(cluster, count, x)
  if (!is.null(sums)) {
    sizes <- cpp_bin_totals(cluster, count, NULL)
    return(cbind(download(sizes), download(sums)))
  }
  totals <- matrix(0, count, 1L + ncol(x))
  if (nrow(x) > 0L) {
    sums <- download(rowsum(x, cluster))
    totals[, 1L] <- as.vector(tabulate(cluster, count))
    totals[as.integer(rownames(sums)), -1L] <- sums
  }
  totals
}

cluster_squares <- function(x, cluster, centres) {
  gaps <- x - back_on_device(centres, list(x))[cluster, , drop = FALSE]
  cluster_totals(as_column_matrix(rowSums(gaps^2)), cluster, nrow(centres))
}

lloyd <- function(x, centres, iter.max, advance) {
  cluster <- sizes <- NULL
  iter <- 1L
  while (iter <= iter.max) {
    last <- list(cluster = cluster, sizes = sizes)
    cluster <- for_each_row("nearest_centres", x, centres)
    totals <- summed_over_rows("cluster_totals", x, cluster, nrow(centres))
    sizes <- totals[, 1L]
    # The sizes nearly always tell that points have moved, which spares a wait for the device.
    if (identical(sizes, last$sizes) && all(cluster == last$cluster)) break
    has_points <- sizes > 0
    centres[has_points, ] <- totals[has_points, -1L] / sizes[has_points]
    iter <- iter + 1L
    advance()
  }
  totals <- summed_over_rows("cluster_squares", x, cluster, centres)
  list(
    cluster = cluster, centres = centres, size = as.integer(totals[, 1L]), withinss = totals[, 2L],
    iter = iter
  )
}
