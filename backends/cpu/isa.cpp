// What this CPU can do, and which instruction set is selected.
#include "backends/cpu/isa.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <optional>
#include <span>
#include <vector>

#include "ir/fail.hpp"
#include "ir/per_thread.hpp"

namespace weft {
namespace {

struct IsaInfo {
  std::string_view name;
  /// A generic processor with that instruction set, and the host's features that prove that it can stand in for one.
  std::string_view cpu;
  std::array<std::string_view, 4> needs;
  int vector_bytes;
  std::string_view sleef_name;
  ir::Features capabilities{};
};

constexpr ir::Features oldest{.passes_nans = true};
constexpr ir::Features older{.rounding = true, .passes_nans = true};
constexpr ir::Features modern(bool mask_registers = false) {
  return {.fused_multiply_add = true,
          .rounding = true,
          .f16_conversions = true,
          .mask_registers = mask_registers,
          .passes_nans = true};
}

constexpr std::array<IsaInfo, backends::cpu::isa_count> isa_table{{
    {"native", "", {}, 0, ""},
    {"sse2", "x86-64", {"sse2"}, 16, "sse2", oldest},
    {"sse4", "x86-64-v2", {"sse4.2", "popcnt"}, 16, "sse4", older},
    {"avx", "sandybridge", {"avx"}, 32, "avx", older},
    {"avx2", "x86-64-v3", {"avx2", "fma", "bmi2", "f16c"}, 32, "avx2", modern()},
    {"avx512", "x86-64-v4", {"avx512vl", "avx512bw", "avx512dq"}, 64, "avx512f", modern(true)},
    {"neon", "generic", {"neon"}, 16, "advsimd", modern()},
}};

constexpr const IsaInfo& neon = isa_table.back();

const IsaInfo& info(Isa isa) { return isa_table[static_cast<std::size_t>(isa)]; }

struct Host {
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
};

bool host_has(const IsaInfo& isa) {
  return std::ranges::all_of(
      isa.needs, [](std::string_view feature) { return feature.empty() || immortal<Host>().features.lookup(feature); });
}

Isa checked(Isa isa, std::string_view setting) {
  if (!host_has(info(isa))) fail("{}: this CPU does not have {}", setting, info(isa).name);
  return isa;
}

Isa from_environment() {
  const char* name = std::getenv("WEFT_ISA");
  if (name == nullptr || *name == '\0') return Isa::native;
  const auto* found = std::ranges::find(isa_table, name, &IsaInfo::name);
  if (found == isa_table.end()) fail("WEFT_ISA: \"{}\" is not native, sse2, sse4, avx, avx2, avx512 or neon", name);
  return checked(static_cast<Isa>(found - isa_table.begin()), "WEFT_ISA");
}

std::atomic<std::optional<Isa>> selected;

}  // namespace

void set_isa(Isa isa) { selected = checked(isa, "set_isa"); }

Isa isa() {
  if (const std::optional<Isa> chosen = selected.load(std::memory_order_relaxed)) return *chosen;
  static const Isa by_default = from_environment();
  return by_default;
}

backends::cpu::Machine backends::cpu::machine_for(Isa isa) {
  const auto machine = [](const IsaInfo& like, std::string_view cpu, const std::string& features) {
    return Machine{llvm::sys::getProcessTriple(),
                   std::string(cpu),
                   features,
                   like.vector_bytes,
                   like.capabilities,
                   like.sleef_name,
                   like.name};
  };
  if (isa != Isa::native) return machine(info(isa), info(isa).cpu, "");
  // Sorted, because they are part of the key of every kernel.
  std::vector<std::string> features;
  for (const auto& feature : immortal<Host>().features) {
    features.push_back((feature.getValue() ? "+" : "-") + feature.getKey().str());
  }
  std::ranges::sort(features);
  IsaInfo best = neon;
  for (const IsaInfo& each : std::span(isa_table).subspan(1)) best = host_has(each) ? each : best;
  return machine(best, llvm::sys::getHostCPUName(), llvm::join(features, ","));
}

backends::cpu::Machine backends::cpu::neon_machine(const std::string& triple) {
  return {triple, std::string(neon.cpu), "+neon", neon.vector_bytes, neon.capabilities, neon.sleef_name, neon.name};
}

}  // namespace weft
