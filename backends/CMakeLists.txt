weft_layer(weft_backends USES weft_ir OpenMP::OpenMP_CXX ${BLAS_LIBRARIES} ${WEFT_LLVM_LIBRARIES}
           ${WEFT_SLEEF_LIBRARY} ${CMAKE_DL_LIBS} SOURCES
  devices.cpp
  system.cpp
  cpu/allocator.cpp
  cpu/backend.cpp
  cpu/blas.cpp
  cpu/blas_kernels.cpp
  cpu/compile.cpp
  cpu/emit.cpp
  cpu/emit_call.cpp
  cpu/executable.cpp
  cpu/gemm.cpp
  cpu/isa.cpp
  cpu/loader.cpp
  cpu/maths_library.cpp
  cpu/pool.cpp
  cpu/quota.cpp
  cpu/routines.cpp
  cpu/sort.cpp
  cpu/threads.cpp
)
target_include_directories(weft_backends SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${WEFT_CBLAS_INCLUDE} ${WEFT_SLEEF_INCLUDE})

set_source_files_properties(system.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")

add_library(weft_sort MODULE cpu/sort_module.cpp)
target_include_directories(weft_sort PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(weft_sort PRIVATE hwy::hwy_contrib)
set_target_properties(weft_sort PROPERTIES OUTPUT_NAME weft_sort-${PROJECT_VERSION} CXX_VISIBILITY_PRESET hidden
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(cpu/sort.cpp PROPERTIES COMPILE_DEFINITIONS
                            WEFT_SORT_MODULE="libweft_sort-${PROJECT_VERSION}.so")
set_target_properties(weft PROPERTIES BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)
add_dependencies(weft weft_sort)

add_subdirectory(cuda)
