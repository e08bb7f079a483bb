#include "trainer/input/cell.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace trainer {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";
constexpr std::string_view digits = "0123456789";

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(digits));
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return {};
  return value;
}

/// The number as C writes it.
std::optional<std::string> respelled(std::string_view text, char mark) {
  std::string plain = take_prefix(text, "-") || take_prefix(text, "\xe2\x88\x92") ? "-" : "";
  if (plain.empty()) take_prefix(text, "+");
  const std::string_view leading = take_digits(text);
  plain += leading;
  const bool may_group = !leading.empty() && leading.size() <= 3 && leading[0] != '0';
  const std::array<std::string_view, 5> separators{mark == '.' ? "," : ".", " ", "'",
                                                   no_break_space, "\xe2\x80\xaf"};
  while (std::ranges::any_of(separators, [&](auto s) { return take_prefix(text, s); })) {
    const std::string_view group = take_digits(text);
    if (!may_group || group.size() != 3) return {};
    plain += group;
  }
  if (take_prefix(text, {&mark, 1})) {
    plain += '.';
    plain += take_digits(text);
  }
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return {};
  return plain.append(text);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (take_prefix(text, " ") || take_prefix(text, "\t") || take_prefix(text, no_break_space)) {
  }
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(no_break_space)) {
    text.remove_suffix(text.ends_with(no_break_space) ? no_break_space.size() : 1);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::optional<double> number_in(std::string_view text, char mark) {
  if (mark == '.' || text.find('.') == std::string_view::npos) {
    if (const auto value = plain_number(text)) return value;
  }
  if (const std::string word = lower_case(text); word == "true" || word == "false") {
    return word == "true" ? 1 : 0;
  }
  const std::optional<std::string> plain = respelled(text, mark);
  return plain ? plain_number(*plain) : std::nullopt;
}

bool is_number(std::string_view text) { return number_in(text, '.') || number_in(text, ','); }

std::optional<Index> whole_number_in(std::string_view text) {
  take_prefix(text, "+");
  const std::optional<double> value = plain_number(text);
  if (!value || !(std::abs(*value) < 1e15) || *value != std::floor(*value)) return {};
  return static_cast<Index>(*value);
}

bool looks_missing(std::string_view text) {
  constexpr std::array words{"na", "n/a", "#n/a", "<na>", "nan", "null", "?", "-"};
  return std::ranges::count(words, lower_case(text)) > 0;
}

std::optional<Index> column_called(const std::vector<std::string>& header,
                                   std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (Index j = 0; const std::string& cell : header) {
      std::string plain = lower_case(cell);
      std::erase_if(plain, [](char c) { return c == '_' || c == ' '; });
      if (plain == name || plain == std::string{name} + "id") return j;
      ++j;
    }
  }
  return {};
}

std::string shortened(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string{text};
  // Not within a character.
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xc0U) == 0x80U) --bytes;
  return std::string{text.substr(0, bytes)} + "...";
}

std::string one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, '?');
  return text;
}

std::string in_quotes(const std::string& text) { return "'" + shortened(text, 40) + "'"; }

std::string listed(const std::vector<std::string>& texts) {
  constexpr std::size_t first = 6;
  std::string list;
  for (std::size_t n = 0; n < texts.size(); ++n) {
    if (n < first || n + 1 == texts.size()) {
      list += (n > 0 ? ", " : "") + in_quotes(texts[n]);
    } else if (n == first) {
      list += ", ...";
    }
  }
  return list;
}

}  // namespace trainer
