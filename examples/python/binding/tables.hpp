#pragma once

#include <cstdint>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "trainer/data/column_table.hpp"
#include "trainer/data/labels.hpp"

// Python's columns and numbered labels as the pipeline takes them.
namespace binding {

/// It keeps the arrays that its table views.
struct Columns {
  /// A column is an array of numbers, or a list of texts as bytes. `kinds` has a name or None for
  /// each. `axes` are those of a row, if it is an image.
  Columns(const std::string& title, std::vector<std::string> names, const nb::list& columns,
          const nb::list& kinds, const std::vector<Index>& axes) {
    std::vector<trainer::ColumnTable::Cells> cells;
    for (const nb::handle column : columns) cells.push_back(cells_of(column));
    table = std::make_shared<trainer::ColumnTable>(title, std::move(names), std::move(cells));
    if (axes.size() > 1) table->set_axes(axes);
    for (Index j = 0; const nb::handle name : kinds) {
      trainer::ColumnKind kind{};
      if (!name.is_none()) {
        Arguments::convert("a column's kind", nb::borrow(name), kind);
        table->declare(j, kind);
      }
      ++j;
    }
  }

  std::vector<AnyArray> arrays;
  std::shared_ptr<trainer::ColumnTable> table;

 private:
  trainer::ColumnTable::Cells cells_of(nb::handle column) {
    if (nb::isinstance<nb::list>(column)) {
      std::vector<std::string> texts;
      for (const nb::handle cell : column) {
        const auto bytes = nb::cast<nb::bytes>(cell);
        texts.emplace_back(bytes.c_str(), bytes.size());
      }
      return texts;
    }
    const AnyArray& numbers = arrays.emplace_back(nb::cast<AnyArray>(column));
    const Dtype dtype = array_of(numbers).dtype;
    if (dtype == Dtype::float32) return vector_of<float>("candor", "a column", numbers);
    if (dtype == Dtype::byte) return vector_of<std::uint8_t>("candor", "a column", numbers);
    return vector_of<double>("candor", "a column", numbers);
  }
};

/// From lists of equal length: each label's row, its class, and perhaps its annotator or its count.
/// They go by their rows, and a row without any is unlabelled.
inline trainer::Labels labels_of(const Arguments& a, Index classes, std::uint64_t seed) {
  const auto samples = a.get<Index>("samples");
  const auto rows = a.get<std::vector<Index>>("rows");
  const auto labels = a.get<std::vector<Index>>("labels");
  if (a.has("annotators")) {
    const auto annotators = a.get<std::vector<Index>>("annotators");
    std::vector<candor::Vote> votes;
    votes.reserve(rows.size());
    for (std::size_t n = 0; n < rows.size(); ++n)
      votes.push_back({rows[n], annotators.at(n), labels.at(n)});
    const candor::Annotations annotations{std::move(votes), samples, classes};
    return {annotations.majority(seed),
            {},
            trainer::Crowd{annotations, a.get<std::vector<std::string>>("annotator_names")}};
  }
  std::vector<Index> counts(rows.size(), 1);
  a("counts", counts);
  std::vector<Index> all(static_cast<std::size_t>(classes));
  std::iota(all.begin(), all.end(), 0);
  trainer::Labels result{candor::CandidateSets{classes}};
  std::vector<double> weights;
  for (std::size_t n = 0; result.sets.samples() < samples;) {
    std::vector<Index> set;
    for (; n < rows.size() && rows[n] == result.sets.samples(); ++n) {
      set.push_back(labels.at(n));
      weights.push_back(static_cast<double>(counts.at(n)));
    }
    if (set.empty() && a.has("counts")) weights.resize(weights.size() + all.size(), 1);
    result.sets.push_back(set.empty() ? all : set);
  }
  if (a.has("counts")) result.votes.emplace(result.sets, std::move(weights));
  return result;
}

}  // namespace binding
