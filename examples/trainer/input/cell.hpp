#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <candor/core/config.hpp>

// What the text of one cell means, and how a message shows it.
namespace trainer {

using candor::Index;

/// Without spaces, tabs and non-breaking spaces at its ends.
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

/// `mark` is the decimal mark, '.' or ','. The other, a space or an apostrophe may group thousands.
/// TRUE and FALSE are 1 and 0.
std::optional<double> number_in(std::string_view text, char mark = '.');

/// With either mark.
bool is_number(std::string_view text);

/// Such as 3, -3 or 3.0.
std::optional<Index> whole_number_in(std::string_view text);

/// Whether programs write this for a missing value: NA, nan, null and the like.
bool looks_missing(std::string_view text);

/// The column with the earliest of these lower-case `names` that a header has. Case, spaces,
/// underscores and an "id" at the end do not count.
std::optional<Index> column_called(const std::vector<std::string>& header,
                                   std::initializer_list<std::string_view> names);

/// Whether a spreadsheet would run it.
inline bool starts_like_formula(std::string_view text) {
  return text.find_first_of("=+-@\t\r") == 0 && !whole_number_in(text);
}

/// With ? for each control character, so that a terminal shows it as text.
std::string one_line(std::string text);
/// In quotes, and shortened if it is long.
std::string in_quotes(const std::string& text);
/// The first few, each `in_quotes`.
std::string listed(const std::vector<std::string>& texts);
/// The first characters of UTF-8 text, and "..." for the rest.
std::string shortened(std::string_view text, std::size_t bytes);

}  // namespace trainer
