#include "trainer/data/votes.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "trainer/data/label_cell.hpp"
#include "trainer/data/label_cells.hpp"

#include "trainer/data/vote_columns.hpp"

namespace trainer {
namespace {

constexpr const char* vote_forms =
    "; a file with a line for each vote needs the header row,annotator,label";

class VoteReader {
 public:
  VoteReader(const Table& table, const NamedRows& named, const VoteOptions& options,
             std::vector<std::string>& notes)
      : table_{table}, named_{named}, features_{named.table}, options_{options}, notes_{notes} {}

  std::pair<Labels, Classes> read() {
    if (table_.shape().size() > 2) table_.refuse("has more than two axes");
    std::optional<VoteColumns> columns = find_vote_columns(table_.header(), named_.id_name());
    if (table_.header().empty() && table_.columns() == 3 && table_.rows() != features_.rows() &&
        values_in(0) > values_in(2))
      columns = VoteColumns{0, 1, 2};
    columns ? read_lines(*columns) : read_columns();
    std::erase_if(votes_, [&](const candor::Vote& vote) { return vote.sample >= options_.rows; });
    if (votes_.empty()) table_.refuse("has no vote");

    // By name, so that the order of lines and columns changes nothing.
    std::vector<std::string> names;
    std::vector<Index> places(numbers_.size());
    for (const auto& [name, number] : numbers_) {
      candor::VectorView{places}[number] = std::ssize(names);
      names.push_back(name);
    }
    for (candor::Vote& vote : votes_) vote.annotator = candor::VectorView{places}[vote.annotator];
    const candor::Annotations annotations{votes_, options_.rows, std::ssize(spellings_)};
    if (const std::size_t repeats = votes_.size() - annotations.votes().size(); repeats > 0)
      notes_.push_back("votes that are repeated, and count once: " + std::to_string(repeats));
    Index unlabelled = 0;
    for (Index i = 0; i < options_.rows; ++i) unlabelled += annotations[i].empty() ? 1 : 0;
    check_unlabelled(table_, unlabelled, annotations.classes(), notes_);
    return {Labels{annotations.majority(options_.seed), {}, Crowd{annotations, std::move(names)}},
            Classes{spellings_, spellings_}};
  }

 private:
  [[nodiscard]] std::size_t values_in(Index column) const {
    std::set<std::string> values;
    for (Index i = 0; i < table_.rows(); ++i) values.insert(table_.text(i, column));
    return values.size();
  }

  Index number_of(const std::string& annotator) {
    return numbers_.emplace(annotator, std::ssize(numbers_)).first->second;
  }

  std::vector<LabelCells::Entry> labels_in(const LabelCells& cells) {
    spellings_ = cells.sorted_spellings();
    return cells.entries(Lookup{spellings_});
  }

  void drop(LabelCells& cells, const std::string& spelling) {
    cells.drop(spelling);
    notes_.push_back(in_quotes(spelling) +
                     " is taken for no vote; --unlabelled '' makes it a class");
  }

  void drop_abstentions(LabelCells& cells) {
    for (const std::string& spelling : cells.sorted_spellings()) {
      if (!options_.labels.unlabelled && lower_case(spelling) == "abstain") drop(cells, spelling);
    }
  }

  void read_lines(VoteColumns columns) {
    LabelCells cells{{table_, {columns.label}, table_.rows()}, options_.labels};
    drop_abstentions(cells);
    cells.check(options_.labels, notes_);
    const RowNames rows{named_, table_, columns.row};
    if (table_.columns() > 3) {
      const candor::VectorView names{table_.header()};
      notes_.push_back(
          "a vote's row, annotator and label are the columns " +
          listed({names[columns.row], names[columns.annotator], names[columns.label]}));
    }
    for (const auto& [line, column, label] : labels_in(cells)) {
      const std::string name = table_.text(line, columns.annotator);
      if (name.empty()) table_.refuse(line, columns.annotator, "a vote needs an annotator");
      votes_.push_back({rows.find(line), number_of(name), label});
    }
  }

  void read_columns() {
    const std::vector<std::string>& header = table_.header();
    if (const auto j = find_annotator_column(header)) {
      table_.refuse("has the column " + in_quotes(candor::VectorView{header}[*j]) + vote_forms);
    }
    std::optional<Index> index = find_row_column(header, named_.id_name());
    TablePart part{table_, {}, table_.rows()};
    for (Index j = 0; j < table_.columns(); ++j) {
      if (!header.empty() && table_.is_index(j)) {
        index = index.value_or(j);
      } else if (j != index) {
        part.columns.push_back(j);
      }
    }
    if (part.columns.empty()) table_.refuse(std::string{"has no column of votes"} + vote_forms);
    if (header.empty() && table_.columns() > 1 && table_.rows() > 3 && rises(table_, 0)) {
      table_.refuse(
          std::string{"column 1 may number the rows or hold votes, so it needs a header"} +
          vote_forms);
    }
    const std::vector<Index> samples = rows_of_lines(index);
    std::vector<Index> annotators(static_cast<std::size_t>(table_.columns()));
    for (const Index j : part.columns) {
      const std::string name = header.empty() ? std::to_string(j) : candor::VectorView{header}[j];
      if (numbers_.contains(name))
        table_.refuse("names the annotator " + in_quotes(name) + " twice");
      candor::VectorView{annotators}[j] = number_of(name);
    }
    LabelCells cells{part, options_.labels};
    drop_abstentions(cells);
    drop_gaps(cells, part);
    cells.check(options_.labels, notes_);
    for (const auto& [line, column, label] : labels_in(cells)) {
      votes_.push_back(
          {candor::VectorView{samples}[line], candor::VectorView{annotators}[column], label});
    }
  }

