// Older releases of OpenBLAS take some newer processors for ones without AVX, and are several times slower there.
//
// This is in the BLAS module. It is in the library too, where it acts only if the host has linked OpenBLAS itself: the
// host's own products might be running by the time that the module is loaded.
#include <unistd.h>

#include <cstdlib>
#include <string_view>
#include <utility>
#include <vector>

// Only a build of OpenBLAS that chooses its kernels at run time has all three.
extern "C" {
[[gnu::weak]] char* openblas_get_corename();
[[gnu::weak]] void gotoblas_dynamic_init();
[[gnu::weak]] void gotoblas_dynamic_quit();
}

namespace {

#if defined(__x86_64__)
/// It chooses again, and can be told only through the environment.
[[gnu::constructor]] void correct_choice_of_kernels() {
  if (gotoblas_dynamic_init == nullptr || std::getenv("OPENBLAS_CORETYPE") != nullptr) return;
  const std::string_view chosen = openblas_get_corename();
  __builtin_cpu_init();
  if ((chosen != "Prescott" && chosen != "Barcelona") || !__builtin_cpu_supports("avx2")) return;
  // Other threads may be reading the environment, which `setenv` could free. So it is swapped for one that never is.
  static auto& variables = *new std::vector<char*>;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) variables.push_back(*each);
  const char* choice = __builtin_cpu_supports("avx512vl") ? "OPENBLAS_CORETYPE=SkylakeX" : "OPENBLAS_CORETYPE=Haswell";
  variables.insert(variables.end(), {const_cast<char*>(choice), nullptr});
  char** const original = std::exchange(environ, variables.data());
  gotoblas_dynamic_quit();
  gotoblas_dynamic_init();
  environ = original;
}
#endif

}  // namespace
