// Naming devices, and finding the back end of each.
#include <charconv>

#include "backends/cpu/backend.hpp"
#include "backends/cpu/compile.hpp"
#include "backends/cuda/cuda.hpp"
#include "backends/cuda/emit.hpp"

namespace weft {

backends::Backend& backends::backend_for(const Device& device) {
  return device.kind == Device::Kind::cpu ? cpu::backend() : cuda::backend(device.index);
}

backends::Writer backends::writer_for(Language language, const Device& device) {
  if (language == Language::native) language = device.kind == Device::Kind::cpu ? Language::llvm : Language::cuda;
  if (language == Language::cuda)
    return {device.kind == Device::Kind::cuda ? backend_for(device).target() : cuda::gpu_target(), cuda::emit, "//"};
  if (language == Language::ir) {
    return {backend_for(device).target(), [](const ir::Program& program) { return to_string(program); }, "#"};
  }
  const auto write = language == Language::llvm ? cpu::llvm_source : cpu::assembly_source;
  return {cpu::backend().target(),
          [write](const ir::Program& program) { return write(program, cpu::machine_for(isa())); },
          language == Language::llvm ? ";" : "#"};
}

Device cuda(int index, Stream stream) {
  backends::cuda::backend(index);
  return {Device::Kind::cuda, index, stream};
}

Device parse_device(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda();
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    int index = 0;
    const auto [end, error] = std::from_chars(name.begin() + prefix.size(), name.end(), index);
    if (error == std::errc() && end == name.end()) return cuda(index);
  }
  fail("device: \"{}\" is not cpu, cuda or cuda:N", name);
}

std::string to_string(const Device& device) {
  if (device.kind == Device::Kind::cpu) return "cpu";
  if (device.stream == nullptr) return fmt::format("cuda:{}", device.index);
  return fmt::format("cuda:{} on stream {:#x}", device.index, reinterpret_cast<std::uintptr_t>(device.stream));
}

int cuda_device_count() { return backends::cuda::device_count(); }

void synchronize(const Device& device) { backends::backend_for(device).synchronize(device.stream); }

void synchronize() { backends::cuda::synchronize_all(); }

}  // namespace weft
