// Where kernels report a bad index. A trap would ruin the context for good.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "backends/cuda/memory.hpp"

namespace weft::backends::cuda {

/// One record for each stream of a GPU that has checked an index.
class Faults {
 public:
  Faults(const Context& context, const Pool& pool) : context_(context), pool_(pool) {}

  IndexFault* record(Stream stream);
  /// A launch that may write the record is on the stream.
  void watch(Stream stream);
  /// Throws the fault of a stream that has finished its work, or with no stream that of any, and forgets it.
  void report(std::optional<Stream> stream);

 private:
  struct Record {
    std::byte* address;
    bool is_watched = false;
    /// A graph can then write it at any time.
    bool is_in_graph = false;
  };

  void clear(const Record& record, Stream stream) const;

  const Context& context_;
  const Pool& pool_;
  std::mutex mutex_;
  std::map<Stream, Record> records_;
};

}  // namespace weft::backends::cuda
