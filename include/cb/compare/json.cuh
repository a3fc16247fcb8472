// Reports as JSON, out and back in. The format is in `docs/comparing.md`.
#pragma once

#include <cb/compare/json_value.cuh>
#include <cb/compare/table.cuh>
#include <cb/core/functor/number.cuh>

#include <cmath>
#include <istream>
#include <map>

namespace cb {

/// The version of the JSON format. It rises only if a field goes or changes its meaning, and
/// `read_json` then still reads the older ones.
inline constexpr int report_format_version = 1;

namespace detail {

inline constexpr const char* resource_names[] = {"threads", "blocks", "registers", "shared_memory"};

inline std::string json_text(const std::string& value) {
  std::string text = "\"";
  for (const char c : value) {
    const auto code = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') text += '\\';
    text += code >= ' ' ? std::string(1, c)
                        : std::string("\\u00") + "01"[code / 16] + "0123456789abcdef"[code % 16];
  }
  return text + '"';
}

/// JSON has no NaN or infinity, so those go as strings.
inline std::string json_text(double value) {
  return is_finite(value) ? to_text(value) : json_text(to_text(value));
}

template <class T>
std::string field(const char* name, const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return json_text(name) + ": " + json_text(static_cast<double>(value));
  } else {
    return json_text(name) + ": " + json_text(value);
  }
}

/// One more field, which is a list of objects, unless that would be empty.
template <class T, class Fields>
std::string optional_list(const char* name, const std::vector<T>& items, Fields fields) {
  std::vector<std::string> objects;
  for (const T& item : items) objects.push_back("{" + fields(item) + "}");
  return items.empty() ? "" : ", " + json_text(name) + ": [" + joined(", ", objects) + "]";
}

inline std::string json_text(const contender_result& row) {
  std::string text =
      "{" + joined(", ", {field("name", row.name), field("status", outcome_name(row.status)),
                          field("note", row.note), field("error", row.error),
                          field("seconds", row.seconds), field("spread", row.spread),
                          field("samples", row.samples), field("rate", row.rate)});
  if (const auto& k = row.kernel)
    text += R"(, "kernel": {)" +
            joined(", ", {field("registers", k->registers_per_thread),
                          field("shared_bytes", k->shared_bytes), field("occupancy", k->fraction),
                          field("blocks", k->blocks_per_multiprocessor),
                          field("limited_by", resource_names[static_cast<int>(k->limited_by)])}) +
            "}";
  if (row.target)
    text += R"(, "target": {)" + field("floor", row.target->floor) + ", " +
            field("against", row.target->against) + "}";
  if (const auto& a = row.accesses)
    text += R"(, "accesses": {)" +
            joined(", ", {field("global_requests", a->global_requests),
                          field("shared_requests", a->shared_requests),
                          field("sectors", a->global_sectors_per_request),
                          field("ways", a->shared_ways_per_request),
                          field("lanes", a->active_lanes_per_request)}) +
            "}";
  return text + "}";
}

/// An object of a report, which says what is wrong with it.
class json_fields {
 public:
  static constexpr const char* call = "read_json";

  explicit json_fields(const json_value& value) {
    const auto* const object = std::get_if<json_value::object>(&value.content);
    require(object != nullptr, call, "this isn't a report: expected an object in braces");
    json_parser::for_each(call, *object, [&](std::string name, json_value member) {
      require(members_.size() < most_fields, call, "an object has over ", most_fields, " fields");
      members_.emplace(std::move(name), std::move(member));
    });
  }

  const json_value* find(const char* name) const {
    const auto found = members_.find(name);
    return found == members_.end() ? nullptr : &found->second;
  }

  template <class T>
  const T& get(const char* name, const char* kind) const {
    const json_value* const value = find(name);
    const T* const typed = value != nullptr ? std::get_if<T>(&value->content) : nullptr;
    if (typed == nullptr)
      throw argument_error(message(call, "\"", name, "\" is missing, or isn't ", kind));
    return *typed;
  }

  std::string text(const char* name) const { return get<std::string>(name, "a string"); }
  /// Calls `f(fields)` for each object of a list.
  template <class F>
  void for_each_in(const char* name, F f) const {
    json_parser::for_each(call, get<json_value::array>(name, "a list"),
                          [&](const json_value& item) { f(json_fields(item)); });
  }

  double number(const char* name) const {
    const json_value* const value = find(name);
    if (const auto* const word =
            value != nullptr ? std::get_if<std::string>(&value->content) : nullptr) {
      double parsed = 0;
      if (!word->empty() &&
          std::from_chars(word->data(), word->data() + word->size(), parsed).ptr ==
              word->data() + word->size())
        return parsed;
    }
    return get<double>(name, "a number");
  }

  int count(const char* name) const {
    const double value = number(name);
    require(value >= 0 && value <= INT32_MAX, call, "\"", name, "\" is ", to_text(value),
            ", which isn't a count");
    return static_cast<int>(value);
  }

