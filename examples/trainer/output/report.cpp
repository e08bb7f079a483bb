#include "trainer/output/report.hpp"

#include <algorithm>
#include <initializer_list>

#include <sstream>

#include "page_parts.hpp"
#include "trainer/data/cell.hpp"
#include "trainer/output/charts.hpp"
#include "trainer/output/markup.hpp"
#include "trainer/output/review_data.hpp"

namespace trainer {
namespace {

constexpr std::size_t annotators_shown = 10;

constexpr const char* page_head = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Candor: which labels are wrong</title>
)";

/// review.js fills it.
constexpr const char* review_section = R"(<h2>Review</h2>
<p>Give each row its true class. The rows to review are a random sample, so answers from the top and without gaps also measure the noise rate.
Save your answers, and run again with <code>--verified answers.csv</code>, or in Python with <code>verified="answers.csv"</code>.</p>
<noscript><p class="warning">The review needs JavaScript.</p></noscript>
<p class="warning" id="storage-warning" hidden>This browser does not keep your answers. Save them before you close or reload the page.</p>
<div id="controls">
<select id="list" aria-label="List" autocomplete="off"><option value="to_review">Rows to review</option><option value="suspects">Top suspects</option></select>
<select id="class-filter" aria-label="Given class" autocomplete="off"><option value="">Any given class</option></select>
<select id="verdict-filter" aria-label="Verdict" autocomplete="off"><option value="">Any verdict</option><option>wrong</option><option>doubtful</option><option>fine</option></select>
<span id="count" aria-live="polite"></span><button id="save">Save answers.csv</button></div>
<div id="panes"><div id="queue" role="listbox" aria-label="Rows"></div>
<div id="detail"><h3 id="title"></h3><p id="verdict"></p><div id="answers"></div><datalist id="class-names"></datalist>
<p><small><kbd>g</kbd> the given class &nbsp; <kbd>s</kbd> the suggested one &nbsp; <kbd>←</kbd> <kbd>→</kbd> move &nbsp; <kbd>Backspace</kbd> clear</small></p>
<div class="scroll"><table id="cells" class="ruled"></table></div></div></div>
)";

class Report {
 public:
  Report(const Dataset& data, const Outcome& outcome, const Findings& findings)
      // NOLINTNEXTLINE(*-optional-access): it throws.
      : data_{data}, outcome_{outcome}, findings_{findings}, audit_{findings.audit.value()} {
    html_ << page_head << "<style>\n"
          << report_style << "</style></head><body>\n<h1>Which labels are wrong</h1>\n";
    write_summary();
    html_ << review_section;
    write_verified();
    write_noise();
    write_annotators();
    write_columns();
    if (outcome.trained) write_training();
    html_ << R"(<script type="application/json" id="review-data">)"
          << review_data(data, audit_, findings.to_review) << "</script>\n<script>\n"
          << review_script << "</script></body></html>\n";
  }

  [[nodiscard]] std::string html() const { return html_.str(); }

 private:
  [[nodiscard]] std::string name(Index label) const {
    return escaped(shortened(data_.schema.classes.name(label), 60));
  }

  void write_summary() {
    const auto fact = [&](const std::string& value, const char* meaning) {
      html_ << R"(<div class="fact"><b>)" << value << "</b>" << meaning << "</div>\n";
    };
    html_ << "<p>" << data_.features.rows() << " rows, ";
    if (outcome_.trained) html_ << data_.features.columns() << " features, ";
    html_ << data_.labels.sets.classes() << " classes. "
          << (outcome_.trained ? "The method is " + outcome_.method
                               : "They are judged by given probabilities")
          << ", with the seed " << outcome_.seed << ".</p>\n"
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
  }

  void begin_table(std::initializer_list<const char*> headers) {
    html_ << R"(<div class="scroll"><table class="ruled"><tr>)";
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
    html_ << "These rows are left out of the review.</p>\n";
  }

  void write_annotators() {
    if (findings_.annotators.empty()) return;
    auto worst = findings_.annotators;
    // A few unlucky votes do not make one the worst.
    std::ranges::sort(worst, {},
                      [](const auto& a) { return std::pair{a.accuracy_high, a.annotator}; });
    worst.resize(std::min(worst.size(), annotators_shown));
    html_ << "<h2>The least accurate annotators</h2>\n<p>There are " << findings_.annotators.size()
          << " in all.</p>\n";
    begin_table({"Annotator", "Votes", "Accuracy", "90% interval", "Commonest confusion"});
    for (const candor::AnnotatorQuality& own : worst) {
      write_line({escaped(shortened(data_.labels.annotator_name(own.annotator), 60)),
                  std::to_string(own.votes), percent(own.accuracy),
                  percent(own.accuracy_low) + " to " + percent(own.accuracy_high),
                  own.confused_class < 0
                      ? ""
                      : name(own.confused_class) + " labelled as " + name(own.confused_with)});
    }
    html_ << "</table></div>\n";
  }

  void write_noise() {
    std::vector<double> scores;
    scores.reserve(audit_.rows.size());
    for (const candor::Verdict& row : audit_.rows) scores.push_back(row.score);
    html_ << "<h2>The noise</h2>\n<p>How often, in percent, rows of each true class get each "
             "label. Differences that chance could explain are evened out, and consistent mistakes "
             "show only once you have checked some rows. A row's score is the chance that its "
             "true class is not among its labels.</p>\n"
          << R"(<div class="row"><div class="scroll">)"
          << heat_map(findings_.noise.transition, data_.schema.classes) << "</div>"
          << histogram(scores) << "</div>\n";
  }

  void write_columns() {
    html_ << "<h2>How the data were read</h2>\n";
    for (const std::string& line : describe(data_.schema.encoding.columns))
      html_ << "<p>Taken for " << escaped(line) << ".</p>\n";
    for (const std::string& note : data_.notes) html_ << "<p>Note: " << escaped(note) << ".</p>\n";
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
