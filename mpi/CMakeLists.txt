# weft::mpi, a library of its own on weft's public headers. Nothing else depends on it, or on MPI.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  message(STATUS "weft::mpi: left out (it needs MPI 3 or later; on Debian, libopenmpi-dev)")
  return()
endif()
message(STATUS "weft::mpi: MPI ${MPI_CXX_VERSION}")

add_library(weft_mpi SHARED bundle.cpp call.cpp channel.cpp collectives.cpp communicator.cpp host.cpp transport.cpp)
add_library(weft::mpi ALIAS weft_mpi)
target_include_directories(weft_mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(weft_mpi PUBLIC weft MPI::MPI_CXX PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
# It is never unloaded, because MPI_Finalize calls into it.
target_link_options(weft_mpi PRIVATE LINKER:--as-needed LINKER:-z,nodelete)
get_target_property(soversion weft SOVERSION)
set_target_properties(weft_mpi PROPERTIES EXPORT_NAME mpi VERSION ${PROJECT_VERSION} SOVERSION ${soversion}
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
if(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  set_target_properties(weft_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
weft_export_api(weft_mpi)
weft_run_path(weft_mpi)

install(TARGETS weft_mpi EXPORT weft-mpi COMPONENT mpi)
install(EXPORT weft-mpi NAMESPACE weft:: FILE weft-mpi-targets.cmake DESTINATION ${package_dir} COMPONENT mpi)
install(FILES weft-mpi.cmake DESTINATION ${package_dir} COMPONENT mpi)
# Each MPI has its own name in pkg-config, so its flags are left to mpicxx.
weft_pkg_config(weft-mpi "Tensors across the ranks of an MPI program" weft COMPONENT mpi)
