# Tests that need a process, or compiler flags, of their own.

foreach(arch 80 90a)
  add_library(library_${arch} MODULE library.cu)
  cb_configure_program(library_${arch} ARCHITECTURE ${arch} ASSEMBLED)
endforeach()
add_executable(two_libraries two_libraries.cpp)
target_link_libraries(two_libraries PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(test_programs two_libraries)
add_test(NAME two_libraries.older_first COMMAND two_libraries $<TARGET_FILE:library_80> $<TARGET_FILE:library_90a>)
add_test(NAME two_libraries.newer_first COMMAND two_libraries $<TARGET_FILE:library_90a> $<TARGET_FILE:library_80>)

if(CB_ASSEMBLE) # or there is nothing to link
  add_library(for_ampere OBJECT mixed_flags.cu)
  cb_configure_program(for_ampere ARCHITECTURE 80)
  target_compile_definitions(for_ampere PRIVATE CB_OTHER_FILE)
  add_executable(mixed_flags mixed_flags.cu $<TARGET_OBJECTS:for_ampere>)
  cb_configure_program(mixed_flags ARCHITECTURE 90a)
  add_test(NAME mixed_flags COMMAND mixed_flags)
  set_tests_properties(mixed_flags PROPERTIES SKIP_RETURN_CODE 77)
endif()

add_executable(odd_flags odd_flags.cu)
cb_configure_program(odd_flags ASSEMBLED)
target_compile_options(odd_flags PRIVATE -G --default-stream=per-thread)
add_test(NAME odd_flags COMMAND odd_flags)
set_tests_properties(odd_flags two_libraries.older_first two_libraries.newer_first PROPERTIES SKIP_RETURN_CODE 77)

add_test(NAME no_device COMMAND odd_flags)
set_tests_properties(no_device PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1 PASS_REGULAR_EXPRESSION "cb::sum: .*(driver|no CUDA-capable device)")
