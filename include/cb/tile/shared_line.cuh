// A line, or a part of one, in shared memory. Kernels that pass over their elements twice keep them
// here: there is more room than in registers, so more loads are in flight, and threads can take the
// elements in any arrangement.
#pragma once

#include <cb/tile/load.cuh>
#include <cb/tile/reduce.cuh>
#include <cb/tile/store.cuh>
#include <cb/tile/words.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// Its vectors are aligned in shared memory, as they are in the array that the line was split to
/// suit.
template <class T, int Width>
class shared_line {
 public:
  /// The elements that a line of so many vectors needs, with its ends.
  CB_HOST_DEVICE static constexpr int room_for(int vectors) {
    return (vectors + (Width > 1 ? 2 : 0)) * Width;
  }

  /// `room` is aligned for a vector. The lines that this is loaded from and stored to must be cut
  /// to the part, by `part.of`. A reducer is told `first_index` for its first element.
  template <class I = index_t>
  __device__ shared_line(T* room, const line_split<Width, I>& part, index_t first_index)
      : data_(detail::opaque_shared(room + (Width > 1 ? Width - part.head : 0))),
        split_(part.within_stretch()),
        first_index_(first_index) {}

  /// Whether each array of a line has its vectors where this does.
  template <class X>
  __device__ bool lines_up(const tile::line<X>& line) const {
    return detail::lines_up<Width, X::rank - 1>(line.operand, line.at(split_.head));
  }

  /// The group can use the elements when this returns.
  template <class X>
  __device__ void load(const tile::group& g, const tile::line<X>& from) const {
    start_loading(g, from);
    finish_loading(g);
  }

  /// The two halves of `load`, for a kernel with other work to do in between. Vectors that pass
  /// through registers go `Batch` at a time, at most.
  template <tile::caching How = tile::caching::normal, int Batch = 4, class X>
  __device__ void start_loading(const tile::group& g, const tile::line<X>& from) const {
    constexpr int bytes = Width * greater(X::arrays * X::widest_element, sizeof(T)),
                  most = Width == 1 ? 8 : Batch;
    const auto through_registers = [&]<int Loads>(std::integral_constant<int, Loads> /*loads*/,
                                                  bool is_aligned) {
      detail::for_each_batch<Loads, /*Pads=*/true>(
          g, split_, first_index_, {is_aligned},
          [&]<int W, int Count>(const warp_striped<W, Count>& batch) {
            const auto values = detail::evaluated(detail::load_lazily<How>(batch, from));
            CB_UNROLL
            for (int k = 0; k < Count; ++k)
              if (batch.has(k)) set(batch.start + batch.offset(k), values.vector(k));
          });
    };
    if (!lines_up(from)) {
      // Fewer at a time, or this case would decide how many registers the kernel needs.
      if constexpr (!is_flattened<X>)
        through_registers(std::integral_constant<int, clamped(48 / bytes, 1, most)>{}, false);
    } else if constexpr (is_view<X> && is_one_word<T, Width> && bytes == word_bytes) {
      copy_directly(g, from.operand.data() + from.operand.offset(from.start));
    } else {
      through_registers(std::integral_constant<int, clamped(128 / bytes, 1, most)>{}, true);
    }
  }
  __device__ static void finish_loading(const tile::group& g) {
    wait_for_words();
    g.sync();
  }

  /// The group must `sync` first.
  template <class Out>
  __device__ void store(const tile::group& g, const tile::line<Out>& to) const {
    const auto store_batch = [&](const auto& values) {
      detail::store_tile<tile::caching::streaming>(to, values);
    };
    if (lines_up(to))
      return for_each_batch<sizeof(T) <= 16 ? 3 : 1>(g, {true, skew_for(g, to)}, store_batch);
    if constexpr (!is_flattened<Out>) for_each_batch<1>(g, {}, store_batch);
  }

  /// Calls `f(fragment)` for each of this thread's batches, which are striped over the group.
  template <int Count, class F>
  __device__ void for_each_batch(const tile::group& g, const batching& how, const F& f) const {
    detail::for_each_batch<Count>(
        g, split_, first_index_, how, [&]<int W, int N>(const warp_striped<W, N>& batch) {
          f(detail::batch_of(batch,
                             [&](int k) { return vector_at<W>(batch.start + batch.offset(k)); }));
        });
  }

  /// The skew with which each warp's stores to a line start on a cache line.
  template <class Out>
  __device__ int skew_for(const tile::group& g, const tile::line<Out>& to) const {
    return detail::skew_for<Width, cache_line_bytes / word_bytes>(g, to, split_.head);
  }

