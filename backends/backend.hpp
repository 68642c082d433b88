// The device interface: all that the compiler and the DSL know about a CPU or a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <weft/device.hpp>
#include <weft/inspect.hpp>

#include "backends/gemm.hpp"
#include "ir/fail.hpp"
#include "ir/features.hpp"
#include "ir/graph.hpp"
#include "ir/program.hpp"

namespace weft::backends {

/// What schedules and lowering may rely on.
struct Target {
  Device::Kind kind = Device::Kind::cpu;
  /// The width of a vector register on a CPU, and of the widest access on a GPU.
  int vector_bytes = 16;
  /// Pointers that are multiples of this get better kernels. `Backend::allocate` gives at least this alignment.
  int alignment = 64;
  ir::Features features{};
  /// For a CPU: how many the machine has, however many this process may use.
  int processors = 1;
  /// For a GPU: the most blocks that can work as one.
  int max_cluster = 1;
  /// Whether its library multiplies matrices of these as they are.
  bool f16_products = false;
  bool bf16_products = false;
  /// Covers the processor's features, the compiler's version and its options: all that a binary depends on besides
  /// its program and weft's own code.
  ir::Hash identity;
};

/// The tiles that one launch runs.
struct Grid {
  /// How many there are along each of the program's grid dimensions. The last one varies fastest.
  std::vector<std::int64_t> tiles;
  /// Whether there is enough work to pay for waking other CPU threads.
  bool parallel = false;
};

/// A loaded kernel. It may be launched from several threads at once, and destroyed while launches are still queued.
class Executable {
 public:
  virtual ~Executable() = default;
  /// `arguments` holds a value or an address for each of the program's parameters.
  virtual void launch(const Grid& grid, std::span<const ir::Bits> arguments, Stream stream) const = 0;
};

/// A library call other than a product. Its operands and its result are row-major, and none is empty.
struct Routine {
  ir::Node node;
  std::vector<ir::Node> operands;
};

/// A library call whose descriptors and algorithm are already chosen. It may run on several threads at once.
class Call {
 public:
  virtual ~Call() = default;
  /// A routine takes the addresses of its operands, and then of its result. `Gemm` says what a product takes.
  virtual void run(std::span<const ir::Bits> arguments, Stream stream) const = 0;
};

/// What a kernel leaves when it meets a bad index. The extent is 0 until one does.
struct IndexFault {
  std::int64_t index = 0;
  std::int64_t extent = 0;

  void throw_if_set() const {
    if (extent != 0) fail("index: {} is out of range for an axis of extent {}", index, extent);
  }
};

/// Memory on some device.
struct Place {
  std::byte* address;
  Device device;
};

/// An object file or a cubin.
using Binary = std::vector<std::byte>;

/// One processor. Every member is safe to call from many threads, and work is ordered on the stream given.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const Target& target() const = 0;

  virtual Binary compile(const ir::Program& program) const = 0;
  /// Runs no compiler. `binary` came from `compile(program)`, perhaps in another process.
  virtual std::unique_ptr<Executable> load(const ir::Program& program, std::span<const std::byte> binary) = 0;
  /// Null if the library has no algorithm for it.
  virtual std::unique_ptr<Call> prepare(const Gemm& gemm, std::optional<Epilogue> epilogue) = 0;
  virtual std::unique_ptr<Call> prepare(const Routine& routine) = 0;

  /// On the device, for the launch that this thread is about to make.
  virtual IndexFault* fault_record(Stream stream) = 0;
  /// Follows that launch. A fault is thrown here, or else by the next call that waits for the stream.
  virtual void watch_for_fault(Stream stream) = 0;

  /// `bytes` is not 0. Throws if there is no memory even after the pools are emptied.
  virtual std::byte* allocate(std::size_t bytes, Stream stream) = 0;
  virtual void release(std::byte* address, std::size_t bytes, Stream stream) noexcept = 0;
  /// One end is on this back end, and the other is there too, or on the CPU. The copy is ordered on the streams of both
  /// ends. Host memory is finished with when the call returns.
  virtual void copy(const Place& to, const Place& from, std::size_t bytes) = 0;
  virtual void synchronize(Stream stream) = 0;
};

/// The back end that serves `device` under the current settings. It lives as long as the process.
Backend& backend_for(const Device& device);

/// Writes programs in one language, for people to read.
struct Writer {
  /// What the programs must have been lowered for.
  Target target;
  std::function<std::string(const ir::Program&)> write;
  /// What starts a line of comment.
  std::string_view comment;
};

/// `device` matters only to the languages that name no processor.
Writer writer_for(Language language, const Device& device);

/// Tells a back end from the others in this process.
inline std::uintptr_t identity_of(const Backend& backend) { return reinterpret_cast<std::uintptr_t>(&backend); }

}  // namespace weft::backends

template <>
struct fmt::formatter<weft::Device> : weft::ToStringFormatter {};