  template <class Enum, std::size_t N>
  Enum one_of(const char* name, const char* const (&names)[N]) const {
    const std::string word = text(name);
    const auto* const found = std::ranges::find(names, word);
    require(found != names + N, call, "\"", name, "\" can't be \"", word, "\"");
    return static_cast<Enum>(found - names);
  }

 private:
  static constexpr std::size_t most_fields = 1000;

  std::map<std::string, json_value> members_;
};

inline contender_result read_contender(const json_fields& f) {
  contender_result row{f.text("name"),      f.one_of<outcome>("status", outcome_names),
                       f.text("note"),      f.number("error"),
                       f.number("seconds"), f.number("spread"),
                       f.count("samples"),  f.number("rate")};
  require(row.status != outcome::timed || (row.rate > 0 && is_finite(row.rate)), json_fields::call,
          row.name, " was timed, but its rate is ", to_text(row.rate));
  if (const json_value* const value = f.find("kernel")) {
    const json_fields k(*value);
    row.kernel = {k.count("blocks"), k.number("occupancy"),
                  k.one_of<resource>("limited_by", resource_names), k.count("registers"),
                  static_cast<std::size_t>(k.count("shared_bytes"))};
  }
  if (const json_value* const value = f.find("target"))
    row.target = {json_fields(*value).number("floor"), json_fields(*value).text("against")};
  if (const json_value* const value = f.find("accesses")) {
    const json_fields a(*value);
    row.accesses = {a.count("global_requests"), a.count("shared_requests"), a.number("sectors"),
                    a.number("ways"), a.number("lanes")};
  }
  return row;
}

}  // namespace detail

/// Writes all of a report, for `read_json` or `cb-compare --from`.
inline void write_json(std::ostream& out, const report& all) {
  using namespace detail;
  std::vector<std::string> races;
  for (const race_result& race : all.races) {
    std::vector<std::string> rows;
    for (const contender_result& row : race.contenders) rows.push_back("\n      " + json_text(row));
    const workload& job = race.job;
    races.push_back(
        "\n    {" +
        joined(", ", {field("name", job.name), field("type", job.type), field("shape", job.shape),
                      field("bytes", job.bytes), field("flops", job.flops),
                      field("side_flops", job.side_flops), field("baseline", race.baseline),
                      "\"contenders\": [" + joined(",", rows) + "]"}) +
        optional_list("unknown_baselines", race.unknown_baselines,
                      [](const std::string& name) { return field("name", name); }) +
        "}");
  }
  out << "{\n  "
      << joined(",\n  ", {field("format", "cb-compare"), field("version", report_format_version),
                          field("device", all.device), field("software", all.software),
                          field("peak_bytes_per_second", all.peak_bytes_per_second),
                          "\"races\": [" + joined(",", races) + "\n  ]"})
      << optional_list("roofs", all.roofs,
                       [](const roof& r) {
                         return joined(", ", {field("type", r.type), field("name", r.name),
                                              field("flops_per_second", r.flops_per_second)});
                       })
      << "\n}\n";
}

/// Reads what `write_json` wrote, in this release or an earlier one.
/// \throws argument_error for anything but a whole report, of at most 64 MiB.
///
/// ```cpp
/// std::stringstream file;
/// cb::write_json(file, cb::report{.device = "my GPU"});
/// assert(cb::read_json(file).device == "my GPU");
/// ```
inline report read_json(std::istream& in) {
  using namespace detail;
  const std::string text = read_text(json_fields::call, in);
  const json_fields top(json_parser::parse(json_fields::call, text));
  require(top.find("format") != nullptr && top.text("format") == "cb-compare", json_fields::call,
          R"(this isn't a report: its "format" isn't "cb-compare")");
  require(top.count("version") <= report_format_version, json_fields::call,
          "the report has format version ", top.count("version"), ", but this cb reads up to ",
          report_format_version);
  report all{top.text("device"), top.text("software"), top.number("peak_bytes_per_second")};
  top.for_each_in("races", [&](const json_fields& f) {
    race_result race{{f.text("name"), f.text("type"), f.text("shape"), f.number("bytes"),
                      f.number("flops"), f.number("side_flops")},
                     f.text("baseline"),
                     {}};
    f.for_each_in("contenders",
                  [&](const json_fields& row) { race.contenders.push_back(read_contender(row)); });
    if (f.find("unknown_baselines") != nullptr)
      f.for_each_in("unknown_baselines", [&](const json_fields& b) {
        race.unknown_baselines.push_back(b.text("name"));
      });
    all.races.push_back(std::move(race));
  });
  if (top.find("roofs") != nullptr)
    top.for_each_in("roofs", [&](const json_fields& f) {
      all.roofs.push_back({f.text("type"), f.text("name"), f.number("flops_per_second")});
    });
  return all;
}

}  // namespace cb
