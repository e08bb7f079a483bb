#include "trainer/input/labels.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "trainer/input/label_cell.hpp"
#include "trainer/input/text_file.hpp"

namespace trainer {
namespace {

using Notes = std::vector<std::string>;

/// A column of labels, with the classes numbered in the order in which they first come.
class LabelColumn {
 public:
  LabelColumn(const TablePart& source, const LabelOptions& options)
      : table_{source.table}, column_{source.columns.front()} {
    for (Index i = 0; i < source.rows; ++i) {
      const std::string cell = table_.text(i, column_);
      std::vector<Index>& set = sets_.emplace_back();
      if (options.unlabelled && key_of(cell) == key_of(*options.unlabelled)) continue;
      for (const std::string& spelling : classes_in(cell)) set.push_back(number_of(spelling, i));
    }
    const auto is_whole = [](const Class& c) { return whole_number_in(c.spelling).has_value(); };
    const auto is_blank = [](const Class& c) { return looks_missing(c.spelling); };
    numbered_ =
        std::ranges::all_of(classes_, [&](const Class& c) { return is_whole(c) || is_blank(c); });
    // Among numbers, NA and nan can only be missing values.
    for (Class& c : classes_) c.missing = numbered_ && is_blank(c);
  }

  /// Refuses what is more likely a mistake than a class.
  void check(const LabelOptions& options, Notes& notes) const {
    std::map<std::string, std::string> in_lower_case;
    for (const Class& c : classes_) {
      if (c.missing) continue;
      const auto refuse = [&](const std::string& rule) {
        table_.refuse(c.first_row, column_, rule);
      };
      const bool minus_one = key_of(c.spelling) == "-1" && numbers_.contains("0");
      if (!options.unlabelled && (minus_one || looks_missing(c.spelling))) {
        refuse("that may be a class or a missing label: pass --unlabelled=" + c.spelling +
               ", or --unlabelled '' for a class");
      }
      const auto parts = parts_of(c.spelling, ",;/");
      const auto is_class = [&](const std::string& part) {
        return numbers_.contains(key_of(part));
      };
      if (parts.size() > 1 && std::ranges::all_of(parts, is_class)) {
        refuse("its parts are classes too: write a set of candidates as " + parts[0] + '|' +
               parts[1]);
      }
      const std::optional<double> value = number_in(c.spelling);
      if (value && !looks_missing(c.spelling) &&
          (!std::isfinite(*value) || *value != std::floor(*value))) {
        refuse("a label must be a name or a whole number");
      }
      const auto [other, fresh] = in_lower_case.emplace(lower_case(c.spelling), c.spelling);
      if (!fresh) {
        notes.push_back(in_quotes(other->second) + " and " + in_quotes(c.spelling) +
                        " differ only in case, and count as two classes");
      }
    }
  }

  [[nodiscard]] std::vector<std::string> sorted_spellings() const {
    std::vector<std::string> spellings;
    for (const Class& c : classes_) {
      if (!c.missing) spellings.push_back(c.spelling);
    }
    std::ranges::sort(spellings, {}, [&](const std::string& spelling) {
      return std::pair{numbered_ ? whole_number_in(spelling).value_or(0) : 0, spelling};
    });
    return spellings;
  }

  /// Each row's classes, as `places` numbers their keys.
  [[nodiscard]] std::vector<std::vector<Index>> sets(
      const std::map<std::string, Index>& places) const {
    std::vector<Index> place_of;
    place_of.reserve(classes_.size());
    for (const Class& c : classes_)
      place_of.push_back(c.missing ? -1 : places.at(key_of(c.spelling)));
    std::vector<std::vector<Index>> result = sets_;
    for (std::vector<Index>& set : result) {
      for (Index& label : set) label = candor::VectorView{place_of}[label];
      std::erase(set, -1);
    }
    return result;
  }

 private:
  struct Class {
    std::string spelling;
    Index first_row;
    bool missing = false;
  };

