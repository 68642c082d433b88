# The CUDA back end. It needs only the toolkit's headers: the libraries are loaded at run time.

set(have_cuda OFF)
if(WEFT_CUDA)
  find_path(WEFT_CUDA_INCLUDE nvrtc.h HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME /usr/local/cuda
            PATH_SUFFIXES include DOC "The folder of the CUDA toolkit's headers")
  if(EXISTS ${WEFT_CUDA_INCLUDE}/cuda.h AND EXISTS ${WEFT_CUDA_INCLUDE}/cublasLt.h)
    file(STRINGS ${WEFT_CUDA_INCLUDE}/cuda.h version REGEX "^#define CUDA_VERSION [0-9]+")
    string(REGEX MATCH "[0-9]+" version "${version}")
    math(EXPR major "${version} / 1000")
    if(major GREATER_EQUAL 12)
      set(have_cuda ON)
    endif()
  endif()
endif()
set(WEFT_HAVE_CUDA ${have_cuda} CACHE INTERNAL "Whether the CUDA back end is built")

if(NOT WEFT_HAVE_CUDA)
  message(STATUS "CUDA back end: left out (it needs WEFT_CUDA=ON, and the headers of CUDA 12 or later)")
  weft_layer(weft_cuda SOURCES absent.cpp emit.cpp hints.cpp syntax.cpp USES weft_ir)
  return()
endif()

message(STATUS "CUDA back end: CUDA ${major}, from ${WEFT_CUDA_INCLUDE}")
set(WEFT_CUDA_MAJOR ${major} CACHE INTERNAL "The version in the names of the toolkit's libraries")
weft_layer(weft_cuda
           SOURCES backend.cpp compiler.cpp driver.cpp emit.cpp faults.cpp hints.cpp keeper.cpp kernel.cpp library.cpp
                   memory.cpp product.cpp streams.cpp syntax.cpp
           USES weft_ir ${CMAKE_DL_LIBS})
target_include_directories(weft_cuda SYSTEM PRIVATE ${WEFT_CUDA_INCLUDE})
