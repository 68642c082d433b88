// Filling, reading, writing and draining the arrays. A bool is a byte in them, since masks cannot be shuffled.
#include "jit/staging.hpp"

namespace weft::compiler {
namespace {

using ir::Value;

Value restored(Value staged, DType dtype) { return dtype == bool_ ? not_equal(staged, 0) : staged; }

/// A part of `length` that starts at `begin`, or else ends at `end`.
Value start_within(Value begin, Value end, int length) {
  const Value last = index_subtract(end, length);
  ir::Builder& builder = begin.builder();
  const auto [wanted, most] = std::pair(builder.known(begin), builder.known(last));
  return wanted && most ? builder.index(std::min(*wanted, *most)) : lesser(begin, last);
}

}  // namespace

Value Staging::Array::index(Value row, Value column) const {
  return index_add(index_multiply(index_subtract(row, rows.begin), pitch), index_subtract(column, columns.begin));
}

// A last block moves back to end at the end, as a last step may.
void Staging::for_each_block(const Array& array, const std::function<void(Value, Value)>& visit) const {
  const auto blocks = [](Range range, int length, const auto& each) {
    repeat(range, length, [&](Value at) { each(start_within(at, range.end, length)); });
  };
  const Block& block = array.staged->block;
  blocks(array.columns, block.side,
         [&](Value column) { blocks(array.rows, block.length, [&](Value row) { visit(row, column); }); });
}

Value Staging::column_stride(const Staged& staged) const {
  const std::int64_t step = staged.at.steps[staged.columns];
  return staged.block.is_dense ? builder_.index(step) : arguments_.stride(staged.columns, step);
}

// The array's columns are the block's rows.
ir::Address Staging::address(const Staged& staged, int buffer, Value row, Value column, Block::Run run) const {
  const Value stride = column_stride(staged);
  Value index = index_add(index_add(cursor_.index(staged.at), index_multiply(column, stride)), row);
  if (staged.block.is_dense) return {buffer, index_add(index, run.row * staged.block.length + run.column)};
  // One addition for each row takes fewer registers than a product would.
  for (int each = 0; each < run.row; ++each) index = index_add(index, stride);
  ir::Address address{buffer, index_add(index, run.column)};
  if (run.lanes < staged.block.side) address.mask = builder_.ramp(i32, staged.block.side) < run.lanes;
  return address;
}

// So a short tile is extended backwards.
void Staging::open(const Staged& staged, Range rows, Range columns, const std::function<Value(const Fetch&)>& formula) {
  rows.begin = start_within(rows.begin, rows.end, staged.block.length);
  if (staged.is_for_tile) columns.begin = start_within(columns.begin, columns.end, staged.widest_step);
  const int pitch = staged.is_for_tile ? staged.pitch : cursor_.innermost().lanes;
  const int local = builder_.add_local({ir::Local::Scope::thread, staged.dtype, staged.height * pitch});
  const Array& array = arrays_.emplace_back(Array{&staged, local, pitch, rows, columns});
  if (staged.store) return;

  const DType dtype = kernel_.values[staged.formula.back()].dtype;
  for_each_block(array, [&](Value row, Value column) {
    const std::vector<Value> vectors = staged.block.load([&](Block::Run run) {
      const Value value = formula([&](std::size_t load) {
        const ir::Address from = address(staged, arguments_.input(load), row, column, run);
        if (staged.prefetched_columns != 0)
          cursor_.prefetch(load,
                           index_add(from.index, index_multiply(column_stride(staged), staged.prefetched_columns)), 1);
        return builder_.load(from, staged.block.side);
      });
      return convert(staged.absorbed.empty() ? expander_.narrow(value, dtype) : value, staged.dtype);
    });
    for (int each = 0; each < staged.block.length; ++each)
      builder_.write(local, index_add(array.index(row, column), each * pitch), vectors[each]);
  });
}

void Staging::drain(const Array& array) {
  const Staged& staged = *array.staged;
  for_each_block(array, [&](Value row, Value column) {
    std::vector<Value> vectors(staged.block.length);
    for (int each = 0; each < staged.block.length; ++each)
      vectors[each] =
          builder_.read(array.local, index_add(array.index(row, column), each * array.pitch), staged.block.side);
    const int buffer = arguments_.output(*staged.store);
    std::vector<std::pair<ir::Address, Value>> runs;
    staged.block.store(std::move(vectors), [&](Block::Run run, Value value) {
      runs.emplace_back(address(staged, buffer, row, column, run),
                        restored(value, kernel_.stores[*staged.store].to.dtype));
    });
    const auto store_all = [&](ir::Hint hint) {
      for (auto [to, value] : runs) {
        to.hint = hint;
        builder_.store(to, value);
      }
    };
    if (!staged.streams) return store_all(ir::Hint::none);
    const int bytes = ir::bytes_of(staged.dtype);
    const Value misalignment =
        (builder_.address(buffer) + runs.front().first.index * bytes) & (staged.block.side * bytes - 1);
    builder_.when(equal(misalignment, 0), [&] { store_all(ir::Hint::streaming); });
    builder_.when(not_equal(misalignment, 0), [&] { store_all(ir::Hint::none); });
  });
}

void Staging::close_from(std::size_t first) {
  for (const Array& array : std::span(arrays_).subspan(first)) {
    if (array.staged->store) drain(array);
  }
  arrays_.resize(first);
}

Value Staging::index_at_cursor(const Array& array) const {
  const Staged& staged = *array.staged;
  Value row = builder_.index(0);
  for (const Axis axis : staged.rows) row = index_add(row, index_multiply(cursor_.along(axis), staged.at.steps[axis]));
  return array.index(row, staged.is_for_tile ? cursor_.along(staged.columns) : builder_.index(0));
}

Value Staging::read(ValueId id) const {
  const auto found = std::ranges::find_if(arrays_, [&](const Array& array) { return array.staged->gives(id); });
  if (found == arrays_.end()) return {};
  const DType dtype = kernel_.values[id].dtype;
  const int lanes = cursor_.lanes(AxisSet::of(found->staged->columns));
  const Value value = restored(builder_.read(found->local, index_at_cursor(*found), lanes), dtype);
  return found->staged->absorbed.empty() ? expander_.widen(value, dtype) : value;
}

bool Staging::absorbs(ValueId id) const {
  return std::ranges::any_of(arrays_, [&](const Array& array) { return array.staged->absorbs(id); });
}

bool Staging::takes(std::size_t store) const {
  return std::ranges::any_of(arrays_, [&](const Array& array) { return array.staged->store == store; });
}

void Staging::write(std::size_t store, Value value) {
  const Array& array = *std::ranges::find_if(arrays_, [&](const Array& each) { return each.staged->store == store; });
  builder_.write(array.local, index_at_cursor(array), convert(value, array.staged->dtype));
}

}  // namespace weft::compiler
