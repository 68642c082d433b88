// Transposing in registers.
#include "jit/staging.hpp"

namespace weft::compiler {
namespace {

using ir::Value;

/// A perfect shuffle rotates the bits of each element's (row, lane) number by one.
std::vector<Value> transposed(std::vector<Value> rows) {
  const auto side = static_cast<int>(rows.size());
  for (int turn = 1; turn < side; turn *= 2) {
    std::vector<Value> shuffled;
    for (int row = 0; row < side / 2; ++row) {
      ir::Builder& builder = rows[row].builder();
      const Value both = builder.interleave(rows[row], rows[row + side / 2]);
      shuffled.insert(shuffled.end(), {builder.extract(both, 0, side), builder.extract(both, side, side)});
    }
    rows = std::move(shuffled);
  }
  return rows;
}

}  // namespace

Value Staging::Array::index(Value at_row, Value at_column) const {
  return index_add(index_multiply(index_subtract(at_row, row), staged.pitch), index_subtract(at_column, column));
}

// A last block moves back to end at the end, as a last step may. So a short tile is extended backwards.
void Staging::fill(const Staged& staged, Range rows, Range columns) {
  const DType dtype = ir::memory_type(kernel_.loads[staged.load].dtype);
  const Array array{staged, builder_.add_local({ir::Local::Scope::thread, dtype, staged.height * staged.pitch}),
                    lesser(rows.begin, index_subtract(rows.end, staged.side)),
                    lesser(columns.begin, index_subtract(columns.end, staged.widest_step))};
  const auto blocks = [&](Value begin, Value end, const auto& visit) {
    builder_.loop(begin, end, staged.side, [&](Value at) { visit(lesser(at, index_subtract(end, staged.side))); });
  };
  blocks(array.column, columns.end,
         [&](Value column) { blocks(array.row, rows.end, [&](Value row) { copy_block(array, row, column); }); });
  arrays_.emplace(staged.load, array);
}

void Staging::copy_block(const Array& array, Value row, Value column) {
  const Staged& staged = array.staged;
  const Affine& at = kernel_.loads[staged.load].at;
  cursor_.push({staged.columns, column});
  cursor_.push({staged.rows, row});
  Value index = cursor_.index(at);
  cursor_.pop();
  cursor_.pop();

  std::vector<Value> vectors;
  for (int each = 0; each < staged.side; ++each) {
    vectors.push_back(builder_.load({arguments_.input(staged.load), index}, staged.side));
    index = index_add(index, arguments_.stride(staged.columns, at.steps[staged.columns]));
  }
  const Value corner = array.index(row, column);
  vectors = transposed(std::move(vectors));
  for (int each = 0; each < staged.side; ++each)
    builder_.write(array.local, index_add(corner, each * staged.pitch), vectors[each]);
}

Value Staging::read(std::size_t load) const {
  const auto found = arrays_.find(load);
  if (found == arrays_.end()) return {};
  const Array& array = found->second;
  const Value index = array.index(cursor_.along(array.staged.rows), cursor_.along(array.staged.columns));
  return builder_.read(array.local, index, cursor_.lanes(AxisSet::of(array.staged.columns)));
}

}  // namespace weft::compiler
