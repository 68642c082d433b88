// Which accuracy is in force.
#include "dsl/accuracy.hpp"

#include <atomic>
#include <cstdlib>
#include <utility>

#include "ir/fail.hpp"

namespace weft {
namespace {

std::atomic<std::optional<Accuracy>> selected;

Accuracy from_environment() {
  const char* setting = std::getenv("WEFT_ACCURACY");
  const std::string_view name = setting != nullptr ? setting : "";
  if (name == "precise") return Accuracy::precise;
  if (name == "fast") return Accuracy::fast;
  if (name != "standard" && !name.empty()) fail("WEFT_ACCURACY: \"{}\" is not precise, standard or fast", name);
  return Accuracy::standard;
}

}  // namespace

void set_accuracy(Accuracy accuracy) { selected = accuracy; }

Accuracy accuracy() {
  if (detail::scoped_accuracy) return *detail::scoped_accuracy;
  if (const std::optional<Accuracy> chosen = selected.load(std::memory_order_relaxed)) return *chosen;
  static const Accuracy by_default = from_environment();
  return by_default;
}

AccuracyScope::AccuracyScope(Accuracy accuracy) : outer_(std::exchange(detail::scoped_accuracy, accuracy)) {}

AccuracyScope::~AccuracyScope() { detail::scoped_accuracy = outer_; }

}  // namespace weft
