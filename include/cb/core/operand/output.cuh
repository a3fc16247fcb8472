// Outputs: writable views, and `zip` and `discard`, which take a compound value apart.
#pragma once

#include <cb/core/functor/indexed.cuh>
#include <cb/core/operand/map.cuh>

namespace cb {

/// The type of `discard`.
struct discard_t {};

/// An output that keeps nothing. It takes the shape of its neighbours.
inline constexpr discard_t discard;

namespace detail {

struct ignored {
  ignored() = default;
  template <class T>
  CB_HOST_DEVICE explicit ignored(const T& /*value*/) {}
};

/// The source behind `discard`.
struct sink {
  using value_type = ignored;
  struct reference {
    // NOLINTNEXTLINE(misc-unconventional-assign-operator): a proxy is assigned through, not to
    CB_HOST_DEVICE void operator=(ignored /*value*/) const {}
  };

  CB_HOST_DEVICE reference operator[](index_t /*offset*/) const { return {}; }
  CB_HOST_DEVICE sink operator+(index_t /*offset*/) const { return {}; }
};

template <std::size_t K, class T>
CB_HOST_DEVICE auto part_of(const indexed<T>& x) {
  static_assert(K < 2, "cb: an indexed has two parts, its value and its index");
  if constexpr (K == 0) {
    return x.value;
  } else {
    return x.index;
  }
}

template <std::size_t K, class Tuple>
CB_HOST_DEVICE auto part_of(const Tuple& x) {
  using cuda::std::get;
  return get<K>(x);
}

/// What a `zip` stores: one value for each of its outputs, converted from a tuple or an `indexed`.
template <class... Values>
struct parts {
  cuda::std::tuple<Values...> values;

  template <class Compound>
  CB_HOST_DEVICE explicit parts(const Compound& x)
      : parts(x, std::index_sequence_for<Values...>{}) {}

 private:
  template <class Compound, std::size_t... K>
  CB_HOST_DEVICE parts(const Compound& x, std::index_sequence<K...> /*all*/)
      : values(detail::convert<Values>(detail::part_of<K>(x))...) {}
};

template <std::size_t K>
struct part_of_parts {
  template <class... Values>
  CB_HOST_DEVICE auto operator()(const parts<Values...>& x) const {
    return cuda::std::get<K>(x.values);
  }
};

template <class... Children>
class zipped : public branch<zipped<Children...>, Children...> {
 public:
  using value_type = parts<value_t<Children>...>;
  static constexpr bool writable = true;

  CB_HOST_DEVICE explicit zipped(const Children&... children) : zipped::branch(children...) {}

  template <class At, class ValueOrArray>
  CB_HOST_DEVICE void store(const At& at, const ValueOrArray& x) const {
    store_each(at, x, std::index_sequence_for<Children...>{});
  }

  template <class... Others>
  CB_HOST_DEVICE static zipped<Others...> with_children(const Others&... others) {
    return zipped<Others...>(others...);
  }

 private:
  template <class At, class ValueOrArray, std::size_t... K>
  CB_HOST_DEVICE void store_each(const At& at, const ValueOrArray& x,
                                 std::index_sequence<K...> /*all*/) const {
    (cuda::std::get<K>(this->children()).store(at, share<K>(x)), ...);
  }

  template <std::size_t K>
  CB_HOST_DEVICE static auto share(const value_type& x) {
    return cuda::std::get<K>(x.values);
  }
  template <std::size_t K, int N>
  CB_HOST_DEVICE static auto share(const register_array<value_type, N>& x) {
    return detail::make_array<decltype(share<K>(x[0])), N>([&](int i) { return share<K>(x[i]); });
  }
};

template <class T>
concept is_discard = std::same_as<std::remove_cvref_t<T>, discard_t>;

template <class T>
concept writable_operand = operand_like<T> && node_t<T>::writable;

}  // namespace detail

/// Whatever an algorithm can write: an operand in memory that isn't const, a `zip`, or `discard`.
///
/// ```cpp
/// static_assert(cb::output_like<decltype(z)> && !cb::output_like<decltype(cb::iota(n))>);
/// ```
template <class T>
concept output_like = detail::is_discard<T> || detail::writable_operand<T>;

namespace detail {

/// The output as a node. `discard` has no shape of its own, and gets the one given.
template <output_like Out, int Rank>
auto as_output(Out&& out, const coords<Rank>& shape) {
  if constexpr (is_discard<Out>) {
    return leaf<sink, Rank>({}, shape, {});
  } else {
    return detail::as_node(std::forward<Out>(out));
  }
}

template <class First, class... Rest>
auto first_shape(First& first, Rest&... rest) {
  if constexpr (is_discard<First>) {
    return detail::first_shape(rest...);
  } else {
    return coords(detail::as_node(first).shape());
  }
}

/// `f`, with its result converted for an output. This hides from the host what `f` returns, so it
/// may be any lambda.
template <class Stored, class F>
struct storing {
  F f;

  template <class... Args>
  CB_HOST_DEVICE Stored operator()(const Args&... args) const {
    return detail::convert<Stored>(detail::call_functor(f, args...));
  }
};

/// `in`, of the type that `Out` stores.
template <class Out, node_like In>
auto converted_for(const In& in) {
  if constexpr (std::same_as<value_t<In>, value_t<Out>>) {
    return in;
  } else {
    return detail::apply_lazily(cast<value_t<Out>>{}, in);
  }
}

}  // namespace detail

/// An output that sends each part of a tuple, or of an `indexed`, to an output of its own.
/// \throws argument_error if their shapes differ.
///
/// ```cpp
/// thrust::device_vector<int> places(m);
/// a[2] = 5;
/// cb::reduce_axis(cb::view(a, m, k), 1, cb::zip(cb::discard, places), cb::argmax);
/// assert(places[0] == 2);
/// ```
template <output_like... Outs>
  requires(!detail::is_discard<Outs> || ...)
auto zip(Outs&&... outs) {
  const auto shape = detail::first_shape(outs...);
  const auto checked = [&](const auto& out) {
    static_assert(std::same_as<decltype(out.shape()), decltype(shape)&>,
                  "cb: zip needs outputs of one rank");
    detail::require(out.shape() == shape, "zip", "one output is ", shape, " but another is ",
                    out.shape());
    return out;
  };
  return detail::zipped<decltype(detail::as_output(outs, shape))...>(
      checked(detail::as_output(std::forward<Outs>(outs), shape))...);
}

}  // namespace cb
