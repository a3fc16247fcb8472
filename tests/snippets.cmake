# Makes a test of each C++ block in the README and the manual. A block marked `cpp` is a test's body,
# and may use the arrays declared below; one marked `cpp global` goes at file scope.
function(cb_extract_snippets output)
  file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
  set(code [=[
#include <cb/cb.cuh>
#include <cb/compare.cuh>
#include <doctest/doctest.h>
#include <thrust/device_vector.h>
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
  set(number 0)
  foreach(page IN LISTS pages)
    file(READ "${page}" text)
    cmake_path(GET page FILENAME name)
    while(text MATCHES "```cpp( global)?\n([^`]*)```(.*)")
      set(text "${CMAKE_MATCH_3}")
      math(EXPR number "${number} + 1")
      if(CMAKE_MATCH_1)
        string(APPEND code "${CMAKE_MATCH_2}")
      else()
        # A free function, since nvcc allows no device lambda in doctest's classes.
        string(APPEND code "void snippet_${number}() {\narrays given;\n"
               "[[maybe_unused]] auto &x = given.x, &y = given.y, &z = given.z, &a = given.a, &b = given.b, &c = given.c;\n"
               "{\n${CMAKE_MATCH_2}}\n}\nTEST_CASE(\"${name} ${number}\") { CHECK_NOTHROW(snippet_${number}()); }\n")
      endif()
    endwhile()
  endforeach()
  file(WRITE "${output}.new" "${code}")
  file(COPY_FILE "${output}.new" "${output}" ONLY_IF_DIFFERENT)
endfunction()
