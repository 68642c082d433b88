// Waiting for streams, ordering one after another, and telling whether one is being captured.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <weft/device.hpp>

#include "backends/cuda/driver.hpp"

namespace weft::backends::cuda {

struct DestroyEvent {
  void operator()(CUevent event) const { driver().destroy_event(event); }
};
using Event = std::unique_ptr<CUevent_st, DestroyEvent>;

struct CaptureStatus {
  std::uint64_t id = 0;
  /// Null if an error has ruined the capture, and the host has yet to end it.
  CUgraph graph = nullptr;
};

// These four need the stream's context to be current.

/// The present end of the stream's work.
Event mark(Stream stream);
bool has_passed(const Event& event);
/// Nothing unless the stream is being captured into a graph.
std::optional<CaptureStatus> capture_status(Stream stream);
/// Comes before a call that would ruin a capture. `action` completes the word "cannot".
void refuse_if_capturing(Stream stream, const char* action);

/// The null stream means the current context's, so a stream is named together with its own.
struct Queue {
  const Context& context;
  Stream stream;
};

void wait_for(const Queue& queue);
/// Makes later work on one stream wait for what is now on the other. The host does not wait.
void order_after(const Queue& later, const Queue& earlier);

}  // namespace weft::backends::cuda
