#include "device/loop_guard.h"

#include "core/error.h"

namespace gpumat {
namespace {

// As in loop_guard.cl.
struct Report {
  cl_int turns = 3;
  cl_int was_cut_short = 0;
};

}  // namespace

bool cuts_loops_short(const DeviceInfo& device) { return device.name.rfind("llvmpipe", 0) == 0; }

std::string with_loop_guards(const std::string& source) {
  std::string guarded = source;
  for (std::size_t at = 0; (at = guarded.find("__kernel ", at)) != std::string::npos;) {
    at = guarded.find('(', guarded.find("void ", at));
    guarded.insert(at + 1, "volatile __global LoopReport* loop_report, ");
    at = guarded.find('{', at);
    guarded.insert(at + 1, "\n#define return return run_closing_loop(loop_report)\n");
    // Only a function's closing brace starts a line.
    at = guarded.find("\n}", at);
    guarded.insert(at, "\nreturn;\n#undef return");
  }
  return guarded;
}

LoopGuard::LoopGuard(cl_context context, cl_kernel kernel) {
  Report blank;
  report_ = create("allocating memory", cl().CreateBuffer, context, CL_MEM_COPY_HOST_PTR,
                   sizeof blank, &blank);
  cl_mem memory = report_.get();
  check(cl().SetKernelArg(kernel, 0, sizeof(cl_mem), &memory), "passing an argument to a kernel");
}

void LoopGuard::verify(const DeviceInfo& device, cl_command_queue queue) const {
  Report report;
  check(cl().EnqueueReadBuffer(queue, report_.get(), CL_TRUE, 0, sizeof report, &report, 0, nullptr,
                               nullptr),
        "downloading");
  if (report.was_cut_short == 0) return;
  throw DeviceError(text(device.name,
                         " ends a kernel's loops after 65535 turns, and this work needs more. "
                         "Choose another device with setContext(), such as PoCL's for the CPU."));
}

}  // namespace gpumat
