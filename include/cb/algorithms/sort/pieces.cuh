// Lines too long for a block are cut into pieces, and sorted in several passes. Those go to and fro
// between two halves of the scratch, and a line's last pass goes to the output.
#pragma once

#include <cb/algorithms/common/sorting/shared_runs.cuh>
#include <cb/algorithms/sort/algorithm.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The piece of that number within a line. `Pieces` has a `count()` of these, those of each line in
/// order, and knows the `longest()` line.
struct line_piece {
  sort_line line;
  index_t number;
};

struct row_pieces {
  static constexpr bool are_known = true;
  index_t length, pieces;
  divisor<index_t> in_row;

  CB_HOST_DEVICE index_t count() const { return pieces; }
  CB_HOST_DEVICE index_t longest() const { return length; }
  CB_HOST_DEVICE line_piece operator[](index_t p) const {
    const auto [row, number] = in_row.split(p);
    return {{row, row * length, length}, number};
  }
};

/// A block's indices count within a whole line.
template <class Lines>
using tile_of_runs = shared_runs<typename Lines::element,
                                 std::conditional_t<Lines::has_indices, sort_index, ignored>>;

/// Elements between two passes, at their lines' positions.
template <class T>
struct run_buffer {
  T* values;
  sort_index* indices;

  __device__ run_buffer from(index_t position) const {
    return {detail::opaque_global(values + position),
            indices == nullptr ? nullptr : indices + position};
  }

  template <bool HasIndices>
  __device__ void store(index_t position, const indexed<T>& element) const {
    detail::construct(values + position, element.value);
    if constexpr (HasIndices) indices[position] = static_cast<sort_index>(element.index);
  }
};

template <class Lines>
class pass_memory {
  using T = typename Lines::element;

 public:
  pass_memory(const context& ctx, const Lines& lines, int passes)
      : elements_(lines.elements()),
        halves_(lesser(passes - 1, 2)),
        values_(ctx, halves_ * elements_),
        indices_(ctx, Lines::has_indices ? halves_ * elements_ : 0) {}

  /// What that pass writes, unless it is a line's last.
  run_buffer<T> after(int pass) const {
    const index_t first = pass % greater<index_t>(halves_, 1) * elements_;
    return {values_.data() + first, indices_.data() + (Lines::has_indices ? first : 0)};
  }

 private:
  index_t elements_, halves_;
  scratch<T> values_;
  scratch<sort_index> indices_;
};

/// For a kernel whose blocks loop over up to so many pieces. If only the device knows them, there
/// may be none, so few blocks start.
template <class Pieces, class... Args>
void enqueue_on_pieces(const context& ctx, const char* name, index_t most_pieces, int threads,
                       std::size_t bytes, kernel_taking<Args...> kernel, Args... args) {
  const index_t blocks =
      Pieces::are_known ? max_grid_x : detail::resident_blocks(kernel, threads, bytes);
  detail::enqueue(ctx, {.name = name, .dependent_launch = true},
                  {lesser(most_pieces, blocks), threads, bytes}, kernel, args...);
}

}  // namespace detail
}  // namespace cb
