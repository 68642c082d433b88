// Sums of products of tensors whose axes have labels.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "dsl/primitives.hpp"

namespace weft::detail {

using Label = std::uint8_t;
using Labels = std::vector<Label>;
inline constexpr std::size_t label_count = 128;
using LabelSet = std::bitset<label_count>;

struct Labelled {
  Expr value;
  /// One for each axis. Axes with the same label have the same extent, or else 1.
  Labels labels;
};

/// Multiplies the operands, and sums over the labels that `output` lacks.
Expr contract(Operation operation, std::vector<Labelled> operands, const Labels& output, Compute compute = {});

/// Multiplies two of the tensors that are left, and puts their product in place of the first.
struct Pairing {
  std::size_t first;
  std::size_t second;
};

/// The order with the fewest multiplications that a bounded search finds. `extents` is by label.
std::vector<Pairing> choose_order(const std::vector<LabelSet>& operands, const LabelSet& output,
                                  std::span<const std::int64_t> extents);

/// The labels of the pair that something else still has.
LabelSet surviving(std::span<const LabelSet> operands, Pairing pair, const LabelSet& output);

}  // namespace weft::detail
