// MPI only moves bytes. The arithmetic is weft's, since MPI's has no 16-bit reals and no rule for NaN.
#include "mpi/collectives.hpp"

#include <algorithm>
#include <numeric>

#include <weft/factories.hpp>
#include <weft/reductions.hpp>

#include "mpi/bundle.hpp"

namespace weft::mpi {
namespace {

struct Reducer {
  std::string_view name;
  Expr (*apply)(const Expr&, const Axes&, KeepDims);
};

const Reducer& reducer_of(Reduction reduction) {
  static constexpr std::array<Reducer, 4> reducers{{{"sum", sum}, {"mean", mean}, {"min", min}, {"max", max}}};
  const auto number = static_cast<std::size_t>(reduction);
  if (number >= reducers.size()) fail("{} is not a Reduction", number);
  return reducers[number];
}

std::int64_t bytes_of(DType dtype) { return static_cast<std::int64_t>(size_of(dtype)); }

int checked_axis(int axis, const Shape& shape) {
  const auto axes = static_cast<int>(shape.size());
  if (axis < -axes || axis >= axes) fail("axis {} is out of range for shape {}", axis, to_string(shape));
  return axis < 0 ? axis + axes : axis;
}

void state_list(Call& call, std::span<const Expr> list) {
  call.state("{} {}", list.size(), list.size() == 1 ? "tensor" : "tensors");
  for (std::size_t i = 0; i < list.size(); ++i) {
    call.state("{} {}{}", to_string(list[i].dtype()), to_string(list[i].shape()),
               list.size() == 1 ? "" : fmt::format(" as item {}", i));
  }
}

/// A GPU's failures surface only when it is waited for.
void conclude(Call& call, const Device& device) {
  call.attempt([&] { synchronize(device); });
  call.agree();
}

}  // namespace

Collectives::Collectives(const Channel& channel, std::int64_t chunk_bytes, bool is_cuda_aware)
    : handle_(channel.handle()),
      rank_(channel.rank()),
      size_(channel.size()),
      transport_(channel, chunk_bytes, is_cuda_aware),
      cuts_(size_ + 1) {}

std::int64_t Collectives::start_of(int rank, std::int64_t extent) const {
  return extent / size_ * rank + std::min<std::int64_t>(rank, extent % size_);
}

Slice Collectives::part(std::int64_t extent) const {
  if (extent < 0) fail("part: the extent {} is negative", extent);
  return slice(start_of(rank_, extent), start_of(rank_ + 1, extent));
}

Cuts Collectives::cut_evenly(std::int64_t count, std::int64_t element_bytes) {
  for (int rank = 0; rank <= size_; ++rank) cuts_[rank] = start_of(rank, count) * element_bytes;
  return cuts_;
}

template <Viewable X>
X Collectives::split(Call& call, const X& x, int axis) const {
  X piece;
  call.attempt([&] {
    axis = checked_axis(axis, x.shape());
    call.state("axis {}", axis);
    state_list(call, std::array{Expr(x)});
    std::vector<Index> indices(axis, all);
    indices.emplace_back(part(x.shape(axis)));
    piece = x.index(indices);
  });
  call.agree();
  return piece;
}

template Tensor Collectives::split(Call&, const Tensor&, int) const;
template Expr Collectives::split(Call&, const Expr&, int) const;

std::vector<Tensor> Collectives::broadcast(Call& call, std::span<const Expr> list, int root) {
  Device device;
  std::vector<Tensor> results;
  std::vector<Bytes> vectors;
  std::shared_ptr<const void> readiness;
  call.attempt([&] {
    if (root < 0 || root >= size_) fail("the root must be from 0 to {}, not {}", size_ - 1, root);
    call.state("root {}", root);
    state_list(call, list);
    device = device_of(list);
    results.resize(list.size());
    std::int64_t largest = 0;
    for (const Bundle& bundle : Bundle::all_of(list)) {
      const Tensor vector = rank_ == root ? bundle.pack(device) : empty({bundle.size()}, bundle.dtype(), device);
      bundle.unpack(vector, results);
      largest = std::max(largest, vectors.emplace_back(Bytes::of(vector)).size);
    }
    readiness = transport_.prepare(device, std::min(largest, transport_.chunk_bytes()));
  });
  call.agree();

  for (const Bytes& vector : vectors) {
    for (int rank = 0; rank <= size_; ++rank) cuts_[rank] = rank <= root ? 0 : vector.size;
    transport_.share(call, vector, cuts_);
  }
  conclude(call, device);
  return results;
}

/// One bundle's way through a reduction. `terms` and `results` may be one tensor.
struct Collectives::Reducing {
  Tensor terms;
  Tensor results;
  /// Room for this rank's part of one chunk, from every rank.
  Tensor rows;
  /// In elements.
  std::int64_t chunk;
};

// Each element is reduced by one rank, which sends it to the rest. So all have the same bits whatever their
// processors, and a rank sends less than twice its tensor however many ranks there are.
void Collectives::reduce(Call& call, const Reducing& vector, Reduction reduction) {
  const std::int64_t term_bytes = bytes_of(vector.terms.dtype());
  const std::int64_t result_bytes = bytes_of(vector.results.dtype());
  for (std::int64_t begin = 0; begin < vector.terms.size(); begin += vector.chunk) {
    const std::int64_t count = std::min(vector.chunk, vector.terms.size() - begin);
    const auto chunk_of = [&](const Tensor& whole, std::int64_t element_bytes) {
      return Bytes::of(whole).between(begin * element_bytes, (begin + count) * element_bytes);
    };
    const std::int64_t first = begin + start_of(rank_, count);
    const std::int64_t own = begin + start_of(rank_ + 1, count) - first;

    transport_.deal(call, chunk_of(vector.terms, term_bytes), cut_evenly(count, term_bytes),
                    Bytes::of(vector.rows).between(0, size_ * own * term_bytes));
    call.attempt([&] {
      const Tensor rows = vector.rows(slice(0, size_ * own)).reshape({size_, own});
      vector.results(slice(first, first + own)).assign(reducer_of(reduction).apply(rows, 0, {}));
    });
    transport_.share(call, chunk_of(vector.results, result_bytes), cut_evenly(count, result_bytes));
  }
}

std::vector<Tensor> Collectives::all_reduce(Call& call, std::span<const Expr> list, Reduction reduction,
                                            const Tensor* stored) {
  Device device;
  std::vector<Tensor> results;
  std::vector<Reducing> vectors;
  std::shared_ptr<const void> readiness;
  call.attempt([&] {
    call.state("the reduction {}", reducer_of(reduction).name);
    state_list(call, list);
    device = device_of(list);
    results.resize(list.size());
    const bool is_packed = stored != nullptr && stored->is_contiguous();
    std::int64_t largest = 0;
    for (const Bundle& bundle : Bundle::all_of(list)) {
      const Tensor terms = is_packed ? stored->reshape({bundle.size()}) : bundle.pack(device);
      const DType dtype = reducer_of(reduction).apply(terms(newaxis), 0, {}).dtype();
      // A rank receives its part of a chunk from every rank, so unequal parts would add up to more than a chunk.
      const std::int64_t longest_part = std::max<std::int64_t>(transport_.chunk_bytes() / bytes_of(dtype) / size_, 1);
      const std::int64_t chunk = std::min(longest_part * size_, bundle.size());
      const Reducing& vector = vectors.emplace_back(
          Reducing{terms, is_packed || dtype != terms.dtype() ? empty(terms.shape(), dtype, device) : terms,
                   empty({size_ * start_of(1, chunk)}, terms.dtype(), device), chunk});
      bundle.unpack(vector.results, results);
      largest = std::max({largest, chunk * bytes_of(dtype), Bytes::of(vector.rows).size});
    }
    readiness = transport_.prepare(device, largest);
  });
  call.agree();

  for (const Reducing& vector : vectors) reduce(call, vector, reduction);
  conclude(call, device);
  return results;
}

Tensor Collectives::all_gather(Call& call, const Expr& x, int axis) {
  // With the axis first, each rank's piece is one run of the result.
  Expr piece;
  call.attempt([&] {
    axis = checked_axis(axis, x.shape());
    piece = moveaxis(x, axis, 0);
    Shape others;
    for (int other = 1; other < piece.ndim(); ++other) others.push_back(piece.shape(other));
    call.state("axis {}", axis);
    call.state("{} with the other extents {}", to_string(x.dtype()), to_string(others));
  });
  call.agree();

  const std::int64_t extent = piece.shape(0);
  cuts_[0] = 0;
  call.note(MPI_Allgather(&extent, 1, MPI_INT64_T, &cuts_[1], 1, MPI_INT64_T, handle_));
  Tensor whole;
  std::shared_ptr<const void> readiness;
  call.attempt([&] {
    std::partial_sum(cuts_.begin(), cuts_.end(), cuts_.begin(), add_counts);
    Shape shape = piece.shape();
    shape[0] = cuts_.back();
    whole = empty(shape, x.dtype(), x.device());
    whole(slice(cuts_[rank_], cuts_[rank_ + 1])).assign(piece);
    const std::int64_t bytes = Bytes::of(whole).size;
    for (std::int64_t& cut : cuts_) cut *= bytes / std::max<std::int64_t>(shape[0], 1);
    readiness = transport_.prepare(x.device(), std::min(bytes, transport_.chunk_bytes()));
  });
  call.agree();

  transport_.share(call, Bytes::of(whole), cuts_);
  call.attempt([&] {
    whole = moveaxis(whole, 0, axis);
    if (!whole.is_contiguous()) whole = whole.copy();
  });
  conclude(call, x.device());
  return whole;
}

}  // namespace weft::mpi
