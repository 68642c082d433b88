// Keeps things alive for work that outlasts the call that made it: launches that are queued, and the host's graphs.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "backends/cuda/streams.hpp"

namespace weft::backends::cuda {

/// Memory, a module or an imported tensor, which is released with its last reference.
using Held = std::shared_ptr<const void>;

class Keeper;

/// What weft put, through one stream, into a graph that the host is capturing. The graph may be launched at any time
/// until it is destroyed, and has copies of the addresses and functions that it was given.
class Capture {
 public:
  Capture(Keeper& keeper, std::uint64_t id) : keeper_(keeper), id_(id) {}

  /// For as long as the graph, or any instance of it, can run.
  void keep(Held held);
  /// Offers a block that the graph has finished with to its later nodes.
  void give_spare(std::shared_ptr<std::byte> block, std::size_t bytes);
  /// Null if there is none of that size.
  std::shared_ptr<std::byte> take_spare(std::size_t bytes);

 private:
  friend Keeper;

  Keeper& keeper_;
  std::uint64_t id_;
  std::atomic<bool> is_destroyed_ = false;

  std::mutex mutex_;
  std::set<Held> kept_;
  std::multimap<std::size_t, std::shared_ptr<std::byte>> spare_;
};

/// One for each GPU, which is never destroyed. It waits for nothing unless asked to, and where there is nothing to
/// keep it takes no lock. Only `collect` and `synchronize` drop anything, since that may run the host's code.
class Keeper {
 public:
  explicit Keeper(const Context& context) : context_(context) {}

  /// Null unless the stream is being captured. The context must be current.
  std::shared_ptr<Capture> capture_on(Stream stream);
  /// Whether a capture that weft took part in may not have ended. Waiting for the whole GPU would then ruin it.
  bool may_be_capturing();

  /// Until the work now on `stream` has run, and for the life of the graph if the stream is being captured.
  void keep_for_work_on(Stream stream, Held held);

  /// Drops what is no longer needed, unless `stream`, on which the caller is working, is being captured.
  void collect(Stream stream);
  /// Waits for every stream, and then drops what is no longer needed.
  void synchronize();

 private:
  struct Queued {
    Event done;
    Held held;
  };
  /// A stream that was being captured when weft last saw it.
  struct Open {
    /// Null once its graph is gone.
    std::shared_ptr<Capture> capture;
    /// What work from before the capture may still use. No event can mark the end of that work until the capture ends.
    std::vector<Held> held;
  };

  // These two need the lock.
  std::shared_ptr<Capture> open(Stream stream, const CaptureStatus& status);
  void close(Stream stream);

  const Context& context_;
  std::atomic<bool> has_open_ = false;
  std::atomic<bool> has_garbage_ = false;

  std::mutex mutex_;
  std::vector<std::shared_ptr<Capture>> captures_;
  std::map<Stream, Open> open_;
  std::map<Stream, std::deque<Queued>> queued_;
};

}  // namespace weft::backends::cuda
