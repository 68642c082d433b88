// The only MPI calls that carry tensors.
#include "mpi/transport.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <bit>

#include <weft/exchange.hpp>
#include <weft/factories.hpp>

namespace weft::mpi {
namespace {

/// Does nothing for bytes that stand in for themselves. It waits, since MPI knows nothing of streams.
void copy(const Bytes& to, const Bytes& from) {
  if (to.address == from.address) return;
  const auto tensor = [](const Bytes& bytes) { return borrow(bytes.address, {bytes.size}, u8, {}, bytes.device); };
  exchange::copy(tensor(to), tensor(from));
  if (to.device == from.device) synchronize(to.device);
}

}  // namespace

Bytes Bytes::of(const Tensor& x) {
  const auto size = x.size() * static_cast<std::int64_t>(size_of(x.dtype()));
  return {const_cast<std::byte*>(exchange::address_of(x)), size, x.device()};
}

bool is_cuda_aware() {
  // Open MPI and MPICH both have this extension, though not in every build.
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return query != nullptr && query() == 1;
}

Transport::Transport(const Channel& channel, std::int64_t chunk_bytes, bool is_cuda_aware)
    : handle_(channel.handle()),
      rank_(channel.rank()),
      chunk_bytes_(chunk_bytes),
      parts_(channel.size()),
      rows_(channel.size()),
      mailbox_place_(is_cuda_aware ? Device::Kind::cuda : Device::Kind::cpu) {}

void Transport::Layout::cut(Cuts cuts, std::int64_t begin, std::int64_t end) {
  const auto start_of = [&](std::size_t rank) { return static_cast<int>(std::clamp(cuts[rank], begin, end) - begin); };
  for (std::size_t rank = 0; rank < counts.size(); ++rank) {
    offsets[rank] = start_of(rank);
    counts[rank] = start_of(rank + 1) - start_of(rank);
  }
}

std::shared_ptr<const void> Transport::prepare(const Device& device, std::int64_t bytes) {
  if (device == cpu()) return {};
  synchronize(device);  // so that a bad index, or a stream that is being captured, is refused before any data moves
  if (bytes > half_bytes_ || device.index != mailbox_gpu_) {
    const auto half = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::max(bytes, half_bytes_)));
    mailbox_ = exchange::allocate(2 * half, mailbox_place_, device);
    half_bytes_ = half;
    mailbox_gpu_ = device.index;
  }
  return exchange::make_current(device);
}

Bytes Transport::stand_in(const Bytes& bytes, Half half) const {
  if (bytes.device == cpu()) return bytes;
  return {mailbox_.get() + (half == Half::incoming ? half_bytes_ : 0), bytes.size,
          mailbox_place_ == Device::Kind::cpu ? cpu() : bytes.device};
}

void Transport::deal(Call& call, const Bytes& whole, Cuts cuts, const Bytes& rows) {
  parts_.cut(cuts, 0, whole.size);
  const int row = parts_.counts[rank_];
  for (int rank = 0; rank < std::ssize(rows_.counts); ++rank) {
    rows_.counts[rank] = row;
    rows_.offsets[rank] = rank * row;
  }
  const Bytes outgoing = stand_in(whole, Half::outgoing);
  const Bytes incoming = stand_in(rows, Half::incoming);
  call.attempt([&] { copy(outgoing, whole); });
  call.note(MPI_Alltoallv(outgoing.address, parts_.counts.data(), parts_.offsets.data(), MPI_BYTE, incoming.address,
                          rows_.counts.data(), rows_.offsets.data(), MPI_BYTE, handle_));
  call.attempt([&] { copy(rows, incoming); });
}

void Transport::share(Call& call, const Bytes& whole, Cuts cuts) {
  for (std::int64_t begin = 0; begin < whole.size; begin += chunk_bytes_) {
    const Bytes chunk = whole.between(begin, std::min(begin + chunk_bytes_, whole.size));
    const Bytes buffer = stand_in(chunk, Half::outgoing);
    parts_.cut(cuts, begin, begin + chunk.size);
    const int first = parts_.offsets[rank_];
    const int last = first + parts_.counts[rank_];
    call.attempt([&] { copy(buffer.between(first, last), chunk.between(first, last)); });

    const auto size = static_cast<int>(chunk.size);
    if (const auto owner = std::ranges::find(parts_.counts, size); owner != parts_.counts.end()) {
      call.note(MPI_Bcast(buffer.address, size, MPI_BYTE, static_cast<int>(owner - parts_.counts.begin()), handle_));
    } else {
      call.note(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, buffer.address, parts_.counts.data(), parts_.offsets.data(),
                               MPI_BYTE, handle_));
    }
    if (last - first != size) call.attempt([&] { copy(chunk, buffer); });
  }
}

}  // namespace weft::mpi
