#include "device/user_kernels.h"

namespace gpumat {
namespace {

using Kernels = std::map<std::string, UserKernel>;

template <class Answer, class Query, class... Arguments>
Answer ask_about_kernel(Query query, Arguments... arguments) {
  Answer answer{};
  check(query(arguments..., sizeof answer, &answer, nullptr), "reading a kernel's signature");
  return answer;
}

Parameter parameter_of(cl_kernel kernel, cl_uint position) {
  const auto query = cl().GetKernelArgInfo;
  const auto space = ask_about_kernel<cl_kernel_arg_address_qualifier>(
      query, kernel, position, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const auto qualifiers = ask_about_kernel<cl_kernel_arg_type_qualifier>(
      query, kernel, position, CL_KERNEL_ARG_TYPE_QUALIFIER);
  return {query_text(query, kernel, position, CL_KERNEL_ARG_NAME),
          query_text(query, kernel, position, CL_KERNEL_ARG_TYPE_NAME),
          space == CL_KERNEL_ARG_ADDRESS_LOCAL,
          space != CL_KERNEL_ARG_ADDRESS_GLOBAL || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0};
}

Kernels build_all(Device& device, const std::string& source) {
  const Owned<cl_program> program =
      device.programs().compiler().compile({"that you gave", source, " -cl-kernel-arg-info"});
  Kernels kernels;
  for (Owned<cl_kernel>& kernel : Compiler::kernels_of(program.get())) {
    UserKernel& entry =
        kernels[query_text(cl().GetKernelInfo, kernel.get(), CL_KERNEL_FUNCTION_NAME)];
    const auto count =
        ask_about_kernel<cl_uint>(cl().GetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
    for (cl_uint i = 0; i < count; i++) entry.parameters.push_back(parameter_of(kernel.get(), i));
    entry.kernel = std::move(kernel);
  }
  return kernels;
}

}  // namespace

const Kernels& user_kernels(Device& device, const std::string& source) {
  // Like the devices, these outlive static objects.
  static auto& built = *new std::map<const Device*, std::map<std::string, Kernels>>;
  device.check_works();
  std::map<std::string, Kernels>& by_source = built[&device];
  const auto found = by_source.find(source);
  if (found != by_source.end()) return found->second;
  return by_source.emplace(source, build_all(device, source)).first->second;
}

}  // namespace gpumat
