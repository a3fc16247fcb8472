// TMA's copies of boxes. A load's place has every bit set until its barrier needs it. A store reads
// shared memory only when its thread waits for it, and after all others have had their chance to
// overwrite it.
#pragma once

#include <cb/core/runtime/cpu/tensor_map.cuh>
#include <cb/emulator/instructions/warp_matrix.cuh>

namespace cb::detail {

/// With the fastest axis first.
using tma_corner = std::array<int, most_tma_axes>;

/// In im2col mode, what is added to each pixel's spatial coordinates.
using tma_offsets = std::array<int, im2col_walk::most_axes>;

/// One box of an array. It has one element of each axis after the first two, unless it is of
/// pixels.
class tma_box {
 public:
  tma_box(const tensor_map& map, const tma_corner& corner, unsigned address, const call_site& at,
          const tma_offsets& offsets = {})
      : map_(map), corner_(corner), offsets_(offsets), address_(address), at_(at) {
    shared_bytes_at(address, bytes(), alignment, at);
    require_in_kernel(index_t{corner[0]} * map.element_bytes % 16 == 0,
                      "a box of TMA must start on 16 bytes", at);
  }

  int bytes() const { return row_bytes() * static_cast<int>(map_.layout.box[1]); }

  /// The box as shared memory will have it, with zeros beyond the array's edges.
  std::vector<unsigned char> read() const {
    std::vector<unsigned char> image(static_cast<std::size_t>(bytes()));
    for_each_element([&](unsigned char* global, unsigned offset) {
      std::memcpy(&image[offset], global, map_.element_bytes);
      if (!map_.is_tf32) return;
      std::uint32_t bits = 0;
      std::memcpy(&bits, global, sizeof(bits));
      bits = rounded_to_tf32(bits, /*to_even=*/true);
      std::memcpy(&image[offset], &bits, sizeof(bits));
    });
    return image;
  }

  /// What lies beyond the edges is dropped.
  void write() const {
    const unsigned char* const image = place_in(running_emulator().cluster().rank());
    for_each_element([&](unsigned char* global, unsigned offset) {
      std::memcpy(global, image + offset, map_.element_bytes);
    });
  }

  unsigned char* place_in(int block) const {
    return shared_bytes_in(block, address_, bytes(), alignment, at_);
  }

 private:
  static constexpr unsigned alignment = 128;

  int row_bytes() const { return static_cast<int>(map_.layout.box[0]) * map_.element_bytes; }

  /// Calls `f(global, offset in shared memory)` for those within the array.
  template <class F>
  void for_each_element(const F& f) const {
    const tensor_map_layout& layout = map_.layout;
    tma_corner next = corner_;
    for (int start = 0; start < bytes(); start += row_bytes(), go_to_next_row(next)) {
      // A place before the start wraps round, and so fails the same test as one after the end.
      bool is_inside = true;
      std::uint64_t row = 0;
      for (int axis = 1; axis < most_tma_axes; ++axis) {
        const std::uint64_t place =
            index_t{next[axis]} + (axis < layout.rank - 1 ? offsets_[axis - 1] : 0);
        is_inside = is_inside && place < layout.extents[axis];
        row += place * layout.stride_bytes[axis - 1];
      }
      for (int byte = 0; is_inside && byte < row_bytes(); byte += map_.element_bytes) {
        const std::uint64_t x = index_t{corner_[0]} + byte / map_.element_bytes;
        if (x < layout.extents[0])
          f(map_.data + row + x * map_.element_bytes,
            swizzled_address(address_ + start + byte, row_bytes()) - address_);
      }
    }
  }

  void go_to_next_row(tma_corner& place) const {
    const tensor_map_layout& layout = map_.layout;
    int axis = 1;
    for (; layout.walk && axis < layout.rank - 1; ++axis) {
      place[axis] += static_cast<int>(layout.walk->steps[axis]);
      if (place[axis] < static_cast<int>(layout.extents[axis]) + layout.walk->upper[axis - 1])
        return;
      place[axis] = layout.walk->lower[axis - 1];
    }
    ++place[axis];
  }

  tensor_map map_;
  tma_corner corner_;
  tma_offsets offsets_;
  unsigned address_;
  call_site at_;
};

/// To the same place and barrier in each of `blocks`, which has a bit for each of the cluster's.
inline void emulate_tma_load(unsigned to, const tensor_map& map, const tma_corner& corner,
                             unsigned barrier, unsigned blocks, const call_site& at,
                             const tma_offsets& offsets = {}) {
  const unobserved quiet;
  const tma_box box(map, corner, to, at, offsets);
  const std::vector<unsigned char> image = box.read();
  for (; blocks != 0; blocks &= blocks - 1) {
    const int block = std::countr_zero(blocks);
    std::memset(box.place_in(block), 0xff, image.size());
    running_emulator(at).cluster().block(block).loads.push_back(
        {barrier, box.bytes(), [=] { std::ranges::copy(image, box.place_in(block)); }});
  }
}

inline void emulate_tma_store(const tensor_map& map, const tma_corner& corner, unsigned from,
                              const call_site& at) {
  const unobserved quiet;
  require_in_kernel(std::ranges::min(corner) >= 0, "a store by TMA can't start before its array",
                    at);
  running_emulator(at).thread().bulk_stores.start(
      [box = tma_box(map, corner, from, at)] { box.write(); });
}

inline void emulate_commit_tma_stores() {
  const unobserved quiet;
  running_emulator().thread().bulk_stores.commit();
}

inline void emulate_wait_for_tma_stores(int still_pending) {
  const unobserved quiet;
  emulator& machine = running_emulator();
  if (machine.thread().bulk_stores.has_jobs_before(still_pending)) machine.give_way();
  machine.thread().bulk_stores.finish_all_but(still_pending);
}

}  // namespace cb::detail
