#include "trainer/input/answers.hpp"

#include <algorithm>

#include "trainer/input/label_cell.hpp"
#include "trainer/input/label_cells.hpp"
#include "trainer/input/layout.hpp"
#include "trainer/input/row_names.hpp"

namespace trainer {
namespace {

struct AnswerColumns {
  Index row = 0;
  Index answer = 1;
  std::optional<Index> given{};
};

std::optional<AnswerColumns> find_answer_columns(const std::vector<std::string>& header) {
  const auto row = find_row_column(header);
  const auto answer = column_called(header, {"answer", "truelabel", "truth", "verifiedlabel",
                                             "correctlabel", "correctedlabel", "label", "class"});
  if (!row || !answer) return {};
  return AnswerColumns{*row, *answer, column_called(header, {"given"})};
}

Layout find_answer_layout(const Records& records) {
  Layout layout = filled_lines(records);
  for (const Index i : first_lines(layout)) {
    if (!find_answer_columns(cells_of(records, i, records.cells(i)))) continue;
    layout = below(layout, i);
    layout.columns = records.cells(i);
    break;
  }
  // Programs drop the blank answers at the lines' ends, and people add notes there.
  layout.ragged = layout.header.has_value();
  return layout;
}

AnswerColumns answer_columns_of(const Table& table) {
  const std::vector<std::string>& header = table.header();
  if (std::ranges::count_if(header, [](const auto& name) {
        return column_called({name}, {"answer"}).has_value();
      }) > 1)
    table.refuse("has two columns called answer");
  if (const auto columns = find_answer_columns(header)) return *columns;
  if (table.columns() == 2 && table.rows() > 0 && is_number(table.text(0, 0))) return {};
  table.refuse("needs the columns row and label, or row and answer as to_review.csv has them");
}

}  // namespace

Answers::Answers(const Table& features, const Labels& labels, const Classes& classes)
    : features_{features}, labels_{labels}, classes_{classes}, places_{places_of(classes.names)} {
  places_.merge(places_of(classes.spellings));
  for (const auto& [key, label] : places_) {
    Index& place = in_lower_case_.emplace(lower_case(key), label).first->second;
    if (place != label) place = -1;
  }
}

std::optional<Index> Answers::class_called(const std::string& text) const {
  const std::string key = key_of(without_apostrophe(text));
  if (const auto found = places_.find(key); found != places_.end()) return found->second;
  const auto found = in_lower_case_.find(lower_case(key));
  if (found == in_lower_case_.end() || found->second < 0) return {};
  return found->second;
}

bool Answers::is_given(const std::string& text, Index row) const {
  const std::optional<Index> whole = class_called(text);
  // New votes, or another seed, may change a majority.
  if (labels_.crowd) {
    const auto votes = labels_.crowd->annotations[row];
    return whole ? std::ranges::count(votes, *whole, &candor::Vote::label) > 0
                 : text.empty() || looks_missing(text);
  }
  const std::string now = given_text(labels_, classes_, row);
  // pandas saves a class such as None as a blank.
  if (without_apostrophe(text) == now || (text.empty() && (now == "None" || looks_missing(now))))
    return true;
  std::vector<Index> named;
  for (const std::string& part : classes_in(text)) {
    if (const auto label = class_called(part); label || !looks_missing(part))
      named.push_back(label.value_or(-1));
  }
  return std::ranges::is_permutation(named, labels_.given(row));
}

Index Answers::read(const std::filesystem::path& path, const TextOptions& options) {
  const auto opened =
      open_table(path, {.variables = {"verified"}, .text = options, .layout = find_answer_layout});
  const Table& table = *opened;
  const AnswerColumns columns = answer_columns_of(table);
  const RowNames rows{features_, table, columns.row, columns.given.has_value()};
  Index count = 0;
  for (Index line = 0; line < table.rows(); ++line) {
    const std::string text = table.text(line, columns.answer);
    const std::optional<Index> label = class_called(text);
    if (!label && (text.empty() || looks_missing(text))) continue;
    const Index row = rows.find(line);
    if (row >= labels_.sets.samples())
      table.refuse(line, columns.row, "--rows leaves that row out");
    if (!label) {
      table.refuse(line, columns.answer,
                   "an answer must be blank or one of the classes " + listed(classes_.names));
    }
    if (columns.given && !is_given(table.text(line, *columns.given), row)) {
      const std::string now = given_text(labels_, classes_, row);
      table.refuse(line, *columns.given,
                   "row " + std::to_string(row) +
                       (now.empty() ? " is unlabelled" : " has the label " + in_quotes(now)) +
                       " now, so this answer is for other data; pass the data that it was given "
                       "for, or move the file away");
    }
    const std::string place = table.place(line, columns.answer);
    const std::string source = path.string() + ", " + place.substr(0, place.find(','));
    const Answer& first = answers_.emplace(row, Answer{*label, source}).first->second;
    if (first.label != *label) {
      table.refuse(line, columns.answer,
                   "row " + std::to_string(row) + " has the answer " +
                       in_quotes(classes_.name(first.label)) + " in " + first.source);
    }
    ++count;
  }
  return count;
}

std::vector<candor::VerifiedRow> Answers::rows() const {
  std::vector<candor::VerifiedRow> rows;
  rows.reserve(answers_.size());
  for (const auto& [row, answer] : answers_) rows.push_back({row, answer.label});
  return rows;
}

}  // namespace trainer
