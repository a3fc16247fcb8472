#pragma once

#include <cb/algorithms/common/offsets.cuh>
#include <cb/algorithms/common/scan_results.cuh>
#include <cb/strategy.cuh>

namespace CB_LOCAL cb {
namespace algorithm {

/// `run(context, x, offsets, reducer, results)`: `results.store(s, total)` takes the `running`
/// total of each segment. `offsets[j]` lies within x, but may be less than the one before, in which
/// case the call throws. x may be empty, but there is a segment.
struct reduce_segments {};

/// The same arguments, with `results` as in `scan`. The output may be x.
struct scan_segments {};

/// `reduce_segments` for a matrix x, whose columns each go by themselves. There is a column, and
/// the output is a matrix too.
struct reduce_row_segments {};

/// `scan_segments` for such a matrix.
struct scan_row_segments {};

/// `run(context, keys, x, reducer, results)`, where neither is empty. For run r, `results` has
/// `store_key(r, key)` and `store(r, total)`, and at the end `*results.runs` takes their number.
struct reduce_by_key {};

}  // namespace algorithm

namespace detail {

/// Elements `first` to `last` of x, as a row whose indices start from 0.
template <class X>
struct segment_of {
  using value_type = value_t<X>;
  const X& x;
  index_t first, last;

  CB_HOST_DEVICE index_t size() const { return last - first; }
  CB_HOST_DEVICE value_type operator[](index_t i) const { return x(first + i); }
  template <int N>
  CB_HOST_DEVICE register_array<value_type, N> load(index_t i) const {
    return detail::make_array<value_type, N>([&](int e) { return (*this)[i + e]; });
  }
};

template <class Keys, class Results, class KeysOut>
struct run_results : Results {
  flat<KeysOut> keys_out;
  index_t* runs;

  CB_HOST_DEVICE static value_t<KeysOut> converted(const value_t<Keys>& key) {
    return detail::convert<value_t<KeysOut>>(key);
  }
  CB_HOST_DEVICE void store_key(index_t r, const value_t<Keys>& key) const {
    if (r < keys_out.size()) keys_out.store(r, converted(key));
  }
};

template <class Key>
CB_HOST_DEVICE bool same_key(const Key& a, const Key& b) {
  return detail::promoted(a) == detail::promoted(b);
}

/// Whether a run of equal keys starts at i. Their end counts as a start.
template <class Keys>
CB_HOST_DEVICE bool starts_run(const Keys& keys, index_t i) {
  return i == 0 || i == keys.size() || !detail::same_key<value_t<Keys>>(keys(i - 1), keys(i));
}

/// Reports a run from `first` that has an index over `largest_index`.
template <class Keys>
struct run_checker {
  Keys keys;
  index_t largest_index;
  reporter report;

  CB_HOST_DEVICE void operator()(index_t first) const {
    const index_t beyond = first + largest_index + 1;
    if (!detail::starts_run(keys, first) ||
        !detail::same_key<value_t<Keys>>(keys(first), keys(beyond)))
      return;
    index_t last = first;
    while (last < beyond && !detail::starts_run(keys, last + 1)) ++last;
    report(detail::bad_value_if(last == beyond, defect::long_line, last - first, largest_index));
  }
};

}  // namespace detail
}  // namespace cb
