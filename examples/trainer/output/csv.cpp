#include "trainer/output/csv.hpp"

#include <algorithm>
#include <sstream>

#include "trainer/input/cell.hpp"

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

}  // namespace

std::string given_text(const Dataset& data, Index row) {
  const auto& [sets, votes] = data.labels;
  if (std::ssize(sets[row]) == sets.classes() && !votes) return {};
  std::string text;
  for (const Index j : sets[row]) {
    // A verdict is on a crowd's majority.
    if (votes && (*votes)(row, j) < std::ranges::max((*votes)[row])) continue;
    text += data.schema.classes.name(j) + '|';
  }
  text.pop_back();
  return text;
}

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
    csv << row << ',' << csv_cell(given_text(data, row)) << ','
        << csv_cell(data.schema.classes.name(verdict.suggested)) << ',' << verdict.score << ','
        << verdict.name() << ',';
    if (verdict.kind != candor::Verdict::Kind::fine) {
      csv << csv_cell(data.schema.classes.name(verdict.alternative));
    }
    csv << '\n';
  }
  return csv.str();
}

}  // namespace trainer
