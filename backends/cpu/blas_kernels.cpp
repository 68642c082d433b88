// Older releases of OpenBLAS take some newer processors for ones without AVX, and are several times slower there.
//
// This is in the BLAS module. It is in the library too, where it acts only if the host has linked OpenBLAS itself.
#include <dlfcn.h>
#include <link.h>
#include <sys/single_threaded.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string_view>
#include <vector>

/// The kernels and block sizes for one family of processors.
struct KernelTable;

// Only a build of OpenBLAS that chooses its kernels at run time has all of these.
extern "C" {
[[gnu::weak]] char* openblas_get_corename();
[[gnu::weak]] void gotoblas_dynamic_init();
[[gnu::weak]] void gotoblas_dynamic_quit();
[[gnu::weak]] extern KernelTable* gotoblas;
[[gnu::weak]] extern KernelTable gotoblas_HASWELL, gotoblas_SKYLAKEX;
}

namespace {

#if defined(__x86_64__)
template <class Detail>
const Detail* look_up(const void* address, int request) {
  Dl_info unused;
  void* detail = nullptr;
  dladdr1(address, &unused, &detail, request);
  return static_cast<const Detail*>(detail);
}

/// Empty if its size is unknown.
std::span<std::byte> bytes_of(KernelTable* table) {
  const auto* symbol = look_up<ElfW(Sym)>(table, RTLD_DL_SYMENT);
  return {reinterpret_cast<std::byte*>(table), symbol != nullptr ? symbol->st_size : 0};
}

/// Whether no thread can be using OpenBLAS: there is no other, or it is being loaded along with this library.
bool is_idle() {
  const auto* library = look_up<link_map>(reinterpret_cast<void*>(&is_idle), RTLD_DL_LINKMAP);
  const auto* blas = look_up<link_map>(gotoblas, RTLD_DL_LINKMAP);
  while (library != nullptr && library != blas) library = library->l_next;
  return library != nullptr || __libc_single_threaded != 0;
}

// The official way is a variable, but the environment belongs to the host. OpenBLAS initialises only the table that it
// chooses, through a pointer in that table. So it chooses again while that one holds a copy of the better one.
[[gnu::constructor]] void correct_choice_of_kernels() {
  if (&gotoblas == nullptr || gotoblas_dynamic_init == nullptr || std::getenv("OPENBLAS_CORETYPE") != nullptr) return;
  const std::string_view name = openblas_get_corename();
  __builtin_cpu_init();
  if ((name != "Prescott" && name != "Barcelona") || !__builtin_cpu_supports("avx2") || !is_idle()) return;

  KernelTable* better = __builtin_cpu_supports("avx512vl") ? &gotoblas_SKYLAKEX : &gotoblas_HASWELL;
  const std::span chosen = bytes_of(gotoblas);
  if (chosen.empty() || chosen.size() != bytes_of(better).size()) return;
  const std::vector original(chosen.begin(), chosen.end());
  std::ranges::copy(bytes_of(better), chosen.begin());
  gotoblas_dynamic_quit();
  gotoblas_dynamic_init();
  gotoblas = better;
  std::ranges::copy(original, chosen.begin());
}
#endif

}  // namespace
