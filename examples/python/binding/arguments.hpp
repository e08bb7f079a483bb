#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>
#include <candor/policies.hpp>

#include "ndarray.hpp"
#include "trainer/data/columns.hpp"

// How Python's keywords become the library's options.
namespace binding {

/// Reads named arguments into the members of an options struct. `None` leaves the default, as
/// does a name that an older pickle lacks.
class Arguments {
 public:
  explicit Arguments(nb::dict values) : values_{std::move(values)} {}

  template <class T>
  const Arguments& operator()(const char* name, T& target) const {
    if (has(name)) convert(name, values_[name], target);
    return *this;
  }

  [[nodiscard]] bool has(const char* name) const {
    return values_.contains(name) && !values_[name].is_none();
  }

  template <class T>
  T get(const char* name) const {
    T value{};
    convert(name, values_[name], value);
    return value;
  }

  template <class T>
  static void convert(std::string_view name, const nb::object& value, T& target) {
    try {
      read(name, value, target);
    } catch (const nb::cast_error&) {
      throw nb::type_error((std::string{name} + " cannot be " + nb::repr(value).c_str()).c_str());
    }
  }

 private:
  using Name = std::string_view;

  template <class T>
  static void read(Name /*name*/, const nb::object& value, T& target) {
    target = nb::cast<T>(value);
  }

  static void read(Name /*name*/, const nb::object& value, candor::Schedule& target) {
    if (!nb::isinstance<nb::tuple>(value)) {
      target = nb::cast<double>(value);
    } else if (const auto [kind, a, b, c] =
                   nb::cast<std::tuple<std::string, double, double, nb::object>>(value);
               kind == "linear") {
      target = candor::Schedule::linear(a, b, nb::cast<double>(c));
    } else {
      target = candor::Schedule::geometric(a, b, nb::cast<Index>(c));
    }
  }

  static void read(Name name, const nb::object& value, std::optional<candor::Schedule>& target) {
    read(name, value, target.emplace(0));
  }

  static void read(Name name, const nb::object& value, std::vector<Index>& target) {
    const auto source = nb::cast<AnyArray>(value);
    const auto numbers = vector_of<Index>("candor", name, source);
    target.clear();
    for (Index i = 0; i < numbers.size(); ++i) target.push_back(numbers[i]);
  }

  template <class Enum>
  static void choose(Name name, const nb::object& value, Enum& target,
                     std::initializer_list<std::pair<Name, Enum>> choices) {
    std::string words;
    for (const auto& [word, meaning] : choices) {
      if (nb::cast<std::string>(value) == word) {
        target = meaning;
        return;
      }
      words.append(words.empty() ? "" : ", ").append(word);
    }
    throw std::invalid_argument{std::string{name} + " is " + nb::repr(value).c_str() +
                                ", but must be one of " + words};
  }

  static void read(Name name, const nb::object& value, candor::Reduction& target) {
    using enum candor::Reduction;
    choose(name, value, target, {{"mean", mean}, {"sum", sum}, {"none", none}});
  }
  static void read(Name name, const nb::object& value, candor::Activation& target) {
    using enum candor::Activation;
    choose(name, value, target, {{"softplus", softplus}, {"relu", relu}, {"exp", exp}});
  }
  static void read(Name name, const nb::object& value, candor::Direction& target) {
    using enum candor::Direction;
    choose(name, value, target, {{"y_to_x", y_to_x}, {"x_to_y", x_to_y}});
  }
  static void read(Name name, const nb::object& value, candor::Proxy& target) {
    using enum candor::Proxy;
    choose(name, value, target, {{"batch", batch}, {"data_set", data_set}});
  }
  static void read(Name name, const nb::object& value, candor::Metric& target) {
    using enum candor::Metric;
    choose(name, value, target,
           {{"cosine", cosine}, {"euclidean", euclidean}, {"inner_product", inner_product}});
  }
  static void read(Name name, const nb::object& value, candor::Quota& target) {
    using enum candor::Quota;
    choose(name, value, target, {{"quantile", quantile}, {"own_count", own_count}});
  }
  static void read(Name name, const nb::object& value, trainer::ColumnKind& target) {
    using enum trainer::ColumnKind;
    choose(name, value, target,
           {{"number", number},
            {"boolean", boolean},
            {"date", date},
            {"category", category},
            {"text", text},
            {"id", id}});
  }
  static void read(Name name, const nb::object& value, trainer::DateOrder& target) {
    using enum trainer::DateOrder;
    choose(name, value, target, {{"dmy", dmy}, {"mdy", mdy}, {"ymd", ymd}});
  }

  nb::dict values_;
};

inline candor::EvidentialOptions evidential_options(const Arguments& arguments) {
  candor::EvidentialOptions options;
  arguments("activation", options.activation)("kl_weight", options.kl_weight);
  return options;
}

inline candor::EmObjectiveOptions em_options(const Arguments& arguments) {
  candor::EmObjectiveOptions options;
  arguments("direction", options.direction)("reverse_prior_term", options.reverse_prior_term)(
      "proxy", options.proxy);
  return options;
}

inline candor::AutoIndexOptions index_options(const Arguments& arguments) {
  candor::AutoIndexOptions options;
  arguments("metric", options.metric)("recall", options.recall)("seed", options.seed);
  return options;
}

/// A mask of candidates, or labels and a number of classes.
inline candor::CandidateSets sets_of(const Arguments& arguments) {
  const auto given = arguments.get<AnyArray>("labels");
  if (given.ndim() == 2) return matrix_of<std::uint8_t>("candor", "labels", given);
  return {vector_of<Index>("candor", "labels", given), arguments.get<Index>("classes")};
}

/// Calls `use` with the counts of votes, if the labels are such, and else with the sets.
template <class Use>
auto with_given(const Arguments& arguments, Use use) {
  const auto given = arguments.get<AnyArray>("labels");
  if (given.dtype() != nb::dtype<double>()) return use(sets_of(arguments));
  return use(candor::WeightedSets{matrix_of<double>("candor", "labels", given)});
}

}  // namespace binding
