// Fuzzes formulas, as an application would take them from its user. Within its limits, none may take long or much.
#include "input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  static const weft::Tensor x = weft::arange(12.0).reshape({3, 4}), n = weft::arange(4);
  const std::string text(data, data + size);
  weft::formula(text, {"x", "n", "a"}, {.nodes = 300, .memory = 1 << 20, .work = 1'000'000})(x, n, 0.5);
  return 0;
} catch (const weft::Error& error) {
  require_no_internal_error(error);
  return 0;
}
