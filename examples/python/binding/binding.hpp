#pragma once

#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <pybind11/stl.h>
#include <torch/csrc/utils/pybind.h>
#include <candor/cpu/parallel.hpp>
#include <candor/interop/torch.hpp>
#include <candor/policies.hpp>

#include "compiled/instances.hpp"

// How Python's values become the library's.
namespace binding {

namespace py = pybind11;
namespace libtorch = candor::libtorch;
using at::Tensor;
using candor::Index;

using Types = libtorch::Dtypes<float, double>;

void bind_audit(py::module_& module);
void bind_losses(py::module_& module);
void bind_methods(py::module_& module);

/// On as many threads as PyTorch has.
candor::Parallel executor();

/// Reads named arguments into the members of an options struct. `None` leaves the default, as
/// does a name that an older pickle lacks.
class Arguments {
 public:
  explicit Arguments(py::dict values) : values_{std::move(values)} {}

  template <class T>
  const Arguments& operator()(const char* name, T& target) const {
    if (values_.contains(name) && !values_[name].is_none()) convert(name, target);
    return *this;
  }

  template <class T>
  T get(const char* name) const {
    T value{};
    convert(name, value);
    return value;
  }

 private:
  using Name = std::string_view;

  template <class T>
  void convert(const char* name, T& target) const {
    const py::object value = values_[name];
    try {
      read(name, value, target);
    } catch (const py::cast_error&) {
      throw py::type_error{std::string{name} + " cannot be " + std::string{py::repr(value)}};
    }
  }

  template <class T>
  static void read(Name /*name*/, const py::object& value, T& target) {
    target = value.cast<T>();
  }

  static void read(Name /*name*/, const py::object& value, candor::Schedule& target) {
    if (!py::isinstance<py::tuple>(value)) {
      target = value.cast<double>();
    } else if (const auto [kind, a, b, c] =
                   value.cast<std::tuple<std::string, double, double, py::object>>();
               kind == "linear") {
      target = candor::Schedule::linear(a, b, c.cast<double>());
    } else {
      target = candor::Schedule::geometric(a, b, c.cast<Index>());
    }
  }

  static void read(Name name, const py::object& value, std::optional<candor::Schedule>& target) {
    read(name, value, target.emplace(0));
  }

  static void read(Name /*name*/, const py::object& value, std::vector<Index>& target) {
    const Tensor ids = value.cast<Tensor>().to(at::kLong).contiguous();
    target.assign(ids.data_ptr<Index>(), ids.data_ptr<Index>() + ids.numel());
  }

  template <class Enum>
  static void choose(Name name, const py::object& value, Enum& target,
                     std::initializer_list<std::pair<Name, Enum>> choices) {
    std::string words;
    for (const auto& [word, meaning] : choices) {
      if (value.cast<std::string>() == word) {
        target = meaning;
        return;
      }
      words.append(words.empty() ? "" : ", ").append(word);
    }
    throw py::value_error{std::string{name} + " is " + std::string{py::repr(value)} +
                          ", but must be one of " + words};
  }

  static void read(Name name, const py::object& value, candor::Reduction& target) {
    using enum candor::Reduction;
    choose(name, value, target, {{"mean", mean}, {"sum", sum}, {"none", none}});
  }
  static void read(Name name, const py::object& value, candor::Activation& target) {
    using enum candor::Activation;
    choose(name, value, target, {{"softplus", softplus}, {"relu", relu}, {"exp", exp}});
  }
  static void read(Name name, const py::object& value, candor::Direction& target) {
    using enum candor::Direction;
    choose(name, value, target, {{"y_to_x", y_to_x}, {"x_to_y", x_to_y}});
  }
  static void read(Name name, const py::object& value, candor::Proxy& target) {
    using enum candor::Proxy;
    choose(name, value, target, {{"batch", batch}, {"data_set", data_set}});
  }
  static void read(Name name, const py::object& value, candor::Metric& target) {
    using enum candor::Metric;
    choose(name, value, target,
           {{"cosine", cosine}, {"euclidean", euclidean}, {"inner_product", inner_product}});
  }
  static void read(Name name, const py::object& value, candor::Quota& target) {
    using enum candor::Quota;
    choose(name, value, target, {{"quantile", quantile}, {"own_count", own_count}});
  }

  py::dict values_;
};

inline libtorch::Options call_options(const py::dict& values) {
  libtorch::Options options;
  Arguments{values}("reduction", options.reduction)("divisor", options.divisor)(
      "ignore_label", options.ignore_label)("class_weights", options.class_weights)(
      "partners", options.mixup.partners)("mu", options.mixup.mu);
  return options;
}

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

inline candor::AutoIndex index_of(const Arguments& arguments) {
  candor::AutoIndexOptions options;
  arguments("metric", options.metric)("recall", options.recall)("seed", options.seed);
  return candor::AutoIndex{options};
}

/// Python passes a list of one tensor, or of two heads.
template <class L>
auto logits_for(const std::vector<Tensor>& heads) {
  constexpr std::size_t wanted = requires { L::heads; } ? 2 : 1;
  if (heads.size() != wanted) {
    throw py::type_error{wanted == 1 ? "logits must be one tensor"
                                     : "logits must be a pair: (clean, noisy)"};
  }
  if constexpr (wanted == 2) {
    return libtorch::Heads{heads[0], heads[1]};
  } else {
    return heads[0];
  }
}

}  // namespace binding
