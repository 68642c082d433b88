cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 DESCRIPTION "A tensor DSL with a just-in-time compiler" LANGUAGES C CXX)

option(WEFT_CUDA "Build the CUDA back end if the toolkit's headers are found" ON)
option(WEFT_MPI "Build weft::mpi if MPI is found" ON)
option(WEFT_PROGRAM "Build the weft program, which needs libedit" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_EXAMPLES "Build the examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_FUZZ "Build the libFuzzer targets, with Clang" OFF)
option(WEFT_WERROR "Treat compiler warnings as errors" OFF)
set(WEFT_SANITIZE "" CACHE STRING "What to pass to -fsanitize, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${WEFT_WERROR}>:-Werror>)

# Clang blames its users for what libstdc++ 12's own stable_sort calls.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Wno-deprecated-declarations)
endif()

include(cmake/dependencies.cmake)
include(cmake/sanitizers.cmake)

# Each layer is an object library that may use only the layers that it names.
function(weft_layer name)
  cmake_parse_arguments(LAYER "" "" "SOURCES;USES;PRECOMPILE" ${ARGN})
  add_library(${name} OBJECT ${LAYER_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC fmt::fmt ${LAYER_USES})
  # An enclosing project that names no build type should not get an unoptimised compiler.
  target_compile_options(${name} PRIVATE -fno-semantic-interposition $<$<CONFIG:>:-O2>)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                           VISIBILITY_INLINES_HIDDEN ON)
  weft_precompile(${name} ${LAYER_PRECOMPILE})
  target_link_libraries(weft PRIVATE $<BUILD_INTERFACE:${name}>)
endfunction()

# Hidden visibility alone would leave a shared object exporting LLVM and its instances of the standard library's
# templates, which the host's own copies would then replace, or be replaced by.
function(weft_export_api target)
  set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# A shared object finds weft's others beside it, and its dependencies where they were when it was linked. That is so in
# the build folder too, where CMake would otherwise add an empty entry, which means the working folder.
function(weft_run_path target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON
                                             BUILD_WITH_INSTALL_RPATH ON)
endfunction()

add_library(weft SHARED)
add_library(weft::weft ALIAS weft)
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(weft PUBLIC cxx_std_20)
weft_export_api(weft)
weft_run_path(weft)
# The library is never unloaded, because threads that used it run its destructors when they end.
target_link_options(weft PRIVATE LINKER:--gc-sections LINKER:-Bsymbolic-functions LINKER:--as-needed LINKER:-z,nodelete)
# A sanitizer's runtime is in the program.
if(NOT WEFT_SANITIZE AND NOT WEFT_FUZZ)
  target_link_options(weft PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION}
                                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_subdirectory(ir)
add_subdirectory(backends)
add_subdirectory(jit)
add_subdirectory(dsl)
include(cmake/install.cmake)
if(WEFT_MPI)
  add_subdirectory(mpi)
endif()
if(WEFT_PROGRAM OR WEFT_TESTS)
  add_subdirectory(repl)
endif()

if(WEFT_TESTS OR WEFT_EXAMPLES)
  add_subdirectory(tools)
endif()
if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WEFT_EXAMPLES)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
endif()
if(WEFT_FUZZ)
  add_subdirectory(fuzz)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/deb.cmake)
endif()
