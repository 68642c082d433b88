// Fuzzes the .npz reader.
#include "input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  if (size == 0 || data[0] != 'P') return -1;
  const weft::Archive archive = weft::load_npz(file_of(data, size), {.max_bytes = max_bytes});
  for (const std::string& name : archive.names()) {
    const weft::Tensor array = archive[name];
    require(array.size() * size_of(array.dtype()) <= max_bytes);
  }
  return 0;
} catch (const weft::Error&) {
  return 0;
}
