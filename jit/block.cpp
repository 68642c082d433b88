// A block is transposed in a few rounds of shuffles, each of which takes two vectors. Storing runs the rounds
// backwards.
#include "jit/block.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

#include "ir/shape.hpp"

namespace weft::compiler {
namespace {

using ir::Value;

/// For each lane of each vector, the number of the element that it holds, counted along the rows.
using Layout = std::vector<std::vector<int>>;
constexpr int nothing = -1;
/// Taking each column straight from all the runs is then no dearer.
constexpr int longest_in_one_round = 5;

/// Whether it is contiguous, in rows whose ends do not fall on those of vectors or of their halves, quarters and so on.
bool is_uneven(const Block& block) {
  return block.is_dense && !std::has_single_bit(static_cast<unsigned>(block.length));
}

int rows_in_a_run(const Block& block) { return block.is_dense ? std::max(1, block.side / block.length) : 1; }

/// The last run of a row that stands alone moves back to end with it, or else is short.
std::vector<Block::Run> runs_of(const Block& block) {
  const auto [side, length, is_dense] = block;
  std::vector<Block::Run> runs;
  for (int at = 0; is_dense && at < side * length; at += side) runs.push_back({at / length, at % length, side});
  for (int row = 0; !is_dense && row < side; ++row) {
    const int lanes = std::min(side, length);
    for (int at = 0; at < length; at += side) runs.push_back({row, std::min(at, length - lanes), lanes});
  }
  return runs;
}

Layout in_memory(const Block& block) {
  Layout layout;
  for (const Block::Run run : runs_of(block)) {
    std::vector<int>& lanes = layout.emplace_back(block.side, nothing);
    std::iota(lanes.begin(), lanes.begin() + run.lanes, run.row * block.length + run.column);
  }
  return layout;
}

/// As a pack of cards is, by interleaving its halves.
Layout riffled(const Layout& layout) {
  const std::size_t side = layout.front().size();
  const std::size_t size = layout.size() * side;
  Layout result = layout;
  for (std::size_t at = 0; at < size; ++at) {
    const std::size_t from = at / 2 + at % 2 * size / 2;
    result[at / side][at % side] = layout[from / side][from % side];
  }
  return result;
}

/// Each vector has as many columns as fit of so many rows.
Layout in_groups_of(int rows, const Block& block) {
  Layout layout;
  for (int row = 0; row < block.side; row += rows) {
    for (int column = 0; column < block.length; column += block.side / rows) {
      std::vector<int>& lanes = layout.emplace_back(block.side, nothing);
      for (int lane = 0; lane < block.side && column + lane / rows < block.length; ++lane)
        lanes[lane] = (row + lane % rows) * block.length + column + lane / rows;
    }
  }
  return layout;
}

/// From the runs to the columns. A riffle doubles each element's position, modulo one less than their number, and a
/// transposition multiplies it by the side.
std::vector<Layout> rounds_of(const Block& block) {
  std::vector<Layout> rounds{in_memory(block)};
  if (!is_uneven(block)) {
    for (int rows = 2 * rows_in_a_run(block); rows < block.side; rows *= 2) rounds.push_back(in_groups_of(rows, block));
  } else if (block.length > longest_in_one_round) {
    for (int factor = 2; factor < block.side; factor *= 2) rounds.push_back(riffled(rounds.back()));
  }
  rounds.push_back(in_groups_of(block.side, block));
  return rounds;
}

std::vector<Value> rearranged(const std::vector<Value>& vectors, const Layout& from, const Layout& to) {
  const int side = vectors.front().lanes();
  ir::Builder& builder = vectors.front().builder();
  // Of each element: the first lane that holds it, counting through all the vectors.
  std::vector<int> place(from.size() * side);
  for (int at = static_cast<int>(place.size()); at-- > 0;) {
    if (const int element = from[at / side][at % side]; element != nothing) place[element] = at;
  }

  std::vector<Value> results;
  for (const std::vector<int>& wanted : to) {
    Value result;
    // Where `result` has each wanted element, so far.
    std::vector<int> found(side, nothing);
    for (int source = 0; source < std::ssize(vectors); ++source) {
      std::vector<int> lanes = found;
      for (int lane = 0; lane < side; ++lane) {
        if (wanted[lane] != nothing && place[wanted[lane]] / side == source)
          lanes[lane] = place[wanted[lane]] % side + (result ? side : 0);
      }
      if (lanes == found) continue;
      for (int lane = 0; lane < side; ++lane) found[lane] = result && lanes[lane] != nothing ? lane : lanes[lane];
      result = result ? builder.pick(result, vectors[source], lanes) : vectors[source];
    }
    const bool is_in_place = std::ranges::all_of(
        std::views::iota(0, side), [&](int lane) { return found[lane] == lane || found[lane] == nothing; });
    results.push_back(is_in_place ? result : builder.pick(result, result, found));
  }
  return results;
}

}  // namespace

int Block::runs() const { return is_dense ? length : side * static_cast<int>(ir::divide_up(length, side)); }

int Block::shuffles() const {
  if (is_uneven(*this)) return length * (length > longest_in_one_round ? std::countr_zero<unsigned>(side) : length - 1);
  int count = 0;
  for (int rows = 2 * rows_in_a_run(*this); rows <= side; rows *= 2)
    count += side / rows * static_cast<int>(ir::divide_up(length, side / rows));
  return count;
}

std::vector<Value> Block::load(const std::function<Value(Run)>& fetch) const {
  const std::vector<Run> runs = runs_of(*this);
  const std::vector<Layout> rounds = rounds_of(*this);
  std::vector<Value> vectors(runs.size());
  std::ranges::transform(runs, vectors.begin(), fetch);
  for (std::size_t round = 1; round < rounds.size(); ++round)
    vectors = rearranged(vectors, rounds[round - 1], rounds[round]);
  return vectors;
}

void Block::store(std::vector<Value> columns, const std::function<void(Run, Value)>& put) const {
  const std::vector<Run> runs = runs_of(*this);
  const std::vector<Layout> rounds = rounds_of(*this);
  for (std::size_t round = rounds.size(); --round > 0;) columns = rearranged(columns, rounds[round], rounds[round - 1]);
  for (std::size_t each = 0; each < runs.size(); ++each) put(runs[each], columns[each]);
}

}  // namespace weft::compiler
