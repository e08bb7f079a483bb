#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include "arguments.hpp"
#include "criteria.hpp"

namespace binding {

/// A `Call` from a dict of those of its members that are given. It keeps their arrays alive.
class CallFromPython : public Call {
 public:
  explicit CallFromPython(const nb::dict& values) {
    for (const auto [key, item] : values) take(nb::cast<std::string_view>(key), nb::borrow(item));
  }

 private:
  static constexpr auto arrays = std::to_array<std::pair<std::string_view, Array Call::*>>({
      {"logits", &Call::logits},
      {"labels", &Call::labels},
      {"value", &Call::value},
      {"gradient", &Call::gradient},
      {"noisy_logits", &Call::noisy_logits},
      {"noisy_gradient", &Call::noisy_gradient},
      {"targets", &Call::targets},
      {"candidates", &Call::candidates},
      {"prior", &Call::prior},
      {"class_totals", &Call::class_totals},
      {"weights", &Call::weights},
      {"class_weights", &Call::class_weights},
      {"partners", &Call::partners},
      {"gradient_scale", &Call::gradient_scale},
  });

  void take(std::string_view name, const nb::object& item) {
    if (name == "reduction") {
      Arguments::convert(name, item, reduction);
    } else if (name == "divisor") {
      Arguments::convert(name, item, divisor);
    } else if (name == "ignore_label") {
      Arguments::convert(name, item, ignore_label);
    } else if (name == "mu") {
      Arguments::convert(name, item, mu);
    } else {
      const auto n = static_cast<std::size_t>(
          std::ranges::find(arrays, name, &decltype(arrays)::value_type::first) - arrays.begin());
      Arguments::convert(name, item, kept_.at(n));
      this->*arrays.at(n).second = array_of(kept_.at(n));
    }
  }

  std::array<AnyArray, arrays.size()> kept_;
};

}  // namespace binding
