// The command line.
#pragma once

#include <cb/compare/table.cuh>

#include <map>
#include <span>

#include "../../benchmarks/workloads/families.cuh"
#include "sizes.cuh"

namespace bench {

inline constexpr const char* help = R"(Usage: cb-compare [WORKLOAD...] [OPTION...]
       cb-compare survey [FAMILY...] [--seed N] [OPTION...]

Checks each of cb's strategies against the host, then times it beside the vendor's.
With no workload it runs the four ladders: add, sum, transpose and matmul.
The survey races random shapes against the vendor or a copy; --list has its families.

What to run
  --workload NAMES    the same as naming them; see --list
  --all               every workload but the survey, the sweeps against targets too
  --type NAMES        such as u8,f32
  --strategy NAMES    such as naive,best; the vendor's always runs
  --shape SHAPE       in elements: 1e6, 2^28, 64M (64 x 2^20), 4096x4096; may be repeated.
                      For a matrix, one size is every side
  --sweep FROM:TO[:BY]  sizes that grow BY times, 4 unless said
  --memory KIND       device, unified, prefetched or pinned
  --seconds S         the most to spend timing each contender (0.2)
  --seed N            which shapes the survey draws (1)
  --from FILE         run nothing, and show a saved JSON report

What to write; FILE may be - for standard output
  --json FILE, --csv FILE, --html FILE
  --figures FOLDER    the tables and charts of cb's manual, from every --from report

Regressions
  --baseline FILE     fail if anything is slower than in this JSON report
  --tolerance PERCENT the loss that is let pass (5)

  --list, --device-info, --version, --help

Exit status: 0 if all is well, 1 for a wrong result or a regression, 2 for any other error.
)";

struct options : settings {
  std::vector<const workload*> workloads;
  std::vector<std::string> saved;
  std::map<std::string, std::string> outputs;  // by format
  std::string figures, baseline, question;
  double tolerance = 0.05;
};

inline std::string lowered(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// The place of `word` among the choices.
inline std::size_t choose(const char* what, const std::string& word,
                          const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, lowered(word));
  if (found == choices.end())
    throw usage_error("there is no " + std::string(what) + " '" + word + "' here: choose from " +
                      cb::detail::joined(", ", choices));
  return static_cast<std::size_t>(found - choices.begin());
}

inline double parse_amount(const std::string& option, const std::string& typed,
                           std::string_view unit) {
  std::string_view rest = typed;
  const double value = take_number(rest);
  if ((!rest.empty() && rest != unit) || !std::isfinite(value) || value < 0)
    throw usage_error(option + " takes a number, 0 or more, not '" + typed + "'");
  return value;
}

/// One size stands for every side.
inline settings settings_for(const workload& w, settings s) {
  std::erase_if(s.shapes, [&](const shape& extents) {
    return extents.size() != 1 && extents.size() != w.rank;
  });
  for (shape& extents : s.shapes) extents.resize(w.rank, extents.front());
  return s;
}

class option_parser {
 public:
  explicit option_parser(const std::vector<workload>& known) : known_(known) {}

  options parse(std::span<const std::string> words) {
    while (!words.empty()) {
      const std::string word = words.front(), name = word.substr(0, word.find('='));
      words = words.subspan(1);
      take(word, name, [&] {
        if (name != word && word.size() > name.size() + 1) return word.substr(name.size() + 1);
        if (name != word || words.empty() || words.front().empty() ||
            words.front().starts_with("--"))
          throw usage_error(name + " needs a value");
        return std::exchange(words, words.subspan(1)).front();
      });
    }
    if (has_seed_ && std::ranges::none_of(chosen_.workloads, is_survey))
      throw usage_error("only the survey takes a --seed");
    const bool named = !chosen_.workloads.empty();
    for (const workload& w : known_)
      if (!named && w.is_ladder()) chosen_.workloads.push_back(&w);
    narrow(named);
    return chosen_;
  }

 private:
  static bool is_survey(const workload* w) { return w->name == std::string("survey"); }

