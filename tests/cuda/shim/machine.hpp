// The imagined machine: its GPUs, their contexts and their streams.
//
// Work runs as late as CUDA allows: only when the host waits for it, or for something that is ordered after it. A
// missing event or synchronisation therefore gives a wrong result or a fault every time.
#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <mutex>

namespace shim {

/// A point in a stream's work.
struct Ticket {
  CUstream stream = nullptr;
  std::uint64_t position = 0;

  bool has_passed() const;
  /// Runs the stream up to here.
  void wait() const;
};

}  // namespace shim

/// Even the null stream orders nothing on the others.
struct CUstream_st {
  explicit CUstream_st(CUcontext owner) : context(owner) {}

  /// During a capture the work goes to the graph instead.
  void enqueue(std::function<void()> work);
  /// Faults during a capture, and so do waits, events and releases.
  shim::Ticket end();

  CUcontext context;
  bool destroyed = false;
  CUgraph capture = nullptr;
  std::uint64_t finished = 0;
  std::deque<std::function<void()>> queue;
};

/// A GPU and its primary context, the only kind there is.
struct CUctx_st {
  CUctx_st(int compute_capability, std::size_t bytes) : architecture(compute_capability), capacity(bytes) {
    streams.emplace_back(this);
  }

  void synchronize();
  bool is_capturing() const;

  int architecture;
  std::size_t capacity;
  std::size_t reserved = 0;
  bool retained = false;
  /// The first is the null stream. Destroyed ones stay, so that their use is caught.
  std::list<CUstream_st> streams;
};

namespace shim {

struct Machine {
  /// Held throughout every call, kernels included.
  std::mutex mutex;
  /// An H100, and a small GPU that is newer than any NVRTC.
  std::array<CUctx_st, 2> gpus{{{90, std::size_t{16} << 30}, {990, std::size_t{64} << 20}}};
  enum class State : std::uint8_t { fresh, running, forked, ended } state = State::fresh;
};

/// Never destroyed.
Machine& machine();

/// The calling thread's stack of contexts, whose top may be null.
CUcontext top_context();
void push_context(CUcontext context);
CUcontext pop_context();

/// These fault unless a context is current, and the stream belongs to it.
CUctx_st& current_context();
CUstream_st& resolve(CUstream stream);

void add_node(CUgraph graph, std::function<void()> work);
void note_unsafe_call();

}  // namespace shim
