weft_layer(weft_backends USES weft_ir OpenMP::OpenMP_CXX ${WEFT_LLVM_LIBRARIES}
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
  cpu/module.cpp
  cpu/pool.cpp
  cpu/quota.cpp
  cpu/routines.cpp
  cpu/sort.cpp
  cpu/threads.cpp
)
target_include_directories(weft_backends SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${WEFT_SLEEF_INCLUDE})

target_sources(weft PRIVATE cpu/operator_new.cpp)
foreach(symbol _Znwm _Znam _ZnwmSt11align_val_t)
  target_link_options(weft PRIVATE LINKER:--wrap=${symbol})
endforeach()

set_source_files_properties(system.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")

# cpu/NAME_module.cpp and its libraries, which cpu/NAME.cpp loads at their first use.
function(weft_module name)
  add_library(weft_${name} MODULE cpu/${name}_module.cpp)
  target_include_directories(weft_${name} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(weft_${name} PRIVATE ${ARGN})
  # It lies beside the library, wherever an enclosing project has that go, and whatever it has that called.
  set_target_properties(weft_${name} PROPERTIES OUTPUT_NAME weft_${name}-${PROJECT_VERSION} CXX_VISIBILITY_PRESET hidden
                                                LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:weft>)
  foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER ${configuration} configuration)
    set_property(TARGET weft_${name} PROPERTY LIBRARY_OUTPUT_DIRECTORY_${configuration})
  endforeach()
  set_source_files_properties(cpu/${name}.cpp PROPERTIES COMPILE_DEFINITIONS
                              WEFT_MODULE="$<TARGET_FILE_NAME:weft_${name}>")
  weft_export_api(weft_${name})
  weft_run_path(weft_${name})
  add_dependencies(weft weft_${name})
endfunction()

weft_module(sort hwy::hwy_contrib)
weft_module(blas ${BLAS_LIBRARIES})
target_sources(weft_blas PRIVATE cpu/blas_kernels.cpp)
target_include_directories(weft_blas SYSTEM PRIVATE ${WEFT_CBLAS_INCLUDE})

add_subdirectory(cuda)
