#include "trainer/data/columns.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <unordered_map>
#include <utility>

#include "trainer/data/cell.hpp"
#include "trainer/data/ids.hpp"

namespace trainer {
namespace {

constexpr double gap = std::numeric_limits<double>::quiet_NaN();
constexpr std::array date_orders{DateOrder::dmy, DateOrder::mdy, DateOrder::ymd};

bool is_missing(const std::string& text, const CellOptions& options) {
  return is_gap(text) || std::ranges::any_of(options.missing, [&](const std::string& mark) {
           return lower_case(mark) == lower_case(text);
         });
}

/// Among words these may be categories.
bool is_missing_value(const std::string& text) {
  constexpr std::array marks{"none", "nat", ".", "--", "0000-00-00", "0000-00-00 00:00:00"};
  return text.size() < 20 && std::ranges::count(marks, lower_case(text)) > 0;
}

std::optional<double> boolean_in(const std::string& text) {
  constexpr std::array words{"no", "yes", "n", "y", "f", "t", "off", "on", "false", "true"};
  if (text.size() > 5) return {};
  const auto* const found = std::ranges::find(words, lower_case(text));
  if (found == words.end()) return {};
  return (found - words.begin()) % 2;
}

/// A number and the word after it, in lower case. That is empty unless the text is such.
std::pair<double, std::string> with_unit(const std::string& text, char mark) {
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const std::string unit = lower_case(trimmed(std::string_view{text}.substr(end)));
  const bool is_word =
      !unit.empty() && unit.size() <= 12 && ((unit[0] >= 'a' && unit[0] <= 'z') || !is_ascii(unit));
  const auto number =
      is_word ? amount_in(std::string_view{text}.substr(0, end), mark) : std::nullopt;
  return {number.value_or(0), number ? unit : ""};
}

/// The order that fits the most dates. Refuses a tie that matters, unless the user has settled it.
DateOrder order_of_dates(const Table& table, Index column, DateOrder given) {
  std::array<Index, date_orders.size()> fits{};
  std::optional<Index> doubtful;
  for (Index i = 0; i < table.rows() && std::abs(fits[0] - fits[1]) < 100; ++i) {
    const std::string text = table.text(i, column);
    if (days_in(text, DateOrder::unknown)) continue;
    std::array<std::optional<double>, date_orders.size()> days;
    for (std::size_t n = 0; n < days.size(); ++n) {
      days.at(n) = days_in(text, date_orders.at(n));
      fits.at(n) += days.at(n) ? 1 : 0;
    }
    if (!doubtful && days[0] && days[1] && days[0] != days[1]) doubtful = i;
  }
  const auto* const best = std::ranges::max_element(fits);
  if (given != DateOrder::unknown && fits.at(static_cast<std::size_t>(given) - 1) == *best)
    return given;
  if (*best == 0) return DateOrder::unknown;
  if (doubtful && fits[0] == *best && fits[1] == *best)
    table.refuse(*doubtful, column,
                 "its day or its month may come first: pass --date-order dmy or --date-order mdy");
  return date_orders.at(static_cast<std::size_t>(best - fits.begin()));
}

/// Counts of what a column's cells are.
class Census {
 public:
  Census(const Table& table, Index column, Index rows, const CellOptions& options) {
    for (Index i = 0; i < rows; ++i) {
      const std::string text = table.text(i, column);
      if (is_missing(text, options)) continue;
      if (const auto number = table.find_number(i, column)) {
        count_number(text, *number);
      } else if (!is_missing_value(text)) {
        count_text(text);
      }
    }
  }

  [[nodiscard]] bool holds_dates() const {
    return 2 * dates_ > numbers_ + texts_ &&
           (10 * dates_ >= 9 * (numbers_ + texts_) || words_.size() <= few_words);
  }

  [[nodiscard]] bool holds_booleans() const {
    return booleans_ > 0 && booleans_ + bits_ == numbers_ + texts_;
  }

