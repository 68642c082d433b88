// The functions that label axes for a contraction: einsum by its subscripts, and the others by position.
#include <algorithm>
#include <numeric>

#include "dsl/contraction.hpp"

namespace weft {
namespace {

using namespace detail;

constexpr std::size_t max_operands = 64;
constexpr std::string_view dots = "...";

/// `count` labels that no letter has, ending just before `end`.
Labels unnamed(std::size_t count, std::size_t end = max_rank) {
  Labels labels(count);
  std::iota(labels.begin(), labels.end(), end - count);
  return labels;
}

/// The subscripts of one operand, or of the result. A letter is its own label.
class Subscripts {
 public:
  explicit Subscripts(std::string_view text) : text_(text), dots_(text.find(dots)) {
    letters_ = dots_ == std::string_view::npos ? std::string(text) : std::string(text).erase(dots_, dots.size());
    const auto is_letter = [](char each) { return (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z'); };
    if (!std::ranges::all_of(letters_, is_letter)) fail("einsum: \"{}\" is not letters with at most one ...", text);
  }

  std::string_view text() const { return text_; }
  bool has_dots() const { return dots_ != std::string_view::npos; }
  std::size_t letters() const { return letters_.size(); }

  Labels labels(std::size_t dotted_axes) const {
    Labels result(letters_.begin(), letters_.end());
    const Labels dotted = unnamed(dotted_axes);
    if (has_dots()) result.insert(result.begin() + static_cast<std::ptrdiff_t>(dots_), dotted.begin(), dotted.end());
    return result;
  }

 private:
  std::string_view text_;
  std::size_t dots_;
  std::string letters_;
};

std::string name_of(Label label) { return label < max_rank ? "an axis under ..." : fmt::format("'{:c}'", label); }

/// An extent of 1 broadcasts between operands, but not along a diagonal.
void check_extents(const std::vector<Labelled>& operands) {
  std::array<std::optional<std::int64_t>, label_count> known;
  for (const auto& [value, labels] : operands) {
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      const std::int64_t extent = value.shape()[axis];
      std::optional<std::int64_t>& elsewhere = known[labels[axis]];
      std::int64_t other = value.shape()[std::ranges::find(labels, labels[axis]) - labels.begin()];
      if (other == extent && extent != 1) other = std::exchange(elsewhere, extent).value_or(extent);
      if (other != extent)
        fail("einsum: {} has extent {}, and also {} in shape {}", name_of(labels[axis]), other, extent, value.shape());
    }
  }
}

/// Without an arrow, it is the axes under the dots and then the letters that appear once, in the order of ASCII.
Labels output_of(const std::vector<Labelled>& operands, std::optional<std::string_view> text) {
  std::array<int, label_count> uses{};
  for (const Labelled& operand : operands) {
    for (const Label label : operand.labels) ++uses[label];
  }
  const auto dotted = static_cast<std::size_t>(max_rank - std::count(uses.begin(), uses.begin() + max_rank, 0));
  if (!text) {
    Labels output = unnamed(dotted);
    for (Label label = max_rank; label < label_count; ++label) {
      if (uses[label] == 1) output.push_back(label);
    }
    return output;
  }
  const Subscripts subscripts(*text);
  if (dotted != 0 && !subscripts.has_dots())
    fail("einsum: the operands have axes under ..., and \"->{}\" has none", *text);
  Labels output = subscripts.labels(dotted);
  for (const Label label : output) {
    if (uses[label] == 0) fail("einsum: {} is in the result, but in no operand", name_of(label));
    if (std::ranges::count(output, label) > 1) fail("einsum: {} is in the result twice", name_of(label));
  }
  return output;
}

Expr sum_over(Operation operation, const Expr& a, const Expr& b, const Dims& of_a, const Dims& of_b) {
  if (of_a.size() != of_b.size()) fail("{}: axes {} and {} differ in number", operation, of_a, of_b);
  const std::uint64_t summed_in_a = check_axes(operation, of_a, a.shape());
  const std::uint64_t summed_in_b = check_axes(operation, of_b, b.shape());
  Labelled left{a, unnamed(a.ndim())};
  Labelled right{b, unnamed(b.ndim(), std::size_t{2} * max_rank)};
  for (std::size_t pair = 0; pair < of_a.size(); ++pair) {
    const std::size_t i = check_axis(operation, of_a[pair], a.shape());
    const std::size_t j = check_axis(operation, of_b[pair], b.shape());
    if (a.shape()[i] != b.shape()[j])
      fail("{}: axis {} of shape {} differs from axis {} of shape {}", operation, i, a.shape(), j, b.shape());
    right.labels[j] = left.labels[i];
  }
  Labels output;
  for (const auto& [operand, summed] : {std::pair(&left, summed_in_a), std::pair(&right, summed_in_b)}) {
    for (std::size_t axis = 0; axis < operand->labels.size(); ++axis) {
      if (!has_axis(summed, axis)) output.push_back(operand->labels[axis]);
    }
  }
  return contract(operation, {std::move(left), std::move(right)}, output);
}

}  // namespace

Expr einsum(std::string_view subscripts, const Formulas& operands, Compute compute) {
  std::string text(subscripts);
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  std::string_view inputs = std::string_view(text).substr(0, arrow);
  const auto count = static_cast<std::size_t>(std::ranges::count(inputs, ',') + 1);
  if (count != operands.size()) fail("einsum: \"{}\" is for {} operands, not {}", subscripts, count, operands.size());
  if (count > max_operands) fail("einsum: takes at most {} operands, not {}", max_operands, count);

  std::vector<Labelled> labelled;
  for (const Expr& operand : operands) {
    const Subscripts own(inputs.substr(0, inputs.find(',')));
    inputs.remove_prefix(std::min(inputs.size(), own.text().size() + 1));
    const std::size_t rank = operand.shape().size();
    if (own.has_dots() ? own.letters() > rank : own.letters() != rank)
      fail("einsum: \"{}\" does not fit shape {}", own.text(), operand.shape());
    labelled.push_back({operand, own.labels(rank - own.letters())});
  }
  check_extents(labelled);
  const Labels output = output_of(
      labelled, arrow == std::string::npos ? std::nullopt : std::optional(std::string_view(text).substr(arrow + 2)));
  return contract("einsum", std::move(labelled), output, compute);
}

Expr tensordot(const Expr& a, const Expr& b, int count) {
  if (count < 0 || count > std::min(a.ndim(), b.ndim()))
    fail("tensordot: shapes {} and {} cannot be summed over {} axes", a.shape(), b.shape(), count);
  Dims last;
  Dims first;
  for (int axis = 0; axis < count; ++axis) {
    last.push_back(axis - count);
    first.push_back(axis);
  }
  return tensordot(a, b, last, first);
}

Expr tensordot(const Expr& a, const Expr& b, const Dims& of_a, const Dims& of_b) {
  return sum_over("tensordot", a, b, of_a, of_b);
}

Expr dot(const Expr& a, const Expr& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  return sum_over("dot", a, b, {-1}, {b.ndim() == 1 ? 0 : -2});
}

Expr outer(const Expr& a, const Expr& b) {
  return sum_over("outer", a.reshape({a.size()}), b.reshape({b.size()}), {}, {});
}

}  // namespace weft
