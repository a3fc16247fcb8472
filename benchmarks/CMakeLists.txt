set(workloads matmul sum transpose add)
if(CB_BACKEND STREQUAL cuda)
  list(PREPEND workloads product_kinds tensor_cores survey float_products survey_products_16 survey_products_wide
       survey_any_u8 survey_any_bf16 survey_any_f32 survey_any_f64
       survey_layouts survey_axes survey_operands survey_sizes survey_scans
       survey_segments survey_sparse survey_selections survey_norms survey_scatters survey_stencils survey_windows
       survey_padded survey_sorts survey_searches layouts axes reductions host_data)
endif()
list(TRANSFORM workloads REPLACE ".+" "workloads/\\0.cu")

set(ladders ${workloads} workloads/traced.cu)
if(CB_BACKEND STREQUAL cpu)
  list(PREPEND workloads workloads/survey_cpu.cu workloads/survey_stencils.cu workloads/survey_host_convolutions.cu
       workloads/survey_host_sorts.cu)
endif()
list(APPEND workloads workloads/roofs.cu ../tools/compare/main.cu)
cb_bundle(workloads 7)
# As objects apart from the program, these needn't wait for the traced library.
add_library(cb-workloads OBJECT ${workloads})
cb_configure_program(cb-workloads EXTENDED OPTIMIZE 2)
add_executable(cb-compare $<TARGET_OBJECTS:cb-workloads>)
cb_configure_program(cb-compare EXTENDED)
set_target_properties(cb-compare PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# Only the peer. Debian keeps each build in a folder, and the one for OpenMP can take turns with cb.
find_library(CB_OPENBLAS openblas PATH_SUFFIXES openblas-openmp)
if(CB_BACKEND STREQUAL cpu AND CB_OPENBLAS)
  target_link_libraries(cb-compare PRIVATE "${CB_OPENBLAS}")
  target_compile_definitions(cb-workloads PRIVATE CB_HAS_OPENBLAS)
endif()

if(CB_BACKEND STREQUAL cpu AND CB_CAN_TRACE)
  list(REVERSE ladders) # a bundle is named after its first source
  cb_bundle(ladders 5)
  add_library(cb-traced-ladders SHARED ${ladders})
  cb_configure_program(cb-traced-ladders EXTENDED TRACED)
  target_link_options(cb-traced-ladders PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/workloads/traced.map")
  target_link_libraries(cb-compare PRIVATE cb-traced-ladders)
  target_compile_definitions(cb-workloads PRIVATE CB_HAS_TRACED_LADDERS)
endif()

find_package(OpenMP QUIET COMPONENTS CXX) # for the references on the host
if(CB_BACKEND STREQUAL cuda AND OpenMP_CXX_FOUND)
  target_compile_options(cb-workloads PRIVATE -Xcompiler=${OpenMP_CXX_FLAGS})
  target_link_libraries(cb-compare PRIVATE ${OpenMP_CXX_LIBRARIES})
endif()

if(CB_BACKEND STREQUAL cuda)
  target_link_libraries(cb-compare PRIVATE CUDA::cublasLt CUDA::curand CUDA::cusparse)
  foreach(call attention conv ragged einsum experts)
    add_library(cb_${call} MODULE pytorch/${call}.cu)
    cb_configure_program(cb_${call} EXTENDED OPTIMIZE 2)
  endforeach()
  add_executable(cb-tune ../tools/tune/main.cu)
  cb_configure_program(cb-tune EXTENDED OPTIMIZE 2)
  set_target_properties(cb-tune PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()

if(TARGET cb::mpi)
  add_executable(cb-distributed EXCLUDE_FROM_ALL distributed.cu)
  cb_configure_program(cb-distributed OPTIMIZE 2)
  target_link_libraries(cb-distributed PRIVATE cb::mpi)
  set_target_properties(cb-distributed PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  if(CB_BACKEND STREQUAL cuda AND TARGET cb::nccl)
    target_link_libraries(cb-distributed PRIVATE cb::nccl)
    target_compile_definitions(cb-distributed PRIVATE CB_HAS_NCCL)
  endif()
endif()

cb_add_parallel_target(build-cb-compare cb-compare)
add_custom_target(compare USES_TERMINAL COMMAND "${PROJECT_BINARY_DIR}/cb-compare" --html "${PROJECT_BINARY_DIR}/compare.html"
                  COMMAND "${CMAKE_COMMAND}" -E cat "${CMAKE_CURRENT_SOURCE_DIR}/next_steps.txt")
add_custom_target(figures USES_TERMINAL COMMAND "${CMAKE_COMMAND}" -D "COMPARE=${PROJECT_BINARY_DIR}/cb-compare"
                  -D "BACKEND=${CB_BACKEND}" -D "FOLDER=${PROJECT_SOURCE_DIR}/docs/figures"
                  -P "${CMAKE_CURRENT_SOURCE_DIR}/figures.cmake")
add_dependencies(compare build-cb-compare)
add_dependencies(figures build-cb-compare)
