#include "bridge/changes.h"

namespace gpumat {

Snapshot::Snapshot(SEXP object)
    : object_(object),
      handle_(handle_of(object)),
      anchor_(anchor_of(handle_)),
      labels_(labels_of(object)),
      held_(held_at(handle_)),
      buffer_(held_.variable ? held_.variable->buffer : nullptr) {}

void Snapshot::restore() const {
  ChangeWatch::before_changing(object_);
  if (handle_of(object_) != handle_) attach_handle(object_, handle_);
  held_at(handle_) = held_;
  set_anchor(handle_, anchor_);
  replace_labels(object_, labels_);
  if (held_.variable) {
    held_.variable->buffer = buffer_;
    held_.variable->note_change();
  }
}

void ChangeWatch::before_changing(SEXP object) {
  for (ChangeWatch* watch = innermost_; watch != nullptr; watch = watch->outer_) {
    const auto& variable = held_at(handle_of(object)).variable;
    if (variable && variable->version <= watch->latest_version_) {
      watch->snapshots_.emplace_back(object);
    }
  }
}

}  // namespace gpumat
