# Matrices in files.
skip_on_cran()
skip_without_device()

streaming_lines <- alist(
  x[], t(x), x[3, 5], x[, 2], x[7, ], x[c(900, 2, NA, 2)], x[-1, c(9, 1, 1, 20:4)],
  x[c(NA, 61:1), ], t(x)[-2, -3], x[5:60, 2:20][-1, ], colSums(x[, -3]), sum(x), range(x),
  rowMeans(x * 2 - 1), colSums(x * 1:23), x + t(t(x) - 1:23), x %*% 1:23, 1:61 %*% x, crossprod(x),
  tcrossprod(x), crossprod(x + 1, x[61:1, 1:9]), crossprod(scale(x)), cov(x), cor(x),
  crossprod(cbind(1, x, x[, 2])), colSums(rbind(x, 1:23)), rowsum(x, 1:61 %% 3), sd(x),
  apply(x, 2, median), c(x * 2)[60:63], `dim<-`(t(x), c(61, 23)) %*% 1:23,
  crossprod(`dim<-`(x + 0, c(23, 61))), colSums(diff(x, differences = 8)),
  sum(Reduce(function(y, i) y / 2 + x, 1:30, x))
)

for (type in c(device_types(), "integer", "raw")) {
  test_that(paste("ordinary R works on a file of", type, "whether it fits or not"), {
    withr::local_seed(1)
    local_poison()
    x <- in_base_type(abs(whole(61, 23)) * 31, if (type == "raw") "integer" else type)
    lines <- if (type == "double" || is_thorough()) streaming_lines else streaming_lines[1:20]
    for (budget in c(1e6, 2.5, 0.9) * length(x) * cpp_type_bytes(typeof(in_file(x, type)))) {
      local({
        local_budget(budget)
        expect_lines_on(in_file(x, type), x, lines)
      })
    }
  })
}

test_that("files may be empty, thin, hold NA or start with a header", {
  for (shape in list(c(0, 3), c(3, 0), c(1, 1), c(1, 700), c(700, 1))) {
    x <- matrix(rep_len(c(1.5, NA, NaN, -Inf), prod(shape)), shape[1], shape[2])
    local({
      local_budget(2000)
      expect_same(in_file(x), x)
      expect_same(t(in_file(x)) + 0, t(x))
      expect_same(gpuWrite(x, tempfile()), x)
    })
  }
  path <- file_of(1:6, header = as.raw(1:5))
  expect_same(gpuFileMatrix(path, 2, 3, "integer", offset = 5), matrix(1:6, 2))
  expect_s4_class(gpuFileMatrix(path, 29, 1, "bytes"), "igpuMatrix")
})

test_that("what fits is read once, bytes travel as bytes, and a corner reads little", {
  x <- matrix(0:255, 256, 64)
  local_budget(40000)
  bytes <- in_file(x, "raw")
  uploaded <- function(code) cost(profile_costs(code), "upload", "bytes")
  expect_lt(uploaded(capture.output(print(bytes))), 200)
  expect_identical(uploaded(for (pass in 1:3) sum(bytes)), 256 * 64)
  expect_identical(uploaded(sum(gpuMatrix(matrix(as.raw(x), 256)))), 256 * 64)
})

test_that("a pending expression never exists whole, on the device or on the host", {
  withr::local_seed(1)
  x <- whole(4000, 10)
  size <- length(x) * real_bytes()
  local_budget(size / 8)
  before <- gpuMemory()$host
  z <- scale(in_file(x, real_type())[, -1])
  for (turn in 1:5) costs <- profile_costs(got <- crossprod(z))
  synchronize()
  expect_equal(got[], crossprod(scale(x[, -1])))
  expect_lt(cost(costs, "upload", "bytes"), 1.1 * size)
  expect_lt(cost(costs, "download", "bytes"), size / 50)
  expect_lt(gpuMemory()$host - before, size / 50)
})

test_that("flattening leaves a matrix in its file", {
  withr::local_seed(1)
  x <- genotypes(500, 40)
  ours <- in_bed(x)
  local_budget(length(x))
  expect_equal(c(sd(ours), sum(c(t(ours) * 2))), c(sd(x), 2 * sum(x)))
  expect_true(cpp_is_streamed(ours))
})

