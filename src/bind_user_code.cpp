// Other people's code on our objects: users' kernels, and the packages that include gpumat.h.

#include "bridge/operands.h"
#include "bridge/primitives.h"
#include "bridge/vectors.h"
#include "core/profiler.h"
#include "device/user_kernels.h"

// It follows OpenCL's headers.
#include "../inst/include/gpumat_cells.h"

using namespace gpumat;
using Rcpp::List;
using Rcpp::Named;

namespace {

struct Loan : gpumat_cells {
  Pin pin;
};

void end_loan(gpumat_cells* cells) { delete static_cast<Loan*>(cells); }

List signature_of(const UserKernel& kernel) {
  List parameters;
  for (const Parameter& parameter : kernel.parameters) {
    parameters.push_back(
        List::create(Named("type") = parameter.type, Named("is_local") = parameter.is_local,
                     Named("is_read_only") = parameter.is_read_only),
        parameter.name);
  }
  return parameters;
}

std::vector<std::size_t> work_sizes(const std::vector<double>& sizes) {
  return {sizes.begin(), sizes.end()};
}

}  // namespace

// The parameters of each kernel, or else the compiler's log.
// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_signatures(int context, const std::string& source) {
  return guarded([&]() -> SEXP {
    try {
      List kernels;
      for (const auto& [name, kernel] : user_kernels(device_of_context(context), source)) {
        kernels.push_back(signature_of(kernel), name);
      }
      return kernels;
    } catch (const BuildFailure& failure) {
      return Rcpp::wrap(failure.log);
    }
  });
}

// R has checked the arguments. Each is an object that is all of its buffer, the raw bytes of a
// value, or a number of bytes of local memory.
// [[Rcpp::export(rng = false)]]
SEXP cpp_run_kernel(int context, const std::string& source, const std::string& name, SEXP arguments,
                    const std::vector<double>& global, const std::vector<double>& local) {
  return primitive("run_kernel", {arguments}, [&] {
    const OpScope scope(name, "user");
    Device& device = device_of_context(context);
    const UserKernel& user = user_kernels(device, source).at(name);
    const std::vector<SEXP> values = elements_of(arguments);
    const auto is_output = [&](std::size_t i) { return !user.parameters.at(i).is_read_only; };
    std::vector<Pin> pins;
    Index bytes = 0;
    for (std::size_t i = 0; i < values.size(); i++) {
      const auto pass = [&](std::size_t size, const void* data) {
        check(cl().SetKernelArg(user.kernel.get(), i, size, data),
              "passing an argument to a kernel");
      };
      if (is_object(values[i])) {
        cl_mem memory = pins.emplace_back(lend(values[i], is_output(i))).memory();
        pass(sizeof(cl_mem), &memory);
        bytes += array_of(values[i]).bytes();
      } else if (TYPEOF(values[i]) == RAWSXP) {
        pass(Rf_xlength(values[i]), RAW(values[i]));
      } else {
        pass(Rcpp::as<std::size_t>(values[i]), nullptr);
      }
    }
    device.launch_whole(user.kernel.get(), work_sizes(global), work_sizes(local), bytes);
    for (std::size_t i = 0; i < values.size(); i++) {
      if (is_output(i)) array_of(values[i]).buffer->write_on_device();
    }
  });
}

// Whether the object is all of its buffer, in R's order.
// [[Rcpp::export(rng = false)]]
SEXP cpp_is_whole(SEXP object) {
  return guarded([&] { return array_of(object).is_whole(); });
}

// The context of the objects, which is an error unless they share one.
// [[Rcpp::export(rng = false)]]
SEXP cpp_common_context(SEXP objects) {
  return guarded([&] { return common_placement(elements_of(objects)).device.index() + 1; });
}

// A pointer to gpumat_cells, which the caller must give back.
// [[Rcpp::export(rng = false)]]
SEXP cpp_lend(SEXP object, bool to_write) {
  return primitive("lend", {object}, [&]() -> SEXP {
    const Rcpp::Shield<SEXP> pointer(R_MakeExternalPtr(nullptr, R_NilValue, R_NilValue));
    Pin pin = lend(object, to_write);
    const Array x = array_of(object);
    if (to_write) x.buffer->write_on_device();
    Device& device = x.device();
    const Layout& at = x.layout;
    const gpumat_cells cells{pin.memory(),
                             at.rows,
                             at.cols,
                             at.offset,
                             at.row_stride,
                             at.col_stride,
                             info(x.type()).name.data(),
                             device.index() + 1,
                             device.context(),
                             device.info().id,
                             device.queue(),
                             end_loan};
    gpumat_cells* loan = new Loan{cells, std::move(pin)};
    R_SetExternalPtrAddr(pointer, loan);
    return pointer;
  });
}
