#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "candor/core/value_checks.hpp"
#include "candor/loss/detail/check_evaluation.hpp"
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

/// Whether a kernel or a loss says that it needs few of a GPU's registers.
template <class K>
inline constexpr bool is_light_kernel = requires { requires K::is_light; };

/// Stands for a field that the labels serve as.
struct FromLabels {};

/// The numbers that a kernel records of each row and side. The first is the value, then come the
/// members of `Terms`; the last `Counters` are counted rather than weighted.
template <class ResultTerms, std::size_t Count, std::size_t Counters>
struct Statistics {
  using Terms = ResultTerms;
  static constexpr std::size_t count = Count;
  static constexpr std::size_t weighted = Count - Counters;

  /// `total(s)` is that of statistic s.
  template <class Total>
  static constexpr Terms terms(Total total) {
    return [&]<std::size_t... S, std::size_t... C>(std::index_sequence<S...>,
                                                   std::index_sequence<C...>) {
      return Terms{total(1 + S)..., static_cast<Index>(total(weighted + C))...};
    }(std::make_index_sequence<weighted - 1>{}, std::make_index_sequence<Counters>{});
  }
};

/// The mean of the class weights under a row's target, or else over its candidates.
template <class S, class View>
constexpr double class_weight(const S& supervision, View weights, Index row) {
  if constexpr (IsSparse<S>) {
    const auto fill = static_cast<double>(supervision.sparse_targets.fill[row]);
    double total = 0;
    for (Index j = 0; fill != 0 && j < weights.size(); ++j)
      total += fill * static_cast<double>(weights[j]);
    supervision.sparse_targets.each(row, [&](Index j, auto target) {
      total += (static_cast<double>(target) - fill) * static_cast<double>(weights[j]);
    });
    return std::max(total, 0.0);
  } else if constexpr (Has<S, Field::targets>) {
    double total = 0;
    for (Index j = 0; j < weights.size(); ++j) {
      total += static_cast<double>(supervision.targets(row, j)) * static_cast<double>(weights[j]);
    }
    return total;
  } else if constexpr (Has<S, Field::labels>) {
    const auto label = supervision.labels[row];
    // On a device the label is not checked yet, and the row must keep its weight until it is.
    if (!is_index(label, weights.size())) return 1;
    return static_cast<double>(weights[static_cast<Index>(label)]);
  } else {
    double total = 0;
    double count = 0;
    for (Index j = 0; j < weights.size(); ++j) {
      const double held = static_cast<double>(supervision.candidates(row, j)) != 0 ? 1 : 0;
      total += held * static_cast<double>(weights[j]);
      count += held;
    }
    return count > 0 ? total / count : 1;
  }
}

/// Whether a row may have another weight than 1.
template <class S, class Options>
bool is_weighted(const Options& options) {
  return Has<S, Field::weights> || options.ignore_label || given(options.class_weights);
}

template <class S, class Options>
constexpr double row_weight(const S& supervision, const Options& options, Index row) {
  const double weight = sample_weight(supervision, options, row);
  if (!given(options.class_weights) || !(weight > 0)) return weight;
  return weight * class_weight(supervision, options.class_weights, row);
}

/// What the rows' weighted sum is divided by.
template <class Options>
constexpr double divisor_of(const Options& options, double total_weight) {
  if (options.reduction != Reduction::mean) return 1;
  return options.divisor.value_or(total_weight > 0 ? total_weight : 1);
}

/// A row's loss over its sides, with its weights and without.
struct RowValue {
  double weighted = 0;
  double unweighted = 0;

  /// An ignored side still shows its loss, if it has one.
  constexpr void add(double share, double weight, bool has_label, double value) {
    const bool defined = has_label && value > -infinity && value < infinity;
    if (share * weight > 0) weighted += share * weight * value;
    if (share * weight > 0 || defined) unweighted += share * value;
  }

  [[nodiscard]] constexpr double under(Reduction reduction) const {
    return reduction == Reduction::none ? weighted : unweighted;
  }
};

/// What scales a batch's rows.
struct RowScales {
  /// Of the two sides.
  std::array<double, 2> shares;
  double total_weight;
  /// That of the value, over the loss scale.
  double gradient_divisor;
};

/// How a kernel applies a batch's weights, labels and mixup, so that one kernel serves them all.
/// Under mixup a row has two sides: its own supervision and its partner's.
///
/// `Plan` says where they lie: it has `label(row, side)`, `weight(row, side)`, `order(side)` and
/// `scales()`. It also takes a side's statistics in `record`, and may `inspect` what the kernel has
/// loaded.
template <class T, class Plan>
struct RowPlan {
  int sides = 1;
  VectorView<const T> gradient_scale;

  [[nodiscard]] CANDOR_HOST_DEVICE double share(Index side) const {
    return VectorView{plan().scales().shares}[side];
  }

  template <class Row>
  [[nodiscard]] CANDOR_HOST_DEVICE auto weight_of(const Row& row, Index side) const {
    return share(side) * plan().weight(row, side);
  }

  /// What one side of a row knows of a field: that field, or the labels that stand in for it.
  template <Field Wanted, class Row, class Source>
  [[nodiscard]] CANDOR_HOST_DEVICE auto load(Row& row, const Source& source, Index side) const {
    if constexpr (std::is_same_v<Source, Unused>) {
      return source;
    } else if constexpr (std::is_same_v<Source, FromLabels>) {
      return OneHot<typename Row::Real>{plan().label(row, side)};
    } else {
      const auto dense = plan().template load_rows<Wanted>(row, source, side);
      plan().inspect(row, Wanted, dense, side);
      return dense;
    }
  }

  template <Field /*Wanted*/, class Row, class Source>
  [[nodiscard]] CANDOR_HOST_DEVICE auto load_rows(Row& row, const Source& source,
                                                  Index side) const {
    return load_dense(row, source, plan().order(side));
  }

  /// It is shown the network's distribution, if the loss has one.
  CANDOR_HOST_DEVICE static void list(const auto& /*row*/, const auto& /*distribution*/) {}

  /// A row that has weight and is not `sound` gets NaN.
  template <class Row, class Mask>
  [[nodiscard]] CANDOR_HOST_DEVICE GradientPart<typename Row::Real> gradient_part(
      const Row& row, Index side, Mask sound) const {
    const auto own = weight_of(row, side);
    auto scale = own / plan().scales().gradient_divisor;
    if (given(gradient_scale)) scale *= row.load(gradient_scale);
    return {side == 0, side + 1 == sides, own > 0, select(sound, scale, not_a_number)};
  }

 private:
  [[nodiscard]] constexpr const Plan& plan() const { return static_cast<const Plan&>(*this); }
};

}  // namespace candor::detail
