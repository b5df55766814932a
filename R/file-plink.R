#' Genotypes in a PLINK file
#'
#' Opens a `.bed` file as a [matrix in a file][gpuFileMatrix], with a row for each sample and a
#' column for each variant. A cell counts the first allele (the fifth column of the `.bim`), and is
#' `NA` for a missing call. Genotypes take two bits each on their way to the device.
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
#' @param path The `.bed` file, with or without that ending. The `.fam` and `.bim` files of the same
#'   name must be beside it. The endings may be in upper case.
#' @return An integer `gpuMatrix`. Its dimnames are the second columns of those two files.
#' @seealso [gpuGRM()], and `vignette("genotypes", "gpumat")`
#' @examplesIf nrow(listContexts()) > 0
#' stem <- tempfile()
#' writeBin(as.raw(c(0x6c, 0x1b, 0x01, 0x38, 0x06)), paste0(stem, ".bed"))
#' writeLines(sprintf("family %s 0 0 1 -9", c("a", "b", "c")), paste0(stem, ".fam"))
#' writeLines(sprintf("1 rs%1$d 0 %1$d A G", 1:2), paste0(stem, ".bim"))
#' gpuBedMatrix(stem)
#' @export
gpuBedMatrix <- function(path) {
  bed <- plink_file(check_path(path), "bed")
  check_bed(bed)
  labels <- list(sample_names(plink_file(path, "fam")), variant_names(plink_file(path, "bim")))
  encoding <- list(type = "integer", bits = 2, table = c(2L, NA, 1L, 0L))
  whose <- " (by the lines of its .fam and .bim)"
  with_labels(file_matrix(bed, lengths(labels), encoding, 3, whose = whose), labels)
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

sample_names <- function(path) {
  table <- plink_table(path, 6L)
  has_number <- colSums(matrix(spells_number(table$fields[3:6, ]), 4L)) > 0
  sex <- tolower(table$fields[5L, ])
  is_sex <- sex %in% c("m", "f", "u", "male", "female", "unknown", sex[has_number])
  names_in(table, is_header = !has_number & !is_sex)
}

variant_names <- function(path) {
  table <- plink_table(path, 6:5)
  position <- table$fields[nrow(table$fields) - 2L, ]
  names_in(table, is_header = !spells_number(position))
}

# Up to three lines too many would pass for samples, in the padding of each variant. So a header
# must be known by its words, or by its numbering the columns.
names_in <- function(table, is_header) {
  numbering <- seq_len(nrow(table$fields))
  top <- head(table$fields, c(NA, 1L))
  is_numbered <- all(top == numbering) || all(top == numbering - 1L)
  table$refuse(
    is_header | is_numbered & seq_along(is_header) == 1L,
    "has a header's titles in place of values. PLINK allows no header: remove it"
  )
  names <- table$fields[2L, ]
  table$refuse(grepl('^".*"$', names), "has its name in quotes. Write it with quote = FALSE")
  names
}
