// Describes the processors, and the libraries that serve them.
#include <weft/system.hpp>

#include "backends/cpu/blas.hpp"
#include "backends/cpu/compile.hpp"
#include "backends/cuda/cuda.hpp"

namespace weft {

std::string_view version() { return WEFT_VERSION; }

SystemInfo system_info() {
  const backends::cpu::Machine machine = backends::cpu::machine_for(isa());
  SystemInfo info;
  info.cpu = fmt::format("{}, {} ({}-bit vectors{}{})", machine.cpu, machine.isa_name, 8 * machine.vector_bytes,
                         machine.capabilities.fused_multiply_add ? ", FMA" : "",
                         machine.capabilities.f16_conversions ? ", f16 conversions" : "");
  info.compiler = backends::cpu::compiler_version();
  info.blas = backends::cpu::blas_module().version();

  const auto describe = [](int index) -> std::string {
    try {
      return backends::cuda::describe(index);
    } catch (const Error& error) {
      return error.what();
    }
  };
  for (int index = 0; index < cuda_device_count(); ++index) info.gpus.push_back(describe(index));
  if (info.gpus.empty()) info.why_no_gpus = describe(0);
  return info;
}

}  // namespace weft
