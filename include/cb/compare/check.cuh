// Catching wrong results: poison before a run, and the worst error after it. This shares no kernel
// with what it checks.
#pragma once

#include <cb/core/operand/checked.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/core/runtime/scratch.cuh>
#include <cb/cpu/threads.cuh>
#include <cb/operand.cuh>
#include <cb/tile/thread.cuh>

#include <vector>

namespace CB_LOCAL cb {
namespace detail {

template <class F>
static __global__ void in_shares(F f, index_t n) {
  f(thread_in_grid(), grid_stride(n));
}

inline constexpr int share_blocks = 1024, share_threads = on_gpu ? 256 : 1,
                     share_count = share_blocks * share_threads;

/// Deals [0, n) into shares, calls `f(share, its indices)` for each, and waits.
template <class F>
void for_each_share(const context& ctx, index_t n, const F& f) {
  if constexpr (on_gpu) {
    detail::enqueue(ctx, {"in_shares"}, {share_blocks, share_threads}, in_shares, f, n);
    wait(ctx);
  } else {
    const index_t length = ceil_div(n, share_count);
    detail::parallel_for(share_count, [&](index_t share) {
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

/// How an operand differs from what it should be.
struct mismatch {
  double worst = 0;
  index_t worst_index = 0;  // row-major; the first of equals
  index_t count = 0;        // of elements outside the tolerance

  CB_HOST_DEVICE void add(const mismatch& other) {
    // NaN is asked about first, since under `-ffast-math` it may compare equal to anything.
    const bool is_nan = detail::is_nan(worst), other_is_nan = detail::is_nan(other.worst);
    const bool ties = is_nan || other_is_nan ? is_nan == other_is_nan : other.worst == worst;
    if (ties ? other.worst_index < worst_index : other_is_nan || (!is_nan && other.worst > worst)) {
      worst = other.worst;
      worst_index = other.worst_index;
    }
    count += other.count;
  }
};

CB_HOST_DEVICE inline bool is_within(double error, double tolerance) {
  return !detail::is_nan(error) && error <= tolerance;
}

template <class Errors>
struct find_mismatch {
  flat<Errors> errors;
  double tolerance;
  mismatch* of_share;

  __device__ void operator()(index_t share, stepping indices) const {
    mismatch found;
    for (const index_t i : indices) {
      const double error = errors[i];
      found.add({error, i, is_within(error, tolerance) ? 0 : 1});
    }
    of_share[share] = found;
  }
};

template <node_like Actual, node_like Expected>
mismatch compare_elements(const context& ctx, const Actual& actual, const Expected& expected,
                          double scale, double tolerance) {
  auto errors =
      detail::checked(ctx, detail::map_nodes(ctx.call, relative_error{scale}, actual, expected));
  const scratch<mismatch> on_device(ctx, share_count);
  detail::for_each_share(
      ctx, errors.size(),
      find_mismatch<decltype(errors)>{flat(errors), tolerance, on_device.data()});
  std::vector<mismatch> of_share(share_count);
  copy_bytes(ctx, of_share.data(), on_device.data(), share_count * sizeof(mismatch));
  wait_and_throw(ctx);
  mismatch all;
  for (const mismatch& share : of_share) all.add(share);
  return all;
}

/// With all the digits that tell it from its neighbours.
template <class T>
std::string exact_element_text(const T& x) {
  if constexpr (std::floating_point<single_t<T>>) {
    return detail::to_text(detail::convert<single_t<T>>(x));
  } else {
    std::ostringstream format;
    format.precision(std::numeric_limits<double>::max_digits10);
    return detail::element_text(x, format);
  }
}

/// Such as "3 of 8 elements are off; the worst, at (0, 5), is 1.5 but should be 1".
template <node_like Actual, node_like Expected>
std::string describe(const context& ctx, const mismatch& found, const Actual& actual,
                     const Expected& expected) {
  const auto shape = detail::common_shape(ctx.call, actual, expected);
  const auto at = unravel(shape)(found.worst_index);
  std::string text = detail::concatenate(found.count, " of ", shape.product(), " elements ",
                                         found.count == 1 ? "is" : "are", " off; the worst, at (");
  for (const index_t& i : at.values) text.append(&i == at.values ? "" : ", ").append(to_text(i));
  if constexpr (printable_element<value_t<Actual>> && printable_element<value_t<Expected>>) {
    const auto value_in = [&](const auto& x) {
      return detail::exact_element_text(
          detail::elements_at(ctx, detail::broadcast(ctx.call, x, shape), {at})[0][0]);
    };
    return text + "), is " + value_in(actual) + " but should be " + value_in(expected);
  } else {
    return text + "), differs";
  }
}

template <class Out>
struct spread_poison {
  flat<Out> out;

  __device__ void operator()(index_t /*share*/, stepping indices) const {
    using T = value_t<Out>;
    register_array<T, 1> poison;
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
/// \throws argument_error if the shapes don't broadcast.
///
/// ```cpp
/// assert(cb::max_error(y, x) == 2);
/// ```
template <operand_like Actual, operand_like Expected>
double max_error(const Actual& actual, const Expected& expected, double scale = 1) {
  return detail::compare_elements({.call = "max_error", .stream = {}}, detail::as_input(actual),
                                  detail::as_input(expected), scale, 0)
      .worst;
}

}  // namespace cb
