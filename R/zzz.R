# Read last, once the table is whole: the entries of all its rows.

masks <- lapply(Filter(has_mask, as.list(function_table, sorted = TRUE)), mask_for)

s3_entries <- lapply(mget(Filter(has_s3_entry, names(function_table)), function_table), s3_entry)

local({
  for (row in as.list(function_table)) if (has_s4_entry(row$name)) set_s4_entries(row)
})

list2env(masks, topenv())
