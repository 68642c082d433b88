// Reading a cap from the environment.
#include "ir/limit.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <limits>

#include "ir/fail.hpp"

namespace weft {
namespace {

std::int64_t parse(std::string_view variable, std::string_view text) {
  constexpr std::array<std::string_view, 5> suffixes{"", "K", "M", "G", "T"};
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const auto* suffix = std::ranges::find(suffixes, std::string_view(end, text.end()));
  const auto shift = 10 * (suffix - suffixes.begin());
  if (error != std::errc() || suffix == suffixes.end() || number < 0 ||
      number > std::numeric_limits<std::int64_t>::max() >> shift) {
    fail("{}: \"{}\" is not a whole number below 2^63, such as 4096, 64K, 256M or 2G", variable, text);
  }
  return number << shift;
}

}  // namespace

std::int64_t Limit::get() {
  if (std::int64_t value = value_; value == unknown) {
    const char* text = std::getenv(variable_);
    value_.compare_exchange_strong(value, text == nullptr || *text == '\0' ? by_default_() : parse(variable_, text));
  }
  return value_;
}

void Limit::set(std::int64_t value) {
  if (value < 0) fail("{}: {} is negative", setter_, value);
  value_ = value;
}

}  // namespace weft
