// Instruction sets, as LLVM names them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <weft/settings.hpp>

#include "ir/features.hpp"

namespace weft::backends::cpu {

inline constexpr std::size_t isa_count = static_cast<std::size_t>(Isa::neon) + 1;

struct Machine {
  std::string triple;
  std::string cpu;
  std::string features;
  int vector_bytes;
  ir::Features capabilities;
  /// How the names of SLEEF's functions for these vectors end.
  std::string_view sleef_name;
  /// As `WEFT_ISA` spells the widest set that it has.
  std::string_view isa_name;
};

Machine machine_for(Isa isa);
/// Any AArch64 processor, whatever the host is.
Machine neon_machine(const std::string& triple);

}  // namespace weft::backends::cpu
