#include "trainer/data/answers.hpp"

#include <algorithm>

#include "trainer/data/label_cell.hpp"

namespace trainer {
namespace {

struct AnswerColumns {
  Index row = 0;
  Index answer = 1;
  std::optional<Index> given{};
};

std::optional<AnswerColumns> find_answer_columns(const std::vector<std::string>& header,
                                                 const std::string& id) {
  const auto row = find_row_column(header, id);
  const auto answer = column_called(header, {"answer", "truelabel", "truth", "verifiedlabel",
                                             "correctlabel", "correctedlabel", "label", "class"});
  if (!row || !answer) return {};
  return AnswerColumns{*row, *answer, column_called(header, {"given"})};
}

AnswerColumns answer_columns_of(const Table& table, const std::string& id) {
  const std::vector<std::string>& header = table.header();
  if (std::ranges::count_if(header, [](const auto& name) {
        return column_called({name}, {"answer"}).has_value();
      }) > 1)
    table.refuse("has two columns called answer");
  if (const auto columns = find_answer_columns(header, id)) return *columns;
  // A second column of any name holds the answers, unless it is one that the results have.
  if (table.columns() == 2 && table.rows() > 0 && is_number(table.text(0, 0)) &&
      !column_called(header, {"given", "suggested"}))
    return {};
  table.refuse("needs the columns row and label, or row and answer as to_review.csv has them");
}

}  // namespace

bool is_header_of_answers(const std::vector<std::string>& cells, const std::string& id) {
  return find_answer_columns(cells, id).has_value();
}

Answers::Answers(const NamedRows& features, const Labels& labels, const Classes& classes)
    : features_{features}, labels_{labels}, classes_{classes}, places_{classes.lookup()} {}

/// Results have each row's number and its id. The id holds when rows have moved.
std::optional<Index> Answers::row_by_id(const Table& table, Index line, Index row_column) {
  if (!features_.id) return {};
  const auto column = table.find_name(carried_name(features_.table, *features_.id));
  if (!column || column == row_column) return {};
  const std::string id = table.text(line, *column);
  const Index row = whole_number_in(table.text(line, row_column)).value_or(-1);
  // A spreadsheet rounds a long number to such as 1.2E+17.
  if (id.empty() || id.find("E+") != std::string::npos) return {};
  if (row >= 0 && row < features_.table.rows() &&
      loose_key_of(features_.table.text(row, *features_.id)) == loose_key_of(id))
    return row;
  if (!ids_) ids_ = rows_by_id(features_.table, *features_.id);
  if (const auto found = ids_->find(id)) return found;
  table.refuse(line, *column, "no row of the features has that id");
}

bool Answers::is_given(const std::string& text, Index row) const {
  const std::optional<Index> whole = places_.find(text);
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
    if (const auto label = places_.find(part); label || !looks_missing(part))
      named.push_back(label.value_or(-1));
  }
  return std::ranges::is_permutation(named, labels_.given(row));
}

Index Answers::read(const Table& table) {
  const AnswerColumns columns = answer_columns_of(table, features_.id_name());
  const RowNames rows{features_, table, columns.row, columns.given.has_value()};
  Index count = 0;
  for (Index line = 0; line < table.rows(); ++line) {
    const std::string text = table.text(line, columns.answer);
    const std::optional<Index> label = places_.find(text);
    if (!label && (text.empty() || looks_missing(text))) continue;
    const std::optional<Index> by_id = row_by_id(table, line, columns.row);
    const Index row = by_id ? *by_id : rows.find(line);
    if (row >= labels_.sets.samples())
      table.refuse(line, columns.row, "--rows leaves that row out");
    if (!label) {
      table.refuse(line, columns.answer,
                   "an answer must be blank or one of the classes " + listed(classes_.names));
    }
    // In a cleaned table the answer has become the label.
    if (columns.given && !is_given(table.text(line, *columns.given), row) &&
        labels_.given(row) != std::vector{*label}) {
      const std::string now = given_text(labels_, classes_, row);
      table.refuse(line, *columns.given,
                   "row " + std::to_string(row) +
                       (now.empty() ? " is unlabelled" : " has the label " + in_quotes(now)) +
                       " now, so this answer is for other data; pass the data that it was given "
                       "for, or move the file away");
    }
    const std::string source = table.path().string() + ", " + table.place_of_row(line);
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