test_that("a product takes whole columns of rows that are out of order", {
  withr::local_seed(1)
  local_budget(4e5)
  tall <- in_file(whole(500, 1500), "integer")
  costs <- profile_costs(tall[sample(500), ] %*% 1:1500)
  expect_lt(cost(costs, "upload", "bytes"), 4 * 4 * length(tall))
})

test_that("the models stream", {
  withr::local_seed(1)
  x <- noisy(900, 12)
  y <- rbinom(900, 1, plogis(x[, 1]))
  local_budget(length(x) * real_bytes() / 2)
  ours <- in_file(x)
  got <- gpuGlmFit(cbind(1, ours), y, family = binomial())
  want <- glm.fit(cbind(1, x), y, family = binomial())
  expect_equal(got[c("coefficients", "deviance")], want[c("coefficients", "deviance")])
  expect_equal(gpuSvd(ours, 2, center = TRUE)$d, svd(scale(x, scale = FALSE))$d[1:2])
  expect_equal(gpuKmeans(ours, x[1:2, ]), kmeans(x, x[1:2, ], 100, algorithm = "Lloyd"))
  expect_true(cpp_is_streamed(ours))
  expect_equal(lm.wfit(ours, y, y * 1:900)$residuals, lm.wfit(x, y, y * 1:900)$residuals)
})

test_that("the models take bytes", {
  x <- matrix((1:24)^2 %% 11, 8)
  bytes <- `storage.mode<-`(x, "raw")
  expect_equal(gpuSvd(bytes, 1)$d, svd(x)$d[1], tolerance = 1e-5)
  expect_equal(gpuKnn(bytes, 2, bytes), gpuKnn(x, 2, x))
  expect_equal(gpuKmeans(bytes, x[1:2, ]), gpuKmeans(x, x[1:2, ]))
})

test_that("a matrix that the host cannot hold streams, and is refused whole at once", {
  skip_on_os("windows")
  path <- withr::local_tempfile()
  connection <- file(path, "wb")
  seek(connection, 2^42 - 1, rw = "write")
  tryCatch(writeBin(as.raw(7), connection), finally = close(connection))
  skip_if(file.size(path) < 2^42, "needs sparse files")
  x <- gpuFileMatrix(path, 2^21, 2^21, "raw")
  y <- sweep(x, 2, 1) * 2
  expect_identical(c(y[2^21, 2^21], y[1, 1], .subset2(x, 2^42)), c(12, -2, 7))
  expect_output(print(y), "2097142 more rows")
  expect_error(serialize(x, NULL), "outside tempdir", class = "gpumat_memory_error")
  expect_refusals(alist(
    memory = x[], memory = deepcopy(y), memory = .colSums(x, 2^21, 2^21), memory = x[1, 1] <- 0L
  ))
})

test_that("gpuWrite() streams any matrix, and assignment leaves the file alone", {
  withr::local_seed(1)
  x <- labelled(whole(61, 23))
  path <- withr::local_tempfile()
  local_budget(4000)
  for (type in c(device_types(), "integer", "logical")) {
    for (family in names(families)) {
      written <- gpuWrite(t(wrap(x, family, type)), path)
      expect_identical(typeof(written), type)
      expect_same(written, t(in_base_type(x, type)))
    }
  }
  stored <- gpuWrite(x, path)
  doubled <- gpuWrite(stored * 2, path)
  on_disk <- function() readBin(path, double(), 1e4, real_bytes())
  expect_identical(on_disk(), c(x * 2))
  changed <- doubled
  changed[1, 1] <- 99
  expect_same(changed, replace(x * 2, 1, 99))
  expect_same(doubled, x * 2)
  inplace(`+`, block(doubled, 1, 2, 1, 2), 1)
  expect_identical(on_disk(), c(x * 2))
})

test_that("the workers of a cluster read their own rows", {
  withr::local_seed(1)
  x <- genotypes(41, 9)
  ours <- in_bed(x)
  cl <- local_cluster("PSOCK")
  costs <- profile_costs(distributed <- clusterMatrix(cl, ours))
  expect_identical(cost(costs, "upload"), 0)
  expect_equal(as.matrix(distributed), x)
  expect_equal(crossprod(distributed), crossprod(x))
  removed <- gpuWrite(x, path <- tempfile())
  unlink(path)
  expect_equal(as.matrix(clusterMatrix(cl, removed)), x)
})
