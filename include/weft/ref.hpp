// The counted pointer behind Tensor and Expr, which keeps their contents out of the public headers.
#pragma once

#include <utility>

#include <weft/export.hpp>

namespace weft::detail {

struct Array;
struct Term;
struct Access;

WEFT_API void retain(const Array* array) noexcept;
WEFT_API void release(const Array* array) noexcept;
WEFT_API void retain(const Term* term) noexcept;
WEFT_API void release(const Term* term) noexcept;

template <class T>
class Ref {
 public:
  Ref() = default;
  /// Takes over one reference.
  explicit Ref(T* object) : object_(object) {}
  Ref(const Ref& other) : object_(other.object_) {
    if (object_) retain(object_);
  }
  Ref(Ref&& other) noexcept : object_(other.detach()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) release(object_);
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  /// Hands the reference to the caller.
  T* detach() { return std::exchange(object_, nullptr); }

 private:
  T* object_ = nullptr;
};

}  // namespace weft::detail
