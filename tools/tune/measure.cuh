// Times many plans of a product on this GPU.
#pragma once

#include <cb/matmul.cuh>

#include "../../benchmarks/workloads/data.cuh"
#include "../../benchmarks/workloads/families.cuh"
#include "../../benchmarks/workloads/product_forms.cuh"
#include "timing.cuh"

namespace bench {

/// Runs products back to back, as a program would, each on operands that aren't in the cache.
template <class T>
class CB_LOCAL product_timer {
 public:
  template <class Via>
  double nanoseconds(const Via& via, const survey_case& size) {
    const int calls = double(size.batches * size.m * size.n) * double(size.k) < 0x1p36 ? 6 : 2;
    const auto multiply = [&](cb::stream_view stream) {
      for (int call = 0; call < calls; ++call) {
        const auto a = next(0, size.batches, size.m, size.k, size.a_by_columns),
                   b = next(1, size.batches, size.k, size.n, size.nt),
                   c = next(2, size.batches, size.m, size.n, size.c_by_columns);
        if constexpr (cb::detail::standard_complex<T>) {
          cb::matmul(via.on(stream), a, b, c);
        } else {
          multiply_in_form(size.form, via.on(stream), a, b, c,
                           size.form == product_form::residual
                               ? next(1, size.batches, size.m, size.n, size.c_by_columns)
                               : first_of(1));
        }
      }
    };
    constexpr double head_start = 4e-4;
    return 1e9 *
           std::min(watch_.on_device(multiply, head_start),
                    watch_.on_device(multiply, head_start)) /
           calls;
  }

 private:
  cb::tensor_view<T, 3> next(int pool, index_t batches, index_t rows, index_t columns,
                             bool by_columns) {
    const index_t count = cb::detail::round_up(batches * rows * columns, 1024);
    if (used_[pool] + count > pool_size) used_[pool] = 0;
    T* const first = pools_[pool].all.data() + std::exchange(used_[pool], used_[pool] + count);
    return by_columns ? cb::transposed(cb::view(first, batches, columns, rows))
                      : cb::view(first, batches, rows, columns);
  }

  cb::tensor_view<T, 3> first_of(int pool) const { return pools_[pool].as(1, 1, pool_size); }

  static constexpr index_t pool_size = (index_t{1} << 30) / sizeof(T);

  array<T> pools_[3] = {array<T>(pool_size, random_values<T>{1}),
                        array<T>(pool_size, random_values<T>{2}), array<T>(pool_size)};
  index_t used_[3] = {};
  cb::detail::stopwatch watch_{false};
};

/// Takes the cost model's place. It offers the plans that the model likes best, and between them
/// others at random, since the model may be wrong.
class CB_LOCAL plan_sampler : cb::detail::plan_picker {
 public:
  plan_sampler() { cb::detail::this_threads_picker = this; }
  ~plan_sampler() override { cb::detail::this_threads_picker = nullptr; }

  /// Moves on to the next plan, if there is one.
  bool advance() {
    untried_.erase(untried_.begin());
    if (untried_.empty()) return false;
    if (++tried_ % 2 == 0) {
      const auto other = untried_.begin() + static_cast<std::ptrdiff_t>(
                                                bits_() % std::min(untried_.size(), 8 * tried_));
      std::rotate(untried_.begin(), other, other + 1);
    }
    return true;
  }

  plan_timing timing(int product, double nanoseconds) const {
    return {product, traits_, untried_.front(), nanoseconds};
  }

 private:
  using plan = cb::detail::product_plan;

  plan pick(const cb::detail::product_traits& traits, const std::vector<plan>& plans) override {
    if (untried_.empty()) {
      traits_ = traits;
      untried_ = plans;
      std::ranges::stable_sort(untried_, {}, [&, &device = cb::device_info()](const plan& p) {
        return cb::detail::cost_model(traits, p, device).nanoseconds();
      });
    }
    return untried_.front();
  }

  cb::detail::product_traits traits_{};
  std::vector<plan> untried_;
  std::size_t tried_ = 0;
  std::mt19937 bits_{1};
};

}  // namespace bench
