// A stand-in for libcuda.so.1 that does nothing, so that timing weft against it gives weft's own time.
#include <cuda.h>

#include <map>
#include <string_view>
#include <utility>

namespace {

/// For all the functions that only report success, whatever their parameters.
CUresult succeed() { return CUDA_SUCCESS; }

template <int answer>
CUresult give(int* result) {
  *result = answer;
  return CUDA_SUCCESS;
}

CUresult give_handle(void** handle) {
  static int anything = 0;
  *handle = &anything;
  return CUDA_SUCCESS;
}

/// Those of an H100. Whatever else is asked about is supported.
CUresult give_attribute(int* value, CUdevice_attribute which) {
  *value =
      which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : which != CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
  return CUDA_SUCCESS;
}

CUresult give_address(CUdeviceptr* address, std::size_t bytes) {
  static CUdeviceptr next = 1 << 20;
  *address = std::exchange(next, next + (bytes | 255) + 1);
  return CUDA_SUCCESS;
}

template <class Function>
void* untyped(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

[[gnu::visibility("default")]] CUresult cuGetProcAddress_v2(const char* symbol, void** pfn, int /*cudaVersion*/,
                                                            cuuint64_t /*flags*/,
                                                            CUdriverProcAddressQueryResult* /*symbolStatus*/) {
  static const std::map<std::string_view, void*> with_results{
      {"cuDriverGetVersion", untyped(give<CUDA_VERSION>)}, {"cuDeviceGetCount", untyped(give<1>)},
      {"cuDeviceGetAttribute", untyped(give_attribute)},   {"cuDevicePrimaryCtxRetain", untyped(give_handle)},
      {"cuCtxGetCurrent", untyped(give_handle)},           {"cuMemAllocFromPoolAsync", untyped(give_address)}};
  const auto found = with_results.find(symbol);
  *pfn = found == with_results.end() ? untyped(succeed) : found->second;
  return CUDA_SUCCESS;
}
