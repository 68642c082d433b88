# One suite, run on the CPU, on a host shim that stands in for the CUDA driver, and on a GPU if there is one.

find_package(doctest REQUIRED)
find_package(Threads REQUIRED)

# Tests spend their time in kernels and compilers, so optimising them would only slow the build.
add_library(weft_test_options INTERFACE)
target_compile_options(weft_test_options INTERFACE -O0)
target_compile_definitions(weft_test_options INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)
target_link_libraries(weft_test_options INTERFACE doctest::doctest fmt::fmt)

set(WEFT_TEST_FILES * CACHE STRING "The files NAME_test.cpp that go into weft_tests, as a list of patterns for NAME")
list(TRANSFORM WEFT_TEST_FILES APPEND _test.cpp OUTPUT_VARIABLE patterns)
file(GLOB test_files CONFIGURE_DEPENDS ${patterns})
set(oracle_files arrays.cpp numbers.cpp unary.cpp binary.cpp rearranging.cpp sums.cpp reductions.cpp random.cpp
                 products.cpp)
list(TRANSFORM oracle_files PREPEND oracle/)
set(trial_files oracle/trial.cpp oracle/trial_steps.cpp oracle/trial_moves.cpp)
add_executable(weft_tests main.cpp support.cpp ${oracle_files} ${trial_files} ${test_files})
# The library does not export this part, which needs nothing else of it.
target_sources(weft_tests PRIVATE ${PROJECT_SOURCE_DIR}/backends/cpu/quota.cpp)
target_include_directories(weft_tests PRIVATE . ${PROJECT_SOURCE_DIR})
target_link_libraries(weft_tests PRIVATE weft weft_ulp weft_test_options Threads::Threads PNG::PNG)
set_source_files_properties(npy_test.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
set_source_files_properties(cache_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            WEFT_IDENTITY_SOURCE="${PROJECT_BINARY_DIR}/jit/generator_identity.cpp")
# These loop over millions of elements.
set_source_files_properties(support.cpp ${oracle_files} PROPERTIES COMPILE_OPTIONS "-O1;${weft_unsanitized}"
                            SKIP_PRECOMPILE_HEADERS ON)
weft_precompile(weft_tests <weft/weft.hpp>)

add_executable(weft_probe probe.cpp hosts/concurrency.cpp hosts/exhaustion.cpp hosts/floats.cpp)
target_include_directories(weft_probe PRIVATE .)
target_link_libraries(weft_probe PRIVATE weft weft_test_options OpenMP::OpenMP_CXX)
add_dependencies(weft_tests weft_probe)

function(weft_add_shard name filter)
  add_test(NAME ${name} COMMAND ${weft_launcher} $<TARGET_FILE:weft_tests> ${filter})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}" SKIP_RETURN_CODE 77
                                          FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endfunction()

function(weft_add_suite name)
  weft_add_shard(${name}.examples --source-file-exclude=*/random_test.cpp ${ARGN})
  weft_add_shard(${name}.random --source-file=*/random_test.cpp ${ARGN})
endfunction()

weft_add_suite(cpu WEFT_TEST_DEVICE=cpu)
weft_add_shard(sse2.random --source-file=*/random_test.cpp WEFT_TEST_DEVICE=cpu WEFT_ISA=sse2)
weft_add_shard(sse2.complex --source-file=*/complex*_test.cpp WEFT_TEST_DEVICE=cpu WEFT_ISA=sse2)
weft_add_suite(gpu WEFT_TEST_DEVICE=cuda)
if(WEFT_HAVE_CUDA AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cuda/CMakeLists.txt)
  add_subdirectory(cuda)
  set(WEFT_SHIM_ENVIRONMENT ${WEFT_SHIM_ENVIRONMENT} PARENT_SCOPE)
  weft_add_suite(shim WEFT_TEST_DEVICE=cuda WEFT_TEST_EMULATED=1 ${WEFT_SHIM_ENVIRONMENT})
endif()

# A sanitizer holds on to freed memory.
if(NOT WEFT_SANITIZE)
  foreach(workload shapes calls)
    add_test(NAME soak.${workload} COMMAND weft_soak ${workload})
    set_tests_properties(soak.${workload} PROPERTIES ENVIRONMENT WEFT_CACHE_DIR=off)
  endforeach()
endif()

add_executable(weft_ir_tests ir/program_test.cpp)
target_link_libraries(weft_ir_tests PRIVATE weft_ir weft_test_options)
add_test(NAME ir COMMAND weft_ir_tests)

# Only this test links another processor's code generator.
if(AArch64 IN_LIST LLVM_TARGETS_TO_BUILD)
  llvm_map_components_to_libnames(aarch64_libraries aarch64codegen aarch64desc aarch64info)
  add_executable(weft_neon_tests ir/neon_test.cpp)
  target_include_directories(weft_neon_tests SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_link_libraries(weft_neon_tests PRIVATE weft_ir weft_backends weft_cuda weft_test_options ${aarch64_libraries})
  add_test(NAME neon COMMAND weft_neon_tests)
endif()

add_subdirectory(compile_errors)
add_subdirectory(program)
add_subdirectory(interop)
if(TARGET weft::mpi)
  add_subdirectory(mpi)
endif()
