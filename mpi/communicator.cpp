// The public class: setting up, and opening a `Call` for each operation.
#include <algorithm>

#include <weft/mpi.hpp>

#include "mpi/collectives.hpp"
#include "mpi/host.hpp"

namespace weft::mpi {
namespace {

std::int64_t chunk_bytes_of(const Options& options, int ranks) {
  constexpr std::int64_t least = 64;
  constexpr std::int64_t most = 1 << 30;
  // A reduction cuts a chunk into a message for each rank.
  constexpr std::int64_t message = 256 << 10;
  const std::int64_t bytes = options.chunk_bytes.value_or(std::min(message * ranks, most));
  if (bytes < least || bytes > most) fail("chunk_bytes must be from {} to {}, not {}", least, most, bytes);
  return bytes;
}

}  // namespace

struct Communicator::State {
  Collectives collectives;
  std::optional<Channel> channel{};
  int local_rank = 0;

  Call open(std::string_view operation) { return {*channel, operation}; }

  std::vector<Tensor> broadcast(std::span<const Expr> list, int root) {
    Call call = open("broadcast");
    return collectives.broadcast(call, list, root);
  }
  std::vector<Tensor> all_reduce(std::span<const Expr> list, Reduction reduction) {
    Call call = open("all_reduce");
    return collectives.all_reduce(call, list, reduction);
  }
  template <Viewable X>
  X split(const X& x, int axis) {
    Call call = open("split");
    return collectives.split(call, x, axis);
  }
};

Communicator::Communicator(MPI_Comm ranks, const Options& options) {
  Channel channel(ranks);
  Call call(channel, "Communicator");
  call.attempt([&] {
    channel.enrol();
    const std::int64_t chunk_bytes = chunk_bytes_of(options, channel.size());
    call.state("chunk_bytes {}", chunk_bytes);
    state_ = std::make_unique<State>(
        Collectives(channel, chunk_bytes, options.cuda_aware ? *options.cuda_aware : is_cuda_aware()));
  });
  const int local_rank = share_host(call, channel);
  call.agree();
  state_->local_rank = local_rank;
  state_->channel.emplace(std::move(channel));
}

Communicator::Communicator(Communicator&&) noexcept = default;
Communicator& Communicator::operator=(Communicator&&) noexcept = default;
Communicator::~Communicator() = default;

Communicator::State& Communicator::state() const {
  if (!state_) fail("Communicator: this one was moved from");
  return *state_;
}

int Communicator::rank() const { return state().channel->rank(); }
int Communicator::size() const { return state().channel->size(); }
int Communicator::local_rank() const { return state().local_rank; }
Slice Communicator::part(std::int64_t extent) const { return state().collectives.part(extent); }

Tensor Communicator::split(const Tensor& x, int axis) { return state().split(x, axis); }
Expr Communicator::split(const Expr& x, int axis) { return state().split(x, axis); }

Tensor Communicator::broadcast(const Expr& x, int root) { return state().broadcast({&x, 1}, root).front(); }
std::vector<Tensor> Communicator::broadcast(const Formulas& list, int root) { return state().broadcast(list, root); }
std::vector<Tensor> Communicator::broadcast(std::initializer_list<Expr> list, int root) {
  return state().broadcast(list, root);
}

Tensor Communicator::all_reduce(const Expr& x, Reduction reduction) {
  return state().all_reduce({&x, 1}, reduction).front();
}
std::vector<Tensor> Communicator::all_reduce(const Formulas& list, Reduction reduction) {
  return state().all_reduce(list, reduction);
}
std::vector<Tensor> Communicator::all_reduce(std::initializer_list<Expr> list, Reduction reduction) {
  return state().all_reduce(list, reduction);
}

Tensor Communicator::all_reduce(const Tensor& x, Reduction reduction) {
  Call call = state().open("all_reduce");
  Expr formula;
  call.attempt([&] { formula = x; });
  return state().collectives.all_reduce(call, {&formula, 1}, reduction, &x).front();
}

Tensor Communicator::all_gather(const Expr& x, int axis) {
  Call call = state().open("all_gather");
  return state().collectives.all_gather(call, x, axis);
}

}  // namespace weft::mpi
