# A project of a user's, which takes cb as installed, or from the git repository CB_URL.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
if(WITH_CUDA)
  enable_language(CUDA)
endif()

if(CB_URL)
  include(FetchContent)
  FetchContent_Declare(cb GIT_REPOSITORY "${CB_URL}" GIT_TAG "${CB_TAG}")
  FetchContent_MakeAvailable(cb)
else()
  find_package(cb 1.0 REQUIRED)
endif()

add_executable(on_cpu main.cpp)
target_link_libraries(on_cpu PRIVATE cb::cpu)

# A `.cu` file, for the GPU if CUDA is enabled or there is one, and else for the CPU.
configure_file(main.cpp either.cu COPYONLY)
add_executable(on_either)
cb_target_sources(on_either "${PROJECT_BINARY_DIR}/either.cu")

add_executable(with_products)
cb_target_sources(with_products products.cu)
target_link_libraries(with_products PRIVATE cb::products)

if(TARGET cb::mpi)
  add_executable(over_mpi)
  cb_target_sources(over_mpi over_mpi.cu)
  target_link_libraries(over_mpi PRIVATE cb::mpi)
endif()

if(WITH_CUDA)
  configure_file(main.cpp main.cu COPYONLY)
  add_executable(on_gpu EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/main.cu")
  target_link_libraries(on_gpu PRIVATE cb::cb)
endif()
