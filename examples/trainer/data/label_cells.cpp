#include "trainer/data/label_cells.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "trainer/data/label_cell.hpp"

namespace trainer {
namespace {

/// Beside (10,20], the label [0,10] is no set of two classes.
bool holds_intervals(const TablePart& source) {
  for (Index i = 0; i < source.rows && !source.table.holds_numbers(source.columns.front()); ++i) {
    const std::string cell = source.table.text(i, source.columns.front());
    if ((cell.starts_with('(') && cell.ends_with(']')) ||
        (cell.starts_with('[') && cell.ends_with(')')))
      return true;
  }
  return false;
}

}  // namespace

std::vector<std::size_t> usual_spellings(
    const std::vector<std::pair<std::string, Index>>& counted) {
  std::map<std::string, std::vector<std::size_t>> alike;
  for (std::size_t n = 0; n < counted.size(); ++n)
    alike[loose_key_of(counted[n].first)].push_back(n);
  std::vector<std::size_t> result(counted.size());
  for (const auto& [key, places] : alike) {
    const std::size_t usual =
        std::ranges::max(places, {}, [&](std::size_t n) { return counted[n].second; });
    const auto fits = [&](std::size_t n) {
      return n == usual || (4 * counted[n].second <= counted[usual].second &&
                            lower_case(counted[n].first) == lower_case(counted[usual].first));
    };
    // a and A, or mM and MM, may well differ.
    const auto starts_letter = [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; };
    const bool are_slips =
        std::ranges::count_if(key, starts_letter) >= 3 && std::ranges::all_of(places, fits);
    for (const std::size_t n : places) result[n] = are_slips ? usual : n;
  }
  return result;
}

LabelCells::LabelCells(const TablePart& source, const LabelOptions& options)
    : table_{source.table}, rows_{source.rows} {
  const bool has_intervals = holds_intervals(source);
  for (Index i = 0; i < source.rows; ++i) {
    for (const Index j : source.columns) {
      const std::string cell = table_.text(i, j);
      if (options.unlabelled && key_of(cell) == key_of(*options.unlabelled)) continue;
      if (const auto start = cell.find_first_not_of("[ ");
          start != std::string::npos && cell[start] == '{' && cell.find(':') != std::string::npos)
        table_.refuse(i, j,
                      "a label cannot be JSON: write the class's name alone, or a set as cat|dog");
      for (const std::string& spelling :
           has_intervals&& cell.starts_with('[') ? std::vector{cell} : classes_in(cell))
        entries_.push_back({i, j, number_of(spelling, i, j)});
    }
  }
  if (!is_numbered()) {
    if (options.merges_case) merge_slips_of_case();
    return;
  }
  // Among numbers, NA and nan can only be missing values.
  for (Class& c : classes_) c.missing = looks_missing(c.spelling);
  merge_padded_numbers();
}

/// 02 and 2 are one number. But where 010 stands beside 0010, labels are codes.
void LabelCells::merge_padded_numbers() {
  std::set<std::string> seen;
  for (const Class& c : classes_) {
    if (is_zero_padded(c.spelling) && !seen.insert(loose_key_of(c.spelling)).second) return;
  }
  seen.clear();
  for (Class& c : classes_) c.repeats = !seen.insert(loose_key_of(c.spelling)).second;
}

void LabelCells::merge_slips_of_case() {
  std::vector<std::pair<std::string, Index>> counted;
  counted.reserve(classes_.size());
  for (const Class& c : classes_) counted.emplace_back(c.spelling, c.count);
  const std::vector<std::size_t> usual = usual_spellings(counted);
  for (std::size_t n = 0; n < classes_.size(); ++n) classes_[n].repeats = usual[n] != n;
}

bool LabelCells::is_numbered() const {
  return std::ranges::all_of(classes_, [](const Class& c) {
    return c.missing || whole_number_in(c.spelling) || looks_missing(c.spelling);
  });
}

Index LabelCells::number_of(const std::string& spelling, Index row, Index column) {
  const auto [entry, fresh] = numbers_.emplace(key_of(spelling), std::ssize(classes_));
  if (fresh) classes_.push_back({spelling, row, column});
  ++candor::VectorView{classes_}[entry->second].count;
  if (std::ssize(classes_) > max_classes) {
    table_.refuse("has more than " + std::to_string(max_classes) + " classes, which is the limit");
  }
  return entry->second;
}

void LabelCells::check(const LabelOptions& options, std::vector<std::string>& notes) const {
  for (const Class& c : classes_) {
    if (c.missing) continue;
    const auto refuse = [&](const std::string& rule) {
      table_.refuse(c.first_row, c.first_column, rule);
    };
    const bool minus_one = key_of(c.spelling) == "-1" && numbers_.contains("0");
    if (!options.unlabelled && (minus_one || looks_missing(c.spelling))) {
      refuse("that may be a class or a missing label: pass --unlabelled=" + c.spelling +
             ", or --unlabelled '' for a class");
    }
    const auto parts = parts_of(c.spelling, ",;/");
    const auto is_class = [&](const std::string& part) { return numbers_.contains(key_of(part)); };
    if (parts.size() > 1 && std::ranges::all_of(parts, is_class)) {
      refuse("its parts are classes too: write a set of candidates as " + parts[0] + '|' +
             parts[1]);
    }
    const std::optional<double> value = number_in(c.spelling);
    if (value && !looks_missing(c.spelling) &&
        (!std::isfinite(*value) || *value != std::floor(*value))) {
      refuse("a label must be a name or a whole number; if it is a code, put a letter before it");
    }
  }
  note_likely_slips(notes);
}

void LabelCells::note_likely_slips(std::vector<std::string>& notes) const {
  std::map<std::string, std::string> in_lower_case;
  for (const Class& c : classes_) {
    if (c.missing) continue;
    if (c.repeats) {
      notes.push_back(in_quotes(c.spelling) +
                      (whole_number_in(c.spelling)
                           ? " is the same number as another label"
                           : " differs from a far commoner label only in case") +
                      ", and counts as its class");
      continue;
    }
    if (c.count == 1 && (c.first_row == 0 || c.first_row == rows_ - 1) &&
        rows_ >= 20 * std::ssize(classes_)) {
      notes.push_back("only " + table_.place(c.first_row, c.first_column) + " has the class " +
                      in_quotes(c.spelling) + "; remove that line if it is a heading or a footer");
    }
    const std::string bare = c.spelling.substr(0, c.spelling.find_last_not_of(".,;") + 1);
    const auto [other, fresh] = in_lower_case.emplace(lower_case(bare), c.spelling);
    if (!fresh) {
      notes.push_back(
          in_quotes(other->second) + " and " + in_quotes(c.spelling) + " differ only in " +
          (lower_case(other->second) == lower_case(c.spelling) ? "case" : "a mark at the end") +
          ", and count as two classes");
    }
  }
}

void LabelCells::drop(const std::string& spelling) {
  candor::VectorView{classes_}[numbers_.at(key_of(spelling))].missing = true;
}

std::vector<std::string> LabelCells::sorted_spellings() const {
  std::vector<std::string> spellings;
  for (const Class& c : classes_) {
    if (!c.missing && !c.repeats) spellings.push_back(c.spelling);
  }
  std::ranges::sort(spellings, {}, [numbered = is_numbered()](const std::string& spelling) {
    return std::pair{numbered ? whole_number_in(spelling).value_or(0) : 0, spelling};
  });
  return spellings;
}

std::vector<LabelCells::Entry> LabelCells::entries(const Lookup& places) const {
  std::vector<Index> place_of;
  place_of.reserve(classes_.size());
  for (const Class& c : classes_)
    place_of.push_back(c.missing ? -1 : places.find(c.spelling).value_or(-1));
  std::vector<Entry> result = entries_;
  for (Entry& entry : result) entry.label = candor::VectorView{place_of}[entry.label];
  std::erase_if(result, [](const Entry& entry) { return entry.label < 0; });
  return result;
}

std::vector<std::vector<Index>> LabelCells::sets(const Lookup& places) const {
  std::vector<std::vector<Index>> result(static_cast<std::size_t>(rows_));
  for (const Entry& entry : entries(places))
    candor::VectorView{result}[entry.row].push_back(entry.label);
  return result;
}

void check_unlabelled(const Table& table, Index rows, Index classes,
                      std::vector<std::string>& notes) {
  if (rows * classes > max_entries / 8) {
    table.refuse("has " + std::to_string(rows) + " unlabelled rows of " + std::to_string(classes) +
                 " classes, but their product may be at most " + std::to_string(max_entries / 8));
  }
  if (rows > 0) notes.push_back("unlabelled rows: " + std::to_string(rows));
}

}  // namespace trainer
