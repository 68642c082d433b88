// Machine: what a running script or formula has, apart from its variables.
#pragma once

#include <weft/pictures.hpp>
#include <weft/print.hpp>

#include "dsl/text/arrays.hpp"
#include "dsl/text/objects.hpp"

namespace weft::text {

/// Of a list, a tuple or a string.
inline constexpr std::int64_t max_items = 100'000'000;
inline constexpr int max_call_depth = 1000;

class Machine {
 public:
  /// Throws if the script has been interrupted. Every loop calls it.
  void poll() {
    if (is_interrupted.load(std::memory_order_relaxed)) throw Interrupted();
    spend(1);
  }
  /// Counts the interpreter's own work against a formula's limit.
  void spend(std::int64_t steps) {
    steps_left -= steps;
    if (steps_left < 0) fail("the formula takes too many steps for its limit on nodes");
  }
  /// Comes before a list, a tuple or a string is made.
  void make_room(std::int64_t items) {
    check_length(items);
    spend(items);
  }

  void append(Values& items, Value item) {
    check_length(std::ssize(items) + 1);
    items.push_back(std::move(item));
  }
  void append(std::string& text, std::string_view more) {
    check_length(std::ssize(text) + std::ssize(more));
    spend(std::ssize(more));
    text += more;
  }

  void print(std::string_view text) const {
    if (output) output(text);
  }

  Arrays arrays;
  Cycles cycles;
  /// Where new arrays go. In a formula they have no device, and join that of its arguments.
  std::optional<Device> device;
  std::function<void(std::string_view)> output;
  std::function<Terminal()> terminal = [] { return Terminal(); };
  PrintOptions print_options;
  Value argv;
  /// The generator behind `random.rand` and its kin, once one has been called.
  Value generator;

  /// What is being done, for any error to point at.
  Place place;
  int call_depth = 0;
  std::int64_t steps_left = INT64_MAX;
  std::atomic<bool> is_interrupted = false;

 private:
  static void check_length(std::int64_t items) {
    if (items > max_items) fail("a list or a string has at most {} items; use an array", max_items);
  }
};

/// A call of a function, while it runs.
class Nesting {
 public:
  explicit Nesting(Machine& machine) : machine_(machine) {
    if (machine.call_depth == max_call_depth) fail("calls are nested more than {} deep", max_call_depth);
    if (machine.call_depth++ == 0) machine.arrays.begin_call();
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() {
    if (--machine_.call_depth == 0) machine_.arrays.end_call();
  }

 private:
  Machine& machine_;
};

}  // namespace weft::text
