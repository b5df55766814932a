#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "device/build_record.h"
#include "device/builders.h"
#include "device/program_spec.h"

namespace gpumat {

// Builds each program once for a device, whichever of its kernels are asked for, and out of the
// user's way if it is known of in time.
class Programs {
 public:
  // The folder of the installed package, and the file of the BuildRecord.
  static inline std::string installation, record_file;

  Programs(const DeviceInfo& device, cl_context context)
      : device_(device), compiler_(device, context) {}

  const Compiler& compiler() const { return compiler_; }

  // Waits for the program if need be. Throws KernelRefused if it does not build.
  cl_kernel kernel(const char* name, const ProgramSpec& spec);

  // Says that kernel() will soon be asked for it, so that programs are built side by side.
  void foresee(const ProgramSpec& spec);

  // True once for each name, so that a job's programs are listed only once.
  bool is_first_of(std::string job);

  // Whether a general kernel should do the work of `special` once more, at that loss. It should
  // until a builder has delivered `special`. With no builder, until the losses would pay for a
  // wait.
  bool lets_stand_in(const ProgramSpec& special, double lost_microseconds);

  bool is_building() { return builders_ && builders_->are_at_work(); }

  // For tests: stand-ins serve always or never, whatever is at hand.
  std::optional<bool> forces_stand_ins;

  // Lets the kernels that did not build be tried again.
  void forget_refusals();
  void forget_all();

 private:
  struct Entry {
    std::unordered_map<std::string, Owned<cl_kernel>> kernels;
    std::string refusal;  // remembered, so that each fallback costs one build
    std::shared_ptr<Builders::Order> order;
    std::optional<BuildRecord::Mark> mark;
    double lost_microseconds = 0;
    bool was_ordered = false;
  };

  Entry& entry_of(const ProgramSpec& spec);
  ProgramText text_of(const ProgramSpec& spec, std::string_view name) const;
  bool is_at_hand(Entry& entry, const ProgramSpec& spec);  // without a build
  void order(Entry& entry, const ProgramSpec& spec, bool is_urgent);
  Owned<cl_program> obtain(Entry& entry, const ProgramText& program);
  Owned<cl_program> take_delivery(Entry& entry, std::string_view name);
  BuildRecord& record();

  const DeviceInfo& device_;
  Compiler compiler_;
  std::optional<Builders> builders_;
  std::optional<BuildRecord> record_;
  std::unordered_map<std::string, Entry> entries_;
  std::string key_;  // kept for its memory, since each launch makes one
  std::unordered_set<std::string> jobs_seen_;
  bool has_built_ = false;
};

}  // namespace gpumat