  /// Whether the lines go by their places, in spite of this index column. One without a name may be
  /// left from a larger table, so it counts only where that changes nothing but the gaps.
  [[nodiscard]] bool goes_by_place(Index index) const {
    if (find_row_column({candor::VectorView{table_.header()}[index]}, named_.id_name()))
      return false;
    const bool has_own = features_.is_index(0);
    bool same = has_own && table_.rows() == features_.rows();
    for (Index i = 0; same && i < table_.rows(); ++i)
      same = table_.text(i, index) == features_.text(i, 0);
    // R numbers its rows from 1.
    if (same || (table_.rows() == features_.rows() && counts_rows(table_, index, 1))) return true;
    if (!rises(table_, index) || (has_own && !counts_rows(features_, 0, 0))) {
      table_.refuse(
          "column " + std::to_string(index + 1) +
          " has no name: call it row if it numbers the features' rows from 0, or remove it");
    }
    return false;
  }

  [[nodiscard]] std::vector<Index> rows_of_lines(std::optional<Index> index) const {
    std::vector<Index> samples(static_cast<std::size_t>(table_.rows()));
    std::iota(samples.begin(), samples.end(), 0);
    if (index && !goes_by_place(*index)) {
      const RowNames rows{named_, table_, *index};
      for (Index& sample : samples) sample = rows.find(sample);
    } else if (table_.rows() != features_.rows() && table_.rows() != options_.rows) {
      table_.refuse("has " + std::to_string(table_.rows()) +
                    " rows of annotators' labels, but the features have " +
                    std::to_string(features_.rows()) + vote_forms);
    }
    return samples;
  }

  /// Refuses a column of ids or remarks. Returns whether most columns have one or two values, as
  /// rules do.
  [[nodiscard]] bool check_columns(const std::vector<LabelCells::Entry>& entries) const {
    std::map<Index, std::set<Index>> labels;
    std::map<Index, Index> users;
    for (const auto& [line, column, label] : entries)
      users[label] += labels[column].insert(label).second ? 1 : 0;
    const auto count = [&](std::size_t most) {
      return std::ranges::count_if(labels,
                                   [&](const auto& own) { return own.second.size() <= most; });
    };
    const bool has_people = std::ssize(labels) - count(1) >= 2;
    for (const auto& [column, own] : labels) {
      const std::string name = "column " + std::to_string(column + 1);
      if (table_.rows() >= 20 && 10 * std::ssize(own) > 9 * table_.rows())
        table_.refuse(name + " has another value in nearly every line, and so no labels" +
                      vote_forms);
      if (has_people && 2 * count(1) < std::ssize(labels) &&
          std::ranges::all_of(own, [&](Index label) { return users[label] == 1; }))
        table_.refuse(name +
                      " has no label in common with the others: remove it if it is no annotator's" +
                      vote_forms);
    }
    return 2 * count(2) > std::ssize(labels);
  }

  /// A table without empty cells marks its gaps otherwise: with NA, or with -1 as rules do.
  void drop_gaps(LabelCells& cells, const TablePart& part) {
    const std::vector<std::string> spellings = cells.sorted_spellings();
    const Lookup places{spellings};
    const auto entries = cells.entries(places);
    const bool of_rules = check_columns(entries);
    if (options_.labels.unlabelled || std::ssize(entries) < part.rows * std::ssize(part.columns))
      return;
    // -1, 0 and 1 may also be a scale, of which people use all.
    const bool abstains =
        places.contains("0") && !places.contains("-2") && (places.contains("2") || of_rules);
    for (const std::string& spelling : spellings) {
      if (looks_missing(spelling) || (abstains && key_of(spelling) == "-1")) drop(cells, spelling);
    }
  }

  const Table& table_;
  const NamedRows& named_;
  const Table& features_;
  const VoteOptions& options_;
  std::vector<std::string>& notes_;
  /// Of the annotators, in the order in which they first come.
  std::map<std::string, Index> numbers_;
  std::vector<std::string> spellings_;
  std::vector<candor::Vote> votes_;
};

}  // namespace

std::pair<Labels, Classes> read_votes(const Table& table, const NamedRows& features,
                                      const VoteOptions& options, std::vector<std::string>& notes) {
  return VoteReader{table, features, options, notes}.read();
}

}  // namespace trainer
