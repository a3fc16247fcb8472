// `nvcuda::wmma`: a warp's product of small matrices.
//
// CUDA doesn't say which lane holds what. Here element `e` of a matrix, counted along its rows, is
// `x[e / 32]` of lane `e % 32`.
#pragma once

#include <cb/emulator/cuda_api/cooperative_groups.cuh>

#include <cb_nvcc/device_names.h>
#include <cuda_bf16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

template <class Use, int Rows, int Columns, int Depth, class T, class Layout = void>
struct fragment {
  using element_type = T;
  using storage_element_type = std::conditional_t<std::is_same_v<T, precision::tf32>, float, T>;
  static constexpr int rows = std::is_same_v<Use, matrix_b> ? Depth : Rows;
  static constexpr int columns = std::is_same_v<Use, matrix_a> ? Depth : Columns;
  static constexpr int num_elements = rows * columns / warpSize,
                       num_storage_elements = num_elements;

  storage_element_type x[num_elements];
};

/// To nearest, and ties away from zero.
inline float __float_to_tf32(float x) {
  return __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffU);
}

}  // namespace nvcuda::wmma

namespace cb::detail {

/// Calls `f(one of the lane's elements, its place in memory)`.
template <class Fragment, class T, class Function>
void for_each_element(Fragment& tile, T* memory, unsigned stride, bool by_rows, const call_site& at,
                      Function f) {
  require_in_kernel(
      reinterpret_cast<std::size_t>(memory) % 16 == 0 && stride * sizeof(T) % 16 == 0,
      "a misaligned address for wmma, whose matrix and stride need multiples of 16 bytes", at);
  __syncwarp(~0U, at);
  const unsigned lane = own_lane();
  for (int held = 0; held < Fragment::num_elements; ++held) {
    const std::size_t element = held * warpSize + lane;
    const std::size_t row = element / Fragment::columns, column = element % Fragment::columns;
    f(tile.x[held], memory[by_rows ? row * stride + column : column * stride + row]);
  }
  __syncwarp(~0U, at);
}

/// All of a fragment's matrix, as the numbers that tensor cores multiply.
template <class Sum, class Fragment>
class whole_matrix {
 public:
  CB_UNTRACED whole_matrix(const Fragment& own, const call_site& at) {
    Sum held[Fragment::num_elements];
    for (int e = 0; e < Fragment::num_elements; ++e) {
      held[e] = static_cast<Sum>(own.x[e]);
      if constexpr (std::is_same_v<typename Fragment::element_type, nvcuda::wmma::precision::tf32>)
        held[e] = __uint_as_float(__float_as_uint(held[e]) & ~0x1fffU);
    }
    require_in_kernel(
        emulate_gather("wmma::mma_sync", ~0U, held, sizeof(held), by_lane_, at) == ~0U,
        "wmma::mma_sync needs all 32 lanes of a warp", at);
  }

  CB_UNTRACED Sum operator()(unsigned row, unsigned column) const {
    const unsigned element = row * Fragment::columns + column;
    return by_lane_[element % warpSize][element / warpSize];
  }

 private:
  Sum by_lane_[warpSize][Fragment::num_elements];
};

}  // namespace cb::detail

namespace nvcuda::wmma {

template <class Fragment>
void fill_fragment(Fragment& tile, const typename Fragment::storage_element_type& value) {
  for (auto& element : tile.x) element = value;
}

template <class Fragment>
void load_matrix_sync(Fragment& tile, const typename Fragment::storage_element_type* from,
                      unsigned stride, layout_t layout, cb::detail::call_site at = {}) {
  cb::detail::for_each_element(tile, from, stride, layout == mem_row_major, at,
                               [](auto& held, const auto& stored) { held = stored; });
}

template <class Use, int Rows, int Columns, int Depth, class T, class Layout, class Stored>
void load_matrix_sync(fragment<Use, Rows, Columns, Depth, T, Layout>& tile, const Stored* from,
                      unsigned stride, cb::detail::call_site at = {}) {
  static_assert(!std::is_void_v<Layout>, "an accumulator's load needs a layout: mem_row_major");
  wmma::load_matrix_sync(tile, from, stride,
                         std::is_same_v<Layout, row_major> ? mem_row_major : mem_col_major, at);
}

template <class Fragment>
void store_matrix_sync(typename Fragment::storage_element_type* to, const Fragment& tile,
                       unsigned stride, layout_t layout, cb::detail::call_site at = {}) {
  cb::detail::for_each_element(tile, to, stride, layout == mem_row_major, at,
                               [](const auto& held, auto& stored) { stored = held; });
}

/// `d = a * b + c`
template <class Result, class Left, class Right, class Addend>
CB_UNTRACED void mma_sync(Result& d, const Left& a, const Right& b, const Addend& c,
                          bool /*saturates*/ = false, cb::detail::call_site at = {}) {
  using stored = typename Result::element_type;
  using sum_type = std::conditional_t<std::is_class_v<stored>, float, stored>;
  const cb::detail::whole_matrix<sum_type, Left> left(a, at);
  const cb::detail::whole_matrix<sum_type, Right> right(b, at);
  const unsigned lane = cb::detail::own_lane();
  for (int held = 0; held < Result::num_elements; ++held) {
    const unsigned element = held * warpSize + lane;
    auto sum = static_cast<sum_type>(c.x[held]);
    for (unsigned k = 0; k < Left::columns; ++k)
      sum += left(element / Result::columns, k) * right(k, element % Result::columns);
    d.x[held] = sum;
  }
}

}  // namespace nvcuda::wmma
