#pragma once

// Other packages' threads may ask for an object's values while R waits for them, or works as one of
// them. They take turns, since R's heap and our lower layers serve one thread at a time.

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace gpumat {

class ReadersTurn {
 public:
  ReadersTurn() : is_first_(readers_++ == 0) { mutex_.lock(); }
  ReadersTurn(const ReadersTurn&) = delete;
  ReadersTurn& operator=(const ReadersTurn&) = delete;

  // R switches its collector off for each reader, and then back to what that reader found. Only the
  // first found it on, so the first must be the last to leave.
  ~ReadersTurn() {
    mutex_.unlock();
    for (bool has_company = is_first_ && readers_ > 1; has_company;) {
      has_company = readers_ > 1;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    readers_--;
  }

 private:
  static inline std::recursive_mutex mutex_;
  static inline std::atomic<int> readers_ = 0;
  bool is_first_;
};

}  // namespace gpumat
