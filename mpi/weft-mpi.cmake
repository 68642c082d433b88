# What find_package(weft COMPONENTS mpi) adds. Where there is no MPI, the component is not found.

if(NOT TARGET MPI::MPI_CXX)
  find_package(MPI 3.0 QUIET COMPONENTS CXX)
endif()
if(TARGET MPI::MPI_CXX)
  include(${CMAKE_CURRENT_LIST_DIR}/weft-mpi-targets.cmake)
  set(weft_mpi_FOUND TRUE)
endif()
