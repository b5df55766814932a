#' k-means clustering
#'
#' Runs Lloyd's algorithm, with the steps and the result of `kmeans(algorithm = "Lloyd")`. Starts
#' are drawn by k-means++ (Arthur and Vassilvitskii, 2007), from R's own generator. A centre that
#' loses all its points stays where it is, and may win some back. The centres of floats
#' are kept in double.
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
  check_whole(iter.max, 1)
  given <- if (length(centers) != 1L) given_centres(centers, x)
  count <- nrow(given) %or% check_whole(centers, 1, nrow(x))
  starts <- if (is.null(given)) check_whole(nstart, 1) else 1L
  advance <- local_progress("finding clusters", as.double(starts) * iter.max)
  best <- NULL
  for (start in seq_len(starts)) {
    fit <- lloyd(x, given %or% scattered_centres(x, count), iter.max, advance)
    if (is.null(best) || sum(fit$withinss) < sum(best$withinss)) best <- fit
  }
  if (any(best$size == 0L)) warn("empty cluster: try a better set of initial centers")
  if (best$iter > iter.max) warn(sprintf("did not converge in %d iterations", iter.max))
  within <- sum(best$withinss)
  between <- squares_between(best$centres, best$size)
  structure(class = "kmeans", list(
    cluster = setNames(as.vector(best$cluster), labels[[1L]]),
    centers = `dimnames<-`(best$centres, list(seq_len(count), labels[[2L]])),
    totss = within + between, withinss = best$withinss, tot.withinss = within, betweenss = between,
    size = best$size, iter = best$iter, ifault = if (best$iter > iter.max) 2L
  ))
}

squares_between <- function(centres, sizes) {
  centres <- centres[sizes > 0L, , drop = FALSE]
  sizes <- sizes[sizes > 0L]
  sum(sizes * sweep(centres, 2L, column_sums(sizes / sum(sizes) * centres))^2)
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
  nearest <- largest_power_of_two(x) # and not Inf, which would leave no proportions
  while (nrow(centres) < count) {
    newest <- centres[nrow(centres), , drop = FALSE]
    nearest <- pmin(for_each_row("distances_to", x, newest), nearest)
    lengths <- if (is_distributed(nearest)) to_base(nearest) else flattened(nearest)
    running <- cumsum(lengths^2)
    total <- running[length(running)]
    if (has_left_range(total, x)) {
      if (max(lengths) == 0) abort("argument", "more cluster centers than distinct data points.")
      running <- cumsum((lengths / max(lengths))^2)
      total <- running[length(running)]
    }
    centres <- rbind(centres, point(sum(running < stats::runif(1L) * total) + 1L))
  }
  centres
}

distances_to <- function(x, centres) with_labels(distance(x, centres), NULL)

# Even the centres may be too many for the budget, and distances have tiles both ways.
nearest_centres <- function(x, centres) {
  found <- if (nrow(x) > 0L) unless_out_of_memory(cpp_nearest_centres(x, centres))
  found %or% flattened(reduce_lines("which_min", distances_to(x, centres), 1L))
}

# A base matrix with a row for each of `count` clusters: its size, and its sums of the columns. They
# are added up in the device's widest type.
plain_totals <- function(x, cluster, count) {
  type <- widest_type(cpp_context(x))
  sums <- cpp_bin_totals(cluster, count, x, type == "double")
  if (!is.null(sums)) {
    sizes <- cpp_bin_totals(cluster, count, NULL)
    return(cbind(download(sizes), download(sums)))
  }
  totals <- matrix(0, count, 1L + ncol(x))
  if (nrow(x) > 0L) {
    sums <- download(rowsum(cast(x, type), cluster))
    totals[, 1L] <- as.vector(tabulate(cluster, count))
    totals[as.integer(rownames(sums)), -1L] <- sums
  }
  totals
}

# Those totals with more digits than a float has. Without doubles, a second pass adds up what is
# left of each point beside a rough mean.
cluster_totals <- function(x, cluster, count) {
  totals <- plain_totals(x, cluster, count)
  if (widest_type(cpp_context(x)) == "double" || nrow(x) == 0L) {
    return(totals)
  }
  sizes <- totals[, 1L]
  rough <- back_on_device(totals[, -1L, drop = FALSE] / pmax(sizes, 1), list(x))
  rests <- plain_totals(x - rough[cluster, , drop = FALSE], cluster, count)[, -1L]
  cbind(sizes, sizes * download(rough) + rests, deparse.level = 0L)
}

sizes_and_means <- function(x, cluster, count) {
  without_overflow(function(x) {
    totals <- summed_over_rows("cluster_totals", x, cluster, count)
    cbind(totals[, 1L], totals[, -1L, drop = FALSE] / pmax(totals[, 1L], 1))
  }, x)
}

# Each cluster's sum of squares about its row of `centres`, which is its mean. A cluster whose
# squares leave the range is measured again in other units, so that it spoils no other.
cluster_squares <- function(x, cluster, centres) {
  rounded <- back_on_device(centres, list(x))
  own <- rounded[cluster, , drop = FALSE]
  count <- nrow(centres)
  totals_of <- function(gaps) plain_totals(as_column_matrix(row_sums(gaps^2)), cluster, count)
  totals <- totals_of(x - own)
  squares <- totals[, 2L]
  unit <- 2^(4.5 * ordinary_exponent(x))
  is_huge <- !is.finite(squares)
  is_tiny <- !is_huge & squares < 1 / unit & totals[, 1L] > 0
  if (any(is_huge)) squares[is_huge] <- totals_of(x / unit - own / unit)[is_huge, 2L] * unit * unit
  if (any(is_tiny)) squares[is_tiny] <- totals_of((x - own) * unit)[is_tiny, 2L] / unit / unit
  # Those are about the rounded centres, and so larger by the squares of the rounding.
  slips <- row_sums((centres - download(rounded))^2)
  ifelse(totals[, 1L] > 0, squares - totals[, 1L] * slips, 0)
}

lloyd <- function(x, centres, iter.max, advance) {
  cluster <- sizes <- NULL
  iter <- 1L
  while (iter <= iter.max) {
    last <- list(cluster = cluster, sizes = sizes)
    cluster <- for_each_row("nearest_centres", x, centres)
    found <- sizes_and_means(x, cluster, nrow(centres))
    sizes <- found[, 1L]
    # The sizes nearly always tell that points have moved, which spares a wait for the device.
    if (identical(sizes, last$sizes) && all(cluster == last$cluster)) break
    centres[sizes > 0, ] <- found[sizes > 0, -1L]
    iter <- iter + 1L
    advance()
  }
  withinss <- summed_over_rows("cluster_squares", x, cluster, centres)
  list(
    cluster = cluster, centres = centres, size = as.integer(sizes), withinss = pmax(withinss, 0),
    iter = iter
  )
}
