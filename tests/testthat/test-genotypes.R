# PLINK's files, and the relationship matrix.
skip_on_cran()
skip_without_device()

test_that("a .bed has the layout that PLINK gives it", {
  stem <- plink_files(matrix(0L, 5, 2, dimnames = list(letters[1:5], c("u", "v"))))
  writeBin(as.raw(c(0x6c, 0x1b, 0x01, 0xe4, 0x02, 0x1b, 0x00)), paste0(stem, ".bed"))
  want <- cbind(u = c(a = 2L, b = NA, c = 1L, d = 0L, e = 1L), v = c(0L, 1L, NA, 2L, 2L))
  expect_same(gpuBedMatrix(paste0(stem, ".bed")), want)
})

test_that("genotypes stream for any number of samples, and cross the bus packed", {
  withr::local_seed(1)
  local_poison()
  lines <- alist(
    x[], t(x), colMeans(x, na.rm = TRUE), x[rev(seq_len(nrow(x))), -2], tcrossprod(is.na(x))
  )
  for (samples in c(1, 16, 19, 70)) {
    x <- genotypes(samples, 45, 0.1)
    for (budget in c(1e6, 3000)) {
      local({
        local_budget(budget)
        expect_lines_on(in_bed(x), x, lines[c(TRUE, TRUE, TRUE, samples > 1, TRUE)])
      })
    }
  }
  ours <- in_bed(genotypes(1600, 20))
  local_budget(4000)
  expect_lt(cost(profile_costs(colSums(ours)), "upload", "bytes"), 1.2 * length(ours) / 4)
})

test_that("the names are read as people have them", {
  withr::local_seed(1)
  x <- genotypes(5, 3)
  dimnames(x) <- list(c("NA", "007", "O'Neil", "#4", "1e3"), c("1:5:A:G", ".", "rs\"1"))
  for (between in c(" ", "\t", "  \t")) {
    for (ending in c("\n", "\r\n", " \n\n")) {
      expect_same(gpuBedMatrix(plink_files(x, between, ending)), x)
    }
  }
  stem <- plink_files(x)
  in_words <- list("0 0 F case", c("dad mum M ill", rep("0 0 1 -9", 4)), c("a b w ill", "0 0 w 1"))
  for (rest in in_words) {
    writeLines(paste("f", rownames(x), rest), paste0(stem, ".fam"))
    expect_same(gpuBedMatrix(stem), x)
  }
  writeLines(paste(c("\ufefff", rep("f", 4)), rownames(x), "0 0 1 -9"), paste0(stem, ".fam"))
  writeLines(paste("X", colnames(x), 1:3, "A", "G", sep = "\t"), paste0(stem, ".bim"))
  expect_same(gpuBedMatrix(stem), x)
  endings <- c(".bed", ".fam", ".bim")
  file.rename(paste0(stem, endings), paste0(stem, toupper(endings)))
  for (path in paste0(stem, c("", ".BED"))) expect_same(gpuBedMatrix(path), x)
})

test_that("files that do not belong together are refused by name", {
  withr::local_seed(1)
  x <- genotypes(5, 3)
  expect_spoiled <- function(kind, spoil, message) {
    stem <- plink_files(x)
    spoil(paste0(stem, kind))
    expect_error(gpuBedMatrix(stem), message, class = "gpumat_file_error")
  }
  editing <- function(edit) function(path) writeLines(edit(readLines(path)), path)
  expect_spoiled(".fam", unlink, "fam\": No such file")
  expect_spoiled(".bed", unlink, "bed\": No such file")
  expect_spoiled(".bim", editing(function(lines) lines[-1]), "wrong size.*5 x 2 cells .by the")
  expect_spoiled(".fam", editing(function(lines) gsub(" ", ",", lines)), "Line 1 .*6.*has 1")
  headers <- c(
    "FID IID PAT MAT SEX PHENO", "V1 V2 V3 V4 V5 V6", '"a" "b" "c" "d" "e" "f"', "0 1 2 3 4 5",
    "#CHROM ID CM POS ALT REF"
  )
  for (header in headers) {
    for (kind in c(".fam", ".bim")) {
      expect_spoiled(kind, editing(function(lines) c(header, lines)), "Line 1 .*header")
    }
  }
  in_words <- function(lines) c("FID IID PAT MAT SEX PHENO", paste("f", 1:5, "0 0 F case"))
  expect_spoiled(".fam", editing(in_words), "header")
  fam_lines <- c(
    "is a comment" = "#f dropped 0 0 2 -9", "but has 7" = "f s 2 0 0 1 -9",
    "holds a space" = "f\ts 2\t0\t0\t1\t-9", "is empty" = "f\t\t0\t0\t1\t-9",
    "in quotes" = '"f" "s2" 0 0 1 -9', "header" = "FID IID PAT MAT SEX PHENO",
    "encoding" = if (l10n_info()[["UTF-8"]]) "f M\xfcller 0 0 1 -9"
  )
  for (cause in names(fam_lines)) {
    insert <- function(lines) append(lines, c("", fam_lines[[cause]]), 1L)
    expect_spoiled(".fam", editing(insert), paste0("Line 3 of .*fam.*", cause))
  }
  expect_spoiled(".bim", editing(function(lines) rep("1\trs 1\t9\tA\tG", 3)), "holds a space")
  expect_spoiled(".fam", function(path) writeBin(as.raw(c(0xff, 0xfe, 0x66, 0)), path), "UTF-16")
  for (kind in c(".bed", ".fam", ".bim")) {
    expect_spoiled(kind, function(path) file.rename(path, paste0(path, ".gz")), "gz. is gzipped")
  }
  expect_spoiled(".bed", function(path) writeBin(as.raw(c(0x1f, 0x8b, 8)), path), "is gzipped")
  expect_spoiled(".bed", function(path) file.rename(path, sub("bed$", "pgen", path)), "PLINK 2")
  expect_spoiled(".bed", function(path) writeBin(as.raw(c(0x6c, 0x1b, 0x10)), path), "PLINK 2")
  expect_error(gpuBedMatrix("x.pgen"), "PLINK 2", class = "gpumat_file_error")
  expect_spoiled(".bed", function(path) writeLines("text", path), "not a PLINK")
  expect_spoiled(".bed", function(path) writeBin(as.raw(c(0x6c, 0x1b, 0)), path), "by sample")
})

