// A panel is some rows of a, or some columns of b, over a stretch of k. It is copied to where it
// stays in the cache, in strips that the microkernel reads from one end to the other:
//
//   strip 0             strip 1
//   |k0: 0 1 2 3|k1: ...|k0: 4 5 6 7|k1: ...|
#pragma once

#include <cb/core/operand/leaf.cuh>
#include <cb/cpu/vector.cuh>

#include <memory>

namespace cb::detail {

/// Which part of an operand, of shape (batches, m or n, k), a panel is.
struct panel_extent {
  index_t batch, first, first_step;
  int count, steps;
};

template <class Node>
struct panel {
  Node x;
  panel_extent part;
};

/// Most operands' panels are packed straight from them.
template <class Node>
class panel_source {
 public:
  panel_source(const Node& x, int /*most_count*/, int /*most_steps*/) : x_(x) {}
  panel<Node> read(const panel_extent& part) const { return {x_, part}; }

 private:
  const Node& x_;
};

/// An expression of its own coordinates, which works out part of a row much sooner than each
/// element by itself: a convolution's patches.
template <class Node>
concept reads_rows =
    requires(const Node& x, value_t<Node>* to) { x.functor().read_rows(panel_extent{}, to); };

template <reads_rows Node>
class panel_source<Node> {
 public:
  panel_source(const Node& x, int most_count, int most_steps)
      : x_(x), rows_(most_count * most_steps) {}

  panel<tensor_view<const value_t<Node>, 3>> read(const panel_extent& part) const {
    x_.functor().read_rows(part, rows_.data());
    return {{rows_.data(), {1, part.count, part.steps}, {0, part.steps, 1}},
            {0, 0, 0, part.count, part.steps}};
  }

 private:
  const Node& x_;
  host_buffer<value_t<Node>> rows_;
};

/// For whole strips of numbers in memory. Returns how many rows or columns it has packed.
template <int Chunk, class T>
int pack_by_vectors(T* to, int width, const T* from, index_t stride, index_t step_stride,
                    const panel_extent& part) {
  constexpr int side = 16 / sizeof(T);
  const int whole = part.count - part.count % width, steps = part.steps;
  if (stride == 1) {
    // A few steps at a time, so that both the reads and the writes are long.
    for (int start = 0; start < steps; start += 8)
      for (int s = 0; s < whole; s += width)
        for (int l = start; l < lesser(start + 8, steps); ++l)
          for (int e = 0; e < width; e += Chunk)
            std::memcpy(to + s * steps + l * width + e, from + l * step_stride + s + e,
                        Chunk * sizeof(T));
    return whole;
  }
  if (step_stride != 1 || width % side != 0 || steps < side) return 0;
  for (int s = 0; s < whole; s += side) {
    T* const column = to + s / width * width * steps + s % width;
    for (int start = 0; start < steps; start += side) {
      const int l = lesser(start, steps - side);  // the last square may overlap the one before
      detail::transpose_square(column + l * width, width, from + s * stride + l, stride);
    }
  }
  return whole;
}

/// Whether an operand's elements lie in memory just as the arithmetic takes them.
template <class Node, class Math>
concept needs_no_preparing =
    std::is_lvalue_reference_v<decltype(std::declval<const Node&>()[coords<3>{}])> &&
    std::is_arithmetic_v<value_t<Node>> && sizeof(value_t<Node>) >= 4 &&
    sizeof(value_t<Node>) <= 8 && std::same_as<value_t<Node>, typename Math::accumulator> &&
    requires(const Node& x) { x.stride(0); } && !Math::changes_elements;

/// Strips are `width` wide, a multiple of `Chunk`. In the last, the last row or column repeats.
template <int Chunk, class T, class Node, class Math>
void pack_panel(T* to, int width, const Node& x, const panel_extent& part, const Math& math) {
  int done = 0;
  if constexpr (needs_no_preparing<Node, Math>)
    done = detail::pack_by_vectors<Chunk>(to, width, &x(part.batch, part.first, part.first_step),
                                          x.stride(1), x.stride(2), part);
  for (; done < part.count; done += width)
    for (int l = 0; l < part.steps; ++l)
      for (int e = 0; e < width; ++e)
        std::construct_at(to + done * part.steps + l * width + e,
                          math.prepare(x(part.batch, part.first + lesser(done + e, part.count - 1),
                                         part.first_step + l)));
}

}  // namespace cb::detail
