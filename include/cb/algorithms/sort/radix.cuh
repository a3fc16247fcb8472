// One long line of numbers goes to CUB's radix sort, the Onesweep of Adinets and Merrill. That
// takes plain arrays, so any other operand goes by way of scratch.
#pragma once

#include <cb/algorithms/sort/nan_order.cuh>
#include <cb/core/operand/overlap.cuh>
#include <cb/core/runtime/vendor.cuh>

#if CB_CUDA
#include <cub/device/device_radix_sort.cuh>
#endif

namespace CB_LOCAL cb {
namespace detail {

template <class Order, class T>
concept has_radix_sort = on_gpu && orders_by_key<Order, T> && !float8<T>;

/// What can travel with a key, as an integer.
template <class T>
concept is_radix_value = sizeof(T) <= 8 && alignof(T) == sizeof(T);

/// Whether CUB, taking so many lines one after another, beats cb's own passes. Its offsets have 32
/// bits, since wider ones cost it 5%.
inline bool suits_radix_sort(index_t lines, index_t length) {
  constexpr index_t least_alone = 1 << 16, least_of_many = 1 << 23;
  return length >= (lines == 1 ? least_alone : least_of_many) && length <= INT32_MAX;
}

/// The bits in which keys may differ.
struct bit_range {
  int first = 0, last = 64;
};

template <class From, class To>
struct copy_element {
  From from;
  To to;

  CB_HOST_DEVICE void operator()(index_t i) const {
    to.store(coords<1>{i}, detail::convert<value_t<To>>(value_t<From>(from(i))));
  }
};

/// A row as a plain array of T: its own memory if it is one and isn't `taken`, or else scratch.
template <class T, class Row>
class plain_array {
 public:
  plain_array(const context& ctx, const Row& row, bool is_taken = false)
      : row_(row),
        own_(is_taken ? nullptr : memory_of(row)),
        spare_(ctx, own_ == nullptr && !std::same_as<T, ignored> ? row.size() : 0) {}

  static T* memory_of([[maybe_unused]] const Row& row) {
    if constexpr (is_view<Row> && std::same_as<value_t<Row>, T>) {
      if (row.stride(0) == 1) return const_cast<T*>(row.data());
    }
    return nullptr;
  }

  T* data() const { return own_ != nullptr ? own_ : spare_.data(); }

  void load(const context& ctx) const { copy(ctx, row_, spare()); }
  void store(const context& ctx) const { copy(ctx, spare(), row_); }

 private:
  tensor_view<T, 1> spare() const { return {spare_.data(), row_.shape(), {1}}; }

  template <class From, class To>
  void copy([[maybe_unused]] const context& ctx, const From& from, const To& to) const {
    if constexpr (!std::same_as<value_t<To>, ignored>) {
      if (spare_.data() != nullptr)
        detail::each_index(ctx, "copy_row", row_.size(), copy_element<From, To>{from, to});
    }
  }

  Row row_;
  T* own_;
  scratch<T> spare_;
};

#if CB_CUDA

template <bool Descending, class... Args>
cudaError_t cub_sort(Args&&... args) {
  if constexpr (Descending) {
    return cub::DeviceRadixSort::SortPairsDescending(args...);
  } else {
    return cub::DeviceRadixSort::SortPairs(args...);
  }
}

/// All four are rows of one length. With no `values`, they and `out` are of `ignored`.
template <bool Descending, class Keys, class Values, class KeysOut, class Out>
void radix_sort(const context& ctx, const Keys& keys, const Values& values, const KeysOut& keys_out,
                const Out& out, bit_range bits = {}) {
  using Key = value_t<Keys>;
  using Value = value_t<Values>;
  constexpr bool has_values = !std::same_as<Value, ignored>;
  using carried = std::conditional_t<has_values, unsigned_of<sizeof(Value)>, cub::NullType>;
  const auto as_bits = [](Value* array) { return reinterpret_cast<carried*>(array); };
  const index_t count = keys.size();
  const int last_bit = lesser<int>(bits.last, 8 * sizeof(Key));
  cudaStream_t stream{ctx.stream};

  const plain_array<Key, KeysOut> sorted_keys(ctx, keys_out);
  const plain_array<Value, Out> sorted_values(ctx, out);
  const void *const own_keys = plain_array<Key, Keys>::memory_of(keys),
                    *const own_values = plain_array<Value, Values>::memory_of(values);
  const auto is_output = [&](const void* memory) {
    return memory == sorted_keys.data() || memory == sorted_values.data();
  };
  const plain_array<Key, Keys> given_keys(ctx, keys, is_output(own_keys));
  const plain_array<Value, Values> given_values(ctx, values, is_output(own_values));

  if (std::integral<Key> && own_keys == sorted_keys.data() && own_values == sorted_values.data()) {
    // Nothing needs the input afterwards, so the passes go to and fro.
    cub::DoubleBuffer<Key> both_keys(sorted_keys.data(), given_keys.data());
    cub::DoubleBuffer<carried> both_values(as_bits(sorted_values.data()),
                                           as_bits(given_values.data()));
    detail::with_cub(ctx, [&](void* storage, std::size_t& bytes) {
      return detail::cub_sort<Descending>(storage, bytes, both_keys, both_values,
                                          static_cast<int>(count), bits.first, last_bit, stream);
    });
    if (both_keys.selector == 0) return;
    copy_bytes(ctx, sorted_keys.data(), given_keys.data(), count * sizeof(Key));
    if (has_values)
      copy_bytes(ctx, sorted_values.data(), given_values.data(), count * sizeof(Value));
    return;
  }

  given_keys.load(ctx);
  given_values.load(ctx);
  detail::with_cub(ctx, [&](void* storage, std::size_t& bytes) {
    return detail::cub_sort<Descending>(storage, bytes, given_keys.data(), sorted_keys.data(),
                                        as_bits(given_values.data()), as_bits(sorted_values.data()),
                                        static_cast<int>(count), bits.first, last_bit, stream);
  });
  if constexpr (!std::integral<Key>)
    detail::mend_nans<Descending, Key, Value>(ctx, {given_keys.data(), given_values.data()},
                                              {sorted_keys.data(), sorted_values.data()}, count);
  sorted_keys.store(ctx);
  sorted_values.store(ctx);
}

#else

template <bool Descending, class... Args>
void radix_sort(const Args&... args) = delete;

#endif

}  // namespace detail
}  // namespace cb
