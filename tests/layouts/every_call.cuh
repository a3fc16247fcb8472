// The property test: every call, by every strategy, on elements of one type in any layout, gives
// what plain loops give, and touches nothing else. Each size of element has a file of its own, so
// that they compile side by side.
#pragma once

#include <cb/cb.cuh>
#include <cb/cublas.cuh>

#include "../support/any_layout.cuh"

namespace testing {

/// Elements in an operand. The emulator is slow.
inline constexpr index_t most_elements = cb::on_gpu ? 100000 : 1500;

template <class T>
using sum_of = cb::detail::widened_t<T>;

/// The plain sum of `element(i)` for i from `first` to `last`.
template <class T, class Element>
T total_of(index_t first, index_t last, Element element) {
  sum_of<T> total{};
  for (index_t i = first; i < last; ++i) total = total + convert<sum_of<T>>(element(i));
  return convert<T>(total);
}

template <class T>
auto line_through(const cb::tensor_view<T, 2>& x, coords<2> at, int axis) {
  return [=](index_t i) { return x[at.with(axis, i)]; };
}

struct add_total {
  template <class T, class Total>
  __host__ __device__ T operator()(const T& x, const Total& total) const {
    return convert<T>(convert<Total>(x) + total);
  }
};

template <class T>
void check_copies() {
  for_each_trial("add", cb::transform_strategies, [](auto via, trial& t) {
    const coords<2> shape = t.matrix(most_elements);
    const auto x = t.input<T>(shape), y = t.input<T>(shape), out = t.output<T>(shape);
    cb::add(via, x.device, y.device, out.device);
    for_each_point(shape,
                   [&](auto at) { out.host[at] = convert<T>(cb::plus{}(x.host[at], y.host[at])); });
    return out.matches();
  });
  for_each_trial("take", cb::transform_strategies, [](auto via, trial& t) {
    const coords<2> shape = t.matrix(most_elements);
    const auto axis = static_cast<int>(t.roll(0, 1));
    const auto x = t.input<T>(shape);
    const auto places =
        t.input<int>(coords<1>{t.extent(shape[axis])}, [&] { return t.roll(0, shape[axis] - 1); });
    const auto out = t.output<T>(shape.with(axis, places.host.size()));
    cb::copy(via, cb::take(x.device, axis, places.device), out.device);
    for_each_point(out.host.shape(),
                   [&](auto at) { out.host[at] = x.host[at.with(axis, places.host(at[axis]))]; });
    return out.matches();
  });
  for_each_trial("scatter", cb::scatter_strategies, [](auto via, trial& t) {
    const coords<2> shape = t.matrix(most_elements);
    const auto x = t.input<T>(shape), out = t.output<T>(shape.with(0, 2 * shape[0]));
    // No two are equal, since either might win.
    const mirrored<int> places(dense(shape[0]), [&, next = 2 * shape[0]]() mutable {
      return t.one_in(5) ? -1 : next -= t.roll(1, 2);
    });
    cb::scatter(via, x.device, places.device, out.device);
    for_each_point(shape, [&](auto at) {
      if (const int row = places.host(at[0]); row >= 0) out.host(row, at[1]) = x.host[at];
    });
    return out.matches();
  });
  for_each_trial("transpose", cb::transpose_strategies, [](auto via, trial& t) {
    const coords<2> shape = t.matrix(most_elements);
    const auto x = t.input<T>(shape), out = t.output<T>(coords<2>{shape[1], shape[0]});
    cb::transpose(via, x.device, out.device);
    for_each_point(shape, [&](auto at) { out.host(at[1], at[0]) = x.host[at]; });
    return out.matches();
  });
  for_each_trial("transpose_in_place", cb::transpose_in_place_strategies, [](auto via, trial& t) {
    const index_t side = t.extent(cb::on_gpu ? 300 : 70);
    const auto x = t.output<T>(coords<2>{side, side});
    cb::transpose_in_place(via, x.device);
    for_each_point(x.host.shape(), [&](auto at) {
      if (at[0] < at[1]) std::swap(x.host[at], x.host(at[1], at[0]));
    });
    return x.matches();
  });
}

template <class T>
void check_reductions() {
  for_each_trial("reduce_into", cb::reduce_strategies, [](auto via, trial& t) {
    const auto x = t.input<T>(t.matrix(most_elements));
    const auto out = t.output<T>(coords<1>{1});
    cb::reduce_into(via, x.device, out.device, cb::sum);
    const index_t width = x.host.extent(1);
    out.host(0) =
        total_of<T>(0, x.host.size(), [&](index_t i) { return x.host(i / width, i % width); });
    return out.matches();
  });
  for_each_trial("reduce_axis", cb::reduce_axis_strategies, [](auto via, trial& t) {
    const coords<2> shape = t.matrix(most_elements);
    const auto axis = static_cast<int>(t.roll(0, 1));
    const auto x = t.input<T>(shape), out = t.output<T>(shape.with(axis, 1));
    cb::reduce_axis(via, x.device, axis, out.device, cb::sum);
    for_each_point(out.host.shape(), [&](auto at) {
      out.host[at] = total_of<T>(0, shape[axis], line_through(x.host, at, axis));
    });
    return out.matches();
  });
  for_each_trial("reduce_transform", cb::reduce_transform_strategies, [](auto via, trial& t) {
    const coords<2> shape = t.matrix(most_elements);
    const auto axis = static_cast<int>(t.roll(0, 1));
    const auto x = t.input<T>(shape), out = t.output<T>(shape);
    cb::reduce_transform(via, x.device, axis, cb::sum, out.device, add_total{});
    for_each_point(shape.with(axis, 1), [&](auto start) {
      const auto total = total_of<sum_of<T>>(0, shape[axis], line_through(x.host, start, axis));
      for (auto at = start; at[axis] < shape[axis]; ++at[axis])
        out.host[at] = add_total{}(x.host[at], total);
    });
    return out.matches();
  });
  for_each_trial("scatter_reduce", cb::scatter_reduce_strategies, [](auto via, trial& t) {
    const coords<2> shape = t.matrix(most_elements);
    const index_t rows = t.extent(t.one_in(2) ? 8 : 4 * shape[0]), common = t.roll(0, rows - 1);
    const bool is_skewed = t.one_in(2);
    const auto x = t.input<T>(shape), out = t.output<T>(shape.with(0, rows));
    const auto keys = t.input<int>(coords<1>{shape[0]}, [&] {
      return is_skewed && !t.one_in(4) ? common : t.roll(-1, rows - 1);
    });
    cb::scatter_reduce(via, x.device, keys.device, out.device, cb::sum);
    const mirrored<sum_of<T>, 2> sums({out.host.shape()}, [] { return sum_of<T>{}; });
    for_each_point(shape, [&](auto at) {
      if (const int key = keys.host(at[0]); key >= 0)
        sums.host(key, at[1]) = sums.host(key, at[1]) + convert<sum_of<T>>(x.host[at]);
    });
    for_each_point(out.host.shape(), [&](auto at) { out.host[at] = convert<T>(sums.host[at]); });
    return out.matches();
  });
}

/// Stores the running sums of `from(i)` in `to(i)`, for i from `first` to `last`.
template <class T, class From, class To>
void scan_plainly(index_t first, index_t last, From from, To to) {
  sum_of<T> total{};
  for (index_t i = first; i < last; ++i) {
    total = total + convert<sum_of<T>>(from(i));
    to(i) = convert<T>(total);
  }
}

template <class T>
void check_scans() {
  for_each_trial("scan", cb::scan_strategies, [](auto via, trial& t) {
    const coords<2> shape = t.matrix(most_elements);
    const auto x = t.input<T>(shape), out = t.output<T>(shape);
    cb::scan(via, x.device, out.device, cb::sum);
    scan_plainly<T>(
        0, shape.product(), [&](index_t i) { return x.host(i / shape[1], i % shape[1]); },
        [&](index_t i) -> T& { return out.host(i / shape[1], i % shape[1]); });
    return out.matches();
  });
  for_each_trial("scan_axis", cb::scan_axis_strategies, [](auto via, trial& t) {
    const coords<2> shape = t.matrix(most_elements);
    const auto axis = static_cast<int>(t.roll(0, 1));
    const auto x = t.input<T>(shape), out = t.output<T>(shape);
    cb::scan_axis(via, x.device, axis, out.device, cb::sum);
    for_each_point(shape.with(axis, 1), [&](auto at) {
      scan_plainly<T>(0, shape[axis], line_through(x.host, at, axis),
                      [&](index_t i) -> T& { return out.host[at.with(axis, i)]; });
    });
    return out.matches();
  });
}

/// Offsets that never fall, and needn't cover all n elements.
inline mirrored<int> any_offsets(trial& t, index_t n) {
  const index_t segments = t.extent(n);
  index_t next = 0;
  return t.input<int>(coords<1>{segments + 1},
                      [&] { return next = std::min(next + t.roll(0, 2 * n / segments + 1), n); });
}

template <class T>
void check_segments() {
  for_each_trial("reduce_segments", cb::reduce_segments_strategies, [](auto via, trial& t) {
    const auto x = t.input<T>(coords<1>{t.extent(most_elements)});
    const auto offsets = any_offsets(t, x.host.size());
    const auto out = t.output<T>(coords<1>{offsets.host.size() - 1});
    cb::reduce_segments(via, x.device, offsets.device, out.device, cb::sum);
    for (index_t s = 0; s < out.host.size(); ++s)
      out.host(s) = total_of<T>(offsets.host(s), offsets.host(s + 1), x.host);
    return out.matches();
  });
  for_each_trial("reduce_segments of rows", cb::reduce_segments_strategies, [](auto via, trial& t) {
    const auto x = t.input<T>(t.matrix(most_elements));
    const auto offsets = any_offsets(t, x.host.extent(0));
    const auto out = t.output<T>(x.host.shape().with(0, offsets.host.size() - 1));
    cb::reduce_segments(via, x.device, offsets.device, out.device, cb::sum);
    for_each_point(out.host.shape(), [&](auto at) {
      out.host[at] =
          total_of<T>(offsets.host(at[0]), offsets.host(at[0] + 1), line_through(x.host, at, 0));
    });
    return out.matches();
  });
  for_each_trial("scan_segments", cb::scan_segments_strategies, [](auto via, trial& t) {
    const auto x = t.input<T>(coords<1>{t.extent(most_elements)}),
               out = t.output<T>(x.host.shape());
    const auto offsets = any_offsets(t, x.host.size());
    cb::scan_segments(via, x.device, offsets.device, out.device, cb::sum);
    for (index_t s = 0; s + 1 < offsets.host.size(); ++s)
      scan_plainly<T>(offsets.host(s), offsets.host(s + 1), x.host, out.host);
    return out.matches();
  });
  for_each_trial("reduce_by_key", cb::reduce_by_key_strategies, [](auto via, trial& t) {
    const coords<1> shape{t.extent(most_elements)};
    const auto x = t.input<T>(shape);
    const auto keys = t.input<int>(shape, [&, key = 0, length = t.extent(500)]() mutable {
      return key += t.one_in(length) ? 1 : 0;
    });
    const auto keys_out = t.output<int>(shape);
    const auto out = t.output<T>(shape);
    const index_t runs =
        cb::reduce_by_key(via, keys.device, x.device, keys_out.device, out.device, cb::sum);
    index_t run = 0;
    for (index_t first = 0, last = 0; first < shape[0]; first = last, ++run) {
      while (last < shape[0] && keys.host(last) == keys.host(first)) ++last;
      keys_out.host(run) = keys.host(first);
      out.host(run) = total_of<T>(first, last, x.host);
    }
    return runs == run && keys_out.matches() && out.matches();
  });
}

template <class T>
void check_selections() {
  for_each_trial("copy_if", cb::copy_if_strategies, [](auto via, trial& t) {
    const coords<2> shape = t.matrix(most_elements);
    const auto x = t.input<T>(shape);
    const auto mask = t.input<bool>(shape, [&] { return t.one_in(3); });
    const auto out = t.output<T>(coords<1>{shape.product()});
    const index_t count = cb::copy_if(via, x.device, mask.device, out.device);
    index_t kept = 0;
    for_each_point(shape, [&](auto at) {
      if (mask.host[at]) out.host(kept++) = x.host[at];
    });
    return count == kept && out.matches();
  });
  if constexpr (cb::detail::number<T>) {
    for_each_trial("top_k", cb::top_k_strategies, [](auto via, trial& t) {
      const coords<2> shape = t.matrix(most_elements / 4);
      const auto axis = static_cast<int>(t.roll(0, 1));
      const coords<2> best = shape.with(axis, t.roll(1, std::min<index_t>(shape[axis], 9)));
      const auto x = t.input<T>(shape), values = t.output<T>(best);
      const auto places = t.output<int>(best);
      cb::top_k(via, x.device, axis, values.device, places.device);
      for_each_point(shape.with(axis, 1), [&](auto at) {
        const auto line = line_through(x.host, at, axis);
        std::vector<int> order(shape[axis]);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](int i) { return -convert<double>(line(i)); });
        for (; at[axis] < best[axis]; ++at[axis])
          values.host[at] = line(places.host[at] = order[at[axis]]);
      });
      return values.matches() && places.matches();
    });
    for_each_trial("histogram", cb::histogram_strategies, [](auto via, trial& t) {
      const auto x = t.input<T>(t.matrix(most_elements));
      const auto counts = t.output<int>(coords<1>{4});
      cb::histogram(via, x.device, counts.device, 0, 8);
      for (index_t bin = 0; bin < 4; ++bin) counts.host(bin) = 0;
      for_each_point(x.host.shape(), [&](auto at) { ++counts.host(convert<int>(x.host[at]) / 2); });
      return counts.matches();
    });
  }
}

