#pragma once

// What R saves of a handle. ?saving documents it, and every version must keep loading.

#include "bridge/fields.h"
#include "bridge/handles.h"

namespace gpumat {

Rcpp::List stored_form(SEXP handle);

// What R saves of a dense vector, and its handle and length back from that.
Rcpp::List vector_form(SEXP handle, Index length);
std::pair<SEXP, Index> vector_in(SEXP form);

// Has a loaded handle that refers to a file find it at `path`. Any other is left alone.
void relink(SEXP handle, SEXP path);

struct Restored {
  Held held;
  SEXP anchor;
};

// Trusts nothing in the form. The values stay on the host, on no device.
Restored restored(SEXP form);

}  // namespace gpumat
