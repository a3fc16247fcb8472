include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/cb")
configure_package_config_file(cmake/cb-config.cmake.in cb-config.cmake
                              INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
# Any later release will do: CHANGELOG.md has the few steps that a program may need.
write_basic_package_version_file(cb-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/cb TYPE INCLUDE)
install(FILES CHANGELOG.md LICENSE TYPE DOC)
install(FILES cmake/backend.cmake cmake/dependencies.cmake cmake/products.cmake cmake/targets.cmake
              "${PROJECT_BINARY_DIR}/cb-config.cmake" "${PROJECT_BINARY_DIR}/cb-config-version.cmake" DESTINATION "${package_dir}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME cb-${PROJECT_VERSION})
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  include(CPack)
endif()
