// One random trial: formulas over random tensors, grown step by step beside the values that the oracle expects.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "oracle/random.hpp"

namespace test {

struct TrialSize {
  /// Elements in the first input.
  std::int64_t fewest;
  std::int64_t most;
  int steps;
  /// The chance, in percent, of a step that joins, pads, rolls or takes.
  int moves = 15;
  /// That of one that sorts, scans or scatters. Each takes many kernels on a GPU.
  int staged = 0;
};

class Trial {
 public:
  static constexpr std::size_t max_inputs = 6;

  Trial(std::uint64_t seed, const TrialSize& size);

  const std::vector<weft::Tensor>& inputs() const { return inputs_; }
  /// The results as formulas of `operands`, which stand for the inputs.
  std::vector<weft::Expr> formulas(std::span<const weft::Expr> operands) const;
  std::size_t result_count() const { return results_.size(); }
  const reference::Array& expected(std::size_t result) const { return nodes_[results_[result]].expected; }
  /// Empty if `results` are right.
  std::string check_results(std::span<const weft::Tensor> results) const;

  /// A destination for each result: new memory, an input itself, or another view of an input's memory.
  std::vector<weft::Tensor> choose_destinations();
  /// Empty if all memory holds what it should, in the destinations and around them.
  std::string check_memory() const;

  /// The trial, written nearly as C++.
  std::string text() const;

 private:
  using Array = reference::Array;
  using Id = std::size_t;
  using Operands = std::span<const weft::Expr>;

  struct Buffer {
    weft::Tensor memory;
    Array expected;
  };
  struct View {
    std::size_t buffer;
    weft::Shape shape;
    weft::Strides strides;
    std::int64_t offset;
  };
  struct Axis {
    int number;
    /// Perhaps counted from the end.
    int spelled;
    std::int64_t extent;
  };
  using Bounds = std::pair<std::int64_t, std::int64_t>;
  struct Node {
    std::string text;
    std::vector<Id> operands;
    /// Takes the formulas of `operands`, or the inputs if there are none.
    std::function<weft::Expr(Operands)> build;
    Array expected;
  };

  // Memory.
  View place_in_new_buffer(weft::DType dtype, const weft::Shape& shape, bool writable,
                           std::optional<Bounds> values = {});
  View place_among_inputs(const weft::Shape& shape);
  weft::Tensor borrow(const View& view) const;
  std::string describe(const View& view) const;

  // Each of these adds nodes and gives the last, or throws `reference::Undecided`.
  Id add(Node node);
  Id input(const weft::Shape& shape);
  Id input(const View& view);
  Id scalar();
  Id scalar(weft::Scalar value);
  Id generator(const weft::Shape& shape);
  Id partner(Id x);
  Id unary(Id x);
  Id cast(Id x);
  Id binary(Id a, Id b);
  Id binary(const reference::Binary& function, Id a, Id b);
  Id where(Id x);
  Id index(Id x, const std::vector<weft::Index>& subscripts);
  Id permute(Id x);
  Id reshape(Id x, const weft::Shape& shape);
  Id broadcast(Id x);
  Id reduce(Id x, const weft::Dims& axes, bool keepdims);
  Id reduce(const reference::Reduction& reduction, Id x, const weft::Dims& axes, bool keepdims);
  Id normalise(Id x);
  Id stencil(Id x);
  Id all_pairs(Id x);
  Id matmul(Id x);
  Id concat(Id x);
  Id pad(Id x);
  Id rearrange(Id x);
  Id indices(Id x, Axis axis, bool ranked);
  Id take(Id x);
  Id scatter(Id x);
  Id sort(Id x, bool positions, weft::Direction direction);
  Id search(Id x);
  Id scan(Id x);
  Id move(Id x);
  Id staged(Id x);
  Id step(Id x);

  weft::Dims random_axes(Id x);
  Axis random_axis(Id x);
  /// The greatest extent that `axis` of `x` could have.
  std::int64_t room_along(Id x, Axis axis);
  weft::Shape shape(Id x) const { return nodes_[x].expected.shape; }
  /// Any node but a host scalar.
  Id any_node();
  std::vector<bool> used_by_results() const;

  Random random_;
  /// The most elements that any node may have.
  std::int64_t limit_;
  /// Most inputs share a dtype, as in real programs; otherwise nearly everything would be promoted to f64.
  weft::DType dtype_;
  std::vector<Buffer> buffers_;
  std::vector<View> input_views_;
  std::vector<weft::Tensor> inputs_;
  std::vector<Node> nodes_;
  std::vector<Id> results_;
  std::string assignments_;
};

}  // namespace test
