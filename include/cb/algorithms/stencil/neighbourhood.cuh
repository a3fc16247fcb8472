// What a stencil's functor is given, to read its neighbours by.
#pragma once

#include <cb/core/operand/coords.cuh>
#include <cb/core/runtime/reporter.cuh>

namespace cb {
namespace detail {

template <int... Radius>
struct radii {
  static_assert(((Radius >= 0) && ...), "cb::radius: none may be negative");
  static constexpr int rank = sizeof...(Radius);

  CB_HOST_DEVICE static constexpr coords<rank, int> all() { return {Radius...}; }
};

/// An offset that lay beyond its axis's radius. With constant offsets the compiler can see that
/// there is none, so the checks cost nothing.
struct stray_offset {
  index_t offset = 0;
  int radius = 0;

  CB_HOST_DEVICE int checked(index_t given, int most) {
    if (-most <= given && given <= most) return static_cast<int>(given);
    *this = {given, most};
    return 0;
  }

  CB_HOST_DEVICE bad_value problem() const {
    return detail::bad_value_if(offset != 0, defect::neighbour, offset, radius);
  }
};

/// It stands apart, so that a mistake is named once, and not once for each kernel.
template <std::size_t Offsets, std::size_t Axes>
struct has_all_offsets {
  static constexpr bool value = Offsets == Axes;
  static_assert(value, "cb::stencil: at(...) takes an offset for each axis of x");
};

/// `read(offsets)` finds a neighbour in whichever memory the kernel has it.
template <class Read, int... Radius>
class neighbourhood {
 public:
  CB_HOST_DEVICE neighbourhood(radii<Radius...> /*radius*/, const Read& read, stray_offset& stray)
      : read_(read), stray_(stray) {}

  template <std::integral... Offsets>
  CB_HOST_DEVICE auto operator()(Offsets... offsets) const {
    if constexpr (has_all_offsets<sizeof...(Offsets), sizeof...(Radius)>::value) {
      return read_(
          coords<sizeof...(Radius), int>{stray_.checked(static_cast<index_t>(offsets), Radius)...});
    } else {
      return read_(coords<sizeof...(Radius), int>{});
    }
  }

 private:
  const Read& read_;
  stray_offset& stray_;
};

/// A user's functor, as kernels call it.
template <class F, class Radii>
struct stencil_functor {
  using radius = Radii;
  F f;
  reporter report;

  /// The result at one place of `to`, whose neighbours `read` finds.
  template <class Results, class At, class Read>
  CB_HOST_DEVICE typename Results::stored operator()(const Results& to, const At& at,
                                                     const Read& read) const {
    stray_offset stray;
    const auto result = to.apply(f, neighbourhood(Radii{}, read, stray), at);
    report(stray.problem());
    return result;
  }
};

}  // namespace detail

/// How far a stencil reaches along each axis. A radius may be 0, or more than its axis is long.
template <int... Radius>
inline constexpr detail::radii<Radius...> radius{};

}  // namespace cb
