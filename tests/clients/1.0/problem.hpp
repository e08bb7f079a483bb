#pragma once

// Generated data, a linear model and a check, for the programs in this folder.

#include <cmath>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include <candor/candor.hpp>

using candor::Index;
using candor::Matrix;
using candor::par;

constexpr Index rows = 300;
constexpr Index dimensions = 6;
constexpr Index classes = 3;
constexpr Index batch = 50;
constexpr Index epochs = 8;

inline void check(bool holds, const std::string& claim) {
  if (!holds) throw std::runtime_error{"not true: " + claim};
}

inline void check_near(double actual, double expected, const std::string& name) {
  check(std::abs(actual - expected) < 1e-5,
        name + " is " + std::to_string(expected) + ", and not " + std::to_string(actual));
}

/// The exit status.
int run(auto work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

/// A cloud of points for each class.
struct Clouds {
  Matrix<float> x{rows, dimensions};
  std::vector<Index> ids = std::vector<Index>(rows);
  std::vector<Index> truth;
  std::vector<Index> labels;

  Clouds() {
    candor::Random random{1};
    std::iota(ids.begin(), ids.end(), 0);
    for (Index i = 0; i < rows; ++i) {
      truth.push_back(i % classes);
      for (Index j = 0; j < dimensions; ++j) {
        x(i, j) = static_cast<float>(random.normal() + (j == i % classes ? 5 : 0));
      }
    }
    labels = candor::symmetric_noise(par, truth, classes, {.rate = 0.3, .seed = 1});
  }

  [[nodiscard]] Matrix<float> inputs(candor::VectorView<const Index> chosen) const {
    Matrix<float> result(chosen.size(), dimensions);
    for (Index i = 0; i < chosen.size(); ++i) {
      for (Index j = 0; j < dimensions; ++j) result(i, j) = x(chosen[i], j);
    }
    return result;
  }
};

inline void check_finds_classes(const auto& scores, const std::string& name) {
  Index right = 0;
  for (Index i = 0; i < rows; ++i) {
    Index best = 0;
    for (Index j = 1; j < classes; ++j) best = scores(i, j) > scores(i, best) ? j : best;
    right += best == i % classes ? 1 : 0;
  }
  check(10 * right > 9 * rows, name + " finds the classes, of " + std::to_string(right) + " rows");
}

struct Linear {
  Matrix<float> weights{dimensions, classes};

  [[nodiscard]] Matrix<float> forward(const Matrix<float>& x) const {
    Matrix<float> logits(x.rows(), classes);
    each_product(x, [&](Index i, Index f, Index j) { logits(i, j) += x(i, f) * weights(f, j); });
    return logits;
  }

  void backward(const Matrix<float>& x, const Matrix<float>& gradient) {
    each_product(
        x, [&](Index i, Index f, Index j) { weights(f, j) -= x(i, f) * gradient(i, j) / 10; });
  }

  static void each_product(const Matrix<float>& x, auto visit) {
    for (Index n = 0; n < x.rows() * dimensions * classes; ++n) {
      visit(n / (dimensions * classes), n / classes % dimensions, n % classes);
    }
  }
};

/// Calls `step(ids, inputs)` for each batch of `order`.
void each_batch(const Clouds& data, candor::VectorView<const Index> order, auto step) {
  for (Index first = 0; first < rows; first += batch) {
    step(order.slice(first, batch), data.inputs(order.slice(first, batch)));
  }
}

/// One epoch of any method on one head.
void train_epoch(const Clouds& data, auto& method, Linear& model, Index epoch) {
  if constexpr (requires { method.updater(); }) {
    method.observe(par, data.ids, data.x, model.forward(data.x));
  }
  method.begin_epoch(par, {.epoch = epoch, .epochs = epochs});
  candor::VectorView<const Index> order = data.ids;
  if constexpr (requires { method.training_ids(); }) order = method.training_ids();
  Matrix<float> gradient(batch, classes);
  each_batch(data, order, [&](auto ids, const Matrix<float>& inputs) {
    check(method.step(par, ids, model.forward(inputs), gradient).finite(), "the loss is finite");
    model.backward(inputs, gradient);
  });
}

Linear train(const Clouds& data, auto&& method, const std::string& name) {
  Linear model;
  for (Index epoch = 0; epoch < epochs; ++epoch) train_epoch(data, method, model, epoch);
  check_finds_classes(model.forward(data.x), name);
  return model;
}
