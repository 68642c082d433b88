// The CUDA back end's entry points. A build without the toolkit's headers has them too, and reports no GPUs.
#pragma once

#include "backends/backend.hpp"

namespace weft::backends::cuda {

/// 0 if the driver is missing or unusable.
int device_count();

/// Throws, with the reason, if that GPU cannot be used.
Backend& backend(int index);

/// Its name, architecture and memory. Throws as `backend` does.
std::string describe(int index);

/// As `exchange::allocate` and `exchange::make_current`.
std::shared_ptr<std::byte> allocate_unpooled(int index, std::size_t bytes, Device::Kind place);
std::shared_ptr<const void> make_current(int index);

/// Waits for all the GPUs that have been used. Loads nothing if there are none.
void synchronize_all();

}  // namespace weft::backends::cuda
