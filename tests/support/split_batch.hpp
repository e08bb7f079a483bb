#pragma once

#include <numeric>
#include <vector>

#include <candor/cpu/sequential.hpp>

#include "support/training.hpp"

namespace test {

/// A batch of a `Lesson`, of which each copy of a method takes some rows.
struct SplitBatch {
  std::vector<int> ids;
  Matrix<float> clean;
  Matrix<float> noisy;
  Matrix<float> features;

  /// An awkward one has an id at both of its ends, and rows that have overflowed.
  SplitBatch(const Lesson& lesson, Index first, Index epoch, bool awkward) {
    for (Index i = first; i < first + lesson.batch; ++i)
      ids.push_back(static_cast<int>(i * 5 % lesson.samples));
    if (awkward) ids[20] = ids[30] = ids[2];
    const Index step = 3 * (epoch * lesson.samples + first);
    clean = lesson.outputs(ids, lesson.classes, step);
    noisy = lesson.outputs(ids, lesson.classes, step + 1);
    features = lesson.outputs(ids, Lesson::dimensions, step + 2);
    if (awkward) clean(30, 1) = static_cast<float>(nan);
  }

  /// The rows for which `keep(row, id)` holds.
  [[nodiscard]] SplitBatch part(auto keep) const {
    std::vector<Index> rows;
    for (Index i = 0; i < std::ssize(ids); ++i) {
      if (keep(i, VectorView{ids}[i])) rows.push_back(i);
    }
    SplitBatch result = *this;
    result.ids.clear();
    for (const Index i : rows) result.ids.push_back(VectorView{ids}[i]);
    for (auto matrix : {&SplitBatch::clean, &SplitBatch::noisy, &SplitBatch::features}) {
      result.*matrix = candor::detail::rows_at(candor::seq, this->*matrix, rows);
    }
    return result;
  }

  [[nodiscard]] SplitBatch part(candor::Shard rows) const {
    return part([&](Index row, Index /*id*/) { return rows.contains(row); });
  }

  void observe(const auto& executor, auto& method) const {
    method.observe(executor, ids, features, clean);
  }

  /// Leaves the gradients in place of the logits.
  auto step(const auto& executor, auto& method) {
    if constexpr (requires { method.loss().heads; }) {
      return method.step(executor, ids, candor::Heads{clean, noisy}, candor::Heads{clean, noisy});
    } else {
      return method.step(executor, ids, clean, clean);
    }
  }
};

/// Ids and labels must be the same, and sums to rounding.
inline void check_same_state(const Trace& actual, const Trace& expected) {
  check_same(actual, expected, false);
  for (const auto& entry : expected) {
    CAPTURE(entry.first);
    if (entry.first != "state" && entry.first != "chances" && entry.first != "fits") {
      CHECK(actual.at(entry.first) == entry.second);
    }
  }
}

}  // namespace test
