# weft's side of the benchmarks. `run` builds these, and brings the peers.

add_library(weft_protocol OBJECT protocol.cpp)
target_link_libraries(weft_protocol PUBLIC weft::weft fmt::fmt)

add_executable(weft_workloads workloads_main.cpp workloads.cpp functions.cpp products.cpp training.cpp worker.cpp)
target_link_libraries(weft_workloads PRIVATE weft_protocol)

# A contender for this very processor. Only `run` builds it, and clang-tidy does not see it.
function(weft_native_contender name)
  add_executable(weft_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_compile_options(weft_${name} PRIVATE -O3 -march=native -ffp-contract=fast -fopenmp)
  target_link_libraries(weft_${name} PRIVATE weft_protocol -fopenmp)
  set_target_properties(weft_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

weft_native_contender(peak)
find_package(Eigen3 QUIET NO_MODULE)
if(Eigen3_FOUND)
  weft_native_contender(eigen)
  target_link_libraries(weft_eigen PRIVATE Eigen3::Eigen)
  # GCC 12 warns about its own AVX-512 intrinsics.
  target_compile_options(weft_eigen PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
endif()

add_executable(weft_latency latency.cpp)
target_link_libraries(weft_latency PRIVATE weft::weft fmt::fmt)

add_executable(weft_file_speed file_speed.cpp)
target_link_libraries(weft_file_speed PRIVATE weft::weft fmt::fmt)

add_executable(weft_direct direct.cpp)
target_link_libraries(weft_direct PRIVATE weft::weft fmt::fmt ${BLAS_LIBRARIES})
target_include_directories(weft_direct SYSTEM PRIVATE ${WEFT_CBLAS_INCLUDE})
if(WEFT_HAVE_CUDA)
  find_library(WEFT_CUBLASLT_LIBRARY cublasLt HINTS ${WEFT_CUDA_INCLUDE}/.. PATH_SUFFIXES lib64 lib)
endif()
if(WEFT_HAVE_CUDA AND WEFT_CUBLASLT_LIBRARY)
  target_compile_definitions(weft_direct PRIVATE WEFT_HAVE_CUDA)
  target_include_directories(weft_direct SYSTEM PRIVATE ${WEFT_CUDA_INCLUDE})
  target_link_libraries(weft_direct PRIVATE ${WEFT_CUBLASLT_LIBRARY})
endif()

if(TARGET weft::mpi)
  add_executable(weft_all_reduce all_reduce.cpp)
  target_link_libraries(weft_all_reduce PRIVATE weft::mpi)
endif()

if(WEFT_HAVE_CUDA)
  add_library(weft_idle_driver SHARED idle_driver.cpp)
  target_include_directories(weft_idle_driver SYSTEM PRIVATE ${WEFT_CUDA_INCLUDE})
  set_target_properties(weft_idle_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                                    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks/idle)
endif()
