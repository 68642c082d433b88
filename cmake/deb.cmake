# `cpack` makes the Debian package weft, and weft-mpi if that is built, so that only its users need MPI.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The weft maintainers" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION "It fuses element-wise work and reductions into kernels for the CPU or an NVIDIA GPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR})

set(CPACK_DEBIAN_WEFT_PACKAGE_NAME weft)
# dpkg-shlibdeps would settle for any build of OpenBLAS.
if(BLAS_LIBRARIES MATCHES openblas-openmp)
  set(CPACK_DEBIAN_WEFT_PACKAGE_DEPENDS libopenblas0-openmp)
endif()
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "weft (= ${PROJECT_VERSION})")

include(CPack)