  Index number_of(const std::string& spelling, Index row) {
    const auto [entry, fresh] = numbers_.emplace(key_of(spelling), std::ssize(classes_));
    if (fresh) classes_.push_back({spelling, row});
    if (std::ssize(classes_) > max_classes) {
      table_.refuse("has more than " + std::to_string(max_classes) +
                    " classes, which is the limit");
    }
    return entry->second;
  }

  const Table& table_;
  Index column_;
  std::vector<Class> classes_;
  std::map<std::string, Index> numbers_;
  std::vector<std::vector<Index>> sets_;
  bool numbered_ = false;
};

std::map<std::string, Index> places_of(const std::vector<std::string>& spellings) {
  std::map<std::string, Index> places;
  for (Index j = 0; j < std::ssize(spellings); ++j) {
    places.emplace(key_of(spellings[static_cast<std::size_t>(j)]), j);
  }
  return places;
}

std::vector<std::string> mask_spellings(const TablePart& source) {
  std::vector<std::string> spellings;
  spellings.reserve(source.columns.size());
  const std::vector<std::string>& header = source.table.header();
  for (const Index j : source.columns) {
    spellings.push_back(header.empty() ? std::to_string(spellings.size())
                                       : header[static_cast<std::size_t>(j)]);
  }
  if (places_of(spellings).size() < spellings.size()) source.table.refuse("names a class twice");
  return spellings;
}

Labels read_mask(const TablePart& source) {
  const Table& table = source.table;
  const Index classes = std::ssize(source.columns);
  if (classes > max_classes) {
    table.refuse("has " + std::to_string(classes) + " columns, but at most " +
                 std::to_string(max_classes) + " classes are supported");
  }
  candor::CandidateSets sets{classes};
  std::vector<double> votes;
  for (Index i = 0; i < source.rows; ++i) {
    std::vector<Index> set;
    for (Index k = 0; k < classes; ++k) {
      const Index j = candor::VectorView{source.columns}[k];
      const double count = table.number(i, j);
      if (count < 0 || count > 1e9 || count != std::floor(count)) {
        table.refuse(i, j,
                     "with a column for each class, labels must be 0 and 1 or whole numbers "
                     "of votes; --label-column takes one column");
      }
      if (count == 0) continue;
      set.push_back(k);
      votes.push_back(count);
    }
    if (set.empty()) {
      const std::string place = table.place(i, 0);
      table.refuse(place.substr(0, place.find(',')) +
                   " has no candidate; mark every class if it is unlabelled");
    }
    sets.push_back(set);
  }
  if (std::ranges::max(votes) == 1) return {std::move(sets)};
  return {sets, candor::WeightedSets{sets, std::move(votes)}};
}

void check_axes(const Table& table) {
  if (table.shape().size() > 2) {
    table.refuse("has " + std::to_string(table.shape().size()) +
                 " axes, but must be N labels or an N x K table");
  }
}

/// Where each of `spellings` stands among the training classes, or after them.
std::map<std::string, Index> places_among(const Classes& classes,
                                          const std::vector<std::string>& spellings,
                                          const Table& table, Notes& notes) {
  std::map<std::string, Index> places = places_of(classes.spellings);
  places.merge(places_of(classes.names));
  std::vector<std::string> unknown;
  for (const std::string& spelling : spellings) {
    if (places.emplace(key_of(spelling), std::ssize(classes.names) + std::ssize(unknown)).second) {
      unknown.push_back(spelling);
    }
  }
  if (unknown.empty()) return places;
  const bool counted_from_one = classes.spellings.front() == "0" &&
                                key_of(spellings.front()) != "0" && unknown.size() == 1 &&
                                key_of(unknown.front()) == std::to_string(classes.names.size());
  if (unknown.size() == spellings.size() || counted_from_one) {
    table.refuse("has the classes " + listed(spellings) + ", but training has " +
                 listed(classes.spellings));
  }
  notes.push_back("no training row has the test classes " + listed(unknown));
  return places;
}

}  // namespace

void Classes::rename(const std::filesystem::path& file, const TextOptions& options) {
  InputFile input{file};
  const auto lines = parts_of(read_text(input, input.read_at_most(4), options.encoding), "\n");
  if (std::set(lines.begin(), lines.end()).size() < lines.size())
    refuse(file, "names a class twice");
  const Index first = whole_number_in(spellings.front()) > 0 &&
                              whole_number_in(spellings.back()) == std::ssize(lines)
                          ? 1
                          : 0;
  for (std::size_t j = 0; j < spellings.size(); ++j) {
    const Index line = whole_number_in(spellings[j]).value_or(-1) - first;
    if (line < 0 || line >= std::ssize(lines)) {
      refuse(file, "has " + std::to_string(lines.size()) + " names, and none for the label " +
                       in_quotes(spellings[j]));
    }
    names[j] = lines[static_cast<std::size_t>(line)];
  }
}

std::pair<Labels, Classes> read_labels(const TablePart& source, const LabelOptions& options,
                                       Notes& notes) {
  check_axes(source.table);
  if (source.columns.size() > 1) {
    const std::vector<std::string> spellings = mask_spellings(source);
    return {read_mask(source), {spellings, spellings}};
  }
  const LabelColumn column{source, options};
  column.check(options, notes);
  const std::vector<std::string> spellings = column.sorted_spellings();
  if (spellings.empty()) source.table.refuse("has no labelled row");
  const auto sets = column.sets(places_of(spellings));
  std::vector<Index> all(spellings.size());
  std::iota(all.begin(), all.end(), 0);
  const Index unlabelled = std::ranges::count_if(sets, [](const auto& set) { return set.empty(); });
  if (unlabelled * std::ssize(all) > max_entries / 8) {
    source.table.refuse("has " + std::to_string(unlabelled) + " unlabelled rows of " +
                        std::to_string(all.size()) + " classes, but their product may be at most " +
                        std::to_string(max_entries / 8));
  }
  if (unlabelled > 0) notes.push_back("unlabelled rows: " + std::to_string(unlabelled));
  Labels labels{candor::CandidateSets{std::ssize(all)}};
  for (const std::vector<Index>& set : sets) labels.sets.push_back(set.empty() ? all : set);
  return {std::move(labels), Classes{spellings, spellings}};
}

std::optional<candor::CandidateSets> read_true_labels(const TablePart& source,
                                                      const Classes& classes, Notes& notes) {
  check_axes(source.table);
  std::vector<std::vector<Index>> sets;
  if (source.columns.size() == 1) {
    const LabelColumn column{source, {}};
    const std::vector<std::string> spellings = column.sorted_spellings();
    if (spellings.empty()) return {};
    sets = column.sets(places_among(classes, spellings, source.table, notes));
  } else {
    const bool by_place =
        source.table.header().empty() && source.columns.size() == classes.names.size();
    const std::vector<std::string> spellings =
        by_place ? classes.spellings : mask_spellings(source);
    const auto places = places_among(classes, spellings, source.table, notes);
    const candor::CandidateSets mask = read_mask(source).sets;
    for (Index i = 0; i < source.rows; ++i) {
      sets.emplace_back();
      for (const Index j : mask[i]) {
        sets.back().push_back(places.at(key_of(spellings[static_cast<std::size_t>(j)])));
      }
    }
  }
  std::vector<Index> truth;
  for (const std::vector<Index>& set : sets) {
    if (set.size() != 1) {
      source.table.refuse(source.table.place(std::ssize(truth), source.columns.front()) + " has " +
                          std::to_string(set.size()) +
                          " classes, but a score needs the one true class");
    }
    truth.push_back(set.front());
  }
  return candor::CandidateSets{truth,
                               std::max(std::ranges::max(truth) + 1, std::ssize(classes.names))};
}

}  // namespace trainer
