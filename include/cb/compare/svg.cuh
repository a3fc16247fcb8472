// Bar charts and plots, as SVG that needs no script, font or style sheet.
#pragma once

#include <cb/compare/table.cuh>

#include <cmath>

namespace cb::detail {

inline std::string xml_text(const std::string& label) {
  std::string text;
  for (const char c : printable(label))
    text += c == '<'    ? "&lt;"
            : c == '>'  ? "&gt;"
            : c == '&'  ? "&amp;"
            : c == '"'  ? "&quot;"
            : c == '\'' ? "&#39;"
                        : std::string(1, c);
  return text;
}

namespace colour {
inline constexpr const char *ink = "#1f2933", *faint = "#d9dee3", *rung = "#8fb4d9",
                            *best = "#1565c0", *rival = "#7b8794", *loss = "#c62828";
inline constexpr const char* series[] = {"#1565c0", "#ef6c00", "#2e7d32", "#6a1b9a",
                                         "#c62828", "#00838f", "#7b8794", "#ad1457",
                                         "#9e9d24", "#4e342e", "#5c6bc0"};
}  // namespace colour

/// At most, in the usual size of any common font.
inline double text_width(const std::string& text) { return 8.2 * double(text.size()); }

class canvas {
 public:
  static constexpr double width = 760;

  /// Blank, but for a title that only tools show.
  canvas(const std::string& title, double across, double height)
      : svg_(
            "<svg xmlns='http://www.w3.org/2000/svg' role='img' font-family='sans-serif' "
            "font-size='13' viewBox='0 0 " +
            fixed(across, 0) + " " + fixed(height, 0) + "' width='" + fixed(across, 0) +
            "' height='" + fixed(height, 0) + "'><title>" + xml_text(title) + "</title>\n") {}

  /// White, under a heading, and at least of the usual width.
  static canvas with_heading(const std::string& title, double across, double height) {
    across = std::max({across, width, 24 + text_width(title)});
    canvas sheet(title, across, height);
    sheet.box(0, 0, across, height, "#fff");
    sheet.text(12, 22, title, "start", " font-weight='bold'");
    return sheet;
  }

  void box(double x, double y, double w, double h, const char* fill) {
    svg_ += "<rect" + at("x", x) + at("y", y) + at("width", w) + at("height", h) + " fill='" +
            fill + "'/>\n";
  }

  void line(double x1, double y1, double x2, double y2, const char* stroke, double thickness = 1) {
    svg_ += "<line" + at("x1", x1) + at("y1", y1) + at("x2", x2) + at("y2", y2) +
            at("stroke-width", thickness) + " stroke='" + stroke + "'/>\n";
  }

  void dot(double x, double y, const char* fill, const std::string& tip, double radius = 4) {
    svg_ += "<circle" + at("r", radius) + at("cx", x) + at("cy", y) + " fill='" + fill +
            "'><title>" + xml_text(tip) + "</title></circle>\n";
  }

  void text(double x, double y, const std::string& words, const char* anchor = "start",
            const char* style = "") {
    svg_ += "<text" + at("x", x) + at("y", y) + " fill='" + colour::ink + "' text-anchor='" +
            anchor + "'" + style + ">" + xml_text(words) + "</text>\n";
  }

  std::string finish() const { return svg_ + "</svg>\n"; }

 private:
  static std::string at(const char* name, double value) {
    return std::string(" ") + name + "='" + fixed(value, 1) + "'";
  }

  std::string svg_;
};

struct bar {
  std::string label;
  double value;
  std::string caption;
  const char* fill;
};

/// What a colour means.
struct legend_entry {
  const char* fill;
  std::string meaning;
};

/// With a `mark` above zero, a line is drawn at that value.
inline std::string bar_chart(const std::string& title, const std::vector<bar>& bars,
                             double mark = 0, const std::vector<legend_entry>& legend = {}) {
  constexpr double pitch = 22;
  const double top = legend.empty() ? 38 : 62;
  double most = mark, left = 110, right = 150;
  for (const bar& b : bars) {
    most = std::max(most, b.value);
    left = std::max(left, text_width(b.label) + 20);
    right = std::max(right, text_width(b.caption) + 12);
  }
  // Long labels widen the chart, and so are never cut off.
  const double longest = std::max(canvas::width - left - right, 200.0),
               scale = most > 0 ? longest / most : 0, bottom = top + pitch * double(bars.size());
  canvas chart = canvas::with_heading(title, left + longest + right, bottom + 10);
  for (double x = 12; const auto& [fill, meaning] : legend) {
    chart.box(x, 36, 11, 11, fill);
    chart.text(x + 17, 46, meaning);
    x += 34 + text_width(meaning);
  }
  if (mark > 0)
    chart.line(left + mark * scale, top - 4, left + mark * scale, bottom, colour::rival);
  double y = top;
  for (const bar& b : bars) {
    chart.text(left - 8, y + 13, b.label, "end");
    chart.box(left, y, b.value * scale, pitch - 5, b.fill);
    chart.text(left + std::max(b.value, mark) * scale + 6, y + 13, b.caption);
    y += pitch;
  }
  return chart.finish();
}

/// A frame with a legend beside it. Places in it run from 0 to 1 both ways.
class plot : public canvas {
 public:
  explicit plot(const std::string& title) : canvas(with_heading(title, width, 340)) {}

  static double x(double share) { return 64 + 520 * share; }
  static double y(double share) { return 300 - 256 * share; }

  void x_tick(double share, const std::string& label) {
    line(x(share), y(0), x(share), y(1), colour::faint);
    const bool fits_centred = text_width(label) / 2 < x(share);
    text(fits_centred ? x(share) : 0, y(0) + 18, label, fits_centred ? "middle" : "start",
         " font-size='11'");
  }

  void y_tick(double share, const std::string& label) {
    line(x(0), y(share), x(1), y(share), colour::faint);
    text(x(0) - 6, y(share) + 4, label, "end", " font-size='11'");
  }

  /// The colour of a series, which joins the legend when first asked for.
  const char* colour_of(const std::string& name) {
    const auto place = static_cast<std::size_t>(std::ranges::find(legend_, name) - legend_.begin());
    const char* const fill = colour::series[place % std::size(colour::series)];
    if (place == legend_.size()) {
      legend_.push_back(name);
      box(x(1) + 40, y(1) + 19 * double(place), 11, 11, fill);
      text(x(1) + 57, y(1) + 19 * double(place) + 10, name);
    }
    return fill;
  }

 private:
  std::vector<std::string> legend_;
};

}  // namespace cb::detail
