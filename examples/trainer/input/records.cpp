#include "trainer/input/records.hpp"

#include <algorithm>
#include <map>

#include "trainer/input/cell.hpp"
#include "trainer/input/input_file.hpp"

namespace trainer {
namespace {

void skip_blanks(std::string_view& text, char delimiter) {
  text.remove_prefix(
      std::min(text.find_first_not_of(delimiter == '\t' ? " " : " \t"), text.size()));
}

}  // namespace

Records::Records(const std::filesystem::path& path, std::string_view text)
    : Records{text, find_delimiter(text)} {
  if (open_quote_ > 0) {
    refuse(path, "line " + std::to_string(open_quote_) + " opens a quote that is never closed");
  }
}

Records::Records(std::string_view text, char delimiter, Index most) {
  for (Index line = 1; !text.empty() && size() < most; ++line) {
    records_.push_back({cell_starts_.size() - 1, 0, line, true});
    for (bool more = true; more;) {
      take_cell(text, delimiter, line);
      if (delimiter == spaces) skip_blanks(text, delimiter);
      more = !text.empty() && text.front() != '\n';
      if (!text.empty() && (delimiter != spaces || !more)) text.remove_prefix(1);
    }
  }
}

void Records::take_cell(std::string_view& text, char delimiter, Index& line) {
  Record& record = records_.back();
  skip_blanks(text, delimiter);
  std::string unquoted;
  const bool has_quotes = text.starts_with('"');
  // A doubled quote ends one quoted piece and starts the next.
  for (int piece = 0; text.starts_with('"'); ++piece) {
    const std::size_t end = text.find('"', 1);
    if (end == std::string_view::npos) open_quote_ = line;
    unquoted.append(piece > 0 ? "\"" : "").append(text.substr(1, end - 1));
    text.remove_prefix(std::min(end, text.size() - 1) + 1);
  }
  line += std::ranges::count(unquoted, '\n');
  const std::string_view rest{text.begin(), std::ranges::find_if(text, [&](char c) {
                                return c == delimiter || c == '\n' ||
                                       (delimiter == spaces && c == '\t');
                              })};
  text.remove_prefix(rest.size());
  const std::string_view content = trimmed(has_quotes ? unquoted.append(rest) : rest);
  characters_ += content;
  cell_starts_.push_back(static_cast<std::uint32_t>(characters_.size()));
  // pandas writes "" for an empty cell that is alone in its line.
  record.blank =
      content.empty() &&
      (record.cells == 0 ? !has_quotes : characters_.size() == cell_starts_[record.first_cell]);
  ++record.cells;
}

std::string_view Records::cell(Index record, Index column) const {
  if (column >= cells(record)) return {};
  const std::size_t n = at(record).first_cell + static_cast<std::size_t>(column);
  return std::string_view{characters_}.substr(cell_starts_[n],
                                              cell_starts_[n + 1] - cell_starts_[n]);
}

Records::Width Records::width() const {
  std::map<Index, double> counts;
  double total = 0;
  for (const Record& record : records_) {
    if (record.blank) continue;
    ++counts[record.cells];
    ++total;
  }
  Width commonest;
  for (const auto& [cells, count] : counts) {
    if (count / total >= commonest.share) commonest = {cells, count / total};
  }
  return commonest;
}

bool Records::mostly_numbers() const {
  Index balance = 0;
  for (Index i = 0; i < size(); ++i) {
    Index numbers = 0;
    for (Index j = 0; j < cells(i); ++j) numbers += is_number(cell(i, j)) ? 1 : 0;
    if (!blank(i)) balance += 2 * numbers > cells(i) ? 1 : -1;
  }
  return balance > 0;
}

char Records::find_delimiter(std::string_view text) {
  constexpr Index sampled = 200;
  char best = none;
  double evenness = 0.4;
  // Decimal commas split lines evenly too, so of equals the earlier wins.
  for (const char delimiter : {'\t', ';', ',', spaces}) {
    const Records sample{text, delimiter, sampled};
    const Width width = sample.width();
    // Spaces also part a name's words.
    if (delimiter == spaces && (best != none || !sample.mostly_numbers())) continue;
    if (width.cells > 1 && width.share > evenness + (best == none ? 0 : 0.2)) {
      best = delimiter;
      evenness = width.share;
    }
  }
  return best;
}

}  // namespace trainer
