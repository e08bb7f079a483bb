#include "trainer/output/csv.hpp"

#include <algorithm>
#include <span>
#include <sstream>

#include "trainer/input/cell.hpp"
#include "trainer/output/markup.hpp"

namespace trainer {
namespace {

/// After an apostrophe, a formula is text to a spreadsheet.
std::string csv_cell(std::string text) {
  if (starts_like_formula(text)) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

/// Without a byte-order mark, a spreadsheet would take UTF-8 for its own encoding, and save a mix.
std::string for_editing(const std::string& csv) {
  const bool plain = std::ranges::all_of(csv, [](unsigned char c) { return c < 0x80; });
  return plain ? csv : "\xef\xbb\xbf" + csv;
}

std::string given_cell(const Dataset& data, Index row) {
  return csv_cell(given_text(data.labels, data.schema.classes, row));
}

/// Empty for -1.
std::string class_cell(const Dataset& data, Index label) {
  return label < 0 ? "" : csv_cell(data.schema.classes.name(label));
}

/// Such as "cat (3), dog (1)".
std::string votes_cell(const Dataset& data, const candor::WeightedSets& counts, Index row) {
  std::string text;
  for (const Index j : counts.support()[row]) {
    text += (text.empty() ? "" : ", ") + data.schema.classes.name(j) + " (" +
            fixed(counts(row, j), 0) + ')';
  }
  return data.labels.given(row).empty() ? "" : csv_cell(text);
}

}  // namespace

std::string predictions_csv(const std::vector<Prediction>& predictions, const Classes& classes) {
  std::ostringstream csv;
  csv << "row,label,confidence\n";
  Index row = 0;
  for (const auto& [label, confidence] : predictions) {
    csv << row++ << ',' << csv_cell(classes.name(label)) << ',' << confidence << '\n';
  }
  return csv.str();
}

std::string suspects_csv(const Dataset& data, const candor::LabelAudit& audit) {
  std::ostringstream csv;
  // Many scores lie very near 1.
  csv.precision(12);
  csv << "row,given,suggested,score,verdict,alternative\n";
  for (const Index row : audit.suspects()) {
    const candor::Verdict& verdict = candor::VectorView{audit.rows}[row];
    csv << row << ',' << given_cell(data, row) << ',' << class_cell(data, verdict.suggested) << ','
        << verdict.score << ',' << verdict.name() << ',';
    if (verdict.kind != candor::Verdict::Kind::fine) {
      csv << class_cell(data, verdict.alternative);
    }
    csv << '\n';
  }
  return csv.str();
}

std::string to_review_csv(const Dataset& data, const Findings& findings) {
  // More than anyone checks, and few enough for a spreadsheet.
  constexpr std::size_t most = 100'000;
  const auto counts =
      data.labels.crowd ? data.labels.crowd->annotations.counts() : data.labels.votes;
  std::ostringstream csv;
  csv << "row,given,suggested,score,alternative," << (counts ? "votes," : "")
      << (data.captions.empty() ? "" : "caption,") << "answer\n";
  for (const Index row :
       std::span{findings.to_review}.first(std::min(findings.to_review.size(), most))) {
    csv << row << ',' << given_cell(data, row) << ',';
    if (findings.audit) {
      const candor::Verdict& verdict = candor::VectorView{findings.audit->rows}[row];
      csv << class_cell(data, verdict.suggested) << ',' << fixed(verdict.score, 4) << ','
          << class_cell(data, verdict.alternative) << ',';
    } else {
      csv << ",,,";
    }
    if (counts) csv << votes_cell(data, *counts, row) << ',';
    if (!data.captions.empty())
      csv << csv_cell(shortened(candor::VectorView{data.captions}[row], 2000)) << ',';
    csv << '\n';
  }
  return for_editing(csv.str());
}

std::string verified_csv(const Dataset& data) {
  std::ostringstream csv;
  csv << "row,label,given\n";
  for (const auto& [row, label] : data.labels.verified)
    csv << row << ',' << class_cell(data, label) << ',' << given_cell(data, row) << '\n';
  return for_editing(csv.str());
}

std::string annotators_csv(const Dataset& data, const Findings& findings) {
  std::ostringstream csv;
  csv << annotators_header << '\n';
  for (const candor::AnnotatorQuality& own : findings.annotators) {
    csv << csv_cell(data.labels.annotator_name(own.annotator)) << ',' << own.votes << ','
        << fixed(own.accuracy, 4) << ',' << fixed(own.accuracy_low, 4) << ','
        << fixed(own.accuracy_high, 4) << ',' << class_cell(data, own.truth) << ','
        << class_cell(data, own.mistaken_for) << ','
        << (own.truth < 0 ? "" : fixed(own.mistakes, 1)) << '\n';
  }
  return csv.str();
}

}  // namespace trainer
