// Loading a pack that may start anywhere. Neighbouring threads are then a pack apart, so each load
// of a warp touches several cache lines, and the fewer loads the better.
#pragma once

#include <cb/operand/expression.cuh>

namespace cb::detail {

/// Eight 16-bit elements have three aligned pairs among them, wherever they start:
///
///   even   |0 1|2 3|4 5|6 7|
///   odd    |. 0|1 2|3 4|5 6|7 .|
template <class T>
__device__ pack<T, 8> load_by_pairs(const T* from) {
  const bool is_odd = reinterpret_cast<std::uintptr_t>(from) % 4 != 0;
  const auto* const singles = reinterpret_cast<const aligned_word<2>*>(from);
  const auto* const whole = reinterpret_cast<const aligned_word<4>*>(from + (is_odd ? 1 : 0));
  const std::uint32_t lone = singles[is_odd ? 0 : 6].parts[0], last = singles[7].parts[0];
  const std::uint32_t parts[] = {lone << 16, whole[0].parts[0], whole[1].parts[0],
                                 whole[2].parts[0], is_odd ? last : lone | last << 16};
  const auto pairs = detail::make_pack<std::uint32_t, 4>([&](int p) {
    return static_cast<std::uint32_t>((std::uint64_t{parts[p + 1]} << 32 | parts[p]) >>
                                      (is_odd ? 16 : 32));
  });
  pack<T, 8> values;
  memcpy(static_cast<void*>(&values), &pairs, sizeof(values));
  return values;
}

/// The N elements from i of a row with unit strides.
template <int N, class Row>
__device__ pack<value_t<Row>, N> load_unaligned(const Row& x, int i) {
  using T = value_t<Row>;
  if constexpr (has_children<Row>) {
    return cuda::std::apply(
        [&](const auto&... child) {
          return x.template on_packs<N>(detail::load_unaligned<N>(child, i)...);
        },
        x.children());
  } else if constexpr (is_view<Row> && N == 8 && sizeof(T) == 2 && alignof(T) == 2) {
    return detail::load_by_pairs(x.data() + i);
  } else {
    return detail::make_pack<T, N>([&](int e) -> T { return x(i + e); });
  }
}

}  // namespace cb::detail
