# Finds what the library is built on.

find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_path(WEFT_XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(WEFT_SLEEF_INCLUDE sleef.h REQUIRED)
find_library(WEFT_SLEEF_LIBRARY sleef REQUIRED)
find_path(WEFT_DLPACK_INCLUDE dlpack/dlpack.h REQUIRED)
find_package(PNG REQUIRED)
find_path(WEFT_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
# Debian 12 has a package file for libzip that fails without its command-line tools.
find_path(WEFT_ZIP_INCLUDE zip.h REQUIRED)
find_library(WEFT_ZIP_LIBRARY zip REQUIRED)

# LLVM's package accepts only its own major version, so each supported one is tried in turn.
set(WEFT_LLVM_DIR "" CACHE PATH "The prefix of the LLVM to use; by default the oldest supported one is found")
foreach(major 19 20 21 22)
  if(LLVM_FOUND)
    break()
  elseif(WEFT_LLVM_DIR)
    unset(LLVM_DIR CACHE)
    find_package(LLVM ${major}.1 CONFIG QUIET PATHS ${WEFT_LLVM_DIR} NO_DEFAULT_PATH)
  else()
    find_package(LLVM ${major}.1 CONFIG QUIET HINTS /usr/lib/llvm-${major})
  endif()
endforeach()
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "weft needs LLVM 19 to 22 (on Debian: llvm-19-dev). Name its prefix with -DWEFT_LLVM_DIR.")
endif()
message(STATUS "CPU back end: LLVM ${LLVM_PACKAGE_VERSION}")
llvm_map_components_to_libnames(WEFT_LLVM_LIBRARIES orcjit nativecodegen)

# Debian's default OpenBLAS has a thread pool of its own, which would fight weft's. Its OpenMP build can be told, for one thread, to use no others.
list(PREPEND CMAKE_LIBRARY_PATH /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp)
find_package(BLAS REQUIRED)
find_path(WEFT_CBLAS_INCLUDE cblas.h REQUIRED HINTS /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp
          PATH_SUFFIXES openblas)

# GNU ld takes ten times as long to link LLVM.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld WEFT_HAVE_LLD)
if(WEFT_HAVE_LLD)
  add_link_options(-fuse-ld=lld)
endif()
