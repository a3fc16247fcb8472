// `cub::DeviceSelect`.
#pragma once

#include <cb/algorithms/filter/algorithm.cuh>
#include <cb/core/operand/writer.cuh>
#include <cb/core/runtime/vendor.cuh>

#if CB_CUDA
#include <cub/device/device_select.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

struct is_chosen {
  template <class T>
  CB_HOST_DEVICE bool operator()(const candidate<T>& x) const {
    return x.is_chosen;
  }
};

/// Stores a candidate's value, or the count.
template <class Kept>
struct keeper {
  Kept kept;

  template <class T>
  CB_HOST_DEVICE void operator()(index_t i, const candidate<T>& x) const {
    kept.store(i, x.value);
  }
  CB_HOST_DEVICE void operator()(index_t /*only*/, index_t count) const { kept.store_count(count); }
};

}  // namespace detail

template <>
struct rung<algorithm::copy_if, tag::cub> {
#if CB_CUDA
  template <class X, class Kept>
  static void run(const context& ctx, const X& x, const Kept& kept) {
    using namespace detail;
    constexpr bool suits = std::is_default_constructible_v<value_t<X>>;
    ctx.supports(suits, "via::cub needs elements with a default constructor");
    if constexpr (suits) {
      detail::with_cub(ctx, [&](void* storage, std::size_t& bytes) {
        return cub::DeviceSelect::If(storage, bytes, x.begin(),
                                     detail::iterator_into<value_t<X>>(keeper<Kept>{kept}),
                                     detail::iterator_into<index_t>(keeper<Kept>{kept}), x.size(),
                                     is_chosen{}, cudaStream_t{ctx.stream});
      });
    }
  }
#endif
};

}  // namespace cb
