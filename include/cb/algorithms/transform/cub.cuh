// `cub::DeviceTransform`. Given bare pointers, it stages them with TMA.
#pragma once

#include <cb/algorithms/common/copy/vendor.cuh>
#include <cb/algorithms/transform/algorithm.cuh>

#if CB_CUDA
#include <cub/device/device_transform.cuh>
#endif

namespace CB_LOCAL cb {

template <>
struct rung<algorithm::transform, tag::cub> {
#if CB_CUDA
  template <class In, class Out>
  static void run(const context& ctx, const In& in, const Out& out) {
    using namespace detail;
    const auto call_cub = [&](const auto& inputs, const auto& output, const auto& f) {
      forget_last_error();
      check(
          cub::DeviceTransform::Transform(inputs, output, out.size(), f, cudaStream_t{ctx.stream}),
          ctx.call);
    };
    if constexpr (array_arguments<In> > 0 && is_view<Out>) {
      if (detail::are_plain_arrays(in, out))
        return call_cub(pointers(in.children(), std::make_index_sequence<array_arguments<In>>{}),
                        out.data(), detail::vendor_functor(in));
    }
    call_cub(in.begin(), detail::output_iterator<value_t<In>>(out, identity{}), identity{});
  }

 private:
  template <class Views, std::size_t... K>
  static auto pointers(const Views& views, std::index_sequence<K...> /*all*/) {
    return cuda::std::make_tuple(cuda::std::get<K>(views).data()...);
  }
#endif
};

}  // namespace cb
