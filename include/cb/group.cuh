// Distinct keys, and a reduction for each, in whatever order they come. Each call takes an optional
// strategy first, which says how the keys are sorted.
#pragma once

#include <cb/core/runtime/hide_macros.cuh>

#include <cb/algorithms/sort/key_facts.cuh>
#include <cb/segments.cuh>
#include <cb/sort.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// A key that equals those that a sort can't tell from it, as one NaN does another.
template <class Key>
struct sorted_key {
  Key key;

  template <class Stored>
  CB_HOST_DEVICE explicit operator Stored() const {
    return detail::convert<Stored>(key);
  }
  CB_HOST_DEVICE friend bool operator==(const sorted_key& a, const sorted_key& b) {
    return !natural_order<false>{}(a.key, b.key) && !natural_order<false>{}(b.key, a.key);
  }
};

template <class Key>
auto as_sorted_keys(const Key* keys, index_t count) {
  using compared = std::conditional_t<integer<Key>, Key, sorted_key<Key>>;
  return detail::row_major(reinterpret_cast<const compared*>(keys), coords<1>{count});
}

template <class X>
struct element_at {
  flat<X> x;
  CB_HOST_DEVICE value_t<X> operator()(index_t i) const { return x[i]; }
};

/// In row-major order.
template <class X>
auto as_row_major_line(const context& ctx, const X& x) {
  if constexpr (X::rank == 1) {
    return x;
  } else {
    auto all = detail::checked(ctx, x.through(detail::plan_row_major(x)));
    return cb::generate(element_at<decltype(all)>{flat(all)}, x.size());
  }
}

struct unique_call {
  CB_USAGE("cb::unique: write unique([via,] x, out), for elements that have a <")

  template <strategy_like S, operand_like X>
    requires optional_order<element_t<X>, element_t<X>>
  static index_t run(const S& via, X& input, output_like auto& output) {
    const char* const call = "unique";
    const auto given = detail::as_input(input);
    const auto out = detail::output_row(output, 0);
    detail::check_overlap(call, in_place::allowed, out, given);
    return detail::await_value<index_t>(via.make_context(call), [&](const context& ctx,
                                                                    index_t* count) {
      *count = 0;
      if (given.size() == 0) return;
      const auto x = detail::as_row_major_line(ctx, given);
      const scratch<element_t<X>> memory(ctx, x.size());
      const auto nothing = detail::as_output(discard, x.shape());
      detail::sort_pairs(via, ctx, x, nothing, detail::row_major(memory.data(), x.shape()), nothing,
                         order_from(), detail::bits_to_sort<S>(ctx, x));
      detail::reduce_runs(best_beside<S>{}, ctx, detail::as_sorted_keys(memory.data(), x.size()),
                          detail::repeated(true, x.shape()), out, detail::output_row(discard, 0),
                          cb::any, *count);
    });
  }
};

struct group_by_call {
  CB_USAGE(
      "cb::group_by: write group_by([via,] keys, x, keys_out, out, reducer), for keys that have a "
      "<, with a reducer, such as cb::sum or cb::fold(init, op)")

  template <strategy_like S, operand_like Keys, operand_like X, reducer_like<element_t<X>> Reducer>
    requires optional_order<element_t<Keys>, element_t<Keys>>
  static index_t run(const S& via, Keys& given_keys, X& input, output_like auto& keys_output,
                     output_like auto& output, const Reducer& reducer) {
    const char* const call = "group_by";
    const auto keys = detail::as_input(given_keys);
    const auto x = detail::as_input(input);
    static_assert(keys.rank == 1 && x.rank == 1, "cb::group_by: keys and x must have rank 1");
    require(keys.size() == x.size(), call, "keys is ", keys.shape(), " but x is ", x.shape());
    const auto keys_out = detail::output_row(keys_output, 0);
    const auto out = detail::output_row(output, 0);
    detail::check_overlap(call, in_place::allowed, keys_out, keys, x);
    detail::check_overlap(call, in_place::allowed, out, keys, x);
    detail::check_overlap(call, in_place::forbidden, out, keys_out);
    return detail::await_value<index_t>(
        via.make_context(call), [&](const context& ctx, index_t* count) {
          *count = 0;
          if (x.size() == 0) return;
          const scratch<element_t<Keys>> sorted_keys(ctx, x.size());
          const scratch<element_t<X>> memory(ctx, x.size());
          const auto values = detail::row_major(memory.data(), x.shape());
          detail::sort_pairs(via, ctx, keys, x, detail::row_major(sorted_keys.data(), x.shape()),
                             values, order_from(), detail::bits_to_sort<S>(ctx, keys));
          detail::reduce_runs(best_beside<S>{}, ctx,
                              detail::as_sorted_keys(sorted_keys.data(), x.size()),
                              detail::as_input(values), keys_out, out, reducer, *count);
        });
  }
};

}  // namespace detail

/// `unique([via,] x, out)` stores the distinct elements of x in rising order, as far as the row
/// `out` has room, and returns how many there are. All NaNs are one, and so are the two zeros: the
/// first stands for the rest. x may have any rank, and `out` may be `x`.
/// \throws argument_error if they overlap in another way.
///
/// ```cpp
/// assert(cb::unique(5 - cb::iota(n) % 3, z) == 3);
/// assert(z[0] == 3 && z[2] == 5);
/// ```
inline constexpr detail::front_door<detail::unique_call> unique;

/// `group_by([via,] keys, x, keys_out, out, reducer)` stores the distinct keys as `unique` does,
/// and for each the reduction of its values, in their order in x. It returns how many there are.
/// Indices run within the group. All operands have rank 1, and an output may be an input.
/// \throws argument_error if `keys` and `x` differ in size, or operands overlap in another way.
///
/// ```cpp
/// assert(cb::group_by(cb::iota(n) % 2, cb::iota(n), cb::discard, z, cb::min) == 2);
/// assert(z[0] == 0 && z[1] == 1);
/// ```
inline constexpr detail::front_door<detail::group_by_call> group_by;

}  // namespace cb

#include <cb/core/runtime/restore_macros.cuh>
