// What takes the CUDA back end's place in a build without it.
#include "backends/cuda/cuda.hpp"

namespace weft::backends::cuda {

int device_count() { return 0; }

Backend& backend(int index) {
  fail("cuda: GPU {} cannot be used, because weft was built without the CUDA toolkit's headers", index);
}

std::string describe(int /*index*/) { fail("cuda: weft was built without the CUDA toolkit's headers"); }

void synchronize_all() {}

}  // namespace weft::backends::cuda
