// The tensor cores stand still while a tile is stored. So a warp only writes its finished values to shared memory,
// and leaves the copy engine to take them from there.
#pragma once

#include <cb/matmul/tensor_core/hopper_ring.cuh>
#include <cb/matmul/tensor_core/tensor_map.cuh>

namespace CB_LOCAL cb {
namespace detail {

template <class Output>
concept may_be_mapped = is_view<decltype(Output::c)> && 8 % sizeof(typename Output::stored) == 0;

struct mapped_output {
  CUtensorMap map;
  bool exists;
};

template <class Output>
mapped_output map_output(const context& ctx, const Output& out) {
  if constexpr (may_be_mapped<Output>) {
    const auto ascends = [&](int axis) { return out.c.extent(axis) == 1 || out.c.stride(axis) > 0; };
    if (packable<widest_access / sizeof(typename Output::stored)>(out.c) && ascends(0) && ascends(1))
      return {tensor_map(ctx, out.c, strip_rows), true};
  }
  return {};
}

/// One warp's buffers, each for 128 bytes of the 16 rows of a strip.
template <int Buffers>
class strip_writer {
 public:
  __device__ strip_writer(unsigned char* buffers, const CUtensorMap& map) : buffers_(buffers), map_(map) {}

  /// The strip must lie within the output.
  template <class Strip, class Output>
  __device__ void write(const Strip& strip, const Output& out, index_t batch, index_t top, index_t left) {
    using stored = typename Output::stored;
    constexpr int columns = step_depth<stored>, pairs = columns / 4;
    CB_UNROLL
    for (int piece = 0; piece < Strip::columns / columns; ++piece) {
      const auto values = make_pack<pack<stored, 2>, pairs>([&](int q) {
        const int p = piece * pairs + q;
        return make_pack<stored, 2>([&](int e) { return out.finish(strip.pair(p)[e], batch, top + strip.row(p), left + strip.column(p) + e); });
      });
      unsigned char* const buffer = buffers_ + turn_++ % Buffers * store_buffer_bytes;
      if (is_leader()) ptx::wait_for_stores<Buffers - 1>();
      __syncwarp();
      CB_UNROLL
      for (int q = 0; q < pairs; ++q)
        store_pack(reinterpret_cast<stored*>(buffer + swizzled(strip.row(q), strip.column(q) * int{sizeof(stored)})), values[q]);
      ptx::fence_for_store();
      __syncwarp();
      if (is_leader())
        ptx::store_box(map_, {static_cast<int>(left) + piece * columns, static_cast<int>(top), static_cast<int>(batch)}, shared_address(buffer));
    }
  }

  /// Shared memory must outlive the stores that read it.
  __device__ static void drain() {
    if (is_leader()) ptx::wait_for_stores<0>();
  }

 private:
  __device__ static bool is_leader() { return thread_x() % warp_size == 0; }

  unsigned char* buffers_;
  const CUtensorMap& map_;
  unsigned turn_ = 0;
};

}  // namespace detail
}  // namespace cb
