#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include <candor/core/random.hpp>

#include "support/any_loss.hpp"
#include "support/reference.hpp"

namespace test {

/// Seeded logits, with a label, a soft target and a candidate set that agree with each other.
template <class T>
struct RandomBatch {
  Matrix<T> logits;
  std::vector<Index> labels;
  Matrix<T> targets;
  Matrix<std::uint8_t> candidates;
  std::vector<T> weights;
  std::vector<Index> partners;

  RandomBatch(Index rows, Index classes, std::uint64_t seed = 0)
      : logits(rows, classes), targets(rows, classes), candidates(rows, classes) {
    candor::Random random{seed, rows, classes};
    for (Index i = 0; i < rows; ++i) {
      labels.push_back(random.below(classes));
      weights.push_back(static_cast<T>(0.25 + random.uniform()));
      partners.push_back(i);
      T total = 0;
      for (Index j = 0; j < classes; ++j) {
        logits(i, j) = static_cast<T>(2 * random.normal());
        candidates(i, j) = j == labels.back() || random.uniform() < 0.3 ? 1 : 0;
        total += targets(i, j) = static_cast<T>(candidates(i, j) * (0.1 + random.uniform()));
      }
      for (Index j = 0; j < classes; ++j) targets(i, j) /= total;
    }
    random.shuffle(partners);
  }

  /// Masks a part of the classes that are not candidates, but leaves two classes at least.
  void mask_some() {
    for (Index i = 0; i < logits.rows(); ++i) {
      for (Index j = 2 + i % 2; j < logits.columns(); j += 2) {
        if (candidates(i, j) == 0) logits(i, j) = static_cast<T>(-inf);
      }
    }
  }

  [[nodiscard]] Batch<T> batch(bool soft) const {
    if (soft) return {.logits = logits, .targets = targets, .candidates = candidates};
    return {.logits = logits, .labels = labels};
  }

  [[nodiscard]] Batch<T> weighted(bool soft) const {
    Batch<T> result = batch(soft);
    result.weights = weights;
    return result;
  }

  /// The logits of row `i` with the supervision of row `supervisor`.
  [[nodiscard]] reference::Row row(Index i, Index supervisor, bool soft) const {
    if (soft) {
      return {flat(logits.row(i)), flat(targets.row(supervisor)), flat(candidates.row(supervisor))};
    }
    std::vector<double> one_hot(static_cast<std::size_t>(logits.columns()));
    VectorView{one_hot}[VectorView{labels}[supervisor]] = 1;
    return {flat(logits.row(i)), one_hot, one_hot};
  }
};

/// Calls `body(spec, soft)` for each of `losses`, with plain labels and with soft supervision.
template <class Body>
void for_each_of(const std::vector<Spec>& losses, Body body) {
  for (const Spec& spec : losses) {
    for (const bool soft : {false, true}) {
      CAPTURE(spec.dump(), soft);
      body(spec, soft);
    }
  }
}

template <class Body>
void for_every_loss(Body body) {
  for_each_of(every_loss(), body);
}

}  // namespace test