by_definition <- function(x, method) {
  p <- colMeans(x, na.rm = TRUE) / 2
  varies <- which(p > 0 & p < 1)
  p <- p[varies]
  z <- sweep(x[, varies], 2, 2 * p)
  z[is.na(z)] <- 0
  if (method == "VanRaden") {
    return(tcrossprod(z) / sum(2 * p * (1 - p)))
  }
  tcrossprod(sweep(z, 2, sqrt(2 * p * (1 - p)), "/")) / length(p)
}

test_that("gpuGRM() follows the definitions, in a file or not, and is symmetric", {
  withr::local_seed(1)
  withr::local_options(gpumat.fallback = "strict")
  complete <- cbind(genotypes(21, 150), none = 0L, all = 2L)
  for (x in list(complete, cbind(replace(complete, seq(1, 3000, 7), NA), lost = NA))) {
    for (method in c("VanRaden", "GCTA")) {
      want <- by_definition(x, method)
      expect_equal(gpuGRM(x + 0, method)[], want)
      expect_equal(gpuGRM(vclMatrix(x, type = "float"), method)[], want, tolerance = 1e-5)
      local({
        local_budget(20000)
        got <- gpuGRM(in_bed(x), method)[]
        expect_equal(got, want)
        expect_identical(got, t(got))
      })
    }
  }
  expect_refusals(alist(
    numeric = gpuGRM(complete - 1), numeric = gpuGRM(complete * 0), shape = gpuGRM(1:2),
    numeric = gpuGRM(complete[0, ]), argument = gpuGRM(complete, "other")
  ))
})

test_that("several files are one matrix, if their samples agree", {
  withr::local_seed(2)
  x <- genotypes(21, 300, missing = 0.1)
  stems <- vapply(list(1:100, 101, 102:300), function(j) plink_files(x[, j, drop = FALSE]), "")
  expect_identical(gpuBedMatrix(stems)[], x)
  expect_identical(gpuBedVariants(stems)$id, colnames(x))
  local({
    local_budget(20000)
    expect_true(cpp_is_streamed(gpuBedMatrix(stems)))
    expect_equal(colSums(gpuBedMatrix(stems)[-1, 99:103], TRUE)[], colSums(x[-1, 99:103], TRUE))
  })
  refusals <- list(
    'Sample 1 is "f s21"' = plink_files(x[21:1, ]), "has 20 samples" = plink_files(x[-1, ]),
    "given twice" = paste0(stems[1], ".bed")
  )
  for (text in names(refusals)) {
    expect_error(gpuBedMatrix(c(stems, refusals[[text]])), text, class = "gpumat_file_error")
  }
  expect_error(gpuBedMatrix(character()), class = "gpumat_argument_error")
})

test_that("the .fam and .bim are data frames, for a subset too", {
  stem <- plink_files(genotypes(3, 3))
  writeLines(c("007 a 0 0 1 1.5", "007 b a 0 2 -9", "8 NA 0 0 0 NA"), paste0(stem, ".fam"))
  writeLines(c("01 . 5 T F", "X rs2 3000000000 T C", "X . 7 T 0"), paste0(stem, ".bim"))
  samples <- data.frame(
    family = c("007", "007", "8"), id = c("a", "b", "NA"), father = c("0", "a", "0"), mother = "0",
    sex = c(1, 2, 0), phenotype = c(1.5, -9, NA)
  )
  variants <- data.frame(
    chromosome = c("01", "X", "X"), id = c(".", "rs2", "."), distance = NA_real_,
    position = c(5, 3e9, 7), allele1 = "T", allele2 = c("F", "C", "0")
  )
  x <- gpuBedMatrix(stem)
  expect_identical(gpuBedSamples(stem), samples)
  expect_identical(gpuBedVariants(stem, x[-1, ]), variants)
  expect_identical(gpuBedSamples(stem, x[3:2, ]), `rownames<-`(samples[3:2, ], NULL))
  expect_identical(gpuBedVariants(stem, "rs2")$position, 3e9)
  expect_identical(nrow(gpuBedSamples(stem, x[0, ])), 0L)
  expect_refusals(alist(
    subscript = gpuBedVariants(stem, x[, -1]), subscript = gpuBedSamples(stem, "c"),
    argument = gpuBedSamples(stem, unname(x))
  ))
})
