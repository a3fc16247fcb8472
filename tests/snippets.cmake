# Makes a test of each block marked `cpp` in the README, the manual and the headers' comments. It is a
# test's body, and may use the arrays declared below. One that is marked `cpp global`, or that begins
# with a kernel, goes at file scope. `cpp traced` needs a build that traces, and `cpp distributed`
# needs a `group` of ranks, so each of those kinds has a file apart. The rest go in several files,
# listed in `result`, so that they compile side by side. The headers' all go in the first.
function(cb_extract_snippets folder result)
  file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/*.cuh")
  set(globals [=[
#include <cb/cb.cuh>
#include <cb/compare.cuh>
#include <doctest/doctest.h>
#include <thrust/scan.h>
#include <iostream>
#undef assert
#define assert(...) CHECK((__VA_ARGS__))
constexpr int m = 6, n = 8, k = 4;
struct arrays {
  thrust::device_vector<float> x, y, z, a, b, c;
  arrays() : x(n, 1.0F), y(n, 3.0F), z(n), a(m * k, 1.0F), b(k * n, 2.0F), c(m * n) {}
};
TEST_SUITE_BEGIN("manual");
]=])
  if(CB_DLPACK_INCLUDE_DIR)
    string(PREPEND globals "#include <cb/dlpack.cuh>\n")
  else()
    list(FILTER headers EXCLUDE REGEX "/dlpack.cuh$")
  endif()
  set(traced "${globals}")
  set(distributed "${globals}")
  set(number 0)
  set(last_part 3)
  if(CB_BUNDLE)
    set(last_part 0)
  endif()
  foreach(page IN LISTS pages headers)
    list(FIND pages "${page}" place)
    set(part 0)
    if(place GREATER_EQUAL 0 AND last_part GREATER 0)
      math(EXPR part "1 + ${place} % ${last_part}")
    endif()
    file(READ "${page}" text)
    if(page IN_LIST pages OR text MATCHES "```cpp")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
    endif()
    string(REGEX REPLACE "\n */// ?" "\n" text "${text}")
    cmake_path(GET page FILENAME name)
    while(text MATCHES "```cpp( global| traced| distributed)?\n(([^`]|`[^`])*)```(.*)")
      set(kind "${CMAKE_MATCH_1}")
      set(code "${CMAKE_MATCH_2}")
      set(text "${CMAKE_MATCH_4}")
      math(EXPR number "${number} + 1")
      if(kind MATCHES traced)
        string(APPEND traced "TEST_CASE(\"${name} ${number}\") {\n${code}}\n")
      elseif(kind MATCHES global OR code MATCHES "^__global__")
        string(APPEND globals_${part} "${code}")
      else()
        set(list cases_${part})
        if(kind MATCHES distributed)
          set(list distributed)
          string(PREPEND code "[[maybe_unused]] const auto& group = testing::group();\n")
        endif()
        # A free function, since nvcc allows no device lambda in doctest's classes.
        string(APPEND ${list} "void snippet_${number}() {\narrays given;\n"
               "[[maybe_unused]] auto &x = given.x, &y = given.y, &z = given.z, &a = given.a, &b = given.b, &c = given.c;\n"
               "{\n${code}}\n}\nTEST_CASE(\"${name} ${number}\") { CHECK_NOTHROW(snippet_${number}()); }\n")
      endif()
    endwhile()
  endforeach()
  foreach(part RANGE ${last_part})
    cb_write_if_different("${folder}/manual_${part}.cu" "${globals}${globals_${part}}${cases_${part}}")
    list(APPEND files "${folder}/manual_${part}.cu")
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
  cb_write_if_different("${folder}/manual_traced.cu" "${traced}")
  cb_write_if_different("${folder}/manual_distributed.cu" "${distributed}")
endfunction()

function(cb_write_if_different path text)
  file(WRITE "${path}.new" "${text}")
  file(COPY_FILE "${path}.new" "${path}" ONLY_IF_DIFFERENT)
endfunction()
