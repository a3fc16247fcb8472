// cb in a program that was written with no thought of it.

// As <complex.h> and many C libraries do.
#define I _Complex_I
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) < (b) ? (b) : (a))

#include <cb/cb.cuh>
#include <cb/compare.cuh>

#if !defined(I) || !defined(min) || !defined(max)
#error "cb must leave a program's macros as it found them"
#endif
#undef I
#undef min
#undef max

#include "support/testing.cuh"

TEST_SUITE_BEGIN("foreign_code");

namespace geometry {

struct metres {
  int value;
  __host__ __device__ friend metres operator+(metres a, metres b) { return {a.value + b.value}; }
  __host__ __device__ friend metres operator*(metres a, metres b) { return {a.value * b.value}; }
};

// Each is a better match than cb's function of that name.
template <class To>
To convert(metres) = delete;
void is_nan(metres) = delete;
void as_input(cb::tensor_view<metres, 1>) = delete;

}  // namespace geometry

namespace {

using testing::index_t;
using testing::mirrored;

/// Each call must find it as it was given.
struct adder {
  int calls = 0;

  template <class... Args>
  __host__ __device__ int operator()(Args... args) {
    return (calls++ + ... + static_cast<int>(args));
  }
};

struct mark {
  int* marks;
  __host__ __device__ void operator()(index_t i) { marks[i] = 7; }
};

}  // namespace

TEST_CASE("an element's namespace may have functions named as cb's own are") {
  using geometry::metres;
  const mirrored<metres> x{{2}, {3}};
  mirrored<metres> y{{0}};
  CHECK(cb::sum(x.device).value == 5);
  cb::matmul(cb::via::naive, cb::view(x.device, 1, 2), x.device, y.device);
  cb::add(y.device, y.device, y.device);
  CHECK(y.values()[0].value == 26);
}

TEST_CASE("a functor's operator() needn't be const") {
  const mirrored<int> x{1, 2}, keys{0, 0};
  mirrored<int> out{0, 0};
  testing::for_each_runnable(cb::transform_strategies, [&](auto via) {
    cb::for_each_index(via, mark{out.device.data()}, 2);
    CHECK(out.values() == std::vector{7, 7});
    cb::copy(via, cb::map(adder{}, x.device, x.device), out.device);
    CHECK(out.values() == std::vector{2, 4});
  });
  cb::transform(x.device, cb::generate(adder{}, 2), out.device,
                cb::pipe(adder{}, cb::bind_front(adder{}, 10), cb::bind_back(adder{}, 100)));
  CHECK(out.values() == std::vector{111, 113});
  CHECK(cb::reduce(x.device, 10, adder{}) == 13);
  cb::scatter_reduce(x.device, keys.device, out.device, cb::commutative(adder{}));
  CHECK(out.values() == std::vector{114, 113});
  cb::matmul(cb::via::naive, cb::view(x.device, 2, 1), cb::view(x.device, 1, 1),
             cb::view(out.device, 2, 1), cb::semiring(adder{}, adder{}, 0), cb::epilogue(adder{}));
  CHECK(out.values() == std::vector{2, 4});
}
