#pragma once

// The name that ViennaCL asks for on macOS.

#include <CL/cl.h>
