// Keeps the ranks of one call in step. A rank that threw by itself would leave the others waiting
// for its data for ever. So the ranks vote before they exchange anything, and once more at the end.
// One that fails casts a ballot that says so, the others meet it at their next vote, and all throw.
#pragma once

#include <cb/algorithms/distributed/group.cuh>
#include <cb/algorithms/distributed/shares.cuh>
#include <cb/core/runtime/scratch.cuh>

#include <array>
#include <cstdint>
#include <exception>

namespace CB_LOCAL cb {
namespace detail {

enum class failure_kind : std::uint8_t { none, argument, unsupported, cuda, other };

struct ballot {
  failure_kind failure = failure_kind::none;
  error_code code{};            // of a `cuda_error`
  std::size_t description = 0;  // a hash, since the text is needed only if they differ
  std::array<index_t, 2> rows{};
};

/// One call, as one rank sees it.
class collective {
 public:
  collective(const group& g, const context& ctx) : library_(communicator_of(g)), ctx_(ctx) {
    ctx_.watch = library_.watch();
  }

  const context& ctx() const { return ctx_; }
  int rank() const { return library_.rank; }
  int size() const { return library_.size; }

  /// The rank so many places further round a ring.
  int rank_after(int places) const { return (rank() + size() + places) % size(); }

  /// Checks that all ranks describe their arguments alike, and returns how they have cut two axes,
  /// of which this one has `rows` and `other_rows`. No output may be written before this.
  std::array<shares, 2> agree(const std::string& arguments, index_t rows, index_t other_rows = 0) {
    const std::string description = concatenate(ctx_.call, " of ", arguments);
    std::array<shares, 2> cuts;
    for (const ballot& cast : vote({.rows = {rows, other_rows}}, description))
      for (int axis = 0; axis < 2; ++axis) cuts[axis].append(ctx_.call, cast.rows[axis]);
    return cuts;
  }

  /// Calls `communicate(library)`, once all ranks have come this far. Any other work in there goes
  /// through `attempt`.
  template <class F>
  void exchange(F communicate) {
    vote({}, {});
    owes_ballot_ = false;  // if the library fails, no vote can be had
    communicate(library_);
    owes_ballot_ = true;
    if (postponed_) std::rethrow_exception(postponed_);
  }

  /// Runs `work()`. If it throws, this rank still plays its part in the exchange, and fails after.
  template <class F>
  void attempt(F work) {
    try {
      if (!postponed_) work();
    } catch (...) {
      postponed_ = std::current_exception();
    }
  }

  void conclude() { vote({}, {}); }

  /// For a `catch` block. Tells the other ranks of the exception, unless they know, and throws.
  [[noreturn]] void fail() {
    if (owes_ballot_ && size() > 1) {
      try {
        throw;
      } catch (const argument_error& failure) {
        vote({.failure = failure_kind::argument}, failure.what());
      } catch (const unsupported_error& failure) {
        vote({.failure = failure_kind::unsupported}, failure.what());
      } catch (const cuda_error& failure) {
        vote({.failure = failure_kind::cuda, .code = failure.code()}, failure.what());
      } catch (const std::exception& failure) {
        vote({.failure = failure_kind::other}, message(ctx_.call, failure.what()));
      } catch (...) {
        vote({.failure = failure_kind::other}, message(ctx_.call, "an unknown exception"));
      }
    }
    throw;
  }

 private:
  template <class T>
  std::vector<T> gathered(const T& mine) const {
    std::vector<T> all(size(), mine);
    if (size() > 1) library_.all_gather_on_host(ctx_.call, all.data(), sizeof(T));
    return all;
  }

  /// Returns everyone's ballots, or else throws the same error on all ranks.
  std::vector<ballot> vote(ballot mine, const std::string& text) {
    owes_ballot_ = false;
    mine.description = std::hash<std::string>{}(text);
    std::vector<ballot> all = gathered(mine);
    auto odd = std::ranges::find_if(all, [](auto& b) { return b.failure != failure_kind::none; });
    if (odd == all.end())
      odd = std::ranges::find_if(all, [&](auto& b) { return b.description != all[0].description; });
    if (odd != all.end()) throw_for(static_cast<int>(odd - all.begin()), *odd, text);
    owes_ballot_ = true;
    return all;
  }

  [[noreturn]] void throw_for(int odd_rank, const ballot& odd, const std::string& text) const {
    std::array<char, communicator::most_host_bytes> mine{};
    text.copy(mine.data(), mine.size() - 1);
    const auto texts = gathered(mine);
    const std::string said = concatenate(texts[odd_rank].data(), " (on rank ", odd_rank, ")");
    switch (odd.failure) {
      case failure_kind::none:
        throw argument_error(message(ctx_.call, "the ranks disagree: ", texts[0].data(),
                                     " (on rank 0), but ", said));
      case failure_kind::argument: throw argument_error(said);
      case failure_kind::unsupported: throw unsupported_error(said);
      case failure_kind::cuda: throw cuda_error(odd.code, said);
      default: throw error(said);
    }
  }

  const communicator& library_;
  context ctx_;
  bool owes_ballot_ = true;  // whether the other ranks will wait for this one at a vote
  std::exception_ptr postponed_;
};

}  // namespace detail
}  // namespace cb
