#include "trainer/output/report.hpp"

#include <algorithm>
#include <initializer_list>
#include <span>
#include <sstream>

#include <candor/index/exact_index.hpp>

#include "trainer/input/cell.hpp"
#include "trainer/output/charts.hpp"

#include "trainer/output/markup.hpp"
#include "trainer/output/png.hpp"

namespace trainer {
namespace {

constexpr std::size_t suspects_shown = 50;
constexpr std::size_t annotators_shown = 10;
constexpr std::size_t to_review_shown = 100;
constexpr Index neighbours_shown = 6;

constexpr const char* page_head = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Candor: which labels are wrong</title>
<style>
:root { color-scheme: light dark; --ink: #1d2127; --soft: #5d6572; --rule: #d9dde3; --paper: #fff; }
@media (prefers-color-scheme: dark) { :root { --ink: #e8eaed; --soft: #a0a8b4; --rule: #3a404a; --paper: #16181c; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1060px; margin: 2em auto; padding: 0 1em; }
h1 { margin-bottom: 0; } h2 { margin: 1.8em 0 0; }
p, small, figcaption { color: var(--soft); }
.row { display: flex; flex-wrap: wrap; gap: 1em 2em; align-items: start; }
.row > figure { margin: 0; flex: 0 1 320px; }
.fact b { display: block; font-size: 1.8em; line-height: 1.2; }
.warning { color: var(--ink); border-left: 4px solid #e86828; padding: .3em .8em; background: #e8682818; }
svg { width: 100%; } svg text { font-size: 11px; fill: var(--soft); }
.grid { stroke: var(--rule); } .bar { fill: #2a78d6; }
.line { fill: none; stroke: #2a78d6; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
.scroll { overflow-x: auto; max-width: 100%; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
.heat { font-size: 13px; } .heat td { min-width: 30px; height: 28px; text-align: center; border: 1px solid var(--paper); }
.heat th { font-weight: 400; white-space: nowrap; vertical-align: bottom; }
.heat th:first-child { text-align: right; padding-right: .6em; vertical-align: middle; }
.heat span { writing-mode: vertical-rl; rotate: 180deg; padding: .3em 0; }
.suspects { width: 100%; } .suspects th { text-align: left; }
.suspects td, .suspects th { padding: .45em .7em .45em 0; border-bottom: 1px solid var(--rule); vertical-align: top; }
.suspects small { display: block; max-width: 26em; overflow-wrap: anywhere; }
.near { display: flex; gap: .5em; font-size: 12px; } .near div { width: 68px; overflow-wrap: anywhere; }
.other { font-weight: 700; } .all { flex-wrap: wrap; }
img { display: block; width: 64px; image-rendering: pixelated; }
</style></head><body>
<h1>Which labels are wrong</h1>
)";

class Report {
 public:
  Report(const Dataset& data, const Outcome& outcome, const Findings& findings)
      // NOLINTNEXTLINE(*-optional-access): it throws.
      : data_{data}, outcome_{outcome}, findings_{findings}, audit_{findings.audit.value()} {
    html_ << page_head;
    write_summary();
    write_verified();
    write_noise();
    write_annotators();
    write_suspects();
    write_to_review();
    write_training();
    html_ << "</body></html>\n";
  }

  [[nodiscard]] std::string html() const { return html_.str(); }

 private:
  [[nodiscard]] const candor::Verdict& verdict(Index row) const {
    return candor::VectorView{audit_.rows}[row];
  }

  [[nodiscard]] std::string name(Index label) const {
    return escaped(shortened(data_.schema.classes.name(label), 60));
  }

  [[nodiscard]] std::string given(Index row) const {
    const std::string text = given_text(data_.labels, data_.schema.classes, row);
    return text.empty() ? "<i>none</i>" : escaped(shortened(text, 60));
  }

  [[nodiscard]] std::string picture(Index row) const {
    if (!data_.pictures) return {};
    return R"(<img alt="row )" + std::to_string(row) + R"(" src=")" +
           picture_address(*data_.pictures, row) + R"(">)";
  }

  [[nodiscard]] std::string caption(Index row) const {
    return data_.captions.empty()
               ? ""
               : escaped(shortened(candor::VectorView{data_.captions}[row], 300));
  }

  void write_summary() {
    const auto fact = [&](const std::string& value, const char* meaning) {
      html_ << R"(<div class="fact"><b>)" << value << "</b>" << meaning << "</div>\n";
    };
    html_ << "<p>" << data_.features.rows() << " rows, " << data_.features.columns()
          << " features, " << data_.labels.sets.classes() << " classes. The method is "
          << outcome_.method << ", with the seed " << outcome_.seed << ".</p>\n"
          << R"(<div class="row">)";
    fact(std::to_string(count_of(audit_, candor::Verdict::Kind::wrong)), "labels are wrong");
    fact(std::to_string(count_of(audit_, candor::Verdict::Kind::doubtful)), "more are doubtful");
    fact(percent(findings_.noise.rate), "estimated noise rate");
    if (data_.test_labels) {
      fact(percent(accuracy(outcome_.test_predictions, *data_.test_labels)), "test accuracy");
    }
    html_ << "</div>\n<p>";
    for (const std::string& sentence : conclusions(outcome_, findings_)) html_ << sentence << '\n';
    html_ << "</p>\n";
    for (const std::string& warning : findings_.warnings) {
      html_ << R"(<p class="warning">)" << escaped(warning) << "</p>\n";
    }
    for (const std::string& note : data_.notes) html_ << "<p>Note: " << escaped(note) << ".</p>\n";
  }

  void begin_table(std::initializer_list<const char*> headers) {
    html_ << R"(<div class="scroll"><table class="suspects"><tr>)";
    for (const char* header : headers) html_ << "<th>" << header << "</th>";
    html_ << "</tr>\n";
  }

  /// Its cells are HTML.
  void write_line(std::initializer_list<std::string> cells) {
    html_ << "<tr>";
    for (const std::string& cell : cells) html_ << "<td>" << cell << "</td>";
    html_ << "</tr>\n";
  }

  void write_verified() {
    if (findings_.review.verified == 0) return;
    html_ << "<h2>What the checked rows changed</h2>\n<p>";
    for (const std::string& sentence : review_conclusions(findings_)) html_ << sentence << '\n';
    html_ << "verified.csv has all answers. These rows are left out of the suspects below.</p>\n";
  }

  void write_annotators() {
    if (findings_.annotators.empty()) return;
    auto worst = findings_.annotators;
    // A few unlucky votes do not make one the worst.
    std::ranges::sort(worst, {},
                      [](const auto& a) { return std::pair{a.accuracy_high, a.annotator}; });
    worst.resize(std::min(worst.size(), annotators_shown));
    html_ << "<h2>The least accurate annotators</h2>\n<p>annotators.csv has all "
          << findings_.annotators.size() << ".</p>\n";
    begin_table({"Annotator", "Votes", "Accuracy", "90% interval", "Commonest confusion"});
    for (const candor::AnnotatorQuality& own : worst) {
      write_line({escaped(shortened(data_.labels.annotator_name(own.annotator), 60)),
                  std::to_string(own.votes), percent(own.accuracy),
                  percent(own.accuracy_low) + " to " + percent(own.accuracy_high),
                  own.truth < 0 ? "" : name(own.truth) + " labelled as " + name(own.mistaken_for)});
    }
    html_ << "</table></div>\n";
  }

  /// A spreadsheet cannot show pictures.
  void write_to_review() {
    const std::vector<Index>& rows = findings_.to_review;
    if (!data_.pictures || rows.empty()) return;
    html_ << "<h2>The next rows to review</h2>\n<p>These are the first of to_review.csv, with "
             "their given labels.</p>\n"
          << R"(<div class="near all">)";
    for (const Index row : std::span{rows}.first(std::min(rows.size(), to_review_shown))) {
      html_ << "<div>" << picture(row) << "<b>" << row << "</b> " << given(row) << "</div>";
    }
    html_ << "</div>\n";
  }

  void write_noise() {
    std::vector<double> scores;
    scores.reserve(audit_.rows.size());
    for (const candor::Verdict& row : audit_.rows) scores.push_back(row.score);
    html_ << "<h2>The noise</h2>\n<p>How often, in percent, rows of each true class get each "
             "label. A "
             "row's score is the chance that its true class is not among its labels.</p>\n"
          << R"(<div class="row"><div class="scroll">)"
          << heat_map(findings_.noise.transition, data_.schema.classes) << "</div>"
          << histogram(scores) << "</div>\n";
  }

  /// With one more than are shown, since a row is usually its own nearest.
  [[nodiscard]] candor::NeighbourGraph neighbours_of(Ids rows) const {
    candor::NeighbourGraph graph;
    const auto search =
        candor::ExactIndex{{candor::Metric::euclidean}}.prepare(candor::par, data_.features);
    for_each_batch(data_.features, rows, std::ssize(rows), [&](Ids /*ids*/, const Inputs& inputs) {
      search.query(candor::par, inputs, neighbours_shown + 1, graph);
    });
    return graph;
  }

  void write_suspects() {
    std::vector<Index> rows = audit_.suspects();
    std::erase_if(rows, [&](Index row) {
      return verdict(row).alternative < 0 ||
             std::ranges::binary_search(data_.labels.verified, row, {},
                                        &candor::VerifiedRow::sample);
    });
    rows.resize(std::min(rows.size(), suspects_shown));
    html_ << "<h2>The top suspects</h2>\n<p>suspects.csv has every row. Rows count from 0. A "
             "neighbour's label is bold where it has no class in common with the suspect's.</p>\n";
    begin_table(
        {"Row", "", "Given", "Suggested", "Verdict", "Nearest rows, with their given labels"});
    const candor::NeighbourGraph graph =
        rows.empty() ? candor::NeighbourGraph{} : neighbours_of(rows);
    for (Index n = 0; n < std::ssize(rows); ++n) {
      write_suspect(candor::VectorView{rows}[n], graph.neighbours.row(n));
    }
    html_ << "</table></div>\n";
  }

  void write_suspect(Index row, candor::VectorView<const std::int32_t> nearest) {
    const candor::CandidateSets& sets = data_.labels.sets;
    const auto& [score, suggested, probability, alternative, kind] = verdict(row);
    html_ << "<tr><td>" << row << "</td><td>" << picture(row) << "<small>" << caption(row)
          << "</small></td><td>" << given(row) << "</td><td><b>" << name(suggested) << "</b><small>"
          << percent(probability)
          << (suggested == alternative ? "" : ", or else " + name(alternative))
          << "</small></td><td>" << verdict(row).name() << "<small>score " << fixed(score, 3)
          << R"(</small></td><td><div class="near">)";
    Index shown = 0;
    for (Index n = 0; n < nearest.size() && shown < neighbours_shown; ++n) {
      const Index other = nearest[n];
      if (other == row) continue;
      ++shown;
      const bool agrees =
          std::ranges::any_of(sets[other], [&](Index j) { return sets.contains(row, j); });
      html_ << "<div" << (agrees ? "" : R"( class="other")") << R"( title="row )" << other << ' '
            << caption(other) << R"(">)" << picture(other) << given(other) << "</div>";
    }
    html_ << "</div></td></tr>\n";
  }

  void write_training() {
    html_ << "<h2>Training</h2>\n" << R"(<div class="row">)" << curve("loss", outcome_.losses);
    for (const auto& [title, values] : outcome_.curves) html_ << curve(title, values);
    html_ << "</div>\n";
    if (outcome_.curves.empty()) return;
    html_ << "<p>Memorisation is the share of planted random labels that the network repeats, as "
             "an estimate that is rough on few rows. Trust is how far its own predictions have "
             "replaced those from the other rows.</p>\n";
  }

  const Dataset& data_;
  const Outcome& outcome_;
  const Findings& findings_;
  const candor::LabelAudit& audit_;
  std::ostringstream html_;
};

}  // namespace

std::string report_html(const Dataset& data, const Outcome& outcome, const Findings& findings) {
  return Report{data, outcome, findings}.html();
}

}  // namespace trainer
