#include <cb/einsum.cuh>
#include <cb/graph.cuh>

#include <map>

#include "support/any_layout.cuh"
#include "support/products.cuh"

using namespace testing;
TEST_SUITE_BEGIN("einsum");

namespace {

using cb::detail::fixed_string;
using letter_values = std::map<char, index_t>;

/// The operand's letters, of 0, 1 or 2 for the result.
constexpr std::string_view part_of(std::string_view text, int which) {
  const auto place_of = [&](char c) { return std::ranges::find(text, c) - text.begin(); };
  const auto arrow = place_of('-'), comma = std::min(place_of(','), arrow);
  if (which == 1) return comma < arrow ? text.substr(comma + 1, arrow - comma - 1) : "";
  return which == 0 ? text.substr(0, comma) : text.substr(arrow + 2);
}

/// With no letters there is one axis, for which this gives `otherwise`.
template <fixed_string Text, int Which>
auto looked_up(const letter_values& values, index_t otherwise) {
  constexpr std::string_view own = part_of(Text.text, Which);
  coords<std::max<int>(own.size(), 1)> found{otherwise};
  std::ranges::transform(own, found.values, [&](char letter) { return values.at(letter); });
  return found;
}

/// Calls `f(places)` for each way to give the letters their places.
template <class F>
void for_each_term(const letter_values& extents, const F& f) {
  letter_values at;
  for (const auto& [letter, extent] : extents) {
    if (extent == 0) return;
    at[letter] = 0;
  }
  for (auto next = at.begin(); next != at.end();) {
    f(at);
    for (next = at.begin(); next != at.end() && ++next->second == extents.at(next->first); ++next)
      next->second = 0;
  }
}

template <fixed_string Text>
letter_values any_extents(trial& t) {
  letter_values extents;
  for (const char letter : std::string_view(Text.text))
    if (std::isalpha(letter) != 0) extents[letter] = 1;
  index_t room = cb::on_gpu ? 100000 : 3000;
  for (int round = 0; round < 3; ++round) {
    for (auto& [letter, extent] : extents) {
      const index_t factor = t.pick({1, 2, 3, 8});
      if (factor > room) continue;
      extent *= factor;
      room /= factor;
    }
  }
  return extents;
}

template <fixed_string Text, class T, class Out, int A, int B, int C>
bool holds(const letter_values& extents, const mirrored<T, A>& a, const mirrored<T, B>& b,
           const mirrored<Out, C>& out) {
  for_each_point(out.host.shape(), [&](const auto& at) { out.host[at] = 0; });
  for_each_term(extents, [&](const letter_values& at) {
    const float other =
        part_of(Text.text, 1).empty() ? 1 : convert<float>(b.host[looked_up<Text, 1>(at, 0)]);
    out.host[looked_up<Text, 2>(at, 0)] +=
        convert<Out>(convert<float>(a.host[looked_up<Text, 0>(at, 0)]) * other);
  });
  return out.matches();
}

template <fixed_string Text, class T = float>
void check_any_layouts() {
  INFO(std::string(Text.text));
  const index_t first = from_environment("CB_SEED", 0);
  for (index_t seed = first; seed < first + from_environment("CB_TRIALS", cb::on_gpu ? 40 : 10);
       ++seed) {
    INFO("to repeat this, set CB_SEED=", seed, " CB_TRIALS=1");
    trial t(seed);
    const letter_values extents = any_extents<Text>(t);
    const auto digits = [&] { return static_cast<float>(t.roll(1, 4)); };
    const auto a = t.input<T>(looked_up<Text, 0>(extents, 1), digits);
    const auto b = t.input<T>(looked_up<Text, 1>(extents, 1), digits);
    const auto out = t.output<float>(looked_up<Text, 2>(extents, 1));
    if constexpr (part_of(Text.text, 1).empty()) {
      cb::einsum<Text>(a.device, out.device);
    } else {
      cb::einsum<Text>(a.device, b.device, out.device);
    }
    CHECK_MESSAGE(holds<Text>(extents, a, b, out), t.story());
  }
}

int copies_in(const cb::explanation& seen) {
  return static_cast<int>(std::ranges::count_if(
      seen.hints, [](const std::string& hint) { return hint.starts_with("einsum copied"); }));
}

}  // namespace

TEST_CASE("one input is permuted, summed, or read along a diagonal") {
  check_any_layouts<"ijk->kij">();
  check_any_layouts<"iij->ji">();
  check_any_layouts<"ijk->j">();
  check_any_layouts<"ij->j">();
  check_any_layouts<"ii->">();
}

TEST_CASE("two inputs are contracted, in any layouts") {
  check_any_layouts<"bij,bjk->bik">();
  check_any_layouts<"bikc,bjkc->bijc">();
  check_any_layouts<"aebf,dfce->abcd">();
  check_any_layouts<"aebf,dfce->abcd", fast_float>();
  check_any_layouts<"dega,gfbc->abcdef">();
  check_any_layouts<"iij,jk->ki">();
  check_any_layouts<"ijk,kj->i">();
}

