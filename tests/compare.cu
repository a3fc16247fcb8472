#include <cb/compare.cuh>
#include <cb/transform.cuh>

#include <fstream>
#include <sstream>

#include "../tools/compare/sizes.cuh"
#include "support/testing.cuh"

using namespace testing;
TEST_SUITE_BEGIN("compare");

namespace {

__global__ void write_indices(cb::tensor_view<float, 1> out, index_t count, float error) {
  for (const index_t i : cb::grid_stride(count)) out(i) = static_cast<float>(i) + error;
}

__global__ void add_indices(cb::tensor_view<float, 1> out) {
  for (const index_t i : cb::grid_stride(out.size())) out(i) += static_cast<float>(i);
}

__global__ void copy_and_wipe(cb::tensor_view<float, 1> in, cb::tensor_view<float, 1> out,
                              float weight, bool wipes) {
  for (const index_t i : cb::grid_stride(in.size())) {
    out(i) = weight * in(i);
    if (wipes) in(i) = 0;
  }
}

/// A stream of one character, without end.
class endless : public std::streambuf {
 protected:
  std::streamsize xsgetn(char* to, std::streamsize count) override {
    std::fill_n(to, count, ' ');
    return count;
  }
};

std::string stored_report() {
  std::ostringstream text;
  text << std::ifstream(CB_TEST_DATA "/report-v1.json").rdbuf();
  return text.str();
}

cb::report parsed(const std::string& text) {
  std::istringstream in(text);
  return cb::read_json(in);
}

std::string written(void (*write)(std::ostream&, const cb::report&), const cb::report& all) {
  std::ostringstream text;
  write(text, all);
  return text.str();
}

bool mentions(const std::string& text, const char* words) { return text.find(words) != text.npos; }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace

TEST_CASE("a chart grows to hold a long label") {
  const std::string chart = cb::detail::bar_chart("", {{std::string(100, 'x'), 1, "", "#000"}});
  CHECK(chart.find("viewBox='0 0 1190 ") != std::string::npos);
  CHECK(chart.find("<text x='832.0'") != std::string::npos);  // where the label ends
}

TEST_CASE("a race checks before it times") {
  const mirrored<float> out(dense(1000));
  const auto writing = [&](index_t count, float error) {
    return [=, to = out.device](cb::stream_view stream) {
      cb::launch(cb::on(stream), {2, 64}, write_indices, to, count, error);
    };
  };
  cb::race race({.name = "indices", .bytes = 4000}, {.seconds = 0.001});
  CHECK_THROWS_AS(race.run(), cb::argument_error);
  race.expect(out.device, cb::iota(1000));
  race.add("right", writing(1000, 0));
  race.add("lazy", writing(999, 0));  // would pass on what "right" left, but for the poison
  race.add("wrong", writing(1000, 0.5F));
  race.add("kernel", cb::config{2, 64}, write_indices, out.device, 1000, 0.0F);
  const mirrored<float> right_values(dense(1000), [i = 0]() mutable { return i++; });
  race.add("copy", [&](cb::stream_view stream) {
    cb::copy(cb::on(stream), right_values.device, out.device);
  });
  race.add("refusing", [](cb::stream_view) { throw cb::unsupported_error("no"); });
  race.add("throwing", [](cb::stream_view) { throw std::logic_error("broken"); });
  CHECK_THROWS_AS(race.add("right", writing(1, 0)), cb::argument_error);

  const cb::race_result result = race.run({"absent", "copy", "right"});
  using enum cb::outcome;
  std::vector<cb::outcome> outcomes;
  for (const auto& row : result.contenders) outcomes.push_back(row.status);
  const cb::outcome if_right = cb::on_gpu ? timed : checked;  // the emulator's time means nothing
  CHECK(outcomes == std::vector{if_right, failed, failed, if_right, timed, skipped, failed});
  CHECK((!result.passed() && result.baseline == "copy" && std::isnan(result.contenders[1].error)));
  const cb::contender_result& copy = result.contenders[4];
  CHECK((copy.samples >= 1 && copy.rate == 4000 / copy.seconds &&
         copy.kernel.has_value() == cb::on_gpu));

  CHECK(mentions(result.contenders[1].note,
                 "unwritten: 1 of 1000 elements is off; the worst, at (999)"));
  CHECK(result.contenders[2].note ==
        "a wrong result: 1000 of 1000 elements are off; the worst, at (0), is 0.5 but should be 0, "
        "an error of 0.5 where the tolerance is 0");

  const std::string saved = written(cb::write_json, {.races = {result}});
  std::ostringstream table;
  table << parsed(saved).races[0];
  CHECK(mentions(table.str(), "no contender is named \"absent\""));
  CHECK(race.run().unknown_baselines.empty());
}

TEST_CASE("a failure tells one unit of the last place from a real bug") {
  const mirrored<float> given{1, 2, 3, std::nextafter(4.0F, 5.0F)}, right{1, 2, 3, 4},
      out(dense(4));
  cb::race race({.name = "copy"}, {.seconds = 0.001});
  race.expect(cb::view(out.device, 2, 2), cb::view(right.device, 2, 2), 2e-8);
  race.add("mine", cb::config{1, 32}, copy_and_wipe, given.device, out.device, 1.0F, false);
  CHECK(race.run().contenders[0].note ==
        "a wrong result: 1 of 4 elements is off; the worst, at (1, 1), is 4.0000005 but should be "
        "4, an error of 1.1920929e-07 where the tolerance is 2e-08");
}

TEST_CASE("a reset hook serves a kernel that accumulates") {
  const mirrored<float> out(dense(100));
  cb::race race({.name = "accumulate"}, {.seconds = 0.001});
  race.expect(out.device, 2 * cb::iota(100));
  race.before_each([&](cb::stream_view stream) {
    cb::launch(cb::on(stream), {1, 64}, write_indices, out.device, 100, 0.0F);
  });
  race.add("add", [&](cb::stream_view stream) {
    cb::launch(cb::on(stream), {1, 64}, add_indices, out.device);
  });
  CHECK(race.run().passed());
  CHECK(cb::max_error(out.device, 2 * cb::iota(100)) == 0);
}

TEST_CASE("a kernel that wipes its input fails, and spoils no other's turn") {
  const mirrored<float> in{1, 2, 3}, out(dense(3));
  cb::race race({.name = "double"}, {.seconds = 0.001});
  race.expect(out.device, 2 * in.device);
  race.add("zeros", cb::config{1, 32}, copy_and_wipe, in.device, out.device, 0.0F, true);
  race.add("right, then wipes", cb::config{1, 32}, copy_and_wipe, in.device, out.device, 2.0F,
           true);
  race.add("honest", cb::config{1, 32}, copy_and_wipe, in.device, out.device, 2.0F, false);
  const cb::race_result result = race.run();
  std::vector<std::string> notes;
  for (const auto& row : result.contenders) notes.push_back(row.note.substr(0, row.note.find(':')));
  CHECK(notes == std::vector<std::string>{"a wrong result", "it changed its input", ""});
  CHECK((result.contenders[1].status == cb::outcome::failed && in.matches()));
}

TEST_CASE("with a reset hook, a kernel may work in place") {
  const mirrored<float> x(dense(100));
  cb::race race({.name = "in place"}, {.seconds = 0.001});
  race.expect(x.device, 2 * x.device);
  race.before_each([&](cb::stream_view stream) {
    cb::launch(cb::on(stream), {1, 64}, write_indices, x.device, 100, 0.0F);
  });
  race.add("add", cb::config{1, 64}, add_indices, x.device);
  CHECK(race.run().passed());
}

TEST_CASE("max_error takes integers by value") {
  CHECK(cb::max_error(mirrored<int>{-1}.device, mirrored<unsigned>{~0U}.device) == HUGE_VAL);
}

TEST_CASE("a report of format 1 opens whole") {
  const std::string text = stored_report();
  CHECK(written(cb::write_json, parsed(text)) == text);
  CHECK(parsed(text)
            .races.at(0)
            .contenders.at(1)
            .kernel.value_or(cb::kernel_occupancy{})
            .limited_by == cb::resource::registers);

  std::string utf16 = "\xff\xfe";
  for (const char c : text) utf16 += {c, '\0'};
  for (const std::string& saved : {"\xef\xbb\xbf" + text, utf16, replaced(text, "\n", "\r\n"),
                                   replaced(text, "{", "{\"later\": [null, {}],")})
    CHECK(written(cb::write_json, parsed(saved)) == text);
  CHECK(parsed(replaced(text, "A device made up for tests", R"(\u00e9\ud83d\ude00\/)")).device ==
        "é😀/");
}

TEST_CASE("a damaged or newer report is refused, with the reason") {
  const std::string text = stored_report();
  CHECK_THROWS_WITH_AS(parsed(replaced(text, "\"version\": 1", "\"version\": 2")),
                       doctest::Contains("format version 2"), cb::argument_error);
  CHECK_THROWS_WITH_AS(parsed(replaced(text, "\"seconds\"", "\"time\"")),
                       doctest::Contains("\"seconds\" is missing"), cb::argument_error);
  CHECK_THROWS_WITH_AS(parsed(replaced(text, "1,", "1")), doctest::Contains("line 4"),
                       cb::argument_error);
  CHECK_THROWS_AS(parsed(std::string(100000, '[')), cb::argument_error);
  for (std::size_t length = 0; length + 1 < text.size(); ++length)
    REQUIRE_THROWS_AS(parsed(text.substr(0, length)), cb::argument_error);
}

TEST_CASE("the reader has limits, far above real reports") {
  cb::report large = parsed(stored_report());
  large.races.resize(300, large.races[0]);
  CHECK(parsed(written(cb::write_json, large)).races.size() == 300);

  endless spaces;
  std::istream too_long(&spaces);
  CHECK_THROWS_WITH_AS(cb::read_json(too_long), doctest::Contains("64 MiB"), cb::argument_error);
  CHECK_THROWS_WITH_AS(parsed(std::string(65, '[') + std::string(65, ']')),
                       doctest::Contains("64 levels"), cb::argument_error);
  std::string fields = "{";
  for (int i = 0; i < 1000; ++i) fields += '"' + std::to_string(i) + "\": 0,";
  CHECK_THROWS_WITH_AS(parsed(replaced(stored_report(), "{", fields)),
                       doctest::Contains("1000 fields"), cb::argument_error);
  std::ifstream directory(CB_TEST_DATA);
  CHECK_THROWS_WITH_AS(cb::read_json(directory), doctest::Contains("directory"),
                       cb::argument_error);
}

TEST_CASE("labels are escaped in every format") {
  cb::report all = parsed(stored_report());
  const std::string label = "=<script>\"a\",\\\n\x1b&";
  all.device = all.software = all.races[0].job.name = all.races[0].contenders[1].name = label;
  CHECK(parsed(written(cb::write_json, all)).races[0].contenders[1].name == label);
  CHECK(written(cb::write_csv, all).find(",\"'=<script>\"\"a\"\",\\\n\x1b&\",timed") !=
        std::string::npos);
  const std::string page = written(cb::write_html, all);
  CHECK((page.find("<script") == std::string::npos &&
         page.find("&lt;script&gt;&quot;a&quot;") != std::string::npos));
  std::ostringstream table;
  table << all.races[0];
  CHECK(table.str().find('\x1b') == std::string::npos);
}

TEST_CASE("a page draws only the roofs that its report has, each for its own type") {
  cb::report all = parsed(stored_report());
  all.roofs = {{"f32", "floats' units", 5e13}, {"i8", "bytes' units", 2e15}};
  all = parsed(written(cb::write_json, all));
  CHECK(mentions(written(cb::write_html, all), "The slope is a copy's speed"));
  CHECK(!mentions(written(cb::write_html, all), "units"));

  all.races[0].job.flops = 12000;
  CHECK(mentions(written(cb::write_html, all), "50 TFLOP/s: floats&#39; units"));
  CHECK(!mentions(written(cb::write_html, all), "bytes&#39; units"));
}

TEST_CASE("a page joins shapes with a line only if they grow in step") {
  const auto page_of = [](std::initializer_list<const char*> shapes) {
    cb::report all = parsed(stored_report());
    all.races.resize(shapes.size(), all.races[0]);
    for (std::size_t i = 0; const char* shape : shapes) all.races[i++].job.shape = shape;
    return written(cb::write_html, all);
  };
  CHECK(mentions(page_of({"8x2", "8x4", "8x16"}), "by shape"));
  CHECK(!mentions(page_of({"8x2", "16x4", "4x16"}), "by shape"));
  CHECK(!mentions(page_of({"1", "2", "4 of 9"}), "by shape"));
  CHECK(mentions(page_of({"9", "2", "7", "1", "5", "3"}), "The worst cases of best / cub"));
}

TEST_CASE("regressions are found by title, in any order") {
  cb::report before = parsed(stored_report());
  before.races.resize(5000, before.races[0]);
  for (int i = 0; cb::race_result& race : before.races) race.job.shape = std::to_string(i++);
  cb::report now = before;
  now.races[7].contenders[1].rate /= 2;
  std::ranges::reverse(now.races);
  const cb::regression_check found = cb::find_regressions(before, now);
  CHECK(
      (found.compared == 10000 && found.slower.size() == 1 && found.slower[0].race == "add f32 7"));
}

TEST_CASE("sizes read as people type them") {
  for (const char* typed :
       {"1048576", "1,048,576", "1_048_576", "2^20", "1M", "1Mi", "1024k", "1.048576e6", " 1 M "})
    CHECK(bench::parse_size(typed) == 1 << 20);
  for (const char* typed : {"", "0", "-4", "1.5", "1,5", "1024,2048", "64MB", "2^", "1^", "2^99",
                            "nan", "inf", "M", "4q"})
    CHECK_THROWS_AS(bench::parse_size(typed), bench::usage_error);
  for (const char* typed : {"4096x1e3", "4K X 1,000", "2^12×1000"})
    CHECK(bench::parse_shape(typed) == bench::shape{4096, 1000});
  CHECK_THROWS_AS(bench::parse_shape("4096x"), bench::usage_error);
  CHECK(bench::parse_sweep("10:1e3:10") == std::vector<bench::shape>{{10}, {100}, {1000}});
  CHECK_THROWS_AS(bench::parse_sweep("8:4"), bench::usage_error);
}
