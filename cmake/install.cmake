# What `cmake --install` puts under a prefix. The prefix may be moved afterwards.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS markova EXPORT markova-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/markova TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/markova")
if(MARKOVA_BUILD_CLI)
  install(TARGETS markova_cli)
endif()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/markova")
set(version_file "${PROJECT_BINARY_DIR}/markova-config-version.cmake")
# Before 1.0, a minor version may change the interface.
write_basic_package_version_file("${version_file}" COMPATIBILITY SameMinorVersion)
install(EXPORT markova-targets NAMESPACE markova:: DESTINATION "${package_folder}")
install(FILES cmake/markova-config.cmake cmake/libraries.cmake "${version_file}"
        DESTINATION "${package_folder}")
