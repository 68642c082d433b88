// Keeps the host's deleters out of the middle of an evaluation.
#pragma once

#include <memory>
#include <utility>

namespace weft {

/// While it lives, this thread's buffers and warm plans are in use. A deleter may call weft, and would change them.
class Evaluating {
 public:
  Evaluating() { ++depth_; }
  Evaluating(const Evaluating&) = delete;
  Evaluating& operator=(const Evaluating&) = delete;
  ~Evaluating() {
    if (--depth_ != 0) return;
    while (postponed_ != nullptr) delete std::exchange(postponed_, postponed_->next);
  }

  /// The same, but if it is let go during an evaluation, then `owner` lasts until that ends.
  static std::shared_ptr<const void> outlasted_by(std::shared_ptr<const void> owner) {
    const void* address = owner.get();
    return {address, [entry = new Postponed{std::move(owner)}](const void*) {
              const Evaluating until_here;
              entry->next = std::exchange(postponed_, entry);
            }};
  }

 private:
  struct Postponed {
    std::shared_ptr<const void> owner;
    Postponed* next = nullptr;
  };

  [[gnu::tls_model("initial-exec")]] static inline thread_local int depth_ = 0;
  [[gnu::tls_model("initial-exec")]] static inline thread_local Postponed* postponed_ = nullptr;
};

}  // namespace weft
