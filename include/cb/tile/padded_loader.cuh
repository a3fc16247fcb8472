// Loads a thread's vectors of a padded line. Those inside the border come from the plain operand,
// as any vectors would. Only those that touch the border are then worked out element by element:
//
//   line     | v v a b | c d e f | g h i j | k v v v |
//   comes    | singly  |  whole  |  whole  | singly  |
#pragma once

#include <cb/core/operand/interior.cuh>
#include <cb/tile/fragment.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A layout whose vectors at the border repeat one that is inside, so that loads need no branches
/// between them.
template <class Layout>
struct inside_border : Layout {
  int lowest, highest;  // the sources of the first and the last vector inside

  __device__ int source(int k) const { return clamped(Layout::source(k), lowest, highest); }
  __device__ inside_border hidden() const { return {Layout::hidden(), lowest, highest}; }
};

template <class T, class Layout>
class padded_loader {
  static constexpr int width = Layout::width, count = Layout::count;
  using vector_type = register_vector<T, width>;

 public:
  /// `line` has one axis. `start_loading(operand, layout)` gives a loader for another such line.
  template <class Padded, class StartLoading>
  __device__ padded_loader(const Padded& line, const Layout& layout,
                           const StartLoading& start_loading) {
    if (!layout.has(0)) return;
    const int first = layout.source(0);
    int last = first;
    CB_UNROLL
    for (int k = 1; k < count; ++k) last = greater(last, layout.source(k));

    region<1> interior{{layout.start + first}, {layout.start + last + width}};
    const auto plain = detail::without_borders(line, interior);
    inside_border<Layout> inside{
        layout, round_up(static_cast<int>(interior.first[0]) - layout.start, width),
        (static_cast<int>(interior.last[0]) - layout.start) / width * width - width};
    inside.is_aligned = false;  // which was said of the line's counters, and not of its memory
    if (inside.lowest <= inside.highest) [[likely]] {
      const auto loader = start_loading(plain, inside);
      CB_UNROLL
      for (int k = 0; k < count; ++k) values_.set(k, loader.vector(inside, k));
    }
    if (first < inside.lowest || last > inside.highest) [[unlikely]]
      load_border(line, inside.hidden());
  }

  __device__ const vector_type& vector(const Layout& /*layout*/, int k) const { return values_[k]; }

 private:
  /// One vector at a time, or this rare case would decide how many registers the kernel needs.
  template <class Padded>
  __device__ void load_border(const Padded& line, const inside_border<Layout>& inside) {
    CB_UNROLL_BY(1)
    for (int k = 0; k < count; ++k) {
      const int source = inside.Layout::source(k);
      if (inside.lowest <= source && source <= inside.highest) continue;
      const auto found = vector_type::of([&](int e) { return line(inside.start + source + e); });
      // Registers can't be indexed by a variable.
      CB_UNROLL
      for (int i = 0; i < count; ++i)
        if (detail::opaque(k) == i) values_.set(i, found);
    }
  }

  register_array<vector_type, count> values_ =
      detail::zero_bits<register_array<vector_type, count>>();
};

}  // namespace detail
}  // namespace cb
