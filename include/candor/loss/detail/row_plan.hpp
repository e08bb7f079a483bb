#pragma once

#include <array>
#include <type_traits>

#include "candor/core/view.hpp"
#include "candor/loss/detail/row_inputs.hpp"

namespace candor::detail {

/// How one side of a row enters a gradient.
template <class Real>
struct GradientPart {
  bool first;
  bool last;
  decltype(Real{} > 0) counts;
  Real scale;

  /// The first side sets `total`, and the second adds to it. The last hands it over to `target`,
  /// if there is one.
  template <class Row, class Gradient, class G = typename Real::Scalar>
  CANDOR_HOST_DEVICE void add(const Row& row, typename Row::Array total, const Gradient& gradient,
                              const MatrixView<G>* target = nullptr) const {
    row.write(total, last ? target : nullptr, [&](const auto& j) {
      const Real part = select(counts, scale * gradient(j), 0);
      return first ? part : total[j] + part;
    });
  }
};

/// Stands for a field that the labels serve as.
struct FromLabels {};

/// A batch's weights, labels and mixup, boiled down to plain arrays, so that one kernel serves them
/// all. Under mixup a row has two sides: its own supervision and its partner's.
template <class T>
struct RowPlan {
  Index sides = 1;
  std::array<double, 2> shares{1, 0};
  const Index* partners = nullptr;
  /// Per side and row: the label, or -1 if it is none; and the sample weight times the class
  /// weight.
  MatrixView<const T> labels;
  MatrixView<const T> weights;
  VectorView<const T> gradient_scale;
  double total_weight = 0;
  double divisor = 1;

  [[nodiscard]] constexpr double share(Index side) const {
    return side == 0 ? shares[0] : shares[1];
  }
  [[nodiscard]] constexpr const Index* order(Index side) const {
    return side == 0 ? nullptr : partners;
  }
  [[nodiscard]] double weight(Index side, Index row) const {
    return share(side) * static_cast<double>(weights(side, row));
  }
  [[nodiscard]] bool ignored(Index row) const {
    return weight(0, row) == 0 && (sides == 1 || weight(1, row) == 0);
  }

  template <class Row>
  [[nodiscard]] CANDOR_HOST_DEVICE auto weight_of(const Row& row, Index side) const {
    return share(side) * row.load(weights.row(side));
  }

  /// What one side of a row knows of a field: that field, or the labels that stand in for it.
  template <class Row, class Source>
  [[nodiscard]] CANDOR_HOST_DEVICE auto load(Row& row, const Source& source, Index side) const {
    if constexpr (std::is_same_v<Source, Unused>) {
      return source;
    } else if constexpr (std::is_same_v<Source, FromLabels>) {
      return OneHot<typename Row::Real>{row.load(labels.row(side))};
    } else {
      return load_dense(row, source, order(side));
    }
  }

  /// A row that has weight and is not `sound` gets NaN.
  template <class Row, class Mask>
  [[nodiscard]] CANDOR_HOST_DEVICE GradientPart<typename Row::Real> gradient_part(
      const Row& row, Index side, Mask sound) const {
    const auto own = weight_of(row, side);
    auto scale = own / divisor;
    if (given(gradient_scale)) scale *= row.load(gradient_scale);
    return {side == 0, side + 1 == sides, own > 0, select(sound, scale, not_a_number)};
  }
};

}  // namespace candor::detail