/// `Sum` is what the product's elements are stored as.
template <class T, class Sum>
void check_products() {
  const auto with_factors = [](trial& t, const auto& check) {
    constexpr index_t side = cb::on_gpu ? 130 : 36;
    const index_t batches = t.pick({1, 1, 2}), m = t.extent(side), n = t.extent(side),
                  k = t.extent(side);
    const auto a = t.input<T>(coords<3>{batches, m, k}), b = t.input<T>(coords<3>{batches, k, n});
    return check(a.device, b.device, coords<3>{batches, m, n}, [&](const coords<3>& at) {
      return total_of<Sum>(0, k, [&](index_t l) {
        return convert<Sum>(a.host(at[0], at[1], l)) * convert<Sum>(b.host(at[0], l, at[2]));
      });
    });
  };
  for_each_trial("matmul", cb::matmul_strategies, [&](auto via, trial& t) {
    return with_factors(t, [&](auto a, auto b, const coords<3>& shape, const auto& element) {
      const auto c = t.output<Sum>(shape);
      cb::matmul(via, a, b, c.device);
      for_each_point(shape, [&](auto at) { c.host[at] = element(at); });
      return c.matches();
    });
  });
  // These reach every kernel that reduces as it goes. The others run `matmul`'s kernels.
  constexpr std::tuple fused{cb::via::register_tiled, cb::via::best};
  for_each_trial("matmul_reduce", fused, [&](auto via, trial& t) {
    return with_factors(t, [&](auto a, auto b, const coords<3>& shape, const auto& element) {
      const auto out = t.output<Sum>(shape.with(2, 1));
      cb::matmul_reduce(via, a, b, out.device, cb::sum);
      for_each_point(out.host.shape(), [&](auto at) {
        out.host[at] =
            total_of<Sum>(0, shape[2], [&](index_t j) { return element(at.with(2, j)); });
      });
      return out.matches();
    });
  });
}

template <class T, class Sum = T>
void check_every_call() {
  check_copies<T>();
  check_reductions<T>();
  check_scans<T>();
  check_segments<T>();
  check_selections<T>();
  check_products<T, Sum>();
}

}  // namespace testing
