// A trial's memory, and running and checking its formulas.
#include "oracle/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

namespace test {

using reference::Undecided;
using weft::DType, weft::Expr, weft::Shape, weft::Tensor;

Trial::Trial(std::uint64_t seed, const TrialSize& size)
    : random_(seed), limit_(size.most + size.most / 2), dtype_(random_dtype(random_)) {
  Id last = input(random_shape(random_, size.fewest, size.most));
  for (std::int64_t steps = random_.between(1, size.steps); steps > 0;) {
    const Id from = random_.percent(80) ? last : any_node();
    const std::size_t node_count = nodes_.size();
    try {
      const Id next = random_.percent(size.staged)  ? staged(from)
                      : random_.percent(size.moves) ? move(from)
                                                    : step(from);
      if (from != last && results_.size() < 2) results_.push_back(last);
      last = next;
      --steps;
    } catch (const Undecided&) {
      nodes_.resize(node_count);
    }
  }
  results_.push_back(last);
  if (random_.percent(20)) results_.push_back(any_node());
}

std::vector<bool> Trial::used_by_results() const {
  std::vector<bool> used(nodes_.size());
  for (const Id result : results_) used[result] = true;
  for (Id id = nodes_.size(); id-- > 0;) {
    for (const Id operand : nodes_[id].operands) used[operand] = used[operand] || used[id];
  }
  return used;
}

std::vector<Expr> Trial::formulas(std::span<const Expr> operands) const {
  std::vector<Expr> built;
  for (const Node& node : nodes_) {
    std::vector<Expr> own;
    own.reserve(node.operands.size());
    for (const Id operand : node.operands) own.push_back(built[operand]);
    built.push_back(node.build(own.empty() ? operands : own));
  }
  std::vector<Expr> results;
  results.reserve(results_.size());
  for (const Id result : results_) results.push_back(built[result]);
  return results;
}

std::string Trial::check_results(std::span<const Tensor> results) const {
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const std::string difference = mismatch(results[i], nodes_[results_[i]].expected);
    if (!difference.empty()) return fmt::format("in t{}, {}", results_[i], difference);
  }
  return "";
}

Trial::View Trial::place_in_new_buffer(DType dtype, const Shape& shape, bool writable, std::optional<Bounds> values) {
  const Layout layout = random_layout(random_, shape, writable);
  const std::int64_t before = random_.percent(65) ? 0 : random_.between(1, 17);
  // The margin shows up stray writes, and leaves room for shifted views.
  const std::int64_t length = before + layout.span + 40;
  std::vector<Number> contents = random_values(random_, dtype, length);
  if (values) std::ranges::generate(contents, [&] { return random_.between(values->first, values->second); });
  buffers_.push_back({tensor(dtype, contents), reference::from_values(dtype, {length}, contents)});
  return {buffers_.size() - 1, shape, layout.strides, before + layout.offset};
}

Trial::View Trial::place_among_inputs(const Shape& shape) {
  const View& model = random_.one_of(input_views_);
  const bool repeats_elements = std::ranges::count(model.strides, 0) != 0;
  if (model.shape == shape && !repeats_elements && random_.percent(50)) return model;
  const Layout layout = random_layout(random_, shape, true);
  const std::int64_t room = buffers_[model.buffer].memory.size() - layout.span;
  if (room < 0) throw Undecided();
  return {model.buffer, shape, layout.strides, random_.between(0, room) + layout.offset};
}

Tensor Trial::borrow(const View& view) const {
  const Tensor& memory = buffers_[view.buffer].memory;
  return with_type(memory.dtype(), [&]<class T>(T) {
    return weft::borrow(memory.data<T>() + view.offset, view.shape, view.strides, device(),
                        std::make_shared<Tensor>(memory));
  });
}

std::string Trial::describe(const View& view) const {
  return fmt::format("borrow({} buffer{} + {}, {}, strides {})", to_string(buffers_[view.buffer].expected.dtype),
                     view.buffer, view.offset, to_string(view.shape), to_string(view.strides));
}

Trial::Id Trial::input(const Shape& shape) {
  if (reference::count_of(shape) > limit_) throw Undecided();
  return input(!inputs_.empty() && random_.percent(10)
                   ? place_among_inputs(shape)
                   : place_in_new_buffer(random_.percent(80) ? dtype_ : random_dtype(random_), shape, false));
}

Trial::Id Trial::input(const View& view) {
  if (inputs_.size() == max_inputs) throw Undecided();
  input_views_.push_back(view);
  inputs_.push_back(borrow(view));
  nodes_.push_back({describe(view),
                    {},
                    [position = inputs_.size() - 1](Operands inputs) { return inputs[position]; },
                    gather(buffers_[view.buffer].expected, view.shape, view.strides, view.offset)});
  return nodes_.size() - 1;
}

std::vector<Tensor> Trial::choose_destinations() {
  std::vector<Tensor> destinations;
  while (destinations.size() < results_.size()) {
    const Id result = results_[destinations.size()];
    const Array& value = nodes_[result].expected;
    try {
      const View view =
          random_.percent(75) ? place_among_inputs(value.shape) : place_in_new_buffer(value.dtype, value.shape, true);
      Array& memory = buffers_[view.buffer].expected;
      const Array written = astype(value, memory.dtype);
      const std::vector<std::int64_t> places = reference::positions(view.shape, view.strides, view.offset);
      for (std::size_t i = 0; i < places.size(); ++i) memory.elements[places[i]] = written.elements[i];
      destinations.push_back(borrow(view));
      assignments_ += fmt::format("\n  assign t{} to {}", result, describe(view));
    } catch (const Undecided&) {
      continue;
    }
  }
  return destinations;
}

std::string Trial::check_memory() const {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const std::string difference = mismatch(buffers_[i].memory, buffers_[i].expected);
    if (!difference.empty()) return fmt::format("in buffer{}, {}", i, difference);
  }
  return "";
}

std::string Trial::text() const {
  const std::vector<bool> used = used_by_results();
  std::string text;
  for (Id id = 0; id < nodes_.size(); ++id) {
    const Array& value = nodes_[id].expected;
    if (!used[id]) continue;
    text += fmt::format("\n  t{} = {};  // {} {}", id, nodes_[id].text, to_string(value.dtype), to_string(value.shape));
  }
  text += "\n  results:";
  for (const Id result : results_) text += fmt::format(" t{}", result);
  return text + assignments_;
}

}  // namespace test
