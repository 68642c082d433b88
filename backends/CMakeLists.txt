weft_layer(weft_backends USES weft_ir OpenMP::OpenMP_CXX ${BLAS_LIBRARIES} ${WEFT_LLVM_LIBRARIES}
           ${WEFT_SLEEF_LIBRARY} hwy::hwy_contrib ${CMAKE_DL_LIBS} SOURCES
  devices.cpp
  cpu/allocator.cpp
  cpu/backend.cpp
  cpu/compile.cpp
  cpu/emit.cpp
  cpu/emit_call.cpp
  cpu/gemm.cpp
  cpu/isa.cpp
  cpu/loader.cpp
  cpu/maths_library.cpp
  cpu/pool.cpp
  cpu/routines.cpp
  cpu/sort.cpp
  cpu/threads.cpp
)
target_include_directories(weft_backends SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${WEFT_CBLAS_INCLUDE} ${WEFT_SLEEF_INCLUDE})

add_subdirectory(cuda)
