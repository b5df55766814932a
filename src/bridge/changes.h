#pragma once

// Changes that objects undergo in place, kept so that they can be taken back.

#include <vector>

#include "bridge/handles.h"

namespace gpumat {

// All of an object that can change in place, as it was at one moment.
class Snapshot {
 public:
  explicit Snapshot(SEXP object);

  // Of the same object, as it is now.
  Snapshot retaken() const { return Snapshot(object_); }

  void restore() const;

 private:
  Rcpp::RObject object_, handle_, anchor_, labels_;
  Held held_;
  std::shared_ptr<Buffer> buffer_;
};

// For as long as it exists, it takes a snapshot of each older object that is about to change.
class ChangeWatch {
 public:
  ChangeWatch() : outer_(innermost_) { innermost_ = this; }
  ~ChangeWatch() { innermost_ = outer_; }
  ChangeWatch(const ChangeWatch&) = delete;
  ChangeWatch& operator=(const ChangeWatch&) = delete;

  // The object must have a handle.
  static void before_changing(SEXP object);

  const std::vector<Snapshot>& snapshots() const { return snapshots_; }

 private:
  static inline ChangeWatch* innermost_ = nullptr;

  ChangeWatch* outer_;
  std::uint64_t latest_version_ = Variable::latest_version;
  std::vector<Snapshot> snapshots_;
};

}  // namespace gpumat
