// The epilogue of the Hopper kernel. The tensor cores stand still while a tile is stored, so a warp
// only writes its finished values to shared memory, and leaves TMA to take them from there. Where
// TMA can't reach the output, the warp copies whole rows.
#pragma once

#include <cb/matmul/tensor_core/hopper_pipeline.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Whether a fragment's results make whole buffers.
template <class Output, class Tuning>
concept goes_through_buffers = Tuning::store_buffers > 0 &&
                               8 % sizeof(typename Output::stored) == 0 &&
                               Tuning::columns % step_depth<typename Output::stored> == 0;

struct tma_output {
  CUtensorMap map;
  bool exists;
};

template <class Tuning, class Output>
tma_output make_tma_output(const context& ctx, const Output& out) {
  if constexpr (goes_through_buffers<Output, Tuning> && is_view<decltype(out.c)>) {
    const auto ascends = [&](int axis) {
      return out.c.extent(axis) == 1 || out.c.stride(axis) > 0;
    };
    if (detail::all_packs<widest_access / sizeof(typename Output::stored)>(out.c) && ascends(0) &&
        ascends(1))
      return {detail::tensor_map_of(ctx, out.c, fragment_rows), true};
  }
  return {};
}

/// With their padding, TMA can always reach partial sums.
template <class Tuning, class Accumulator>
tma_output make_tma_output(const context& ctx, const partial_sums<Accumulator>& out) {
  const tensor_view<Accumulator, 3> padded(out.c.data(), out.c.shape().with(2, out.c.stride(1)),
                                           out.c.strides());
  return {detail::tensor_map_of(ctx, padded, fragment_rows), true};
}

/// One warp's buffers, each for 128 bytes of the 16 rows of a fragment.
template <int Buffers>
class fragment_writer {
 public:
  __device__ fragment_writer(unsigned char* buffers, const tma_output& c)
      : buffers_(buffers), c_(c) {}

  template <class Fragment, class Output>
  __device__ void write(const Fragment& fragment, const Output& out, index_t batch, index_t top,
                        index_t left) {
    if (c_.exists && fragment.lies_within(out, top, left)) {
      write_pieces<true>(fragment, out, batch, top, left);
    } else if (top < out.m()) {
      write_pieces<false>(fragment, out, batch, top, left);
    }
  }

  /// Partial sums need no care at the edges: there is no epilogue to keep within them, and TMA
  /// drops what lies beyond. Leaving that code out saves much of the kernel's compile time.
  template <class Fragment, class Accumulator>
  __device__ void write(const Fragment& fragment, const partial_sums<Accumulator>& out,
                        index_t batch, index_t top, index_t left) {
    if (top < out.m()) write_pieces<true>(fragment, out, batch, top, left);
  }

  /// Shared memory must outlive the stores that read it.
  __device__ static void drain() {
    if (is_leader()) ptx::wait_for_tma_stores<0>();
  }

 private:
  __device__ static bool is_leader() { return thread_x() % warp_size == 0; }

  /// The usual case is compiled apart, so that its code is short and has no branch.
  template <bool Usual, class Fragment, class Output>
  __device__ void write_pieces(const Fragment& fragment, const Output& out, index_t batch,
                               index_t top, index_t left) {
    using stored = typename Output::stored;
    constexpr int columns = step_depth<stored>, pairs = columns / 4,
                  pieces = Fragment::columns / columns;
    // The epilogue's loads for these are in flight at once.
    constexpr int together = Usual && pieces % 2 == 0 ? 2 : 1, count = together * pairs;
    constexpr bool whole = Usual || Output::is_mere_conversion;
    // Hidden from the compiler, which would otherwise keep every address below in a register
    // through the main loop.
    int thread = thread_x();
    asm volatile("" : "+r"(thread));
    CB_UNROLL
    for (int first = 0; first < pieces; first += together) {
      if (!Usual && left + first * columns >= out.n()) break;
      const auto values = detail::finish_runs<count, whole>(
          fragment, first * pairs, out, fragment.first_element(batch, top, left));
      CB_UNROLL
      for (int piece = 0; piece < together; ++piece) {
        unsigned char* const buffer = buffers_ + next_buffer_++ % Buffers * store_buffer_bytes;
        if (is_leader()) ptx::wait_for_tma_stores<Buffers - 1>();
        __syncwarp();
        CB_UNROLL
        for (int q = 0; q < pairs; ++q)
          detail::store_pack(element<stored>(buffer, fragment.first_row(thread) + fragment.row(q),
                                             fragment.first_column(thread) + fragment.column(q)),
                             values[piece * pairs + q]);
        ptx::fence_for_tma_store();
        __syncwarp();
        const ptx::box_corner corner{static_cast<int>(left) + (first + piece) * columns,
                                     static_cast<int>(top), static_cast<int>(batch)};
        if (!Usual && !c_.exists) {
          copy_rows(buffer, out.c, corner);
        } else if (is_leader()) {
          ptx::tma_store(c_.map, corner, shared_address(buffer));
        }
      }
    }
  }

  template <class T>
  __device__ static T* element(unsigned char* buffer, int row, int column) {
    return reinterpret_cast<T*>(buffer + swizzled(row, column * int{sizeof(T)}));
  }

  template <class C>
  __device__ static void copy_rows(unsigned char* buffer, const C& c, ptx::box_corner corner) {
    const int rows = lesser(static_cast<int>(c.extent(1)) - corner.row, fragment_rows);
    const int columns =
        lesser(static_cast<int>(c.extent(2)) - corner.column, step_depth<value_t<C>>);
    CB_UNROLL_BY(1)
    for (int j = thread_x() % warp_size; j < columns; j += warp_size) {
      CB_UNROLL_BY(4)
      for (int i = 0; i < rows; ++i)
        c.store(coords<3>{corner.batch, index_t{corner.row} + i, corner.column + j},
                *element<value_t<C>>(buffer, i, j));
    }
  }

  unsigned char* buffers_;
  const tma_output& c_;
  unsigned next_buffer_ = 0;
};

}  // namespace detail
}  // namespace cb
