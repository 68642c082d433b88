# The host shim, and the tests that are about CUDA itself.

cmake_path(GET WEFT_CUDA_INCLUDE PARENT_PATH toolkit)
find_library(WEFT_NVRTC_LIBRARY NAMES libnvrtc.so.${WEFT_CUDA_MAJOR} HINTS ${toolkit} PATH_SUFFIXES lib64 lib REQUIRED)
cmake_path(GET WEFT_NVRTC_LIBRARY PARENT_PATH toolkit_libraries)

set(shim_folder ${PROJECT_BINARY_DIR}/tests/cuda/lib)
add_subdirectory(shim)
# The toolkit's folder comes second, for the library of built-ins that the real NVRTC opens.
set(shim_environment LD_LIBRARY_PATH=${shim_folder}:${toolkit_libraries})
set(WEFT_SHIM_ENVIRONMENT ${shim_environment} PARENT_SCOPE)

add_library(weft_cuda_test_support STATIC main.cpp support.cpp)
target_link_libraries(weft_cuda_test_support PUBLIC weft_test_options real_nvrtc)

# Each runs on the shim, and on a GPU if there is one.
function(weft_cuda_tests name)
  cmake_parse_arguments(TESTS "" "" "SOURCES;USES" ${ARGN})
  set(target weft_cuda_${name}_tests)
  add_executable(${target} ${TESTS_SOURCES})
  target_link_libraries(${target} PRIVATE weft_cuda_test_support ${TESTS_USES})
  add_dependencies(${target} weft_shim)
  add_test(NAME shim.${name} COMMAND ${target})
  add_test(NAME gpu.${name} COMMAND ${target} --test-suite-exclude=shim)
  set_tests_properties(shim.${name} PROPERTIES ENVIRONMENT "WEFT_CACHE_DIR=off;WEFT_TEST_EMULATED=1;${shim_environment}")
  set_tests_properties(gpu.${name} PROPERTIES ENVIRONMENT WEFT_CACHE_DIR=off SKIP_RETURN_CODE 77 RUN_SERIAL ON)
endfunction()

weft_cuda_tests(backend SOURCES backend_test.cpp emit_test.cpp shim_test.cpp USES weft_cuda weft_ir)
weft_cuda_tests(application SOURCES application_test.cpp capture_test.cpp product_test.cpp sharing_test.cpp USES weft)
weft_cuda_tests(survey SOURCES survey.cpp survey_test.cpp USES weft)
foreach(name application survey)
  target_include_directories(weft_cuda_${name}_tests PRIVATE ${PROJECT_SOURCE_DIR})
endforeach()

include(compute_sanitizer.cmake)
