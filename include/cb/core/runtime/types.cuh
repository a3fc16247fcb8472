// The plain values that both back ends speak in.
#pragma once

#include <cb/core/runtime/error.cuh>
#include <cb/core/runtime/resource.cuh>

#include <concepts>
#include <string>
#include <utility>

namespace cb {

/// Anyone's stream, not owned: a `cudaStream_t` (0 too), a `cb::stream` or a `cuda::stream_ref`.
class stream_view {
 public:
  constexpr stream_view(native_stream stream = nullptr) : stream_(stream) {}

  template <class Stream>
    requires std::is_class_v<Stream> && std::convertible_to<const Stream&, native_stream>
  constexpr stream_view(const Stream& stream) : stream_(stream) {}

  template <class Stream>
    requires(!std::convertible_to<const Stream&, native_stream>) && requires(const Stream& s) {
      { s.get() } -> std::same_as<native_stream>;
    }
  constexpr stream_view(const Stream& stream) : stream_(stream.get()) {}

  constexpr operator native_stream() const { return stream_; }

 private:
  native_stream stream_;
};

/// Like `dim3`, with `x`, `y` and `z`, but wide enough that a size too large for a launch is
/// reported instead of wrapped. `count` is their product, and `text` reads "4x2x1".
struct dims {
  index_t x = 1, y = 1, z = 1;

  constexpr dims() = default;
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr dims(X nx, Y ny = 1, Z nz = 1)
      : x(static_cast<index_t>(nx)), y(static_cast<index_t>(ny)), z(static_cast<index_t>(nz)) {}
  constexpr dims(dim3 d) : x(d.x), y(d.y), z(d.z) {}

  constexpr index_t count() const { return x * y * z; }
  std::string text() const {
    return std::to_string(x) + 'x' + std::to_string(y) + 'x' + std::to_string(z);
  }
};

/// What goes between `<<<` and `>>>`, less the stream: the `grid` in blocks, the `block` in
/// threads, and the dynamic `shared_bytes` of each block. Each `cluster_size` neighbouring blocks
/// along x run at once, and can reach each other's shared memory: see `largest_cluster`.
struct config {
  dims grid;
  dims block;
  std::size_t shared_bytes = 0;
  int cluster_size = 1;
};

/// What `device_info` returns: the device's `name`, its `memory_bytes` and `l2_bytes`, and how many
/// `multiprocessors` it has. What each of those holds at once is in `threads_per_multiprocessor`,
/// `blocks_per_multiprocessor`, `registers_per_multiprocessor` and
/// `shared_bytes_per_multiprocessor`.
struct device_properties {
  std::string name;
  int compute_capability = 0;  ///< 90 for Hopper; 0 on the CPU back end
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int blocks_per_multiprocessor = 0;
  int registers_per_multiprocessor = 0;
  std::size_t memory_bytes = 0;
  std::size_t l2_bytes = 0;
  std::size_t shared_bytes_per_multiprocessor = 0;
  std::size_t shared_bytes_per_block = 0;  ///< the most that a kernel may ask for
  double peak_bytes_per_second = 0;        ///< from the memory's clock and width; 0 if unknown
};

/// What a multiprocessor can run out of: `threads`, `blocks`, `registers` or `shared_memory`.
enum class resource : std::uint8_t { threads, blocks, registers, shared_memory };

/// What `occupancy` returns.
struct kernel_occupancy {
  int blocks_per_multiprocessor = 0;        ///< that fit at once
  double fraction = 0;                      ///< of the threads that a multiprocessor can hold
  resource limited_by = resource::threads;  ///< what keeps one more block out
  int registers_per_thread = 0;             ///< 0 on the emulator
  std::size_t shared_bytes = 0;             ///< static and dynamic, for one block
};

/// Where managed memory goes: the current `device`, or the `host`.
enum class location : std::uint8_t { device, host };

/// How managed memory will be used.
enum class advice : std::uint8_t {
  none,                ///< withdraws all earlier advice
  read_mostly,         ///< each processor that reads a page keeps a copy
  preferred_location,  ///< pages stay at the location, and others reach them there if they can
  accessed_by          ///< the location can always reach the pages without a fault
};

namespace detail {

enum class memory_kind : std::uint8_t { pageable, pinned, managed, device };

inline constexpr index_t max_grid_x = 0x7fffffff;
inline constexpr index_t max_grid_yz = 65535;
inline constexpr int max_block_threads = 1024;
inline constexpr std::size_t default_shared_limit = std::size_t{48} << 10;

/// The bytes of `count` elements of T.
template <class T, std::integral Count>
std::size_t checked_bytes(const char* call, Count count) {
  require(std::cmp_greater_equal(count, 0) && std::cmp_less_equal(count, max_size / sizeof(T)),
          call, count, " elements of ", sizeof(T),
          " bytes are outside the limits of 0 to 2^56 bytes");
  return static_cast<std::size_t>(count) * sizeof(T);
}

/// The most that a kernel may have without opting in. `largest_cluster` may allow fewer.
inline constexpr int most_blocks_in_cluster = 8;

/// Which tensor-core instructions a build has. Turing brought `mma.sync`, and Ampere more types
/// for it, and `cp.async`. Hopper's `wgmma` exists only in builds for `sm_90a`.
enum class generation : std::uint8_t { none = 1, turing, ampere, hopper };

/// All that a launch has beside its `config`.
struct launch_options {
  // These three are only for `cb::explain`.
  const char* name = "";
  index_t tile[max_rank] = {};
  int slices = 1;

  // Whether it may start before the kernel ahead of it ends: see `tile/dependent_launch.cuh`.
  bool dependent_launch = false;

  // Whether builds for some GPUs leave the kernel empty: see `bound_if`.
  bool is_optional = false;
};

/// What a call that waits may borrow, so that it allocates nothing.
struct workspace {
  static constexpr std::size_t result_bytes = 4096;
  static constexpr std::size_t buffer_bytes = std::size_t{1} << 20;

  void* result = nullptr;  // host memory that kernels can write
  void* buffer = nullptr;  // device memory, if there was any to be had
};

/// Knows when a stream's work can never end, as when it awaits a rank that has died.
class watchdog {
 public:
  virtual void throw_if_stuck(const char* call) const = 0;

 protected:
  ~watchdog() = default;
};

}  // namespace detail

/// What a rung is told about the call that it serves.
struct context {
  const char* call = "launch";                  ///< for error messages
  stream_view stream;                           ///< on which the rung enqueues its work
  int threads = 0;                              ///< from `.threads(n)`, or 0
  const detail::workspace* borrowed = nullptr;  ///< for cb's own rungs
  detail::resource_ref scratch_source{};        ///< from `.scratch_from(resource)`, or none
  const char* strategy = "best";                ///< for `cb::explain`
  bool waits = false;                           ///< whether the call will wait for its work
  const detail::watchdog* watch = nullptr;      ///< for cb's own waits

  /// What `.threads(n)` said, or else the usual number.
  int threads_or(int usual) const { return threads != 0 ? threads : usual; }

  /// Throws `unsupported_error`, with the parts as its message, unless `holds`.
  template <class... Parts>
  void supports(bool holds, const Parts&... parts) const {
    detail::require<unsupported_error>(holds, call, parts...);
  }
};

}  // namespace cb
