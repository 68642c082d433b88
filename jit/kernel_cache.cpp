// The key of a kernel is its whole loop program, so nothing that shapes the code can be left out of it by mistake.
#include "jit/kernel_cache.hpp"

#include <chrono>

#include "ir/limit.hpp"
#include "jit/cache.hpp"
#include "jit/disk_cache.hpp"
#include "jit/generator_identity.hpp"
#include "jit/stats.hpp"

namespace weft::compiler {
namespace {

using Kernels = SharedCache<backends::Executable>;

constinit Limit limit("set_kernel_limit", "WEFT_KERNEL_LIMIT", [] { return std::int64_t{4096}; });

/// Null if there is no entry, or one that is whole but cannot be loaded here.
std::unique_ptr<backends::Executable> load_cached(const ir::Hash& key, const ir::Program& program,
                                                  backends::Backend& backend) try {
  const std::optional<backends::Binary> binary = read_cached(Cached::kernel, key);
  return binary ? backend.load(program, *binary) : nullptr;
} catch (const Error&) {
  return nullptr;
}

std::unique_ptr<backends::Executable> load_or_compile(const ir::Hash& key, const ir::Program& program,
                                                      backends::Backend& backend) {
  if (std::unique_ptr<backends::Executable> cached = load_cached(key, program, backend)) {
    count(Counter::disk_hits);
    return cached;
  }
  const auto start = std::chrono::steady_clock::now();
  ir::verify(program);
  const backends::Binary binary = backend.compile(program);
  std::unique_ptr<backends::Executable> executable = backend.load(program, binary);
  count(Counter::compiled);
  count(Counter::compile_ns, std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
  write_cached(Cached::kernel, key, binary);
  return executable;
}

}  // namespace

std::shared_ptr<const backends::Executable> executable_for(const ir::Program& program, backends::Backend& backend) {
  ir::Hasher hasher;
  hasher.add(std::string_view(generator_identity), backend.target().identity);
  hash_into(hasher, program);
  const ir::Hash key = hasher.finish();
  // Two GPUs of one model share a binary, but each loads its own copy.
  hasher.add(backends::identity_of(backend));
  return immortal<Kernels>().get(hasher.finish(), [&] { return load_or_compile(key, program, backend); });
}

}  // namespace weft::compiler

void weft::set_kernel_limit(std::int64_t count) { compiler::limit.set(count); }
std::int64_t weft::kernel_limit() { return compiler::limit.get(); }
