#pragma once

// Lists of the programs that factorisations need, so that those are built side by side.

#include "array/array.h"

namespace gpumat {

// `op` is the name of base R's function.
void foresee_factorisation(std::string_view op, const Placement& where, Index rows, Index cols);

// Each is defined beside the code that launches it.
ProgramSpec band_program(const Placement& where);
ProgramSpec householder_program(const Placement& where);
ProgramSpec lu_program(const Placement& where);
ProgramSpec secular_program(const Placement& where);
ProgramSpec substitution_program(const Placement& where, bool goes_across);
ProgramSpec tridiagonal_program(const Placement& where);

}  // namespace gpumat
