// Events, and what a capture forbids.
#include "backends/cuda/streams.hpp"

namespace weft::backends::cuda {

Event mark(Stream stream) {
  CUevent created = nullptr;
  check(driver().create_event(&created, CU_EVENT_DISABLE_TIMING), "create an event");
  Event event(created);
  check(driver().record_event(created, stream), "record an event");
  return event;
}

// Any other error means that the context has failed, and runs nothing more.
bool has_passed(const Event& event) { return driver().query_event(event.get()) != CUDA_ERROR_NOT_READY; }

std::optional<CaptureStatus> capture_status(Stream stream) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return {};
  CUstreamCaptureStatus status{};
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
  check(driver().capture_info(stream, &status, &id, &graph, nullptr, nullptr), "query the stream");
  if (status == CU_STREAM_CAPTURE_STATUS_NONE) return {};
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? CaptureStatus{id, graph} : CaptureStatus{};
}

void refuse_if_capturing(Stream stream, const char* action) {
  if (!capture_status(stream)) return;
  fail("cuda: cannot {} while the stream is being captured into a graph; do that before or after the capture", action);
}

void wait_for(const Queue& queue) {
  const Context::Scope scope(queue.context);
  refuse_if_capturing(queue.stream, "wait");
  check(driver().synchronize_stream(queue.stream), "finish the stream's work");
}

void order_after(const Queue& later, const Queue& earlier) {
  const Context::Scope recording(earlier.context);
  refuse_if_capturing(earlier.stream, "pass a tensor to another stream");
  const Event event = mark(earlier.stream);
  const Context::Scope waiting(later.context);
  refuse_if_capturing(later.stream, "take a tensor from another stream");
  check(driver().wait_for_event(later.stream, event.get(), CU_EVENT_WAIT_DEFAULT), "order one stream after another");
}

}  // namespace weft::backends::cuda
