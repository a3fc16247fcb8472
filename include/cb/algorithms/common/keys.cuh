// Keys that say which row of an output each value goes to, and their checks.
#pragma once

#include <cb/algorithms/common/each_index.cuh>
#include <cb/core/operand/checked.cuh>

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

/// The key of each of the values, whose first axis the keys run along.
template <class Keys, int Rank>
auto keys_for(const Keys& keys, const coords<Rank>& values, index_t rows) {
  reindexing<Rank> repeated{.shape = values};
  std::ranges::fill(repeated.walks.values, repeated.nowhere);
  repeated.walks[0] = 0;
  return detail::apply_lazily(key_below{{}, rows}, keys.through(repeated));
}

}  // namespace detail
}  // namespace cb
