// `std::cout << view`, for views and expressions, laid out and shortened as NumPy does it.
#pragma once

#include <cb/core/functor/number.cuh>
#include <cb/core/operand/checked.cuh>
#include <cb/core/operand/node.cuh>
#include <cb/core/runtime/launch.cuh>
#include <cb/core/runtime/scratch.cuh>

#include <memory>
#include <sstream>
#include <vector>

namespace CB_LOCAL cb {
namespace detail {

template <class X>
static __global__ void read_places(X x, const coords<X::rank>* places, index_t count,
                                   value_t<X>* values) {
  const index_t i = index_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) ::new (static_cast<void*>(values + i)) value_t<X>(x[places[i]]);
}

/// Brings some elements to the host, once the default stream's work is done.
template <node_like X>
std::vector<register_array<value_t<X>, 1>> elements_at(const context& ctx, const X& x,
                                                       const std::vector<coords<X::rank>>& places) {
  std::vector<register_array<value_t<X>, 1>> values(places.size());
  if constexpr (on_gpu) {
    require_may_wait(ctx);
    const index_t count = std::ssize(places);
    const scratch<coords<X::rank>> wanted(ctx, count);
    const scratch<value_t<X>> found(ctx, count);
    copy_bytes(ctx, wanted.data(), places.data(), places.size() * sizeof(places[0]));
    detail::enqueue(ctx, {"read_places"}, {ceil_div(count, 256), 256}, read_places, x,
                    static_cast<const coords<X::rank>*>(wanted.data()), count, found.data());
    copy_bytes(ctx, values.data(), found.data(), values.size() * sizeof(values[0]));
  } else {
    for (std::size_t i = 0; i < places.size(); ++i) values[i].set(0, x[places[i]]);
  }
  wait_and_throw(ctx);
  return values;
}

template <class T>
concept printable_element = number<T> || requires(std::ostream& out, const T& x) { out << x; };

/// In the precision and the notation of `format`. Bytes print as numbers, not as letters.
template <printable_element T>
std::string element_text(const T& x, const std::ios& format) {
  std::ostringstream text;
  text.flags(format.flags());
  text.precision(format.precision());
  if constexpr (narrow_float<T>) {
    text << static_cast<float>(x);
  } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
    text << +x;
  } else {
    text << x;
  }
  return text.str();
}

/// Which elements of a shape are printed, and the brackets and gaps between them.
template <int Rank>
class printed_layout {
 public:
  explicit printed_layout(const coords<Rank>& shape) : shape_(shape) { lay_out(0, {}); }

  std::vector<coords<Rank>> places;
  std::vector<std::string> gaps{""};  // before each place, and after the last

 private:
  static constexpr index_t most_in_full = 1000, edge_items = 3;

  void lay_out(int axis, coords<Rank> at) {
    if (axis == Rank) {
      places.push_back(at);
      gaps.emplace_back();
      return;
    }
    const std::string separator =
        axis == Rank - 1 ? " " : std::string(Rank - 1 - axis, '\n') + std::string(axis + 1, ' ');
    const bool is_cut = shape_.product() > most_in_full && shape_[axis] > 2 * edge_items;
    gaps.back() += '[';
    for (index_t i = 0; i < shape_[axis]; ++i) {
      if (i > 0) gaps.back() += separator;
      if (is_cut && i == edge_items) {
        gaps.back().append("...").append(separator);
        i = shape_[axis] - edge_items;
      }
      lay_out(axis + 1, at.with(axis, i));
    }
    gaps.back() += ']';
  }

  coords<Rank> shape_;
};

template <node_like X>
std::ostream& operator<<(std::ostream& out, const X& x) {
  static_assert(printable_element<value_t<X>>,
                "cb: to print this operand, give its elements an operator<<");
  if (x.size() == 0) return out << "[]";
  const printed_layout<X::rank> layout(x.shape());
  std::vector<std::string> cells;
  std::size_t width = 0;
  const context ctx{.call = "print", .stream = {}, .waits = true};
  for (const auto& value : detail::elements_at(ctx, detail::checked(ctx, x), layout.places))
    width = greater(width, cells.emplace_back(detail::element_text(value[0], out)).size());

  constexpr std::size_t line_width = 75;
  std::string text;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::size_t column = text.size() - (text.rfind('\n') + 1);
    const bool wraps = layout.gaps[i] == " " && column + 1 + width >= line_width;
    text.append(wraps ? '\n' + std::string(X::rank, ' ') : layout.gaps[i]);
    text.append(width - cells[i].size(), ' ').append(cells[i]);
  }
  return out << text << layout.gaps.back();
}

}  // namespace detail
}  // namespace cb
