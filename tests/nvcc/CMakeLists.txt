# With no GPU, cb-nvcc builds these. With one, nvcc builds the same files, and the real runtime must agree.
set(calls main.cpp syntax.cu runtime.cu groups.cu matrices.cu textures.cu thrust.cu)
list(TRANSFORM calls PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/calls/")
set(children -run -I "${CB_DOCTEST_INCLUDE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/calls/main.cpp" "${CMAKE_CURRENT_SOURCE_DIR}/calls/children.cu" -o children)

if(CB_BACKEND STREQUAL cuda)
  set_source_files_properties(calls/main.cpp PROPERTIES LANGUAGE CUDA)
  add_executable(cb-tests-calls ${calls})
  add_executable(mistakes mistakes.cu)
  cb_configure_suite(cb-tests-calls)
  cb_configure_program(mistakes)
  add_test(NAME nvcc.calls COMMAND cb-tests-calls)
  set_tests_properties(nvcc.calls PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
  # Launches from kernels need relocatable device code, which nvcc links in one step.
  add_test(NAME nvcc.children COMMAND "${CMAKE_CUDA_COMPILER}" -arch=native -rdc=true ${children})
  set_tests_properties(nvcc.children PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  # Not those with pointers to the host's memory, which some systems let a GPU reach.
  foreach(case null_pointer:IllegalAddress wrong_direction:InvalidValue copy_too_long:InvalidValue
               empty_grid:InvalidValue huge_block:InvalidValue over_bound:InvalidValue
               misaligned:MisalignedAddress assertion:Assert)
    string(REGEX MATCH "(.*):(.*)" _ ${case})
    add_test(NAME nvcc.${CMAKE_MATCH_1} COMMAND mistakes ${CMAKE_MATCH_1})
    set_tests_properties(nvcc.${CMAKE_MATCH_1} PROPERTIES PASS_REGULAR_EXPRESSION cudaError${CMAKE_MATCH_2} SKIP_RETURN_CODE 77)
  endforeach()
  return()
endif()

find_program(CB_PYTHON python3)
if(NOT CB_PYTHON OR NOT CB_CAN_TRACE)
  cb_skip_test(nvcc "needs Python and GCC")
  return()
endif()

function(cb_add_nvcc_test name)
  add_test(NAME ${name} COMMAND "${CB_PYTHON}" -B ${ARGN})
  set(environment "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache" "CB_CCCL_INCLUDE_DIR=${CB_CCCL_INCLUDE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

cb_add_nvcc_test(nvcc.calls "${PROJECT_SOURCE_DIR}/tools/cb-nvcc" -run -I "${CB_DOCTEST_INCLUDE_DIR}" ${calls} -o calls)
cb_add_nvcc_test(nvcc.children "${PROJECT_SOURCE_DIR}/tools/cb-nvcc" ${children})
foreach(suite command mistakes trace)
  cb_add_nvcc_test(nvcc.${suite} -m unittest discover -s "${CMAKE_CURRENT_SOURCE_DIR}" -p test_${suite}.py)
endforeach()
