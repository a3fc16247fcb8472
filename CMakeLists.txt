cmake_minimum_required(VERSION 3.25)

file(READ include/cb/version.cuh version_header)
string(REGEX MATCH "MAJOR ([0-9]+).*MINOR ([0-9]+).*PATCH ([0-9]+)" _ "${version_header}")
project(cb VERSION ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3} LANGUAGES CXX
        DESCRIPTION "Composable GPU algorithms on Thrust, CUB and libcu++")

option(CB_INSTALL "Install cb's headers and CMake package" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, examples and exercises" ON)
  option(CB_BUILD_BENCHMARKS "Build cb-compare" ${BUILD_TESTING})
  if(BUILD_TESTING OR CB_BUILD_BENCHMARKS)
    include(cmake/programs.cmake)
  endif()
endif()

include(cmake/targets.cmake)
cb_define_targets("${PROJECT_SOURCE_DIR}/include")

if(CB_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL AND CB_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(exercises)
  cb_add_parallel_target(build-test test_programs)
  cb_add_parallel_target(build-extended extended_programs)
endif()
