# weft's side of the benchmarks. `run` builds these, and brings the peers.

add_executable(weft_workloads workloads_main.cpp workloads.cpp functions.cpp products.cpp worker.cpp)
target_link_libraries(weft_workloads PRIVATE weft::weft fmt::fmt)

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
