// Catching wrong results: poison before a run, and the worst error after it. This shares no kernel
// with what it checks.
#pragma once

#include <cb/operand.cuh>
#include <cb/runtime/launch.cuh>
#include <cb/runtime/parallel.cuh>
#include <cb/runtime/scratch.cuh>
#include <cb/simt/thread.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {

template <class F>
static __global__ void in_shares(F f, index_t n) {
  f(thread_in_grid(), grid_stride(n));
}

inline constexpr int share_blocks = 1024, share_threads = on_gpu ? 256 : 1,
                     shares = share_blocks * share_threads;

/// Deals [0, n) into shares, calls `f(share, its indices)` for each, and waits.
template <class F>
void for_each_share(const context& ctx, index_t n, const F& f) {
  if constexpr (on_gpu) {
    detail::enqueue(ctx, {"in_shares"}, {share_blocks, share_threads}, in_shares, f, n);
    wait(ctx);
  } else {
    const index_t length = ceil_div(n, shares);
    detail::parallel_for(shares, [&](index_t share) {
      f(share, stepping(share * length, lesser((share + 1) * length, n), 1));
    });
  }
}

/// Makes a NaN of any floating-point type, and for integers a pattern that no likely result has.
template <class T>
inline constexpr unsigned char poison_byte =
    std::integral<T> ? (std::same_as<T, bool> ? 1 : 0xa5) : 0xff;

template <class T>
CB_HOST_DEVICE bool is_poison(const T& x) {
  const auto* const bytes = reinterpret_cast<const unsigned char*>(&x);
  for (std::size_t i = 0; i < sizeof(T); ++i)
    if (bytes[i] != poison_byte<T>) return false;
  return true;
}

struct relative_error {
  double scale;

  template <class A, class B>
  CB_HOST_DEVICE double operator()(const A& actual, const B& expected) const {
    if constexpr (std::floating_point<single_t<A>> || std::floating_point<single_t<B>>) {
      const auto x = detail::convert<double>(actual), y = detail::convert<double>(expected);
      if (detail::is_nan(x) || detail::is_nan(y)) return NAN;
      return x == y ? 0 : absolute{}(x - y) / greater(absolute{}(y), scale);
    } else if constexpr (standard_complex<A> && standard_complex<B>) {
      const relative_error of{greater<double>(abs(expected), scale)};
      return maximum{}(of(actual.real(), expected.real()), of(actual.imag(), expected.imag()));
    } else if constexpr (integer<A> && integer<B>) {
      return detail::promoted_for<B>(actual) == detail::promoted_for<A>(expected) ? 0 : HUGE_VAL;
    } else {
      // Under `-ffast-math`, a struct of poisoned floats may equal anything.
      return actual == expected && (!std::same_as<A, B> ||
                                    detail::is_poison(actual) == detail::is_poison(expected))
                 ? 0
                 : HUGE_VAL;
    }
  }
};

template <class Errors>
struct find_worst {
  flat<Errors> errors;
  double* of_share;

  __device__ void operator()(index_t share, stepping indices) const {
    double worst = 0;
    for (const index_t i : indices) worst = maximum{}(worst, errors[i]);
    of_share[share] = worst;
  }
};

template <class Out>
struct spread_poison {
  flat<Out> out;

  __device__ void operator()(index_t /*share*/, stepping indices) const {
    using T = value_t<Out>;
    pack<T, 1> poison;
    memset(static_cast<void*>(&poison), poison_byte<T>, sizeof(T));
    for (const index_t i : indices) out.store(i, poison[0]);
  }
};

template <node_like Out>
void poison(const Out& out) {
  detail::for_each_share({.call = "race", .stream = {}}, out.size(), spread_poison<Out>{flat(out)});
}

}  // namespace detail

/// The largest |actual - expected| / max(|expected|, scale). It is NaN if any element is, and
/// infinite if elements that aren't floating-point differ at all. Of complex numbers it takes the
/// worse part.
template <operand_like Actual, operand_like Expected>
double max_error(const Actual& actual, const Expected& expected, double scale = 1) {
  using namespace detail;
  const context ctx{.call = "max_error", .stream = {}};
  auto errors = detail::map_nodes(ctx.call, relative_error{scale}, detail::as_input(actual),
                                  detail::as_input(expected));
  const scratch<double> on_device(ctx, shares);
  detail::for_each_share(ctx, errors.size(),
                         find_worst<decltype(errors)>{flat(errors), on_device.data()});
  std::vector<double> of_share(shares);
  copy_bytes(ctx, of_share.data(), on_device.data(), shares * sizeof(double));
  wait(ctx);
  double worst = 0;
  for (const double error : of_share) worst = maximum{}(worst, error);
  return worst;
}

}  // namespace cb
