// Where the results go when each has its own number of elements, which may be none.
#pragma once

#include <cb/engine/reduction/state.cuh>

namespace CB_LOCAL cb {
namespace detail {

/// For reductions of T's. What lies past the output's end is dropped.
template <class T, class Reducer, class Out>
class optional_results {
 public:
  optional_results(const Reducer& reducer, const Out& out) : reducer_(reducer), out_(out) {
    if constexpr (reduces_nothing<Reducer, T>)
      of_nothing_.set(0, detail::convert<value_t<Out>>(reducer.template empty<T>()));
  }

  CB_HOST_DEVICE const flat<Out>& out() const { return out_; }
  CB_HOST_DEVICE value_t<Out> finish(const reducer_state_t<Reducer, T>& total) const {
    return detail::convert<value_t<Out>>(reducer_.finish(total));
  }

  /// An empty total gives the reducer's `empty`, or else leaves the output alone.
  CB_HOST_DEVICE void store(index_t i, const running<reducer_state_t<Reducer, T>>& total) const {
    if (i >= out_.size() || !(reduces_nothing<Reducer, T> || total.any())) return;
    out_.store(i, total.any() ? finish(total.total()) : of_nothing_[0]);
  }

 private:
  Reducer reducer_;
  flat<Out> out_;
  pack<value_t<Out>, 1> of_nothing_{};
};

}  // namespace detail
}  // namespace cb
