#include "trainer/output/charts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <sstream>

#include "trainer/data/cell.hpp"
#include "trainer/output/markup.hpp"

namespace trainer {
namespace {

/// Axes in SVG. Places on them go from 0 to 1.
class Plot {
 public:
  explicit Plot(const std::string& title) {
    svg_.precision(4);
    svg_ << "<figure><figcaption>" << title
         << R"(</figcaption><svg viewBox="0 0 320 180" role="img" aria-label=")" << title
         << R"(">)";
  }

  void mark_y(double place, const std::string& text) {
    svg_ << R"(<path class="grid" d="M)" << x(0) << ' ' << y(place) << 'H' << x(1) << R"("/>)";
    label(x(0) - 6, y(place) + 4, "end", text);
  }

  void mark_x(double place, const std::string& text) { label(x(place), y(0) + 18, "middle", text); }

  void line(const std::vector<double>& heights) {
    svg_ << R"(<path class="line" d=")";
    const auto last = static_cast<double>(std::max<std::size_t>(heights.size() - 1, 1));
    for (std::size_t n = 0; n < heights.size(); ++n) {
      svg_ << (n == 0 ? 'M' : 'L') << x(static_cast<double>(n) / last) << ' ' << y(heights[n]);
    }
    // A single epoch shows as a dot.
    svg_ << R"(h0"/>)";
  }

  void bar(double left, double right, double height, const std::string& tip) {
    svg_ << R"(<path class="bar" d="M)" << x(left) + 1 << ' ' << y(0) << 'V' << y(height) << 'H'
         << x(right) - 1 << 'V' << y(0) << R"("><title>)" << tip << "</title></path>";
  }

  [[nodiscard]] std::string html() const { return svg_.str() + "</svg></figure>\n"; }

 private:
  static double x(double place) { return 52 + 244 * place; }
  static double y(double place) { return 154 - 144 * place; }

  void label(double left, double top, const char* anchor, const std::string& text) {
    svg_ << R"(<text x=")" << left << R"(" y=")" << top << R"(" text-anchor=")" << anchor << R"(">)"
         << text << "</text>";
  }

  std::ostringstream svg_;
};

std::vector<Index> classes_to_show(const candor::TransitionNoise& transition) {
  constexpr std::size_t most = 24;
  std::vector<Index> order(static_cast<std::size_t>(transition.classes()));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index j) { return std::pair{transition(j, j), j}; });
  // A noisy class says little without the one that it is taken for.
  const std::vector<Index> rivals = transition.commonest_mistakes();
  std::vector<Index> shown;
  for (const Index j : order) {
    for (const Index k : {j, std::max<Index>(candor::VectorView{rivals}[j], 0)}) {
      if (shown.size() < most && std::ranges::count(shown, k) == 0) shown.push_back(k);
    }
  }
  std::ranges::sort(shown);
  return shown;
}

}  // namespace

std::string curve(const std::string& title, const std::vector<double>& values) {
  const double low = std::min(0.0, std::ranges::min(values));
  const double high = std::max(low + 0.1, std::ranges::max(values));
  Plot plot{title};
  for (const double place : {0.0, 0.5, 1.0})
    plot.mark_y(place, fixed(std::lerp(low, high, place), 2));
  plot.mark_x(0, "epoch 1");
  if (values.size() > 1) plot.mark_x(1, std::to_string(values.size()));
  std::vector<double> heights = values;
  for (double& height : heights) height = (height - low) / (high - low);
  plot.line(heights);
  return plot.html();
}

std::string histogram(const std::vector<double>& scores) {
  constexpr std::size_t bins = 20;
  std::array<double, bins> counts{};
  for (const double score : scores)
    ++counts[std::min(static_cast<std::size_t>(score * bins), bins - 1)];
  const double most = std::max(1.0, std::ranges::max(counts));
  Plot plot{"Rows by score, on a square-root scale"};
  for (const double place : {0.0, 0.5, 1.0}) {
    plot.mark_y(place, fixed(most * place * place, 0));
    plot.mark_x(place, fixed(place, 1));
  }
  for (std::size_t n = 0; n < bins; ++n) {
    const double left = static_cast<double>(n) / bins;
    const double right = static_cast<double>(n + 1) / bins;
    plot.bar(left, right, std::sqrt(counts[n] / most),
             fixed(counts[n], 0) + " rows from " + fixed(left, 2) + " to " + fixed(right, 2));
  }
  return plot.html();
}

std::string heat_map(const candor::TransitionNoise& transition, const Classes& classes) {
  const std::vector<Index> shown = classes_to_show(transition);
  const auto name = [&](Index j) { return escaped(shortened(classes.name(j), 30)); };
  std::ostringstream html;
  if (std::ssize(shown) < transition.classes()) {
    html << "<p>These are the noisiest " << shown.size() << " of the " << transition.classes()
         << " classes."
         << (transition.classes() <= most_classes_in_summary ? " summary.json has all." : "")
         << "</p>";
  }
  html << R"(<div class="scroll"><table class="heat"><tr><th>true ↓ given →</th>)";
  for (const Index k : shown) html << R"(<th scope="col"><span>)" << name(k) << "</span></th>";
  for (const Index j : shown) {
    html << "</tr>\n"
         << R"(<tr><th scope="row">)" << name(j) << "</th>";
    for (const Index k : shown) {
      // The root makes small shares visible.
      const double shade = 0.7 * std::sqrt(transition(j, k));
      html << R"(<td style="background:rgba()" << (j == k ? "42,120,214," : "232,104,40,")
           << fixed(shade, 2) << ")\">"
           << (transition(j, k) < 0.005 ? "" : fixed(100 * transition(j, k), 0)) << "</td>";
    }
  }
  return html.str() + "</tr></table></div>\n";
}

}  // namespace trainer
