// Packing is the evaluation itself: one `assign` writes every formula straight to its place.
#include "mpi/bundle.hpp"

#include <algorithm>

#include <weft/eval.hpp>
#include <weft/factories.hpp>

namespace weft::mpi {

std::vector<Bundle> Bundle::all_of(std::span<const Expr> list) {
  constexpr std::size_t alignment = 64;
  std::vector<Bundle> bundles;
  for (std::size_t position = 0; position < list.size(); ++position) {
    const DType dtype = list[position].dtype();
    auto bundle = std::ranges::find(bundles, dtype, &Bundle::dtype);
    if (bundle == bundles.end()) bundle = bundles.insert(bundle, Bundle(list, dtype));
    const auto step = static_cast<std::int64_t>(alignment / size_of(dtype));
    const std::int64_t start = (bundle->size_ + step - 1) / step * step;
    bundle->items_.push_back({position, start});
    bundle->size_ = add_counts(start, list[position].size());
  }
  return bundles;
}

Tensor Bundle::view(const Tensor& vector, const Item& item) const {
  const Expr& formula = list_[item.position];
  return vector(slice(item.start, item.start + formula.size())).reshape(formula.shape());
}

Tensor Bundle::pack(const Device& device) const {
  Tensor vector = empty({size_}, dtype_, device);
  std::vector<Assignment> writes;
  std::int64_t end = 0;
  for (const Item& item : items_) {
    // The gaps are sent too, so they must not hold what the memory held before.
    if (item.start != end) writes.push_back({vector(slice(end, item.start)), false});
    writes.push_back({view(vector, item), list_[item.position]});
    end = item.start + list_[item.position].size();
  }
  assign(writes);
  return vector;
}

void Bundle::unpack(const Tensor& vector, std::span<Tensor> results) const {
  for (const Item& item : items_) results[item.position] = view(vector, item);
}

Device device_of(std::span<const Expr> list) {
  const auto elsewhere = std::ranges::find_if(list, [](const Expr& item) { return item.device() != cpu(); });
  return elsewhere == list.end() ? cpu() : elsewhere->device();
}

std::int64_t add_counts(std::int64_t a, std::int64_t b) { return std::min(a + b, std::int64_t{1} << 61U); }

}  // namespace weft::mpi
