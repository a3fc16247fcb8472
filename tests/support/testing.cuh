// What all the tests use: arrays with a copy on the host, and a loop over strategies.
#pragma once

#include <cb/core/memory/vectors.cuh>
#include <cb/kernel.cuh>
#include <cb/operand.cuh>
#include <cb/strategy.cuh>

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace testing {

using cb::coords;
using cb::index_t;
using cb::detail::convert;

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// Seeded, so that a failure repeats.
class dice {
 public:
  explicit dice(std::uint64_t seed) : engine_(seed) {}

  index_t roll(index_t low, index_t high) {
    return low + static_cast<index_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(index_t n) { return roll(1, n) == 1; }
  index_t pick(std::initializer_list<index_t> choices) {
    return choices.begin()[roll(0, std::ssize(choices) - 1)];
  }

  /// Uniform on [0, 1), with all 24 bits in use.
  float real() { return 0x1p-24F * static_cast<float>(engine_() >> 40); }

  template <int Rank>
  coords<Rank> permutation() {
    coords<Rank> order{};
    for (int axis = 0; axis < Rank; ++axis) {
      order[axis] = axis;
      std::swap(order[axis], order[static_cast<int>(roll(0, axis))]);
    }
    return order;
  }

 private:
  std::mt19937_64 engine_;
};

template <int Rank, class F>
void for_each_point(const coords<Rank>& shape, F f) {
  const index_t count = shape.product();
  coords<Rank> at{};
  for (index_t i = 0; i < count; ++i) {
    f(std::as_const(at));
    for (int axis = Rank - 1; axis >= 0 && ++at[axis] == shape[axis]; --axis) at[axis] = 0;
  }
}

/// Where an array lies in its buffer.
template <int Rank>
struct layout {
  coords<Rank> shape, strides = cb::detail::row_major_strides(shape);
  index_t offset = 0;
  index_t guard = 32;  // elements on each side; with none, a sanitizer sees a read past the end

  /// Half the time all is aligned, so that the fast paths run. Otherwise anything goes.
  static layout random(dice& die, const coords<Rank>& shape) {
    const bool tidy = die.one_in(2);
    const coords<Rank> order = die.template permutation<Rank>();
    const bool reordered = die.one_in(2);
    layout result{shape, {}, tidy ? 0 : die.roll(0, 15)};
    index_t stride = !tidy && die.one_in(4) ? 2 : 1;
    for (int position = Rank - 1; position >= 0; --position) {
      const int axis = reordered ? static_cast<int>(order[position]) : position;
      const bool reversed = !tidy && die.one_in(8);
      result.strides[axis] = reversed ? -stride : stride;
      if (reversed) result.offset += stride * std::max<index_t>(shape[axis] - 1, 0);
      stride *= std::max<index_t>(shape[axis], 1);
      if (die.one_in(3)) stride = tidy ? cb::detail::round_up(stride, 16) : stride + die.roll(1, 3);
    }
    return result;
  }

  index_t reach() const {
    index_t last = offset;
    for (int axis = 0; axis < Rank; ++axis)
      last += std::max<index_t>(shape[axis] - 1, 0) * std::max<index_t>(strides[axis], 0);
    return last + 1;
  }
};

/// An array between guard bands, on the device and on the host. A test works out on the host what
/// the device should hold; `matches` then compares every byte, so a stray write shows too.
template <class T, int Rank = 1>
class mirrored {
 public:
  explicit mirrored(const layout<Rank>& where)
      : bytes_(static_cast<std::size_t>(where.reach() + 2 * where.guard) * sizeof(T)),
        host_bytes_(bytes_, 0x5a),
        device_bytes_(bytes_),
        host(reinterpret_cast<T*>(host_bytes_.data()) + where.guard + where.offset, where.shape,
             where.strides),
        device(reinterpret_cast<T*>(device_bytes_.data().get()) + where.guard + where.offset,
               where.shape, where.strides) {
    upload();
  }

  /// Each element is `next()`.
  template <std::invocable Next>
  mirrored(const layout<Rank>& where, Next next) : mirrored(where) {
    for_each_point(where.shape, [&](const auto& at) { host[at] = cb::detail::convert<T>(next()); });
    upload();
  }

  mirrored(std::initializer_list<T> values)
      : mirrored(layout<1>{{std::ssize(values)}},
                 [next = values.begin()]() mutable { return *next++; }) {}

  void upload() { transfer(device_bytes_.data().get(), host_bytes_.data()); }
  void download() { transfer(host_bytes_.data(), device_bytes_.data().get()); }

  /// Takes the same dense storage as column-major matrices.
  void read_by_columns() {
    for (cb::tensor_view<T, Rank>* x : {&host, &device})
      *x = {x->data(), x->shape(),
            x->strides().with(Rank - 2, 1).with(Rank - 1, x->extent(Rank - 2))};
  }

  /// Makes the device's copy as it was before any element was written.
  void wipe_device() {
    cb::detail::set_bytes({.call = "test", .stream = {}}, device_bytes_.data().get(), 0x5a, bytes_);
  }

  bool matches() const {
    std::vector<unsigned char> actual(bytes_);
    transfer(actual.data(), device_bytes_.data().get());
    return actual == host_bytes_;
  }

  /// Whether the device's copy differs from the host's only in the array's own elements.
  bool guards_hold() {
    const std::vector<unsigned char> before = host_bytes_;
    const std::vector<T> found = values();
    std::ranges::copy(before, host_bytes_.begin());
    for_each_point(host.shape(),
                   [&, next = found.begin()](const auto& at) mutable { host[at] = *next++; });
    return matches();
  }

  std::vector<T> values() {
    download();
    std::vector<T> all;
    for_each_point(host.shape(), [&](const auto& at) { all.push_back(host[at]); });
    return all;
  }

 private:
  void transfer(void* to, const void* from) const {
    const cb::context ctx{.call = "test", .stream = {}};
    cb::detail::copy_bytes(ctx, to, from, bytes_);
    cb::detail::wait(ctx);
  }

  std::size_t bytes_;
  std::vector<unsigned char> host_bytes_;
  cb::uninitialized_vector<unsigned char> device_bytes_;

 public:
  cb::tensor_view<T, Rank> host, device;
};

template <class... Extents>
layout<sizeof...(Extents)> dense(Extents... extents) {
  return {{static_cast<index_t>(extents)...}};
}

/// Whether each matrix of a batch is row- or column-major, as BLAS needs.
template <class T>
bool suits_blas(const cb::tensor_view<T, 3>& x) {
  const auto has_lines_along = [&](int fast, int slow) {
    return (x.extent(fast) == 1 || x.stride(fast) == 1) &&
           (x.extent(slow) == 1 || x.stride(slow) >= x.extent(fast));
  };
  return has_lines_along(2, 1) || has_lines_along(1, 2);
}

template <int Threads>
static __global__ void __launch_bounds__(Threads) cluster_probe() {}

/// Whether this build, on this device or emulator, can launch clusters of blocks.
template <int Threads = 256>
bool has_clusters() {
  return cb::largest_cluster(cluster_probe<Threads>, Threads) > 1;
}

#if !CB_CUDA
/// While it lives, the emulator stands for that architecture.
class emulating {
 public:
  explicit emulating(int compute_capability) { cb::emulate_architecture(compute_capability); }
  emulating(const emulating&) = delete;
  emulating& operator=(const emulating&) = delete;
  ~emulating() { cb::detail::emulated_generation = before_; }

 private:
  cb::detail::generation before_ = cb::detail::emulated_generation;
};
#endif

/// Calls `test()` as each architecture on the emulator, and once on a GPU.
template <class Test>
void for_each_architecture(Test test) {
#if CB_CUDA
  test();
#else
  for (const int architecture : {75, 80, 90}) {
    INFO("as sm_", architecture);
    const emulating device(architecture);
    test();
  }
#endif
}

/// With no GPU these take long to compile, so only the suite `main_loops` runs them.
template <class Tag>
concept uses_tensor_cores = requires { Tag::available(); };

/// The GPU's half of `best`, which the emulator runs.
inline constexpr cb::strategy<cb::detail::best_on_gpu> gpu_best;

/// The same on either back end, so that a GPU's build compiles it only once.
inline constexpr cb::strategy<
    std::conditional_t<cb::on_gpu, cb::tag::best, cb::detail::best_on_gpu>>
    kernels_best;

/// Calls `test(via)` for each strategy that can run here, and with no GPU for `gpu_best` as well.
template <class... Strategies, class Test>
void for_each_runnable(const std::tuple<Strategies...>& list, Test test) {
  const auto run = [&]<class S>(S via) {
    INFO("via::", std::string(S::name));
    if constexpr (cb::on_gpu || !(std::derived_from<typename S::tag, cb::kind::gpu_only> ||
                                  uses_tensor_cores<typename S::tag>)) {
      if (cb::available(via)) test(via);
    }
  };
  cb::for_each_strategy(list, run);
  if constexpr (!cb::on_gpu && (std::same_as<Strategies, cb::strategy<cb::tag::best>> || ...))
    run(gpu_best);
}

inline constexpr std::tuple only_best{cb::via::best};

template <class S, class... Others>
constexpr bool is_one_of(S /*via*/, Others... /*others*/) {
  return (std::same_as<S, Others> || ...);
}

/// Whether this is the `best` that picks among kernels.
template <class S>
constexpr bool picks_kernels(S via) {
  return is_one_of(via, gpu_best) || (cb::on_gpu && is_one_of(via, cb::via::best));
}

/// Whether that kernel ran, with a tile that starts with those extents.
inline bool ran(const cb::explanation& seen, const char* name, const char* tile = "") {
  return std::ranges::any_of(seen.kernels, [&](const cb::explanation::kernel& kernel) {
    return kernel.name == name && kernel.tile.starts_with(tile);
  });
}

inline bool ran_in_slices(const cb::explanation& seen, const char* name) {
  return std::ranges::any_of(seen.kernels, [&](const cb::explanation::kernel& kernel) {
    return kernel.name == name && kernel.slices > 1;
  });
}

inline bool hints_at(const cb::explanation& seen, const char* words) {
  return std::ranges::any_of(
      seen.hints, [&](const std::string& hint) { return hint.find(words) != std::string::npos; });
}

/// Commutes, though cb can't know that.
struct exclusive_or {
  __host__ __device__ int operator()(int a, int b) const { return a ^ b; }
};

/// Associative, with 0 as its identity, and doesn't commute.
struct last_nonzero {
  __host__ __device__ int operator()(int a, int b) const { return b != 0 ? b : a; }
};

/// x -> scale * x + shift, modulo 2^32: composition is associative, and doesn't commute.
struct affine {
  std::uint32_t scale, shift;
  friend bool operator==(const affine&, const affine&) = default;

  static affine random(dice& die) {
    return {static_cast<std::uint32_t>(die.roll(0, 1 << 30) * 2 + 1),
            static_cast<std::uint32_t>(die.roll(0, 1 << 30))};
  }
};

struct compose {
  __host__ __device__ affine operator()(affine first, affine then) const {
    return {then.scale * first.scale, then.scale * first.shift + then.shift};
  }
};

/// Of any size, with no default constructor.
template <int Words>
struct record {
  std::uint32_t words[Words]{};

  __host__ __device__ explicit record(index_t seed) {
    for (int w = 0; w < Words; ++w) words[w] = static_cast<std::uint32_t>(seed * (w + 1));
  }
  __host__ __device__ friend record operator+(record a, const record& b) {
    for (int w = 0; w < Words; ++w) a.words[w] += b.words[w];
    return a;
  }
  friend bool operator==(const record&, const record&) = default;
};

}  // namespace testing