  /// Leading zeros tell codes apart, or pad them all to one length as in postcodes.
  [[nodiscard]] bool holds_codes() const {
    return has_twins_ || (padded_ > 0 && shortest_ == longest_ && shortest_ >= 5);
  }

  /// Whether any text is stray, and not a value such as "3+" or "V57".
  [[nodiscard]] bool holds_numbers() const {
    if (texts_ == 0) return true;
    const Index cells = numbers_ + texts_;
    if (spellings_.size() <= 20) {
      const auto is_rare = [&](const auto& word) {
        return word.second < std::max<Index>(5, cells / 100);
      };
      return numbers_ >= 2 * texts_ && std::ranges::all_of(words_, is_rare);
    }
    if (lettered_codes_ >= 20) return false;
    return numbers_ >= texts_ || (words_.size() <= few_words && dates_ == 0);
  }

  [[nodiscard]] bool holds_free_text() const {
    const bool varied = 2 * std::ssize(words_) > texts_ && texts_ >= 20;
    return (varied && 2 * phrases_ > texts_) || (words_.size() > 100 && blanks_ >= 3 * texts_);
  }

  [[nodiscard]] Index distinct() const { return std::ssize(spellings_) + std::ssize(words_); }
  [[nodiscard]] bool is_whole() const { return whole_; }

 private:
  static constexpr std::size_t few_words = 5;

  void count_number(const std::string& text, double value) {
    ++numbers_;
    bits_ += value == 0 || value == 1 ? 1 : 0;
    if (boolean_in(text)) {
      ++booleans_;
      --bits_;
    }
    whole_ = whole_ && value == std::floor(value);
    const std::size_t zeros = is_zero_padded(text) ? text.size() : 0;
    padded_ += zeros > 0 ? 1 : 0;
    shortest_ = std::min(shortest_, text.size());
    longest_ = std::max(longest_, text.size());
    std::size_t& earlier = spellings_.emplace(value, zeros).first->second;
    has_twins_ = has_twins_ || (earlier > 0 && zeros > 0 && earlier != zeros);
    earlier = std::max(earlier, zeros);
  }

  void count_text(const std::string& text) {
    ++texts_;
    const std::string lower = lower_case(text);
    // To fail to read a date takes long.
    const bool may_be_date = std::ssize(words_) < dates_ + 100 && !words_.contains(hash_of(lower));
    if (may_be_date && std::ranges::any_of(date_orders, [&](DateOrder order) {
          return days_in(text, order).has_value();
        })) {
      ++dates_;
      return;
    }
    booleans_ += boolean_in(text) ? 1 : 0;
    const Index blanks = std::ranges::count(text, ' ');
    blanks_ += blanks;
    phrases_ += blanks > 0 || !is_ascii(text) ? 1 : 0;
    const bool is_new = ++words_[hash_of(lower)] == 1;
    const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
    // A measurement with its unit has no digit after a letter.
    const auto letter = std::ranges::find_if(lower, is_letter);
    lettered_codes_ +=
        is_new && std::any_of(letter, lower.end(), [](char c) { return c >= '0' && c <= '9'; }) ? 1
                                                                                                : 0;
  }

