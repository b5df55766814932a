#' Genotypes in a PLINK file
#'
#' Opens a `.bed` file as a [matrix in a file][gpuFileMatrix], with a row for each sample and a
#' column for each variant. A cell counts the first allele (the fifth column of the `.bim`), and is
#' `NA` for a missing call. Genotypes take two bits each on their way to the device.
#'
#' Several files, such as one for each chromosome, give their variants in turn, as `cbind()` would.
#' Their `.fam` files must list the same families and samples in the same order. [Saving][saving]
#' such a matrix stores its cells, so keep the paths and open them again.
#'
#' @section The `.fam` and `.bim`:
#' Each has a line for each sample or variant, of six fields that are parted by spaces or tabs. A
#' `.bim` may lack the third, the genetic distance. Sex and phenotype may be words, and blank lines
#' are skipped. The text must be in the session's encoding.
#'
#' A comment, a header, a further field, or a name with a space or in quotes is a
#' `gpumat_file_error` that names the line, since a guess could give calls to the wrong name.
#' Gzipped files must be unpacked, and PLINK 2's `.pgen` converted with `plink2 --make-bed`.
#'
#' @param path One or more `.bed` files, with or without that ending. The `.fam` and `.bim` files of
#'   the same name must be beside each. The endings may be in upper case.
#' @param x A subset of the matrix, or the names of its rows or columns. The result then has a row
#'   for each of those. A name that the files have twice is an error, unless nothing was left out
#'   or moved: then subscript the whole data frame as you did the matrix.
#' @return `gpuBedMatrix()` gives an integer `gpuMatrix`. Its dimnames are the second columns of
#'   those two files.
#'
#'   `gpuBedSamples()` gives the `.fam` as a data frame of `family`, `id`, `father`, `mother`, `sex`
#'   and `phenotype`. The last two are numbers unless they hold words. PLINK's codes for a missing
#'   value, `0` and `-9`, are left as they are, since either can be a measurement.
#'
#'   `gpuBedVariants()` gives the `.bim` as one of `chromosome`, `id`, `distance`, `position`,
#'   `allele1`, which is the one counted, and `allele2`. Only distance and position are numbers.
#' @seealso [gpuGRM()], [gpuGlmScan()], and `vignette("genotypes", "gpumat")`
#' @examplesIf nrow(listContexts()) > 0
#' stem <- tempfile()
#' writeBin(as.raw(c(0x6c, 0x1b, 0x01, 0x38, 0x06)), paste0(stem, ".bed"))
#' writeLines(sprintf("family %s 0 0 1 -9", c("a", "b", "c")), paste0(stem, ".fam"))
#' writeLines(sprintf("1 rs%1$d 0 %1$d A G", 1:2), paste0(stem, ".bim"))
#' x <- gpuBedMatrix(stem)
#' x
#' gpuBedSamples(stem, x[-1, ])
#' gpuBedVariants(stem)
#' @export
gpuBedMatrix <- function(path) {
  beds <- plink_files_of(path, "bed")
  lapply(beds, check_bed)
  samples <- shared_samples(path)[2L, ]
  variants <- lapply(plink_files_of(path, "bim"), function(bim) variant_fields(bim)[2L, ])
  encoding <- list(type = "integer", bits = 2, table = c(2L, NA, 1L, 0L))
  whose <- " (by the lines of its .fam and .bim)"
  parts <- Map(function(bed, names) {
    file_matrix(bed, c(length(samples), length(names)), encoding, 3, whose = whose)
  }, beds, variants, USE.NAMES = FALSE)
  x <- if (length(parts) == 1L) parts[[1L]] else cpp_join(parts, TRUE)
  with_labels(x, list(samples, unlist(variants)))
}

#' @rdname gpuBedMatrix
#' @export
gpuBedSamples <- function(path, x = NULL) {
  titles <- c("family", "id", "father", "mother", "sex", "phenotype")
  plink_frame(shared_samples(path), titles, c("sex", "phenotype"), x, 1L)
}

#' @rdname gpuBedMatrix
#' @export
gpuBedVariants <- function(path, x = NULL) {
  titles <- c("chromosome", "id", "distance", "position", "allele1", "allele2")
  fields <- do.call(cbind, lapply(plink_files_of(path, "bim"), variant_fields))
  plink_frame(fields, titles, c("distance", "position"), x, 2L)
}

