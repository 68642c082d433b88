// What takes the CUDA back end's place in a build without it.
#include "backends/cuda/cuda.hpp"

namespace weft::backends::cuda {
namespace {

[[noreturn]] void refuse() { fail("cuda: weft was built without the CUDA toolkit's headers"); }

}  // namespace

int device_count() { return 0; }

Backend& backend(int index) {
  fail("cuda: GPU {} cannot be used, because weft was built without the CUDA toolkit's headers", index);
}

std::string describe(int /*index*/) { refuse(); }

std::shared_ptr<std::byte> allocate_unpooled(int /*index*/, std::size_t /*bytes*/, Device::Kind /*place*/) { refuse(); }

std::shared_ptr<const void> make_current(int /*index*/) { refuse(); }

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::shared_ptr<const void> lend(const Device& /*home*/, const Device& /*borrower*/,
                                 std::shared_ptr<const void> /*owner*/) {
  refuse();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::shared_ptr<const void> outlasting_work_on(const Device& /*device*/, std::shared_ptr<const void> /*owner*/) {
  refuse();
}

void synchronize_all() {}

}  // namespace weft::backends::cuda
