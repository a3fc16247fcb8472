#include <cb/cublas.cuh>
#include <cb/matmul.cuh>

#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <cuda/std/complex>

#include <complex>

#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("complex_products");

namespace {

using c32 = cuda::std::complex<float>;
using c64 = thrust::complex<double>;

/// A user's number with the same two parts, but whose unit squares to 1.
struct hyperbolic {
  using value_type = float;
  float x = 0, y = 0;

  hyperbolic() = default;
  __host__ __device__ hyperbolic(float first, float second) : x(first), y(second) {}
  __host__ __device__ float real() const { return x; }
  __host__ __device__ float imag() const { return y; }
  __host__ __device__ hyperbolic operator+(hyperbolic b) const {
    return {x + b.real(), y + b.imag()};
  }
  __host__ __device__ hyperbolic operator*(hyperbolic b) const {
    return {x * b.x + y * b.y, x * b.y + y * b.x};
  }
};

template <class T>
auto gaussian_integers(dice& die) {
  return [&die] { return T(float(die.roll(-3, 3)), float(die.roll(-3, 3))); };
}

template <class T>
operands<T> tidy(dice& die, const coords<4>& size) {
  operands<T> f(size);
  for (mirrored<T, 3>* x : {&f.a, &f.b}) {
    for_each_point(x->host.shape(),
                   [&](const auto& at) { x->host[at] = gaussian_integers<T>(die)(); });
    x->upload();
  }
  return f;
}

template <class T, class OfA = cb::identity>
bool holds_complex_product(const operands<T>& f, OfA of_a = {}) {
  return f.holds(
      T{}, [&](T sum, T x, T y) { return sum + of_a(x) * y; }, cb::detail::no_epilogue{});
}

template <class T>
std::set<std::string> check_plans(auto via) {
  std::set<std::string> words;
  dice die(1);
  for (const coords<4>& size : {coords<4>{1, 70, 134, 37}, {2, 21, 18, 150}}) {
    for (int layouts = 0; layouts < (cb::on_gpu ? 4 : 1); ++layouts) {
      operands<T> f = tidy<T>(die, size);
      if (layouts % 2 != 0) f.a.read_by_columns();
      if (layouts / 2 != 0) f.b.read_by_columns();
      INFO(f.text());
      words.merge(for_each_plan([&](std::size_t number) {
        f.c.wipe_device();
        cb::matmul(via, f.a.device, f.b.device, f.c.device);
        REQUIRE((number == 0 ? holds_complex_product(f) : f.c.matches()));
      }));
    }
  }
  return words;
}

}  // namespace

TEST_CASE_TEMPLATE("complex products are exact in any shape and layout", T, c32, c64) {
  for_each_runnable(std::tuple{cb::via::naive, cb::via::best}, [](auto via) {
    for (const coords<4>& size :
         {coords<4>{1, 1, 1, 1}, {3, 17, 33, 9}, {1, 5, 4, 0}, {1, 3, 2, 2100}, {2, 66, 40, 35}}) {
      for (int seed = 0; seed < 3; ++seed) {
        dice die(seed + size.product());
        const operands<T> f(die, size, gaussian_integers<T>(die));
        INFO(f.text());
        cb::matmul(via, f.a.device, f.b.device, f.c.device);
        REQUIRE(holds_complex_product(f));
      }
    }
  });
}

TEST_CASE("each plan for complex numbers is exact") {
  check_that_all_ran(check_plans<c32>(cb::via::register_tiled),
                     {"64x32", "32x64", "16x32", "split-K"});
  for_each_runnable(std::tuple{cb::via::split_precision}, [](auto via) {
    check_that_all_ran(check_plans<c32>(via), {"split_into_planes"});
  });
  for_each_runnable(std::tuple{cb::via::tensor_core}, [](auto via) {
    if (has_tensor_cores_for<c64>())
      check_that_all_ran(check_plans<c64>(via), {"64x64", "64x32", "32x32", "split-K"});
  });
}

