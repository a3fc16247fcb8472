// Combining a value into a place that other threads combine into too, on `cuda::atomic_ref`.
#pragma once

#include <cb/core/functor/combinators.cuh>
#include <cb/core/functor/named_reducers.cuh>
#include <cb/core/operand/register_array.cuh>

#include <cuda/atomic>

namespace cb::detail {

/// The operator that a reducer or wrapper boils down to, where that is known.
template <class Op>
struct underlying {
  using type = Op;
};
template <class Reducer>
  requires requires { typename Reducer::operator_type; }
struct underlying<combiner<Reducer>> : underlying<typename Reducer::operator_type> {};
template <class Init, class Op>
struct underlying<combiner<fold_reducer<Init, Op>>> : underlying<Op> {};

template <class Op>
struct underlying<commuting<Op>> : underlying<Op> {};

template <class Op, class Named>
concept boils_down_to = std::same_as<typename underlying<Op>::type, Named>;

/// A type that one compare-and-swap can replace.
template <class T>
concept word_sized = (sizeof(T) == 4 || sizeof(T) == 8) && alignof(T) == sizeof(T);

template <class Op, class T>
concept has_atomic_add = word_sized<T> && std::is_arithmetic_v<T> && boils_down_to<Op, plus>;

/// An operator that picks one of its operands. Most updates then change nothing, and so needn't
/// retry.
template <class Op>
concept picks_one = boils_down_to<Op, minimum> || boils_down_to<Op, maximum> ||
                    requires { requires Op::picks_one; };

/// Whether a great many threads can combine into one T without retrying for ever.
template <class Op, class T>
concept scales_atomically = has_atomic_add<Op, T> || (word_sized<T> && picks_one<Op>);

/// In global memory, the hardware's atomic addition of floats takes subnormal operands and results
/// as zero. With a term of at least 2^-100, any such operand is lost in rounding anyway, and no
/// such result can arise.
template <class T>
CB_HOST_DEVICE bool may_meet_subnormals(const T& term) {
  if constexpr (on_gpu && std::same_as<T, float>) {
    return fabsf(term) < 0x1p-100F;
  } else {
    return false;
  }
}

template <cuda::thread_scope Scope, word_sized T, class Op>
CB_HOST_DEVICE void atomic_combine(T& place, const T& value, const Op& op) {
  constexpr auto relaxed = cuda::std::memory_order_relaxed;
  if constexpr (has_atomic_add<Op, T>) {
    if (!detail::may_meet_subnormals(value))
      return static_cast<void>(cuda::atomic_ref<T, Scope>(place).fetch_add(value, relaxed));
  }
  if constexpr (!has_atomic_add<Op, T> || std::same_as<T, float>) {
    // Compared as bits, since NaN equals nothing. (`fetch_max` would drop NaN.)
    using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const cuda::atomic_ref<bits, Scope> cell(reinterpret_cast<bits&>(place));
    // In shared memory an update costs no more than a load, and `compute-sanitizer` takes only
    // updates for atomic.
    bits seen = Scope == cuda::thread_scope_block ? cell.fetch_or(0, relaxed) : cell.load(relaxed),
         wanted = 0;
    do {
      T current = value;
      memcpy(static_cast<void*>(&current), &seen, sizeof(T));
      const T next = detail::combined(op, current, value);
      memcpy(&wanted, &next, sizeof(T));
    } while (wanted != seen && !cell.compare_exchange_weak(seen, wanted, relaxed));
  }
}

/// Runs `f` while holding `lock`, which starts as 0. Since Volta, a spinning lane can't starve the
/// lane that holds the lock.
template <cuda::thread_scope Scope, class F>
CB_HOST_DEVICE void while_locked(unsigned& lock, F f) {
  const cuda::atomic_ref<unsigned, Scope> held(lock);
  while (held.exchange(1, cuda::std::memory_order_acquire) != 0) {
  }
  f();
  held.store(0, cuda::std::memory_order_release);
}

/// Combines values of any type: by atomics where they fit a word, else under a lock that the
/// place's address picks.
template <class T, class Op>
struct device_combiner {
  static constexpr index_t lock_count = word_sized<T> ? 0 : 1 << 14;
  Op op;
  unsigned* locks;  // `lock_count` zeros

  CB_HOST_DEVICE void operator()(T& place, const T& value) const {
    if constexpr (word_sized<T>) {
      detail::atomic_combine<cuda::thread_scope_device>(place, value, op);
    } else {
      const auto slot = reinterpret_cast<std::uintptr_t>(&place) / sizeof(T) % lock_count;
      detail::while_locked<cuda::thread_scope_device>(
          locks[slot], [&] { place = detail::combined(op, place, value); });
    }
  }
};

}  // namespace cb::detail
