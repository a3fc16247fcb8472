// Where the results go when each has its own number of elements, which may be none.
#pragma once

#include <cb/core/operand/state.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// The result of no elements, if the reducer has none: the output keeps what it holds.
struct left_alone {};

template <class Reducer>
concept averages = requires { requires Reducer::averages; };

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <class... Args, template <class...> class Template>
inline constexpr bool is_instance<Template<Args...>, Template> = true;

/// The types that a `zip` stores, or that a tuple has.
template <class Stored>
struct members {};
template <class First, class... Rest>
struct members<cuda::std::tuple<First, Rest...>> {
  using first = First;
  using rest = cuda::std::tuple<Rest...>;
};
template <class... Stored>
struct members<parts<Stored...>> : members<cuda::std::tuple<Stored...>> {};

/// What a reducer gives for no elements, as a `Stored`. Under `together`, each member has its own
/// answer, and they make a list.
template <class T, class Stored, class Reducer>
auto of_empty_group(const Reducer& reducer) {
  constexpr bool has_members = requires { typename members<Stored>::first; };
  if constexpr (has_members && is_instance<Reducer, last_reducer>) {
    auto only = detail::of_empty_group<T, typename members<Stored>::first>(reducer.reducer);
    return both<decltype(only), left_alone>{only, {}};
  } else if constexpr (has_members && is_instance<Reducer, joint_reducer>) {
    auto first = detail::of_empty_group<T, typename members<Stored>::first>(reducer.first);
    auto rest = detail::of_empty_group<T, typename members<Stored>::rest>(reducer.rest);
    return both<decltype(first), decltype(rest)>{first, rest};
  } else if constexpr (reduces_nothing<Reducer, T>) {
    return detail::convert<Stored>(reducer.template empty<T>());
  } else if constexpr (averages<Reducer> && integer<Stored>) {
    return Stored(0);  // converting NaN is undefined
  } else if constexpr (averages<Reducer>) {
    return detail::convert<Stored>(reducer_result_t<Reducer, T>(NAN));
  } else {
    return left_alone{};
  }
}

/// Stores those members of `value` that aren't `left_alone`, from the K-th of the output on.
template <std::size_t K = 0, class Out, class At, class Value>
CB_HOST_DEVICE void store_members(const Out& out, const At& at, const Value& value) {
  if constexpr (!is_instance<Value, both>) {
    if constexpr (!std::same_as<Value, left_alone>) out.store(at, value);
  } else {
    if constexpr (has_children<Out>) {
      detail::store_members(cuda::std::get<K>(out.children()), at, value.first);
    } else if constexpr (is_view<Out>) {
      auto* const member = &cuda::std::get<K>(out[at]);
      detail::store_members(leaf<std::decay_t<decltype(member)>, 1>(member, {1}, {1}), coords<1>{0},
                            value.first);
    }
    detail::store_members<K + 1>(out, at, value.rest);
  }
}

/// For reductions of T's. What lies past the output's end is dropped.
template <class T, class Reducer, class Out>
class optional_results {
 public:
  optional_results(const Reducer& reducer, const Out& out)
      : reducer_(reducer),
        out_(out),
        of_nothing_(detail::of_empty_group<T, value_t<Out>>(reducer)) {}

  CB_HOST_DEVICE const flat<Out>& out() const { return out_; }

  CB_HOST_DEVICE value_t<Out> finish(const reducer_state_t<Reducer, T>& total) const {
    return detail::convert<value_t<Out>>(reducer_.finish(total));
  }

  CB_HOST_DEVICE void store(index_t i, const running<reducer_state_t<Reducer, T>>& total) const {
    if (i >= out_.size()) return;
    if constexpr (std::same_as<nothing, value_t<Out>>) {
      out_.store(i, total.any() ? finish(total.total()) : of_nothing_);
    } else if (total.any()) {
      out_.store(i, finish(total.total()));
    } else {
      store_nothing(out_.place(i));
    }
  }

  CB_HOST_DEVICE void store_nothing(const coords<Out::rank>& at) const {
    detail::store_members(out_.node(), at, of_nothing_);
  }

 private:
  using nothing = decltype(detail::of_empty_group<T, value_t<Out>>(std::declval<const Reducer&>()));

  Reducer reducer_;
  flat<Out> out_;
  nothing of_nothing_;
};

}  // namespace detail
}  // namespace cb
