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

# cb-nvcc finds its parts from its own folder, so the installation can be moved.
set(tool_dir "${CMAKE_INSTALL_FULL_DATADIR}/cb/nvcc")
set(include_dir "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(READ tools/cb-nvcc launcher)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tools/cb-nvcc)
foreach(variable tool_dir include_dir)
  cmake_path(RELATIVE_PATH ${variable} BASE_DIRECTORY "${CMAKE_INSTALL_FULL_BINDIR}")
  string(TOUPPER ${variable} name)
  string(REGEX REPLACE "\n${name} = [^\n]*" "\n${name} = \"${${variable}}\"" launcher "${launcher}")
endforeach()
file(WRITE "${PROJECT_BINARY_DIR}/installed_tools/cb-nvcc" "${launcher}")
install(PROGRAMS "${PROJECT_BINARY_DIR}/installed_tools/cb-nvcc" TYPE BIN)
install(DIRECTORY tools/nvcc DESTINATION "${CMAKE_INSTALL_DATADIR}/cb" PATTERN __pycache__ EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME cb-${PROJECT_VERSION})
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  include(CPack)
endif()
