// The key of a kernel is its whole loop program, so nothing that shapes the code can be left out of it by mistake.
#include "jit/kernel_cache.hpp"

#include <chrono>

#include "jit/cache.hpp"
#include "jit/disk_cache.hpp"
#include "jit/generator_identity.hpp"
#include "jit/stats.hpp"

namespace weft::compiler {
namespace {

using Kernels = SharedCache<backends::Executable, 4096>;

std::unique_ptr<backends::Executable> load_or_compile(const ir::Hash& key, const ir::Program& program,
                                                      backends::Backend& backend) {
  if (const std::optional<backends::Binary> binary = read_cached(key)) {
    count(Counter::disk_hits);
    return backend.load(program, *binary);
  }
  const auto start = std::chrono::steady_clock::now();
  ir::verify(program);
  const backends::Binary binary = backend.compile(program);
  std::unique_ptr<backends::Executable> executable = backend.load(program, binary);
  count(Counter::compiled);
  count(Counter::compile_ns, std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
  write_cached(key, binary);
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
