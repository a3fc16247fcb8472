// How an axis is cut among the ranks.
#pragma once

#include <cb/core/operand/slices.cuh>

#include <vector>

namespace cb::detail {

/// The indices from `first` up to, but not including, `last`.
struct interval {
  index_t first, last;

  index_t size() const { return last - first; }

  /// One of so many pieces, the last of which may be short or empty.
  interval piece(index_t which, index_t pieces) const {
    const index_t each = ceil_div(size(), pieces);
    return {lesser(first + which * each, last), lesser(first + (which + 1) * each, last)};
  }
};

template <node_like X>
X part_along(const X& x, int axis, const interval& part) {
  return cb::slice(x, axis, part.first, part.last);
}

class shares {
 public:
  /// Gives the next rank so many.
  void append(const char* call, index_t count) {
    require(count <= max_size - total(), call, "the shares come to over 2^56");
    starts_.push_back(total() + count);
    largest_ = greater(largest_, count);
  }

  interval of(int rank) const { return {starts_[rank], starts_[rank + 1]}; }
  index_t total() const { return starts_.back(); }
  index_t largest() const { return largest_; }

 private:
  std::vector<index_t> starts_{0};
  index_t largest_ = 0;
};

/// Describes what all shares of an operand have in common: "x (?x4, 8 bytes each)".
template <node_like X>
std::string describe_share(const char* name, const X& x) {
  return detail::concatenate(name, " (?", x.shape().with(0, 0).text().substr(1), ", ",
                             sizeof(value_t<X>), " bytes each)");
}

}  // namespace cb::detail