  template <class Value>
  void take(const std::string& word, const std::string& name, Value value) {
    const auto append = [](auto& list, const auto& more) {
      list.insert(list.end(), more.begin(), more.end());
    };
    const bool follows_survey = !chosen_.workloads.empty() && is_survey(chosen_.workloads.back());
    if (!word.starts_with('-')) return follows_survey ? add_families(word) : add_workloads(word);
    if (name == "--workload") return add_workloads(value());
    if (word == "--all") {
      for (const workload& w : known_)
        if (!is_survey(&w)) add_workloads(w.name);
      return;
    }
    if (name == "--type") return append(chosen_.types, split(lowered(value()), {","}));
    if (name == "--strategy") return append(chosen_.strategies, split(lowered(value()), {","}));
    if (name == "--shape" || name == "--size")
      return chosen_.shapes.push_back(parse_shape(value()));
    if (name == "--sweep") return append(chosen_.shapes, parse_sweep(value()));
    if (name == "--from") return chosen_.saved.push_back(value());

    if (name == "--memory") {
      chosen_.placement = static_cast<memory>(
          choose("memory", value(), {"device", "unified", "prefetched", "pinned"}));
    } else if (name == "--seconds") {
      chosen_.seconds = parse_amount(name, value(), "s");
    } else if (name == "--seed") {
      chosen_.seed = parse_seed(value());
      has_seed_ = true;
    } else if (name == "--tolerance") {
      chosen_.tolerance = parse_amount(name, value(), "%") / 100;
    } else if (name == "--json" || name == "--csv" || name == "--html") {
      chosen_.outputs[name.substr(2)] = value();
    } else if (name == "--figures" || name == "--baseline") {
      (name == "--figures" ? chosen_.figures : chosen_.baseline) = value();
    } else if (word == "--help" || word == "-h" || word == "--list" || word == "--device-info" ||
               word == "--version") {
      chosen_.question = word == "-h" ? "--help" : word;
    } else {
      throw usage_error("there is no option '" + word + "': see --help");
    }
  }

  void add_workloads(const std::string& list) {
    std::vector<std::string> names;
    for (const workload& w : known_) names.emplace_back(w.name);
    for (const std::string& name : split(list, {","})) {
      const workload* const w = &known_[choose("workload", name, names)];
      if (std::ranges::count(chosen_.workloads, w) == 0) chosen_.workloads.push_back(w);
    }
  }

  /// A type, such as "bf16", stands for all its families.
  void add_families(const std::string& list) {
    std::vector<std::string> names;
    for (const family& f : families()) {
      if (!f.runs_here()) continue;
      if (std::ranges::count(names, f.type()) == 0) names.push_back(f.type());
      names.push_back(f.name);
    }
    for (const std::string& name : split(list, {","}))
      chosen_.families.push_back(names[choose("family", name, names)]);
  }

  /// Every choice must suit some workload. Workloads that none suits are dropped, or refused if the
  /// user named them.
  void narrow(bool named) {
    const auto check_known = [&](const char* what, const std::vector<std::string>& words,
                                 auto member) {
      std::vector<std::string> choices;
      for (const workload* w : chosen_.workloads)
        for (const std::string& choice : w->*member)
          if (std::ranges::count(choices, choice) == 0) choices.push_back(choice);
      for (const std::string& word : words) choose(what, word, choices);
    };
    const bool particular = !chosen_.types.empty() || !chosen_.strategies.empty() ||
                            !chosen_.shapes.empty() || chosen_.placement != memory::device;
    for (const workload* w : chosen_.workloads)
      if (particular && !w->is_ladder())
        throw usage_error(std::string(w->name) +
                          " has its own types, strategies, shapes and memory");
    check_known("type", chosen_.types, &workload::types);
    check_known("strategy", chosen_.strategies, &workload::strategies);
    for (const shape& extents : chosen_.shapes)
      if (extents.size() > 1 &&
          std::ranges::count(chosen_.workloads, extents.size(), &workload::rank) == 0)
        throw usage_error("no chosen workload takes a shape of " + std::to_string(extents.size()) +
                          " sides: see --list");

    const auto offers = [](const auto& has, const auto& wanted) {
      return wanted.empty() || std::ranges::find_first_of(has, wanted) != has.end();
    };
    std::erase_if(chosen_.workloads, [&](const workload* w) {
      const bool suits = offers(w->types, chosen_.types) &&
                         offers(w->strategies, chosen_.strategies) &&
                         (chosen_.shapes.empty() || !settings_for(*w, chosen_).shapes.empty());
      if (!suits && named)
        throw usage_error(std::string(w->name) +
                          " takes none of those types, strategies or shapes: see --list");
      return !suits;
    });
    if (chosen_.workloads.empty())
      throw usage_error(
          "no workload takes those types, strategies and shapes together: see --list");
  }

  const std::vector<workload>& known_;
  options chosen_;
  bool has_seed_ = false;
};

}  // namespace bench
