// What only the device can see is wrong with a scatter or a histogram: a key, or a count.
#pragma once

#include <cb/engine/each_index.cuh>
#include <cb/histogram/algorithm.cuh>
#include <cb/operand/index_limit.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A key of -1 means "no group".
struct has_group {
  template <class Key>
  CB_HOST_DEVICE bool operator()(const Key& key) const {
    return compares<relation::not_equal>{}(key, -1);
  }
};

/// The keys themselves, for `checked` to inspect.
struct key_below : identity {
  static constexpr bool inspects = true;
  index_t rows;

  template <class Key>
  CB_HOST_DEVICE bad_value inspect(const Key& key) const {
    return detail::bad_value_if(!detail::is_index_below(key, rows) && has_group{}(key), defect::key,
                                key, rows);
  }
};

template <class Keys>
struct read_keys {
  Keys keys;
  CB_HOST_DEVICE void operator()(index_t i) const { keys(i); }
};

/// For a scatter that has nothing to store, and so wouldn't read its keys.
template <class Keys>
void check_keys(const context& ctx, const Keys& keys, index_t rows) {
  auto all = detail::checked(ctx, detail::apply_lazily(key_below{{}, rows}, keys));
  if (keys.size() > 0)
    detail::each_index(ctx, "check_keys", keys.size(), read_keys<decltype(all)>{all});
}

/// Adds two counts, and reports a sum that doesn't fit their type.
struct add_counts {
  reporter report;

  template <class Count>
  CB_HOST_DEVICE Count operator()(Count a, Count b) const {
    constexpr index_t limit = largest_count<Count>;
    const index_t sum = static_cast<index_t>(a) + static_cast<index_t>(b);
    report(detail::bad_value_if(sum > limit, defect::count, sum, limit));
    return static_cast<Count>(sum);
  }
};

template <class Count>
struct add_to_counts {
  tensor_view<Count, 1> counts;
  const Count* more;
  add_counts add;
  CB_HOST_DEVICE void operator()(index_t bin) const { counts(bin) = add(counts(bin), more[bin]); }
};

/// Calls `count(x, counts)`. If x has so many samples that a count could overflow, it goes in
/// pieces that can't, and their counts are added up with care.
template <class X, class Count, class F>
void count_without_overflow(const context& ctx, const X& x, const tensor_view<Count, 1>& counts,
                            F count) {
  if (x.size() <= largest_count<Count>) return count(x, counts);
  const scratch<Count> of_piece(ctx, counts.size());
  bool is_first = true;
  detail::for_each_small_piece(
      [&](const X& piece) {
        if (std::exchange(is_first, false)) return count(piece, counts);
        count(piece, detail::row_major(of_piece.data(), counts.shape()));
        detail::each_index(ctx, "add_counts", counts.size(),
                           add_to_counts<Count>{counts, of_piece.data(), {reporter(ctx)}});
      },
      x);
}

}  // namespace detail
}  // namespace cb
