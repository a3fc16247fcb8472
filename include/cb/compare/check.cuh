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
    enqueue(ctx, {share_blocks, share_threads}, in_shares, f, n);
    wait(ctx);
  } else {
    const index_t length = ceil_div(n, shares);
    parallel_for(shares, [&](index_t share) {
      f(share, stepping(share * length, lesser((share + 1) * length, n), 1));
    });
  }
}

struct relative_error {
  double scale;

  template <class A, class B>
  CB_HOST_DEVICE double operator()(const A& actual, const B& expected) const {
    if constexpr (std::floating_point<single_t<A>> || std::floating_point<single_t<B>>) {
      const auto x = convert<double>(actual), y = convert<double>(expected);
      return x == y ? 0 : absolute{}(x - y) / greater(absolute{}(y), scale);
    } else {
      return actual == expected ? 0 : HUGE_VAL;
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

  /// NaN, for any floating-point type; for integers, a pattern that no likely result has.
  __device__ void operator()(index_t /*share*/, stepping indices) const {
    using T = value_t<Out>;
    pack<T, 1> poison;
    memset(static_cast<void*>(&poison),
           std::integral<T> ? (std::same_as<T, bool> ? 1 : 0xa5) : 0xff, sizeof(T));
    for (const index_t i : indices) out.store(i, poison[0]);
  }
};

template <node_like Out>
void poison(const Out& out) {
  for_each_share({.call = "race", .stream = {}}, out.size(), spread_poison<Out>{flat(out)});
}

}  // namespace detail

/// The largest |actual - expected| / max(|expected|, scale). It is NaN if any element is, and
/// infinite if elements that aren't floating-point differ at all.
template <operand_like Actual, operand_like Expected>
double max_error(const Actual& actual, const Expected& expected, double scale = 1) {
  using namespace detail;
  const context ctx{.call = "max_error", .stream = {}};
  auto errors = map_nodes(ctx.call, relative_error{scale}, as_input(actual), as_input(expected));
  const scratch<double> on_device(ctx, shares);
  for_each_share(ctx, errors.size(), find_worst<decltype(errors)>{flat(errors), on_device.data()});
  std::vector<double> of_share(shares);
  copy_bytes(ctx, of_share.data(), on_device.data(), shares * sizeof(double));
  wait(ctx);
  double worst = 0;
  for (const double error : of_share) worst = maximum{}(worst, error);
  return worst;
}

}  // namespace cb
