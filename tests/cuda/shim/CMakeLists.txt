# Stand-ins for NVIDIA's three libraries, which run kernels on the host. Only LD_LIBRARY_PATH selects them.

find_package(Boost 1.69 CONFIG REQUIRED COMPONENTS context)
find_program(WEFT_SHIM_GXX NAMES g++ REQUIRED DOC "GCC 12 or later, whose instrumentation the CUDA shim relies on")

add_library(shim_options INTERFACE)
target_include_directories(shim_options SYSTEM INTERFACE ${WEFT_CUDA_INCLUDE})
target_link_libraries(shim_options INTERFACE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(shim_options INTERFACE SHIM_CACHE="${PROJECT_BINARY_DIR}/tests/cuda/cache")

add_library(real_nvrtc STATIC real_nvrtc.cpp)
target_link_libraries(real_nvrtc PUBLIC shim_options)
target_compile_definitions(real_nvrtc PRIVATE SHIM_REAL_NVRTC="${WEFT_NVRTC_LIBRARY}")
set_target_properties(real_nvrtc PROPERTIES POSITION_INDEPENDENT_CODE ON)

function(weft_stand_in name version)
  add_library(shim_${name} SHARED ${ARGN})
  target_link_libraries(shim_${name} PRIVATE shim_options)
  target_compile_options(shim_${name} PRIVATE -O0 -fno-semantic-interposition)
  # A sanitizer would lose track of the stack among the fibers.
  target_compile_options(shim_${name} PRIVATE ${weft_unsanitized})
  set_target_properties(shim_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                                                LIBRARY_OUTPUT_DIRECTORY ${shim_folder})
endfunction()

weft_stand_in(cuda 1 api_context.cpp api_graph.cpp api_memory.cpp api_module.cpp launch.cpp machine.cpp memory.cpp
              watch.cpp)
target_link_libraries(shim_cuda PRIVATE Boost::context)

weft_stand_in(nvrtc ${WEFT_CUDA_MAJOR} nvrtc.cpp)
target_link_libraries(shim_nvrtc PRIVATE real_nvrtc)
target_compile_definitions(shim_nvrtc PRIVATE SHIM_GXX="${WEFT_SHIM_GXX}" SHIM_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}"
                                              SHIM_DRIVER="${shim_folder}/libcuda.so.1")

weft_stand_in(cublasLt ${WEFT_CUDA_MAJOR} cublaslt.cpp matrices.cpp)
target_link_libraries(shim_cublasLt PRIVATE shim_cuda)

# Only these do work for each element.
set_source_files_properties(matrices.cpp launch.cpp watch.cpp PROPERTIES COMPILE_OPTIONS -O2)

add_custom_target(weft_shim DEPENDS shim_cuda shim_nvrtc shim_cublasLt)
