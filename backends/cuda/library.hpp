// NVIDIA's shared libraries, opened at run time so that one binary starts on machines with and without them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace weft::backends::cuda {

/// An open library. It is never closed: tensors and kernels may call into it while the process ends.
class Library {
 public:
  /// Both throw if the library cannot be loaded.
  static Library driver();
  /// `lib<name>.so`, in the major version whose headers weft was built with.
  static Library from_toolkit(std::string_view name);

  /// Tells apart builds that report the same version, as patch releases do.
  std::uintmax_t file_size() const;

  /// Throws if there is no such symbol.
  template <class Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol));
  }

 private:
  Library(std::string soname, void* handle) : soname_(std::move(soname)), handle_(handle) {}
  void* address_of(const char* symbol) const;

  std::string soname_;
  void* handle_;
};

/// Declares a member that has the name and type of a function, and finds it in the earlier member `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define WEFT_IMPORT(function) decltype(&::function) function = library.find<decltype(::function)>(#function)

}  // namespace weft::backends::cuda