TEST_CASE("complex results go into one column of a wider matrix") {
  const thrust::device_vector<c32> a(6 * 4, c32{1, 2}), b(4, c32{3, -1});
  for_each_runnable(std::tuple{cb::via::split_precision, cb::via::best}, [&](auto via) {
    thrust::device_vector<c32> c(6 * 3, c32{7, 7});
    cb::matmul(via, cb::view(a, 6, 4), cb::view(b, 4, 1), cb::slice(cb::view(c, 6, 3), 1, 1, 2));
    for (int i = 0; i < 6 * 3; ++i) CHECK(c32(c[i]) == (i % 3 == 1 ? c32{20, 20} : c32{7, 7}));
  });
}

#if CB_CUDA
namespace {

/// On random operands, with all their digits in use.
template <class T>
void check_as_exact_as_cublas(const coords<4>& size) {
  using real = typename T::value_type;
  dice die(4);
  const auto next = [&] {
    const real high = die.real() - 0.5F;
    return sizeof(real) == 4 ? high : high / real(1.37);
  };
  operands<T> f(size);
  for (mirrored<T, 3>* x : {&f.a, &f.b}) {
    for_each_point(x->host.shape(), [&](const auto& at) { x->host[at] = T(next(), next()); });
    x->upload();
  }
  const auto squared_error = [&](auto via) {
    const auto exact = [](const T& z) { return std::complex<long double>(z.real(), z.imag()); };
    cb::matmul(via, f.a.device, f.b.device, f.c.device);
    f.c.download();
    long double total = 0;
    for_each_point(f.c.host.shape().with(1, 8), [&](const auto& at) {
      std::complex<long double> sum;
      for (index_t l = 0; l < size[3]; ++l)
        sum += exact(f.a.host(0, at[1], l)) * exact(f.b.host(0, l, at[2]));
      total += norm(sum - exact(f.c.host[at]));
    });
    return static_cast<double>(total);
  };
  INFO(size.text());
  CHECK(squared_error(cb::via::best) <= 1.1 * squared_error(cb::via::cublas));
}

}  // namespace

TEST_CASE("complex floats are at least as exact as by cuBLAS" * doctest::test_suite("large")) {
  for (const coords<4>& size :
       {coords<4>{1, 88, 64, 112}, {1, 200, 80, 1500}, {1, 1024, 1024, 512}})
    check_as_exact_as_cublas<c32>(size);
}

TEST_CASE("complex doubles are as exact as by cuBLAS where it cuts k" *
          doctest::test_suite("large")) {
  if (!cb::on_gpu || !has_tensor_cores_for<double>())
    return;  // the other kernels round a little more
  for (const coords<4>& size :
       {coords<4>{1, 224, 240, 144}, {1, 208, 1880, 1336}, {1, 1432, 568, 1544}})
    check_as_exact_as_cublas<c64>(size);
}
#endif

TEST_CASE("conj is a lazy operand") {
  CHECK(cb::conj{}(2.5F) == 2.5F);
  dice die(2);
  const auto check = [&]<class T>(auto via, T /*type*/) {
    const operands<T> f = tidy<T>(die, {2, 40, 30, 50});
    cb::matmul(via, cb::map(cb::conj{}, f.a.device), f.b.device, f.c.device);
    CHECK(holds_complex_product(f, [](T x) { return T(x.real(), -x.imag()); }));
  };
  for_each_runnable(std::tuple{cb::via::tiled, cb::via::split_precision},
                    [&](auto via) { check(via, c32{}); });
  for_each_runnable(std::tuple{cb::via::tensor_core}, [&](auto via) {
    if (has_tensor_cores_for<c64>()) check(via, c64{});
  });
}

TEST_CASE("gemm takes complex weights") {
  for_each_runnable(std::tuple{cb::via::naive, cb::via::cublas}, [](auto via) {
    const mirrored<c32, 2> a(dense(2, 3), [] { return c32(1, 2); });
    mirrored<c32, 2> c(dense(2, 2), [] { return c32(0, 1); });
    cb::gemm(via, c32(0, 1), a.device, cb::transposed(a.device), 2, c.device);
    CHECK(c.values() == std::vector<c32>(4, c32(-12, -7)));
  });
}

TEST_CASE("a type that only looks complex keeps its own multiplication") {
  dice die(3);
  const operands<hyperbolic> f(die, {1, 3, 4, 5}, gaussian_integers<hyperbolic>(die));
  cb::matmul(cb::via::naive, f.a.device, f.b.device, f.c.device);
  CHECK(holds_complex_product(f));
}
