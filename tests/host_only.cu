// Each case hands a kernel a function that only the host can run. With cb as a system header, nvcc
// would say nothing and leave the kernel empty, so each must be an error that names the function.
#include <cb/attention.cuh>
#include <cb/histogram.cuh>
#include <cb/matmul.cuh>
#include <cb/reduce.cuh>
#include <cb/search.cuh>
#include <cb/stencil.cuh>
#include <cb/transform.cuh>

template <int Use>
struct on_host {
  template <class... Args>
  float operator()(Args... /*args*/) const {
    return 0;
  }
};

struct reducer {
  __device__ static float lift(float x, cb::index_t /*index*/) { return x; }
  __device__ static float combine(float a, float b) { return a + b; }
  static float finish(float state) { return state; }
};

struct semiring {
  __device__ static float add(float a, float b) { return a + b; }
  static float multiply(float a, float b) { return a * b; }
  template <class T>
  __device__ T zero() const {
    return 0;
  }
};

struct element {
  float value;
  element operator+(element other) const { return {value + other.value}; }
};

void misuse(cb::tensor_view<float, 1> x, cb::tensor_view<float, 2> m, cb::tensor_view<int, 1> keys,
            cb::tensor_view<element, 1> elements) {
  constexpr auto naive = cb::via::naive;
  cb::transform(naive, x, x, on_host<1>{});
  cb::copy(cb::via::cub, cb::map(on_host<2>{}, x), x);
  cb::for_each_index(naive, on_host<3>{}, 1);
  cb::reduce_axis(naive, m, 0, x, cb::fold(0.0F, on_host<4>{}));
  cb::scatter_reduce(cb::via::atomic, x, keys, x, cb::commutative(on_host<5>{}));
  cb::matmul(naive, m, m, m, cb::epilogue(on_host<6>{}));
  cb::attention(naive, m, m, m, m, cb::mask(on_host<7>{}), cb::scores(on_host<8>{}));
  cb::stencil(naive, x, cb::radius<1>, cb::border::clamp, x, on_host<9>{});
  cb::lower_bound(naive, x, x, keys, on_host<10>{});
  cb::reduce_axis(naive, m, 0, x, reducer{});
  cb::matmul(naive, m, m, m, semiring{});
  cb::add(naive, elements, elements, elements);
}
