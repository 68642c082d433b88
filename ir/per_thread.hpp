// State that each thread has to itself, and that stays usable while the process exits.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <new>
#include <utility>

namespace weft {

/// This thread's `T`, made on first use and destroyed when the thread ends. Unlike a `thread_local` object, it is still
/// there for the destructors of the host's static and thread-local objects, which may hold tensors.
template <class T>
class PerThread {
 public:
  static T& get() { return object_ != nullptr ? *object_ : create(); }
  /// Null if it has not been made, for callers that must not allocate.
  static T* find() { return object_; }

 private:
  [[gnu::noinline]] static T& create() {
    static const pthread_key_t key = [] {
      pthread_key_t created{};
      pthread_key_create(&created, [](void*) { delete std::exchange(object_, nullptr); });
      return created;
    }();
    object_ = new T;
    pthread_setspecific(key, object_);
    return *object_;
  }

  [[gnu::tls_model("initial-exec")]] static inline thread_local T* object_ = nullptr;
};

/// The process's `T`, made on first use and never destroyed, for the same reason.
template <class T>
T& immortal() {
  static T* const object = new T;
  return *object;
}

/// Blocks of one size that wait to be used again. It belongs to one thread.
class FreeList {
 public:
  static constexpr std::align_val_t alignment{64};

  FreeList() = default;
  FreeList(const FreeList&) = delete;
  FreeList& operator=(const FreeList&) = delete;
  ~FreeList() { clear(); }

  static void discard(void* block) { ::operator delete(block, alignment); }

  void clear() {
    for (; length_ != 0; --length_) discard(std::exchange(head_, head_->next));
  }

  void* take(std::size_t bytes) {
    if (head_ == nullptr) return ::operator new(bytes, alignment);
    --length_;
    return std::exchange(head_, head_->next);
  }

  void give(void* block, std::size_t most_kept) {
    if (length_ >= most_kept) return discard(block);
    ++length_;
    head_ = new (block) Link{head_};
  }

 private:
  struct Link {
    Link* next;
  };

  Link* head_ = nullptr;
  std::size_t length_ = 0;
};

}  // namespace weft
