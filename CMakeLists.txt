cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 DESCRIPTION "A tensor DSL with a just-in-time compiler" LANGUAGES C CXX)

option(WEFT_CUDA "Build the CUDA back end if the toolkit's headers are found" ON)
option(WEFT_PROGRAM "Build the weft program, which needs libedit" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_EXAMPLES "Build the examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_FUZZ "Build the libFuzzer targets, with Clang" OFF)
option(WEFT_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${WEFT_WERROR}>:-Werror>)

include(cmake/dependencies.cmake)

# Each layer is an object library that may use only the layers that it names.
function(weft_layer name)
  cmake_parse_arguments(LAYER "" "" "SOURCES;USES" ${ARGN})
  add_library(${name} OBJECT ${LAYER_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC fmt::fmt ${LAYER_USES})
  target_compile_options(${name} PRIVATE -fno-semantic-interposition)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                           VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(weft PRIVATE $<BUILD_INTERFACE:${name}>)
endfunction()

add_library(weft SHARED)
add_library(weft::weft ALIAS weft)
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(weft PUBLIC cxx_std_20)
# LLVM's symbols stay hidden, so that they cannot clash with another LLVM in the host. The library is never unloaded,
# because threads that used it run its destructors when they end.
target_link_options(weft PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--no-undefined
                                 LINKER:-Bsymbolic-functions LINKER:--as-needed LINKER:-z,nodelete)
set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION}
                                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_subdirectory(ir)
add_subdirectory(backends)
add_subdirectory(jit)
add_subdirectory(dsl)
include(cmake/install.cmake)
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
