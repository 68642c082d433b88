// The stand-in Driver API: capturing one stream into a graph, and launching it.
#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "api.hpp"

using namespace shim;

struct CUuserObject_st {
  void* data;
  CUhostFn destroy;
};

/// What a graph shares with its instances, and with their launches that have yet to run.
struct Graph {
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() {
    for (const std::unique_ptr<CUuserObject_st>& object : objects) object->destroy(object->data);
  }

  std::vector<std::function<void()>> nodes;
  std::vector<std::unique_ptr<CUuserObject_st>> objects;
};

struct CUgraph_st {
  cuuint64_t capture_id;
  std::shared_ptr<Graph> contents = std::make_shared<Graph>();
};

struct CUgraphExec_st {
  std::shared_ptr<Graph> contents;
};

namespace {

thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

}  // namespace

void shim::add_node(CUgraph graph, std::function<void()> work) { graph->contents->nodes.push_back(std::move(work)); }

void shim::note_unsafe_call() {
  require(
      capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED || std::ranges::none_of(machine().gpus, &CUctx_st::is_capturing),
      "a call that is unsafe during a capture is made by a thread that is not in the relaxed mode");
}

CUresult shim::capture_info(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                            const CUgraphNode** dependencies, const size_t* count) {
  require(dependencies == nullptr && count == nullptr, "a capture's dependencies are not modelled");
  return call([&] {
    *graph = resolve(stream).capture;
    *status = *graph == nullptr ? CU_STREAM_CAPTURE_STATUS_NONE : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (*graph != nullptr) *id = (*graph)->capture_id;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return call([&] { std::swap(*mode, capture_mode); });
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
  require(mode == CU_STREAM_CAPTURE_MODE_GLOBAL, "only the strictest mode of capture is modelled");
  return call([&] {
    static cuuint64_t captures = 0;
    require(hStream != nullptr && resolve(hStream).capture == nullptr, "that stream cannot be captured");
    hStream->capture = new CUgraph_st{++captures};
  });
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph* phGraph) {
  return call([&] {
    *phGraph = std::exchange(resolve(hStream).capture, nullptr);
    require(*phGraph != nullptr, "the stream is not being captured");
  });
}

CUresult cuUserObjectCreate(CUuserObject* object_out, void* ptr, CUhostFn destroy, unsigned initialRefcount,
                            unsigned flags) {
  require(initialRefcount == 1 && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, "that user object is not modelled");
  return call([&] { *object_out = new CUuserObject_st{ptr, destroy}; });
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  require(count == 1 && flags == CU_GRAPH_USER_OBJECT_MOVE, "only moving a user object's one reference is modelled");
  return call([&] { graph->contents->objects.emplace_back(object); });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* phGraphExec, CUgraph hGraph, unsigned long long flags) {
  require(flags == 0, "flags of an instance are not modelled");
  return call([&] { *phGraphExec = new CUgraphExec_st{hGraph->contents}; });
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
  return call([&] {
    resolve(hStream).enqueue([graph = hGraphExec->contents] {
      for (const std::function<void()>& node : graph->nodes) node();
    });
  });
}

CUresult cuGraphDestroy(CUgraph hGraph) {
  return call([&] { delete hGraph; });
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  return call([&] { delete hGraphExec; });
}
