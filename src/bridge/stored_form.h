#pragma once

// What R saves of a handle. ?saving documents it, and every version must keep loading.

#include "bridge/handles.h"

namespace gpumat {

Rcpp::List stored_form(SEXP handle);

struct Restored {
  Held held;
  SEXP anchor;
};

// Trusts nothing in the form. The values stay on the host, on no device.
Restored restored(SEXP form);

}  // namespace gpumat
