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

/// Lets `borrower` use memory that `owner` releases on `home`, until the result is gone. Each waits in turn for the
/// other's work, and the host for neither.
std::shared_ptr<const void> lend(const Device& home, const Device& borrower, std::shared_ptr<const void> owner);

/// Holds `owner` until the result is gone, and so is the work that was on `device` by then.
std::shared_ptr<const void> outlasting_work_on(const Device& device, std::shared_ptr<const void> owner);

/// Waits for all the GPUs that have been used. Loads nothing if there are none.
void synchronize_all();

}  // namespace weft::backends::cuda
