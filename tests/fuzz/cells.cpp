// Any text is a number, a date or a set of classes, or else is none of them.

#include <cmath>

#include "fuzz/fuzzer.hpp"
#include "trainer/data/cell.hpp"
#include "trainer/data/dates.hpp"
#include "trainer/data/label_cell.hpp"

namespace test {

std::vector<std::string> seeds() {
  return {"-1,200.5e3", "1 200,50 €",  "($5.50)",       "12%",     "TRUE",
          "3/1/24",     "1 Mar 2024",  "9:05:01 PM",    "cat|dog", "2024-03-01T10:00:00.5+02:00",
          "[0, 2]",     "['a', 'bé']", "March 1, 2024", "'=1+1",   "007"};
}

void try_input(const std::string& bytes) {
  using enum trainer::DateOrder;
  for (const char mark : {'.', ','}) {
    const auto amount = trainer::amount_in(bytes, mark);
    if (amount && std::isfinite(*amount))
      require(trainer::number_in(trainer::number_text(*amount)) == amount);
  }
  if (const auto whole = trainer::whole_number_in(bytes))
    require(trainer::whole_number_in(std::to_string(*whole)) == whole);
  for (const trainer::DateOrder order : {unknown, dmy, mdy, ymd})
    require(std::isfinite(trainer::days_in(bytes, order).value_or(0)));
  for (const std::string& name : trainer::classes_in(bytes)) {
    require(!name.empty());
    require(trainer::shortened(trainer::loose_key_of(name), 8).size() <= 8 + 3);
  }
}

}  // namespace test
