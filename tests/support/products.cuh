// Products of small whole numbers, which every strategy must get exactly right.
#pragma once

#include <cb/matmul.cuh>

#if CB_CUDA
#include <cuda_bf16.h>
#endif

#include <set>

#include "testing.cuh"

namespace testing {

/// The type that takes the tensor cores on a GPU.
#if CB_CUDA
using fast_float = __nv_bfloat16;
#else
using fast_float = float;
#endif

/// Whether this build and device multiply T on tensor cores.
template <class T>
static bool has_tensor_cores_for() {
  return cb::detail::has_tensor_cores_for<T>(cb::detail::tensor_generation());
}

/// Shows that it ran once, with the right indices.
struct stamp {
  template <class Sum>
  __host__ __device__ Sum operator()(Sum sum, index_t batch, index_t i, index_t j) const {
    return sum + static_cast<Sum>((batch * 5 + i * 3 + j) % 7);
  }
};

template <class T, class Out = T, class B = T>
struct operands {
  mirrored<T, 3> a;
  mirrored<B, 3> b;
  mirrored<Out, 3> c;

  /// `size` is batches, m, n, k. One operand in four is shared by the whole batch.
  template <class Next>
  operands(dice& die, const coords<4>& size, Next next)
      : a(layout<3>::random(die, {die.one_in(4) ? 1 : size[0], size[1], size[3]}), next),
        b(layout<3>::random(die, {die.one_in(4) ? 1 : size[0], size[3], size[2]}), next),
        c(layout<3>::random(die, {size[0], size[1], size[2]})) {}

  operands(dice& die, const coords<4>& size)
      : operands(die, size, [&] { return static_cast<int>(die.roll(-3, 3)); }) {}

  /// All row-major, so that the shape alone decides which kernel runs.
  explicit operands(const coords<4>& size, dice die = dice(1))
      : a(dense(size[0], size[1], size[3]), [&] { return static_cast<int>(die.roll(-3, 3)); }),
        b(dense(size[0], size[3], size[2]), [&] { return static_cast<int>(die.roll(-3, 3)); }),
        c(dense(size[0], size[1], size[2])) {}

  /// Whether c holds `finish(sum, batch, i, j)`, where `sum = step(sum, a, b)` for each k.
  template <class Sum, class Step, class Finish>
  bool holds(const Sum& zero, Step step, Finish finish) const {
    for_each_point(c.host.shape(), [&](const auto& at) {
      const T* x = &a.host(at[0] % a.host.extent(0), at[1], 0);
      const B* y = &b.host(at[0] % b.host.extent(0), 0, at[2]);
      Sum sum = zero;
      for (index_t l = 0; l < a.host.extent(2); ++l)
        sum = step(sum, x[l * a.host.stride(2)], y[l * b.host.stride(1)]);
      c.host[at] = convert<Out>(finish(sum, at[0], at[1], at[2]));
    });
    return c.matches();
  }

  /// Row by row, which is quick even for large products.
  template <class Finish = cb::detail::no_epilogue>
  bool holds_product(Finish finish = {}) const {
    const index_t n = c.host.extent(2), k = a.host.extent(2);
    std::vector<double> right, row;
    for_each_point(b.host.shape(),
                   [&](const auto& at) { right.push_back(convert<double>(b.host[at])); });
    for_each_point(c.host.shape().with(2, 1), [&](const auto& at) {
      row.assign(static_cast<std::size_t>(n), 0);
      double* const sums = row.data();
      for (index_t l = 0; l < k; ++l) {
        const auto x = convert<double>(a.host(at[0] % a.host.extent(0), at[1], l));
        const double* const y = right.data() + (at[0] % b.host.extent(0) * k + l) * n;
        for (index_t j = 0; j < n; ++j) sums[j] += x * y[j];
      }
      for (index_t j = 0; j < n; ++j)
        c.host[at.with(2, j)] = convert<Out>(finish(sums[j], at[0], at[1], j));
    });
    return c.matches();
  }

  std::string text() const {
    return "a " + a.host.shape().text() + " by " + a.host.strides().text() + ", b " +
           b.host.shape().text() + " by " + b.host.strides().text() + ", c by " +
           c.host.strides().text();
  }
};

/// While it lives, this thread's products take plan `number` of their lists, whatever that costs.
struct CB_LOCAL forced_plan : cb::detail::plan_picker {
  std::size_t number = 0, count = 1;
  cb::detail::product_plan taken{};

  forced_plan() { cb::detail::this_threads_picker = this; }
  ~forced_plan() override { cb::detail::this_threads_picker = nullptr; }

  cb::detail::product_plan pick(const cb::detail::product_traits& /*traits*/,
                                const std::vector<cb::detail::product_plan>& plans) override {
    count = plans.size();
    return taken = plans[number % count];
  }
};

/// Calls `check(plan number)` with each plan of the product that it runs. Returns words for what
/// ran: kernels, tiles such as "128x256", and "split-K", "swapped", "down" or "across".
template <class Check>
std::set<std::string> for_each_plan(Check check) {
  using cb::detail::pairing;
  std::set<std::string> words;
  for (forced_plan forced; forced.number < forced.count; ++forced.number) {
    INFO("plan ", forced.number);
    for (const cb::explanation::kernel& kernel :
         cb::explain([&] { check(forced.number); }).kernels) {
      words.insert({kernel.name, kernel.tile.substr(0, kernel.tile.rfind('x'))});
      if (kernel.slices > 1) words.insert("split-K");
    }
    if (forced.taken.swapped) words.insert("swapped");
    if (forced.taken.pair != pairing::none)
      words.insert(forced.taken.pair == pairing::down ? "down" : "across");
  }
  return words;
}

/// Runs `multiply(a, b, c)` by each of its plans, and checks each result.
template <class T, class Out, class B, class Multiply, class... Finish>
std::set<std::string> check_every_plan(operands<T, Out, B>& f, Multiply multiply,
                                       Finish... finish) {
  INFO(f.text());
  return for_each_plan([&](std::size_t number) {
    f.c.wipe_device();
    multiply(f.a.device, f.b.device, f.c.device);
    REQUIRE((number == 0 ? f.holds_product(finish...) : f.c.matches()));
  });
}

inline void check_that_all_ran(const std::set<std::string>& words,
                               const std::vector<std::string>& wanted) {
  for (const std::string& word : wanted) CHECK_MESSAGE(words.contains(word), word);
}

}  // namespace testing
