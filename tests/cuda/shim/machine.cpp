// Lazy streams, and each thread's current context.
#include "machine.hpp"

#include <algorithm>
#include <ranges>

#include "fault.hpp"

void CUstream_st::enqueue(std::function<void()> work) {
  if (capture != nullptr) return shim::add_node(capture, std::move(work));
  // A real stream also blocks the host once it holds about this much.
  constexpr std::size_t capacity = 1024;
  if (queue.size() == capacity) shim::Ticket{this, finished + 1}.wait();
  queue.push_back(std::move(work));
}

shim::Ticket CUstream_st::end() {
  shim::require(capture == nullptr, "only launches and copies may be given to a stream that is being captured");
  return {this, finished + queue.size()};
}

bool CUctx_st::is_capturing() const {
  return std::ranges::any_of(streams, [](const CUstream_st& stream) { return stream.capture != nullptr; });
}

void CUctx_st::synchronize() {
  for (CUstream_st& stream : std::views::reverse(streams)) stream.end().wait();
}

namespace shim {
namespace {

// These have no destructors, since weft's own may call the driver after this thread's have run.
thread_local std::array<CUcontext, 16> contexts;
thread_local std::size_t depth = 0;

}  // namespace

bool Ticket::has_passed() const { return stream == nullptr || stream->finished >= position; }

void Ticket::wait() const {
  while (!has_passed()) {
    stream->queue.front()();
    stream->queue.pop_front();
    ++stream->finished;
  }
}

Machine& machine() {
  static Machine& instance = *new Machine;
  return instance;
}

CUcontext top_context() { return depth == 0 ? nullptr : contexts[depth - 1]; }

void push_context(CUcontext context) {
  require(context != nullptr && context->retained, "only a retained context can be made current");
  require(depth < contexts.size(), "contexts are pushed and never popped");
  contexts[depth++] = context;
}

CUcontext pop_context() {
  require(depth > 0, "there is no context to pop");
  return contexts[--depth];
}

CUctx_st& current_context() {
  require(depth > 0, "no context is current on this thread");
  return *top_context();
}

CUstream_st& resolve(CUstream stream) {
  std::list<CUstream_st>& streams = current_context().streams;
  if (stream == nullptr) return streams.front();
  require(std::ranges::any_of(streams, [&](const CUstream_st& each) { return &each == stream; }),
          "the stream does not belong to the current context");
  require(!stream->destroyed, "the stream has been destroyed");
  return *stream;
}

}  // namespace shim