# The `fields` as a data frame, for the rows (margin 1) or columns of `x` if that is given.
plink_frame <- function(fields, titles, numbers, x, margin) {
  frame <- setNames(as.data.frame(t(fields)), titles)
  frame[numbers] <- lapply(frame[numbers], function(text) {
    values <- suppressWarnings(as.double(text))
    if (all(!is.na(values) | text %in% c(NA, "NA", "na", "nan", "NaN", "."))) values else text
  })
  if (is.null(x)) frame else `rownames<-`(frame[lines_named(x, margin, frame$id), ], NULL)
}

lines_named <- function(x, margin, ids) {
  noun <- c("sample", "variant")[margin]
  names <- if (is.character(x)) x else dimnames(x)[[margin]]
  if (is.null(names) && !identical(dim(x)[margin], 0L)) {
    abort("argument", "`x` must be names, or a matrix that has those of its %ss.", noun)
  }
  if (identical(names, ids)) {
    return(seq_along(ids))
  }
  refuse <- function(is_wrong, text) {
    if (any(is_wrong)) abort("subscript", text, noun, names[is_wrong][1L])
  }
  refuse(!names %in% ids, 'No %s of these files is "%s".')
  refuse(
    names %in% ids[duplicated(ids)],
    'More than one %s is "%s". Leave out `x`, and subscript the result as you did the matrix.'
  )
  match(names, ids)
}

plink_files_of <- function(path, kind) {
  if (!is.character(path) || length(path) == 0L) check_path(path)
  found <- vapply(path, function(one) plink_file(check_path(one), kind), "", USE.NAMES = FALSE)
  # Chromosomes may share one .fam through links.
  if (kind != "fam" && anyDuplicated(found)) {
    refuse_file(found[anyDuplicated(found)], "is given twice")
  }
  found
}

# The fields of the first .fam, once the others are known to list the same samples.
shared_samples <- function(path) {
  fams <- unique(plink_files_of(path, "fam"))
  first <- sample_fields(fams[1L])
  ids_in <- function(fields) paste(fields[1L, ], fields[2L, ])
  for (fam in fams[-1L]) {
    ids <- list(ids_in(sample_fields(fam)), ids_in(first))
    if (identical(ids[[1L]], ids[[2L]])) next
    if (length(ids[[1L]]) != ncol(first)) {
      text <- '"%s" has %d samples, but "%s" has %d.'
      abort("file", text, fam, length(ids[[1L]]), fams[1L], ncol(first))
    }
    at <- which(ids[[1L]] != ids[[2L]])[1L]
    text <- 'Sample %d is "%s" in "%s", but "%s" in "%s". All must have the same, in one order.'
    abort("file", text, at, ids[[1L]][at], fam, ids[[2L]][at], fams[1L])
  }
  first
}

refuse_file <- function(path, cause) abort("file", '"%s" %s.', path, cause)

is_gzipped <- "is gzipped. Unpack it with gunzip"
is_pgen <- "is a .pgen file of PLINK 2. Convert it with plink2 --make-bed"

# The file of that kind which goes with `path`.
plink_file <- function(path, kind) {
  if (grepl("\\.pgen$", path, ignore.case = TRUE)) refuse_file(path, is_pgen)
  if (grepl("\\.bed\\.gz$", path, ignore.case = TRUE)) refuse_file(path, is_gzipped)
  stem <- sub("\\.bed$", "", path, ignore.case = TRUE)
  with_ending <- function(ending) {
    paths <- paste0(stem, ".", c(ending, toupper(ending)))
    Find(file.exists, paths, right = endsWith(path, ".BED"))
  }
  found <- if (kind == "bed" && stem != path && file.exists(path)) path else with_ending(kind)
  if (is.null(found)) {
    if (!is.null(packed <- with_ending(paste0(kind, ".gz")))) refuse_file(packed, is_gzipped)
    if (kind == "bed" && !is.null(pgen <- with_ending("pgen"))) refuse_file(pgen, is_pgen)
  }
  found <- full_path(found %or% paste0(stem, ".", kind))
  cpp_file_stamp(found)
  found
}

