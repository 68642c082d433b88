// Links object files into this process, and removes them again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ir/dtype.hpp"

namespace llvm::orc {
class JITDylib;
}

namespace weft::backends::cpu {

/// A kernel, which runs the one tile at these coordinates. It has `scratch` to itself meanwhile.
using Entry = void(const ir::Bits* arguments, const std::int64_t* tile, std::byte* scratch);
inline constexpr const char* entry_name = "kernel";

class LoadedCode {
 public:
  explicit LoadedCode(std::span<const std::byte> object);
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;
  ~LoadedCode();

  Entry* entry() const { return entry_; }

 private:
  llvm::orc::JITDylib* library_ = nullptr;
  Entry* entry_ = nullptr;
};

}  // namespace weft::backends::cpu
