// Each kind of epilogue, on any product. All count their calls, since one that ran twice, or beyond
// an edge, might store the right values all the same.
#pragma once

#include <cb/transform.cuh>

#include <cuda/atomic>

#include "products.cuh"

namespace testing {

struct call_counter {
  int* calls;

  __host__ __device__ void count() const {
    cuda::atomic_ref<int, cuda::thread_scope_device>(*calls).fetch_add(1,
                                                                       cuda::memory_order_relaxed);
  }
};

struct counted_stamp : call_counter {
  __host__ __device__ float operator()(float sum, index_t batch, index_t i, index_t j) const {
    count();
    return stamp{}(sum, batch, i, j);
  }
};

/// It holds a view, so neighbouring lanes get neighbouring results.
template <class T>
struct subtract_by_index : call_counter {
  cb::tensor_view<T, 3> values;

  __host__ __device__ float operator()(float sum, index_t batch, index_t i, index_t j) const {
    count();
    return sum - convert<float>(values(batch, i, j));
  }
};

/// Each operand has a weight of its own, so that no two can trade places.
struct weigh_operands : call_counter {
  __host__ __device__ float operator()(float sum, float x, float of_row, float shared,
                                       float of_column, float c) const {
    count();
    return sum + x + 2 * of_row + 3 * shared + 4 * of_column - c;
  }
};

struct sum_and_difference : call_counter {
  __host__ __device__ cuda::std::tuple<float, float> operator()(float sum, float x) const {
    count();
    return {sum + x, sum - x};
  }
};

/// A product, and operands for its epilogues. The checks take `run(multiply, finish)`, which must
/// call `multiply(a, b, c)` and then find `finish(sum, batch, i, j)` in c.
template <class T, class Out = T>
class fused_product {
 public:
  /// The operands lie as `c` does, unless the product is `untidy`.
  fused_product(dice& die, const coords<4>& size, bool untidy, bool by_columns = false)
      : f(untidy ? operands<T, Out>(die, size) : operands<T, Out>(size, die)),
        x_(digits(die, {size[0], size[1], size[2]}, untidy)),
        first_c_(digits(die, {size[0], size[1], size[2]}, false)),
        shared_(digits(die, {1, size[1], size[2]}, untidy)),
        of_row_(digits(die, {size[0], size[1], 1}, untidy)),
        of_column_(digits(die, {1, 1, size[2]}, untidy)) {
    if (!by_columns) return;
    for (mirrored<Out, 3>* matrices : {&f.c, &x_, &shared_}) matrices->read_by_columns();
  }

  void check_indices(auto via, const auto& run) {
    counting(
        run,
        [&](auto a, auto b, auto c) {
          cb::matmul(via, a, b, c, cb::epilogue(counted_stamp{counter()}));
        },
        stamp{});
  }

  void check_view_by_index(auto via, const auto& run) {
    counting(
        run,
        [&](auto a, auto b, auto c) {
          cb::matmul(via, a, b, c, cb::epilogue(subtract_by_index<Out>{counter(), x_.device}));
        },
        [&](double sum, auto... at) { return sum - convert<double>(x_.host(at...)); });
  }

  void check_operands(auto via, const auto& run) {
    const auto multiply = [&](auto a, auto b, auto c) {
      cb::transform(first_c_.device, c, cb::identity{});
      cb::matmul(via, a, b, c,
                 cb::epilogue(weigh_operands{counter()}, x_.device, of_row_.device, shared_.device,
                              of_column_.device, c));
    };
    counting(run, multiply, [&](double sum, index_t batch, index_t i, index_t j) {
      const auto at = [](const auto& x, auto... indices) {
        return convert<double>(x.host(indices...));
      };
      return sum + at(x_, batch, i, j) + 2 * at(of_row_, batch, i, 0) + 3 * at(shared_, 0, i, j) +
             4 * at(of_column_, 0, 0, j) - at(first_c_, batch, i, j);
    });
  }

  /// The second part of the zip takes the place of its own operand.
  void check_zip(auto via, const auto& run) {
    const auto multiply = [&](auto a, auto b, auto c) {
      cb::transform(first_c_.device, x_.device, cb::identity{});
      cb::matmul(via, a, b, cb::zip(c, x_.device),
                 cb::epilogue(sum_and_difference{counter()}, x_.device));
    };
    counting(run, multiply, [&](double sum, auto... at) {
      const auto x = convert<double>(first_c_.host(at...));
      x_.host(at...) = convert<Out>(sum - x);
      return sum + x;
    });
    CHECK(x_.matches());
  }

  void check_all(auto via, const auto& run) {
    check_indices(via, run);
    check_view_by_index(via, run);
    check_operands(via, run);
    check_zip(via, run);
  }

  /// A `run` that takes the plan that the cost model likes.
  auto once() {
    return [this](const auto& multiply, const auto& finish) {
      INFO(f.text());
      multiply(f.a.device, f.b.device, f.c.device);
      REQUIRE(f.holds_product(finish));
    };
  }

  operands<T, Out> f;

 private:
  static mirrored<Out, 3> digits(dice& die, const coords<3>& shape, bool untidy) {
    return {untidy ? layout<3>::random(die, shape) : layout<3>{shape},
            [&] { return static_cast<int>(die.roll(-9, 9)); }};
  }

  call_counter counter() const { return {calls_.device.data()}; }

  void counting(const auto& run, const auto& multiply, const auto& finish) {
    run(
        [&](auto a, auto b, auto c) {
          calls_.host(0) = 0;
          calls_.upload();
          multiply(a, b, c);
          REQUIRE(calls_.values().front() == c.size());
        },
        finish);
  }

  mirrored<Out, 3> x_, first_c_, shared_, of_row_, of_column_;
  mirrored<int> calls_{0};
};

}  // namespace testing
