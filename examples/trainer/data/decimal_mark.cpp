#include "trainer/data/decimal_mark.hpp"

#include <cstdlib>
#include <string>
#include <vector>

#include "trainer/data/cell.hpp"

namespace trainer {
namespace {

std::vector<Index> columns_of_numbers(const Table& table, const std::set<Index>& skipped) {
  std::vector<Index> found;
  for (Index j = 0; j < table.columns(); ++j) {
    if (table.holds_numbers(j) || skipped.contains(j)) continue;
    Index balance = 0;
    for (Index i = 0; i < table.rows(); i += 1 + table.rows() / 200) {
      if (const std::string cell = table.text(i, j); !is_gap(cell))
        balance += is_number(cell) ? 1 : -1;
    }
    if (balance >= 0) found.push_back(j);
  }
  return found;
}

}  // namespace

DecimalMark decimal_mark_of(const Table& table, const std::set<Index>& skipped) {
  constexpr Index enough = 100;
  const std::vector<Index> numbers = columns_of_numbers(table, skipped);
  std::optional<std::pair<Index, Index>> doubtful;
  Index points = 0;
  Index commas = 0;
  for (Index i = 0; i < table.rows() && std::abs(points - commas) < enough; ++i) {
    for (const Index j : numbers) {
      const std::string value = table.text(i, j);
      if (value.find_first_of(".,") == std::string::npos) continue;
      const bool point = amount_in(value, '.').has_value();
      if (point != amount_in(value, ',').has_value()) {
        ++(point ? points : commas);
      } else if (point && !doubtful && value.find(',') != std::string::npos) {
        doubtful = {i, j};
      }
    }
  }
  return {commas > points ? ',' : '.', points + commas == 0 ? doubtful : std::nullopt};
}

}  // namespace trainer
