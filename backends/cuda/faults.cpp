// Reading fault records, which costs a copy only after a kernel that checks indices.
#include "backends/cuda/faults.hpp"

#include <utility>

namespace weft::backends::cuda {

void Faults::clear(const Record& record, Stream stream) const {
  const IndexFault none;
  upload({context_, stream, record.address}, reinterpret_cast<const std::byte*>(&none), sizeof none);
}

IndexFault* Faults::record(Stream stream) {
  const std::scoped_lock lock(mutex_);
  if (!records_.contains(stream)) {
    const Record fresh{pool_.allocate(sizeof(IndexFault), stream)};
    clear(fresh, stream);
    records_.emplace(stream, fresh);
  }
  return reinterpret_cast<IndexFault*>(records_.at(stream).address);
}

void Faults::watch(Stream stream) {
  const std::scoped_lock lock(mutex_);
  records_.at(stream).is_watched = true;
}

// After the whole context has been waited for, the default stream stands in for any that the host has since destroyed.
void Faults::report(std::optional<Stream> stream) {
  const std::scoped_lock lock(mutex_);
  for (auto& [owner, record] : records_) {
    if (owner != stream.value_or(owner) || !std::exchange(record.is_watched, false)) continue;
    IndexFault fault;
    download(reinterpret_cast<std::byte*>(&fault), {context_, stream.value_or(nullptr), record.address}, sizeof fault);
    if (fault.extent != 0) clear(record, stream.value_or(nullptr));
    fault.throw_if_set();
  }
}

}  // namespace weft::backends::cuda
