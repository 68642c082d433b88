// Taking back what a call did to a script's variables, so that `explain` and `source` change nothing.
#pragma once

#include <functional>
#include <queue>
#include <unordered_map>
#include <vector>

#include <weft/eval.hpp>

#include "dsl/array.hpp"
#include "dsl/text/syntax.hpp"

namespace weft::text {

/// The state of some values, and of all that they lead to. An array is copied only when it is about to be written to.
class Snapshot {
 public:
  void add(const Value& value);

  // For `Object::add_to`.
  template <class T>
  void keep(T& state) {
    undo_.emplace_back([&state, saved = state] { state = saved; });
  }
  void keep_variable(Value& variable) {
    keep(variable);
    add(variable);
  }
  void add_globals(Globals& globals);
  void keep_elements(const Tensor& tensor);

  void before_write(const Tensor& destination);
  /// Puts back the variables, and then the elements.
  void restore(Machine& machine);

 private:
  /// They are held, so that what `undo_` refers to lives on.
  std::unordered_map<const Object*, Value> objects_;
  std::queue<Object*> waiting_;
  bool has_globals_ = false;
  std::vector<std::function<void()>> undo_;
  /// The tensors whose storage has not been written to, by that storage.
  std::unordered_multimap<const detail::Storage*, Tensor> unwritten_;
  std::vector<Assignment> copies_;
};

}  // namespace weft::text
