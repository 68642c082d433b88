// Fuzzes the .npy reader.
#include "input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  if (size == 0 || data[0] != 0x93) return -1;
  const auto loaded = weft::load_any(file_of(data, size), {.max_bytes = max_bytes});
  if (const auto* array = std::get_if<weft::Tensor>(&loaded)) require(array->size() * size_of(array->dtype()) < size);
  return 0;
} catch (const weft::Error&) {
  return 0;
}
