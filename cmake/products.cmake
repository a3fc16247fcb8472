# The library behind cb::products. It is built from source in the user's own project, with that
# project's compiler, flags and architectures, and only if something links it.
include_guard(GLOBAL)

# Call this at the end of a directory, when its languages and architectures are settled. The first
# call decides the back end.
function(cb_define_products)
  if(TARGET cb_products)
    return()
  endif()
  # A source for each pair of an element and a result, so that they compile side by side, and a program
  # links only those that it calls. include/cb/algorithms/matmul/compiled.cuh has the same list.
  set(pairs float,float double,double int8_t,int32_t int8_t,int8_t)
  if(CMAKE_CUDA_COMPILER_LOADED AND NOT CB_BACKEND STREQUAL cpu)
    set(language CUDA)
    set(headers cb::cb)
    list(APPEND pairs __half,__half __half,float __nv_bfloat16,__nv_bfloat16 __nv_bfloat16,float)
  elseif(CMAKE_CXX_COMPILER_LOADED)
    set(language CXX)
    set(headers cb::cpu)
  else()
    return()
  endif()

  add_library(cb_products STATIC EXCLUDE_FROM_ALL)
  foreach(pair IN LISTS pairs)
    string(MAKE_C_IDENTIFIER ${pair} name)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/cb_products/${name}.cu")
    file(CONFIGURE OUTPUT "${source}"
         CONTENT "#include <cb/products.cuh>\ntemplate struct cb::detail::compiled_products<${pair}>;\n")
    target_sources(cb_products PRIVATE "${source}")
    set_source_files_properties("${source}" PROPERTIES LANGUAGE ${language})
  endforeach()
  set_target_properties(cb_products PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(cb_products PRIVATE ${headers})

  set_property(TARGET cb::products APPEND PROPERTY INTERFACE_LINK_LIBRARIES cb_products ${headers})
  # Sources for the other back end aren't told of the library, and compile their own products.
  set_property(TARGET cb::products APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS $<$<COMPILE_LANGUAGE:${language}>:CB_PRODUCTS>)
endfunction()