# Such as "6c1b01".
first_bytes <- function(path, count) {
  paste(using_file(path, "read", readBin(path, raw(), count)), collapse = "")
}

check_bed <- function(path) {
  start <- first_bytes(path, 3L)
  if (start == "6c1b00") refuse_file(path, "is stored by sample. Rewrite it with plink --make-bed")
  if (startsWith(start, "1f8b")) refuse_file(path, is_gzipped)
  if (grepl("^6c1b(0[2-4]|[12][01])", start)) refuse_file(path, is_pgen)
  if (start != "6c1b01") {
    refuse_file(path, "is not a PLINK .bed file: it does not start with 6c 1b 01")
  }
}

# The `fields` of a .fam or .bim, with a column for each line that is not blank, and a function to
# `refuse` the first of those lines that `is_wrong`. All must have the same of these `counts`.
plink_table <- function(path, counts) {
  if (first_bytes(path, 2L) %in% c("fffe", "feff")) refuse_file(path, "is UTF-16. Save it as UTF-8")
  lines <- using_file(path, "read", readLines(path, warn = FALSE))
  numbers <- grep("\\S", lines, perl = TRUE, useBytes = TRUE)
  lines <- lines[numbers]
  refuse <- function(is_wrong, cause) {
    first <- which(is_wrong)[1L]
    if (!is.na(first)) {
      shown <- toString(encodeString(lines[first], quote = '"'), width = 80L)
      abort("file", 'Line %d of "%s" %s. It reads %s', numbers[first], path, cause, shown)
    }
  }
  refuse(!validEnc(lines), "is not in this session's encoding. Convert the file with iconv")
  lines <- gsub("^[ \t]+|[ \t]+$", "", lines, perl = TRUE)
  refuse(startsWith(lines, "#"), "is a comment or a header, which PLINK does not allow. Remove it")
  fields <- strsplit(gsub("[ \t]{2,}|\t", " ", lines, perl = TRUE), " ", fixed = TRUE)
  found <- lengths(fields)
  by_tabs <- nchar(gsub("[^\t]+", "", lines, perl = TRUE)) + 1L
  refuse(by_tabs %in% counts & by_tabs != found, "has a field that is empty or holds a space")
  wanted <- counts[which.max(tabulate(match(found, counts), length(counts)))]
  refuse(found != wanted, sprintf(
    "must have %d fields, parted by spaces or tabs, but has %d", wanted, found[found != wanted][1L]
  ))
  list(fields = matrix(as.character(unlist(fields)), wanted), refuse = refuse)
}

# Or a mark for a missing one.
spells_number <- function(text) grepl('^"?([-+.0-9]|NA"?$)', text, perl = TRUE)

sample_fields <- function(path) {
  table <- plink_table(path, 6L)
  has_number <- colSums(matrix(spells_number(table$fields[3:6, ]), 4L)) > 0
  sex <- tolower(table$fields[5L, ])
  is_sex <- sex %in% c("m", "f", "u", "male", "female", "unknown", sex[has_number])
  checked_fields(table, is_header = !has_number & !is_sex)
}

# With NA for a genetic distance that the file lacks.
variant_fields <- function(path) {
  table <- plink_table(path, 6:5)
  position <- table$fields[nrow(table$fields) - 2L, ]
  fields <- checked_fields(table, is_header = !spells_number(position))
  if (nrow(fields) == 6L) fields else fields[c(1:2, NA, 3:5), , drop = FALSE]
}

# Up to three lines too many would pass for samples, in the padding of each variant. So a header
# must be known by its words, or by its numbering the columns.
checked_fields <- function(table, is_header) {
  numbering <- seq_len(nrow(table$fields))
  top <- head(table$fields, c(NA, 1L))
  is_numbered <- all(top == numbering) || all(top == numbering - 1L)
  table$refuse(
    is_header | is_numbered & seq_along(is_header) == 1L,
    "has a header's titles in place of values. PLINK allows no header: remove it"
  )
  is_quoted <- grepl('^".*"$', table$fields[2L, ])
  table$refuse(is_quoted, "has its name in quotes. Write it with quote = FALSE")
  table$fields
}