TEST_CASE("some need no product, and a letter of one input alone is summed first") {
  check_any_layouts<"i,j->ji">();
  check_any_layouts<"bij,bji->b">();
  check_any_layouts<"i,i->">();
  check_any_layouts<"ixj,jky->ik">();
  check_any_layouts<"x,jk->kj">();
}

TEST_CASE("an operand is copied only where its axes call for it, and explain says so") {
  const mirrored<float, 3> a(dense(16, 8, 32)), b(dense(32, 16, 8));
  const mirrored<float, 4> out(dense(16, 8, 16, 8));
  const mirrored<float, 2> square(dense(32, 32));
  CHECK(copies_in(cb::explain(
            [&] { cb::einsum<"abk,kcd->abcd">(a.device, b.device, out.device); })) == 0);
  CHECK(copies_in(cb::explain(
            [&] { cb::einsum<"abk,jab->jk">(a.device, b.device, square.device); })) == 0);
  const mirrored<float, 3> turned(dense(32, 8, 16));
  CHECK(copies_in(cb::explain(
            [&] { cb::einsum<"abk,jba->jk">(a.device, turned.device, square.device); })) == 1);
}

TEST_CASE("inputs may be expressions, or broadcast along a letter, and integers are exact") {
  const mirrored<int, 2> row(dense(1, 2), [] { return 1 << 20; });
  mirrored<std::int64_t, 2> out(dense(2, 2));
  cb::einsum<"ki, kj -> ij">(cb::map(cb::cast<int>{}, cb::reshaped(cb::iota(6), 3, 2) << 20),
                             row.device, out.device);
  CHECK(out.values() == std::vector<std::int64_t>{6LL << 40, 6LL << 40, 9LL << 40, 9LL << 40});
  cb::einsum<"ki,kj->ij">(row.device, row.device, out.device);
  CHECK(out.values()[0] == 1LL << 40);
  cb::einsum<"i,j->ij">(cb::select(row.device, 0, 0), cb::select(row.device, 0, 0), out.device);
  CHECK(out.values()[3] == 1LL << 40);
}

TEST_CASE("any semiring's sum of no terms is its zero") {
  const mirrored<int, 2> edges(dense(2, 2), [x = 0]() mutable { return 5 * x++ % 7; });  // 0 5, 3 1
  mirrored<int, 2> paths(dense(2, 2));
  mirrored<int> least(dense(2));
  cb::einsum<"ik,kj->ji">(edges.device, edges.device, paths.device, cb::min_plus{});
  CHECK(paths.values() == std::vector{0, 3, 5, 2});
  cb::einsum<"ij->j">(edges.device, least.device, cb::min_plus{});
  CHECK(least.values() == std::vector{0, 1});
  const auto none = cb::slice(edges.device, 0, 0, 0);
  cb::einsum<"ki,kj->ij">(none, none, paths.device, cb::min_plus{});
  CHECK(paths.values() == std::vector(4, INT32_MAX));
  cb::einsum<"ij->j">(none, least.device);
  CHECK(least.values() == std::vector{0, 0});
}

TEST_CASE("a graph captures a contraction, with its copies") {
  dice die(1);
  const letter_values extents{{'a', 3}, {'b', 4}, {'c', 2}, {'d', 5}, {'e', 6}, {'f', 7}};
  const auto digits = [&] { return die.roll(-3, 3); };
  const mirrored<float, 4> a(dense(3, 6, 4, 7), digits), b(dense(5, 7, 2, 6), digits),
      out(dense(3, 4, 2, 5));
  cb::graph contraction(
      [&](auto on) { cb::einsum<"aebf,dfce->abcd">(on, a.device, b.device, out.device); });
  contraction.launch();
  CHECK(holds<"aebf,dfce->abcd">(extents, a, b, out));
}

TEST_CASE("an einsum's mistakes are argument errors") {
  const mirrored<float, 2> a(dense(2, 3)), b(dense(4, 2)), square(dense(2, 2));
  const mirrored<float> row(dense(2));
  CHECK_THROWS_WITH_AS(cb::einsum<"ik,kj->ij">(a.device, b.device, square.device),
                       "cb::einsum: k is 3 in a, but 4 in b, which is 4x2", cb::argument_error);
  CHECK_THROWS_WITH_AS(cb::einsum<"ii->i">(a.device, row.device),
                       "cb::einsum: a diagonal needs equal extents, but i is both 2 and 3 in 2x3",
                       cb::argument_error);
  CHECK_THROWS_WITH_AS(cb::einsum<"ij->j">(a.device, row.device),
                       "cb::einsum: out must be 3, but it is 2", cb::argument_error);
  CHECK_THROWS_WITH_AS(cb::einsum<"ij->ji">(square.device, square.device),
                       doctest::Contains("overlaps"), cb::argument_error);
}

TEST_SUITE_END();