  /// Each thread's total. The totals are in the threads' order, unless the reducer commutes.
  template <class Reducer>
  __device__ auto reduce(const tile::group& g, const Reducer& reducer) const {
    if constexpr (commutes<Reducer, reducer_state_t<Reducer, T>>) {
      running<reducer_state_t<Reducer, T>> total;
      for_each_batch<lesser(4, items_within(64, Width * sizeof(T)))>(
          g, {}, [&](const auto& values) { detail::add_fragment(total, reducer, values); });
      return total;
    } else {
      return reduce_blocked(g, ceil_div(split_.vectors, g.size()) | 1, reducer);
    }
  }

  // In the blocked arrangement each thread has a `share` of neighbouring vectors. An odd share puts
  // the lanes of a warp in different banks.

  /// Where this thread's elements start, if it has any.
  __device__ int first_blocked(const tile::group& g, int share) const {
    return g.rank() == 0 ? 0 : split_.head + g.rank() * share * Width;
  }

  /// Calls `f(place, vector)` for this thread's vectors, in order. The first thread also has the
  /// head, and that with the last vector the tail. Their elements come as vectors of one.
  template <class F>
  __device__ void for_each_blocked(const tile::group& g, int share, const F& f) const {
    const int left = split_.vectors - g.rank() * share;
    int i = first_blocked(g, share);
    if constexpr (Width > 1) {
      CB_UNROLL_BY(1)
      for (; i < split_.head; ++i) f(i, vector_at<1>(i));
    }
    CB_UNROLL_BY(Width <= 4 && sizeof(T) <= 8 ? 3 : 1)
    for (const int end = i + lesser(left, share) * Width; i < end; i += Width)
      f(i, vector_at<Width>(i));
    if (Width > 1 && left <= share && (left > 0 || g.rank() == 0)) {
      CB_UNROLL_BY(1)
      for (const int end = i + split_.tail; i < end; ++i) f(i, vector_at<1>(i));
    }
  }

  /// Each thread's total.
  template <class Reducer>
  __device__ auto reduce_blocked(const tile::group& g, int share, const Reducer& reducer) const {
    running<reducer_state_t<Reducer, T>> total;
    for_each_blocked(g, share, [&](int i, const auto& values) {
      detail::add_vector(total, reducer, values, index_of(i));
    });
    return total;
  }

  /// Each thread sets its elements of `to` to `f(element, index)`, in order. That line has the same
  /// split, and may be in the same place.
  template <class U, class F>
  __device__ void transform_blocked(const tile::group& g, int share,
                                    const shared_line<U, Width>& to, const F& f) const {
    for_each_blocked(g, share, [&]<int N>(int i, const register_vector<T, N>& values) {
      to.set(i, register_vector<U, N>::of([&](int e) { return f(values[e], index_of(i) + e); }));
    });
  }

  __device__ const T* data() const { return data_; }
  template <int N>
  __device__ register_vector<T, N> vector_at(int i) const {
    return detail::load_vector<N, tile::caching::normal>(data_ + i);
  }

  __device__ void set(int i, const T& value) const {
    ::new (static_cast<void*>(data_ + i)) T(value);
  }
  template <int N>
  __device__ void set(int i, const register_vector<T, N>& values) const {
    detail::store_to_shared(data_ + i, values);
  }

 private:
  __device__ index_t index_of(int i) const { return first_index_ + i; }

  /// An array that lines up needs no stop in registers, so all its loads are in flight at once.
  __device__ void copy_directly(const tile::group& g, const T* from) const {
    const int first = split_.head + g.rank() * Width;
    char* shared = reinterpret_cast<char*>(data_ + first);
    const char* global = reinterpret_cast<const char*>(from + first);
    CB_UNROLL_BY(1)  // or the count of steps would take a division
    for (int v = g.rank(); v < split_.vectors; v += g.size()) {
      start_loading_word(shared, global, /*whole_line=*/true);
      shared += g.size() * word_bytes;
      global += g.size() * word_bytes;
    }
    CB_UNROLL_BY(1)
    for (int e = g.rank(); e < split_.head + split_.tail; e += g.size()) {
      const int i = e < split_.head ? e : e + split_.vectors * Width;
      detail::start_loading_element(data_ + i, from + i);
    }
  }

  T* data_;
  line_split<Width, int> split_;
  index_t first_index_;
};

}  // namespace detail
}  // namespace cb
