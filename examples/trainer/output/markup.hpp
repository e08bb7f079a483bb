#pragma once

#include <iomanip>
#include <sstream>
#include <string>
#include <string_view>

namespace trainer {

/// Text that stays text in HTML, within attributes too.
inline std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) {
    const bool special = std::string_view{"&<>\"'"}.find(c) != std::string_view::npos;
    html += special ? "&#" + std::to_string(int{c}) + ';' : std::string(1, c);
  }
  return html;
}

inline std::string fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

inline std::string percent(double share) { return fixed(100 * share, 1) + '%'; }

}  // namespace trainer
