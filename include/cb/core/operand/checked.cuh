// Checks of the indices that a call reads. A bad index matters only if its value is used, and a
// `where` further up the expression may drop it. So a value travels up as a `suspect`, along with
// what is wrong with it, and only the root of the expression reports.
#pragma once

#include <cb/core/functor/logic.cuh>
#include <cb/core/operand/suspect.cuh>
#include <cb/core/operand/take.cuh>
#include <cb/core/runtime/reporter.cuh>

namespace cb::detail {

/// A functor with a member `inspect`, which says what is wrong with its first argument.
template <class F>
concept inspects = requires { requires F::inspects; };

template <class Node>
inline constexpr bool needs_checks = false;

template <class F>
inline constexpr bool functor_needs_checks = inspects<F>;
template <class Node, bool Strict>
inline constexpr bool functor_needs_checks<gather<Node, Strict>> = Strict || needs_checks<Node>;

template <class F, class... Children>
inline constexpr bool needs_checks<expression<F, Children...>> =
    !reports<F> && (functor_needs_checks<F> || ... || needs_checks<Children>);

/// Of the bad values among F's arguments, the one that spoils its result. Usually any does.
template <class F>
struct spoiler {
  template <class... Args>
  CB_HOST_DEVICE static bad_value among(const Args&... args) {
    return detail::first_problem(args...);
  }
};

template <>
struct spoiler<choose> {
  template <class Mask, class A, class B>
  CB_HOST_DEVICE static bad_value among(const Mask& mask, const A& a, const B& b) {
    return detail::convert<bool>(detail::value_of(mask)) ? detail::first_problem(mask, a)
                                                         : detail::first_problem(mask, b);
  }
};

/// One good side that has the value `Decisive` settles the result.
template <bool Decisive>
struct logical_spoiler {
  template <class A, class B>
  CB_HOST_DEVICE static bad_value among(const A& a, const B& b) {
    const auto settles = [](const auto& x) {
      return !detail::first_problem(x) && detail::convert<bool>(detail::value_of(x)) == Decisive;
    };
    return settles(a) || settles(b) ? bad_value{} : detail::first_problem(a, b);
  }
};
template <>
struct spoiler<logical_and> : logical_spoiler<false> {};
template <>
struct spoiler<logical_or> : logical_spoiler<true> {};

/// F, for arguments that may be suspects. A `take` of suspects returns one itself.
template <class F>
struct on_suspects {
  F f;

  CB_HOST_DEVICE const auto& gathered_from() const
    requires is_gather<F>
  {
    return f.gathered_from();
  }

  template <class T>
  CB_HOST_DEVICE auto having_read(const T& element) const {
    return on_suspects<decltype(f.having_read(element))>{f.having_read(element)};
  }

  template <class... Args>
  CB_HOST_DEVICE suspect<plain_t<result_t<F, plain_t<Args>...>>> operator()(
      const Args&... args) const {
    const auto result = detail::call_functor(f, detail::value_of(args)...);
    return {detail::value_of(result),
            detail::first_problem(spoiler<F>::among(args...), inspect(args...), result)};
  }

 private:
  template <class First, class... Rest>
  CB_HOST_DEVICE bad_value inspect([[maybe_unused]] const First& first,
                                   const Rest&... /*rest*/) const {
    if constexpr (inspects<F>) {
      return f.inspect(detail::value_of(first));
    } else {
      return {};
    }
  }
};

/// x, with suspects for values if it needs checks.
template <node_like Node>
auto as_suspects(const Node& x) {
  if constexpr (needs_checks<Node>) {
    const auto f = [&] {
      if constexpr (applies_gather<Node>) {
        return x.functor().from(detail::as_suspects(x.functor().gathered));
      } else {
        return x.functor();
      }
    }();
    return [&]<std::size_t... K>(std::index_sequence<K...> /*all*/) {
      return detail::apply_lazily(on_suspects<std::decay_t<decltype(f)>>{f},
                                  detail::as_suspects(cuda::std::get<K>(x.children()))...);
    }(std::make_index_sequence<cuda::std::tuple_size_v<std::decay_t<decltype(x.children())>>>{});
  } else {
    return x;
  }
}

/// The root of a checked expression.
struct report_if_used {
  static constexpr bool reports = true;
  reporter report;

  template <class T>
  CB_HOST_DEVICE T operator()(const suspect<T>& x, bool is_used = true) const {
    if (x.problem && is_used) report(x.problem);
    return x.value;
  }
};

/// x, for a call's kernels to read. They then report its bad indices: everywhere, or only where an
/// operand `is_used` is true. An x that has no indices stays as it is.
template <node_like Node, node_like... IsUsed>
auto checked(const context& ctx, const Node& x, const IsUsed&... is_used) {
  if constexpr (needs_checks<Node>) {
    return detail::apply_lazily(report_if_used{reporter(ctx)}, detail::as_suspects(x), is_used...);
  } else {
    return x;
  }
}

}  // namespace cb::detail
