#include "index/items.h"

namespace gpumat {

void run_items(const char* name, const char* file, const Placement& where, Index count,
               std::initializer_list<ItemArgument> arguments) {
  if (count == 0) return;
  std::vector<Pin> pins;
  std::vector<Argument> plain{count};
  Index bytes = 0;
  for (const ItemArgument& argument : arguments) {
    if (const auto* array = std::get_if<Array>(&argument)) {
      plain.emplace_back(pins.emplace_back(array->buffer).memory());
      bytes += std::min(array->size(), count) * size_of(array->type());
    } else {
      plain.push_back(std::get<Argument>(argument));
    }
  }
  Device& device = where.device;
  const Defines defines = Defines().set("T", where.type).set("THREADS", device.group_size());
  device.launch_per_item(device.programs().kernel(name, {{"items.cl", file}, defines}), count,
                         plain, bytes);
}

}  // namespace gpumat
