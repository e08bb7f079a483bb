#include "trainer/output/cleaned.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string>

#include "trainer/output/csv_cell.hpp"

namespace trainer {
namespace {

class CleanedWriter {
 public:
  CleanedWriter(std::ostream& file, const Dataset& data, const candor::LabelAudit& audit,
                bool raw_cells)
      : file_{file},
        data_{data},
        audit_{audit},
        raw_cells_{raw_cells},
        dialect_{spreadsheet_dialect(data)} {}

  CleanedCounts write() {
    if (dialect_.marks_encoding) file_ << byte_order_mark;
    write_header();
    for (Index i = 0; i < data_.source.rows; ++i) write_row(i);
    return counts_;
  }

 private:
  void add(std::string text) {
    if (!raw_cells_ && starts_like_formula(text)) {
      text.insert(0, 1, '\'');
      ++counts_.apostrophes;
    }
    // A decimal comma needs no quotes between semicolons.
    const bool is_plain = dialect_.delimiter == ';' && is_number(text);
    (line_ += is_plain ? text : quoted_for_csv(text)) += dialect_.delimiter;
  }

  void end_line() {
    line_.back() = '\n';
    file_ << line_;
    line_.clear();
  }

  /// An earlier run's columns stay, so these are then numbered.
  [[nodiscard]] std::string free_suffix() const {
    std::string suffix;
    const auto has_name = [&](const SourceColumn& own) {
      return lower_case(own.table->name(own.column)) == given_column + suffix;
    };
    for (int run = 2; std::ranges::any_of(data_.source.columns, has_name); ++run)
      suffix = '_' + std::to_string(run);
    return suffix;
  }

  void write_header() {
    const Source& source = data_.source;
    for (std::size_t n = 0; n < source.columns.size(); ++n) {
      const auto& [table, column] = source.columns[n];
      if (!table->header().empty()) {
        add(table->original_name(column));
      } else {
        add(n == source.label ? "label" : "column_" + std::to_string(n + 1));
      }
    }
    const std::string suffix = free_suffix();
    if (!source.label) add("candor_label" + suffix);
    for (const char* name : {given_column, "candor_suggested", "candor_verdict", "candor_score"})
      add(name + suffix);
    end_line();
  }

  /// The class that replaces a row's labels.
  [[nodiscard]] std::optional<Index> new_label(Index row) const {
    const auto& answers = data_.labels.verified;
    const auto answer = std::ranges::lower_bound(answers, row, {}, &candor::VerifiedRow::sample);
    const bool is_verified = answer != answers.end() && answer->sample == row;
    const candor::Verdict& verdict = candor::VectorView{audit_.rows}[row];
    if (!is_verified && verdict.kind != candor::Verdict::Kind::wrong) return {};
    const Index label = is_verified ? answer->label : verdict.alternative;
    return data_.labels.given(row) == std::vector{label} ? std::nullopt : std::optional{label};
  }

  [[nodiscard]] std::string spelling(Index label) const {
    return candor::VectorView{data_.schema.classes.spellings}[label];
  }

  [[nodiscard]] std::string given(Index row) const {
    if (const auto place = data_.source.label) return data_.source.columns[*place].original(row);
    const std::vector<std::string>& spellings = data_.schema.classes.spellings;
    return row < data_.features.rows() ? given_text(data_.labels, {spellings, spellings}, row) : "";
  }

  /// A label's usual spelling, if the cell differs from that in case or in blanks at its end.
  [[nodiscard]] std::string respelled(Index row, const std::string& cell) const {
    const std::vector<Index> labels =
        row < data_.features.rows() ? data_.labels.given(row) : std::vector<Index>{};
    if (labels.size() != 1) return cell;
    const std::string usual = spelling(labels.front());
    return !cell.ends_with(usual) && lower_case(trimmed(cell)) == lower_case(usual) ? usual : cell;
  }

  void write_row(Index row) {
    const Source& source = data_.source;
    const bool is_judged = row < data_.features.rows();
    const std::optional<Index> label = is_judged ? new_label(row) : std::nullopt;
    counts_.changed_labels += label ? 1 : 0;
    const std::string old = given(row);
    const std::string cleaned = label ? spelling(*label) : respelled(row, old);
    for (std::size_t n = 0; n < source.columns.size(); ++n) {
      add(n == source.label ? cleaned : source.columns[n].original(row));
    }
    if (!source.label) add(cleaned);
    add(old);
    if (is_judged) {
      const candor::Verdict& verdict = candor::VectorView{audit_.rows}[row];
      std::array<char, 16> score{};
      char* const end =
          std::to_chars(score.begin(), score.end(), verdict.score, std::chars_format::fixed, 6).ptr;
      score[1] = dialect_.decimal_mark;
      add(spelling(label.value_or(verdict.suggested)));
      add(std::string{verdict.name()});
      add({score.data(), end});
    } else {
      line_.append(3, dialect_.delimiter);
    }
    end_line();
  }

  std::ostream& file_;
  const Dataset& data_;
  const candor::LabelAudit& audit_;
  bool raw_cells_;
  Dialect dialect_;
  std::string line_;
  CleanedCounts counts_;
};

}  // namespace

CleanedCounts write_cleaned(std::ostream& file, const Dataset& data,
                            const candor::LabelAudit& audit, bool raw_cells) {
  return CleanedWriter{file, data, audit, raw_cells}.write();
}

}  // namespace trainer
