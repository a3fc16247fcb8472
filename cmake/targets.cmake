# cb's targets, the same for a checkout and for an installed package. They are made in the user's own build, since
# where CCCL, OpenMP, MPI and NCCL are is a fact about that machine.
include("${CMAKE_CURRENT_LIST_DIR}/backend.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/products.cmake")

# cb::mpi and cb::nccl, where those libraries are found.
function(cb_define_distributed_targets languages)
  # MPI's own target isn't visible outside this directory, so its settings are copied.
  if(CXX IN_LIST languages)
    find_package(MPI QUIET COMPONENTS CXX)
  endif()
  if(MPI_CXX_FOUND)
    add_library(cb::mpi INTERFACE IMPORTED GLOBAL)
    target_include_directories(cb::mpi INTERFACE ${MPI_CXX_INCLUDE_DIRS})
    target_compile_definitions(cb::mpi INTERFACE ${MPI_CXX_COMPILE_DEFINITIONS})
    target_link_libraries(cb::mpi INTERFACE cb::cb ${MPI_CXX_LIBRARIES})
  endif()

  set(places HINTS ENV NCCL_ROOT ENV CUDA_PATH PATHS /usr/local/cuda)
  find_path(CB_NCCL_INCLUDE_DIR nccl.h ${places} PATH_SUFFIXES include)
  find_library(CB_NCCL_LIBRARY NAMES nccl libnccl.so.2 ${places} PATH_SUFFIXES lib lib64)
  if(CB_NCCL_INCLUDE_DIR AND CB_NCCL_LIBRARY)
    add_library(cb::nccl INTERFACE IMPORTED GLOBAL)
    target_include_directories(cb::nccl INTERFACE "${CB_NCCL_INCLUDE_DIR}")
    target_link_libraries(cb::nccl INTERFACE cb::cb "${CB_NCCL_LIBRARY}")
  endif()
endfunction()

function(cb_define_targets include_dir)
  if(TARGET cb::cb)
    return()
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  foreach(target cb::cb cb::cpu cb::tracing)
    add_library(${target} INTERFACE IMPORTED GLOBAL)
    target_include_directories(${target} INTERFACE "${include_dir}")
    if(cb_IS_TOP_LEVEL)
      set_target_properties(${target} PROPERTIES SYSTEM OFF) # so that warnings show
    endif()
  endforeach()

  # At the end of the user's directory, since the architectures may be set after cb is found.
  set(users_directory "${CMAKE_CURRENT_SOURCE_DIR}")
  if(PROJECT_NAME STREQUAL cb AND NOT cb_IS_TOP_LEVEL)
    get_directory_property(users_directory PARENT_DIRECTORY)
  endif()
  cmake_language(DEFER DIRECTORY "${users_directory}" CALL cb_check_architectures)
  add_library(cb::products INTERFACE IMPORTED GLOBAL)
  cmake_language(DEFER DIRECTORY "${users_directory}" CALL cb_define_products)

  target_compile_options(cb::cb INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)
  if(CMAKE_VERSION VERSION_LESS 3.25.2) # which doesn't know C++20 for nvcc
    target_compile_options(cb::cb INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  else()
    target_compile_features(cb::cb INTERFACE cuda_std_20)
  endif()

  cb_define_distributed_targets("${languages}")
  if(NOT CXX IN_LIST languages)
    return()
  endif()
  target_compile_features(cb::cpu INTERFACE cxx_std_20)
  if(CUDA IN_LIST languages OR (cb_IS_TOP_LEVEL AND NOT CB_BACKEND))
    cb_find_cccl(FALSE)
  else()
    cb_find_cccl(TRUE)
  endif()
  if(CB_CCCL_INCLUDE_DIR)
    target_include_directories(cb::cpu SYSTEM INTERFACE "${CB_CCCL_INCLUDE_DIR}")
  endif()

  # OpenMP's own target isn't visible outside this directory, so its settings are copied.
  find_package(OpenMP QUIET COMPONENTS CXX)
  set(system CPP)
  if(OpenMP_CXX_FOUND)
    set(system OMP)
    separate_arguments(flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
    target_compile_options(cb::cpu INTERFACE ${flags})
    target_link_libraries(cb::cpu INTERFACE ${OpenMP_CXX_LIBRARIES})
  endif()
  target_compile_definitions(cb::cpu INTERFACE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_${system})

  # For cb::profile. The sanitizers' libraries aren't linked: cb has hooks of its own. The last two
  # flags keep g++ from cutting up a vector's access, and from copying one into several branches.
  target_link_libraries(cb::tracing INTERFACE cb::cpu)
  target_compile_definitions(cb::tracing INTERFACE CB_TRACING)
  target_compile_options(cb::tracing INTERFACE -O1 $<IF:$<CONFIG:Debug,RelWithDebInfo>,-g,-g1> -fsanitize=thread,alignment
                         -Wno-tsan -fno-tree-sra -fno-thread-jumps)
endfunction()
