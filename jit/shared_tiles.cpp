// The copies between a buffer and shared memory, and where each element lies there.
#include "jit/shared_tiles.hpp"

#include <algorithm>

#include "jit/block_folder.hpp"

namespace weft::compiler {

using ir::Value;

SharedTiles::SharedTiles(const Kernel& kernel, const Schedule& schedule, ir::Builder& builder, Arguments& arguments,
                         Cursor& cursor)
    : schedule_(schedule), builder_(builder), arguments_(arguments), cursor_(cursor) {
  for (const SharedTile& tile : schedule.shared) {
    const Access& access = tile.access(kernel);
    arrays_.push_back(
        {tile, access, builder.add_local({ir::Local::Scope::block, ir::memory_type(access.dtype), tile.length})});
  }
}

void SharedTiles::fill() {
  for (const Array& array : arrays_) {
    const SharedTile& tile = array.tile;
    if (tile.is_store) continue;
    for (const auto& [memory, element] : moves(array)) {
      const Value loaded = builder_.load(memory, tile.lanes);
      if (!tile.is_transposed()) builder_.write(array.local, element, loaded);
      for (int lane = 0; lane < tile.lanes && tile.is_transposed(); ++lane)
        builder_.write(array.local, index_add(element, lane * tile.pitch), builder_.extract(loaded, lane, 1));
    }
  }
  if (std::ranges::count(schedule_.shared, false, &SharedTile::is_store) != 0) builder_.barrier();
}

void SharedTiles::drain() {
  if (std::ranges::count(schedule_.shared, true, &SharedTile::is_store) != 0) builder_.barrier();
  for (const Array& array : arrays_) {
    if (!array.tile.is_store) continue;
    for (const auto& [memory, element] : moves(array))
      builder_.store(memory, builder_.read(array.local, element, array.tile.lanes));
  }
}

Value SharedTiles::read(std::size_t load) {
  const Array* array = find(false, load);
  if (array == nullptr) return {};
  const Value element = element_at_cursor(*array);
  Value& value = reads_[{array->local, element.id()}];
  // What a loop has read is out of scope after it.
  if (!value || !schedule_.is_straight())
    value = builder_.read(array->local, element, cursor_.lanes(array->access.at.axes()));
  return value;
}

void SharedTiles::write(std::size_t store, Value value) {
  const Array& array = *find(true, store);
  builder_.write(array.local, element_at_cursor(array), value);
}

const SharedTiles::Array* SharedTiles::find(bool is_store, std::size_t number) const {
  const auto found = std::ranges::find_if(
      arrays_, [&](const Array& array) { return array.tile.is_store == is_store && array.tile.number == number; });
  return found == arrays_.end() ? nullptr : &*found;
}

Value SharedTiles::element_at_cursor(const Array& array) {
  const SharedTile& tile = array.tile;
  const auto within_tile = [&](Axis axis) { return index_subtract(cursor_.along(axis), start(axis)); };
  if (tile.is_transposed())
    return index_add(index_multiply(within_tile(tile.contiguous), tile.pitch), within_tile(tile.across));
  Affine within_row = array.access.at;
  for (const Axis axis : schedule_.tiled) within_row.steps[axis] = 0;
  return index_add(index_multiply(within_tile(tile.across), tile.pitch), cursor_.index(within_row));
}

Value SharedTiles::remaining(Axis axis) { return index_subtract(arguments_.extent(axis), start(axis)); }

// The tile is a run of elements for each point along `across`. Consecutive threads take consecutive vectors of them.
std::vector<SharedTiles::Move> SharedTiles::moves(const Array& array) {
  const SharedTile& tile = array.tile;
  const Affine& at = array.access.at;
  for (const Axis axis : schedule_.tiled) cursor_.push({axis, start(axis)});
  const Value corner = cursor_.index(at);
  for (std::size_t each = 0; each < schedule_.tiled.size(); ++each) cursor_.pop();

  const std::int64_t run = tile.is_transposed() ? schedule_.axes[tile.contiguous].tile : at.steps[tile.across];
  const std::int64_t runs = schedule_.axes[tile.across].tile;
  const Value first = index_multiply(flat_thread(builder_, schedule_.block), tile.lanes);
  const std::int64_t span = std::int64_t{schedule_.block.x} * schedule_.block.y * tile.lanes;
  const ir::Hint hint = tile.lanes > 1 ? ir::Hint::aligned : ir::Hint::none;
  const int buffer = tile.is_store ? arguments_.output(tile.number) : arguments_.input(tile.number);

  std::vector<Move> moves;
  for (std::int64_t offset = 0; offset < run * runs; offset += span) {
    if (tile.is_transposed()) {
      // Both the run and the span are powers of two, so only `first` need be divided.
      const Value which = index_add(first >> std::countr_zero<std::uint64_t>(run), offset / run);
      const Value place = index_add(first & (run - 1), offset % run);
      const Value stride = arguments_.stride(tile.across, at.steps[tile.across]);
      const Value mask = (which < remaining(tile.across)) & (place < remaining(tile.contiguous));
      moves.push_back({{buffer, index_add(index_add(corner, place), index_multiply(which, stride)), {}, mask, hint},
                       index_add(index_multiply(place, tile.pitch), which)});
    } else {
      const Value number = index_add(first, offset);
      const Value which = builder_.apply(ir::Op::divide_integers, {number, builder_.index(run)});
      const Value mask = number < index_multiply(lesser(remaining(tile.across), runs), run);
      moves.push_back({{buffer, index_add(corner, number), {}, mask, hint},
                       index_add(number, index_multiply(which, tile.pitch - run))});
    }
  }
  return moves;
}

}  // namespace weft::compiler
