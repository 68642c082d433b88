// The host's floating-point mode changes no result, and is left as it was.
#include <bit>
#include <cmath>
#include <random>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

TEST_CASE("directed rounding, flushed subnormals and traps change nothing" * doctest::skip(!on_cpu())) {
  // A folder for each, so that each compiles and folds its own constants.
  const auto run = [](const std::string& variant) {
    const TemporaryFolder cache;
    return run_probe("hostile-floats", "PROBE_VARIANT=" + variant + " WEFT_CACHE_DIR=" + cache.path());
  };
  const std::string plain = run("");
  CHECK(plain.find("\nscript: ") != std::string::npos);
  CHECK(plain.find("changed") == std::string::npos);
  CHECK(run("traps") == plain);
  CHECK(run("flags") == plain);
}

TEST_CASE("host numbers convert as the hardware does by default" * doctest::skip(!on_cpu())) {
  const auto as_f32 = [](Scalar number) { return std::bit_cast<std::uint32_t>(full({}, number, f32).item<float>()); };
  const auto bits = [](auto number) { return std::bit_cast<std::uint64_t>(static_cast<double>(number)); };
  std::mt19937_64 engine(5);
  int wrong = 0;
  for (int i = 0; i < 20'000; ++i) {
    // Few low bits are set, so that ties are common.
    const std::uint64_t pattern = engine() >> engine() % 64 << engine() % 40 | engine() % 2;
    const auto integer = static_cast<std::int64_t>(pattern);
    const auto narrow = std::bit_cast<float>(static_cast<std::uint32_t>(engine()));
    for (const double real :
         {std::ldexp(integer, static_cast<int>(engine() % 360) - 220), std::bit_cast<double>(engine())}) {
      wrong += as_f32(real) != std::bit_cast<std::uint32_t>(static_cast<float>(real));
    }
    wrong += as_f32(integer) != std::bit_cast<std::uint32_t>(static_cast<float>(integer));
    wrong += bits(Scalar(integer).real()) != bits(integer) || bits(Scalar(pattern).real()) != bits(pattern);
    wrong += bits(Scalar(narrow).real()) != bits(narrow);
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace test