  Index numbers_ = 0;
  Index texts_ = 0;
  // Of the numbers.
  Index bits_ = 0;
  Index padded_ = 0;
  bool whole_ = true;
  bool has_twins_ = false;
  std::size_t shortest_ = std::numeric_limits<std::size_t>::max();
  std::size_t longest_ = 0;
  /// For each value, the length that zeros pad it to, or 0.
  std::unordered_map<double, std::size_t> spellings_;
  // Of the texts.
  Index booleans_ = 0;
  Index dates_ = 0;
  Index phrases_ = 0;
  Index blanks_ = 0;
  Index lettered_codes_ = 0;
  /// How often each comes, but for dates.
  std::unordered_map<std::uint64_t, Index> words_;
};

}  // namespace

std::string name_of(ColumnKind kind) {
  constexpr std::array names{"number", "boolean", "date", "category", "text", "id"};
  return names.at(static_cast<std::size_t>(kind));
}

ColumnReader::ColumnReader(const Table& table, Index column, ColumnKind kind,
                           const CellOptions& options, std::string unit)
    : table_{table}, column_{column}, kind_{kind}, options_{options}, unit_{std::move(unit)} {
  for (const std::string& mark : options.missing) {
    if (const auto number = number_in(mark)) missing_numbers_.push_back(*number);
  }
  if (kind == ColumnKind::date) order_ = order_of_dates(table, column, options.date_order);
}

double ColumnReader::value(Index row) const {
  if (const auto number =
          kind_ == ColumnKind::date ? std::nullopt : table_.find_number(row, column_)) {
    if (std::ranges::count(missing_numbers_, *number) > 0) return gap;
    if (std::abs(*number) >= 1e300)
      table_.refuse(row, column_,
                    "a feature must be a finite number; --missing takes a value for a gap");
    return *number;
  }
  const std::string cell = text(row);
  if (cell.empty() || is_missing_value(cell)) return gap;
  // To a column of yes and no, another word is a new category.
  if (kind_ == ColumnKind::boolean) return boolean_in(cell).value_or(gap);
  constexpr const char* advice =
      "; remove the line if it is no row, or pass --missing for a mark of a gap, or "
      "--category-column or --ignore-column for the column";
  if (kind_ == ColumnKind::number) {
    const auto [number, unit] = with_unit(cell, table_.dialect().decimal_mark);
    if (!unit_.empty() && unit == unit_) return number;
    table_.refuse_text(row, column_, (unit_.empty() ? "" : " of " + unit_) + advice);
  }
  if (const auto days = days_in(cell, order_)) return *days;
  table_.refuse(row, column_, std::string{"must be a date"} + advice);
}

std::string ColumnReader::text(Index row) const {
  std::string cell = table_.text(row, column_);
  return is_missing(cell, options_) ? "" : std::move(cell);
}

std::string unit_of(const Table& table, Index column, Index rows, const CellOptions& options) {
  if (table.holds_numbers(column)) return "";
  std::map<std::string, Index> counts;
  Index filled = 0;
  for (Index i = 0; i < rows && filled < 1000; ++i) {
    const std::string text = table.text(i, column);
    if (is_missing(text, options) || is_missing_value(text)) continue;
    ++counts[with_unit(text, table.dialect().decimal_mark).second];
    ++filled;
  }
  const auto usual = std::ranges::find_if(
      counts, [&](const auto& entry) { return 10 * entry.second >= 9 * filled; });
  return usual == counts.end() ? "" : usual->first;
}

ColumnKind kind_of(const Table& table, Index column, Index rows, const CellOptions& options) {
  using enum ColumnKind;
  if (const auto kind = table.declared_kind(column)) return *kind;
  const bool is_named_id = is_named_like_id(table.name(column));
  if (table.is_index(column)) return id;
  if (table.holds_numbers(column) && !is_named_id)
    return holds_ids(table, column, rows) ? id : number;
  const Census census{table, column, rows, options};
  if (census.holds_dates()) return date;
  if (census.holds_booleans()) return boolean;
  if (!is_named_id && census.distinct() > 20 && !unit_of(table, column, rows, options).empty())
    return number;
  if (holds_ids(table, column, rows)) return id;
  // Many rows may share a shop's id. One that few share would let them vouch for each other.
  if (is_named_id && census.is_whole())
    return census.distinct() <= std::max<Index>(rows / 20, 10) ? category : id;
  if (census.holds_numbers()) return census.holds_codes() ? category : number;
  return census.holds_free_text() ? text : category;
}

}  // namespace trainer
