// What passes between the stand-in driver and a kernel compiled for the host. It includes nothing, as kernels must not.
#pragma once

namespace shim {

using Word = unsigned long long;

struct ParameterInfo {
  unsigned size;
  bool is_pointer;
};

/// A kernel's shared object exports one of these, as `shim_kernel`.
struct KernelInfo {
  const char* name;
  unsigned max_threads;
  /// The blocks that run together.
  unsigned cluster;
  unsigned parameter_count;
  const ParameterInfo* parameters;
  /// Runs one thread. Each argument is in the first bytes of a word.
  void (*run)(const Word* arguments);
  /// All its `__shared__` arrays.
  char* shared_begin;
  char* shared_end;
};

/// What the stand-in NVRTC gives for a cubin or for PTX: this header, and then the shared object.
struct ImageHeader {
  static constexpr Word expected_magic = 0x6d69687374666577;  // "weftshim"

  Word magic = expected_magic;
  Word object_bytes = 0;
  int architecture = 0;
  int is_ptx = 0;
};

struct Coordinates {
  unsigned x, y, z;
};

}  // namespace shim

// The driver provides these to the running thread of a kernel.
extern "C" {
shim::Coordinates shim_thread_index();
shim::Coordinates shim_block_index();
void shim_barrier(int line, bool whole_cluster);
void* shim_shared_in_block(void* address, unsigned rank);
shim::Word shim_shuffle(unsigned mask, shim::Word value, int source, int width, int line);
}
