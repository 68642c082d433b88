# Installs a relocatable package for find_package(weft).

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The installed library keeps finding the libraries that it was linked to.
set_target_properties(weft PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS weft EXPORT weft)
install(TARGETS weft_blas weft_sort DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/weft DESTINATION include)
install(EXPORT weft NAMESPACE weft:: FILE weft-config.cmake DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/weft-config-version.cmake DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
