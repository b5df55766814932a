# The stored results of gpuTune(): a file in Debian's control format for each device and driver.

tuning_format <- "1"

tuning_owner <- function(context) {
  device <- devices()[[context]]
  c(format = tuning_format, device = trimws(device$name), driver = trimws(device$driver))
}

tuning_path <- function(context) {
  name <- as_file_name(paste(tuning_owner(context)[c("device", "driver")], collapse = " "))
  file.path(cache_folder(), paste0("tuning-", name, ".dcf"))
}

# The choices that still hold, as apply_tuning() takes them. The file only ever names a candidate,
# so whatever it says, no kernel is built that we do not know.
read_tuning <- function(context) {
  path <- tuning_path(context)
  if (!file.exists(path)) {
    return(list())
  }
  owner <- tuning_owner(context)
  fields <- c(names(owner), "work", "winner", "gain")
  unreadable <- function(condition) matrix("", 0L, length(fields), dimnames = list(NULL, fields))
  records <- tryCatch(read.dcf(path, fields), error = unreadable, warning = unreadable)
  choices <- list()
  for (record in lapply(seq_len(nrow(records)), function(row) records[row, ])) {
    work <- record[["work"]]
    gain <- suppressWarnings(as.double(record[["gain"]]))
    holds <- identical(record[names(owner)], owner) && work %in% names(tuned_work) &&
      isTRUE(gain >= 1 && is.finite(gain)) &&
      record[["winner"]] %in% names(candidates_for(work, context))
    if (holds) choices[[work]] <- list(winner = record[["winner"]], gain = gain)
  }
  choices
}

# Renaming is atomic, so another process reads either the old file or the new one.
write_tuning <- function(choices, context) {
  path <- tuning_path(context)
  draft <- tempfile("draft", dirname(path))
  on.exit(unlink(draft))
  record <- function(work) {
    fields <- c(tuning_owner(context), work = work, unlist(choices[[work]]))
    c(paste0(names(fields), ": ", fields), "")
  }
  failed <- function(condition) {
    warn(sprintf("The tuning holds for this process, but cannot be stored in %s.", path))
  }
  tryCatch(error = failed, warning = failed, {
    dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
    writeLines(as.character(unlist(lapply(names(choices), record))), draft)
    file.rename(draft, path)
  })
}
