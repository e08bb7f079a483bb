#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/estimation/detail/label_counts.hpp"

namespace candor::detail {

/// The weight, in rows, of a common rate beside counts that have this chi-squared under it. It is
/// the greater, the better chance explains their departure from that rate.
inline double pseudo_count_for(double chi_squared, Index freedom, double mean_size) {
  const double excess = chi_squared / static_cast<double>(std::max<Index>(freedom, 1)) - 1;
  return std::max(mean_size / std::max(excess, 1e-3), 1.0);
}

constexpr double chi_squared_of(double count, double expected) {
  return (count - expected) * (count - expected) / (expected + 0.5);
}

/// Counts over their sizes, drawn toward their common rate. None is 0 or 1.
inline std::vector<double> shrunk_rates(std::vector<double> counts,
                                        const std::vector<double>& sizes) {
  const double all = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const double rate = (std::accumulate(counts.begin(), counts.end(), 0.0) + 0.01) / (all + 1);
  double chi_squared = 0;
  for (std::size_t j = 0; j < sizes.size(); ++j)
    chi_squared += chi_squared_of(counts[j], rate * sizes[j]);
  const double pseudo_count =
      pseudo_count_for(chi_squared, std::ssize(sizes) - 1, all / static_cast<double>(sizes.size()));
  for (std::size_t j = 0; j < sizes.size(); ++j)
    counts[j] = (counts[j] + pseudo_count * rate) / (sizes[j] + pseudo_count);
  return counts;
}

/// A transition matrix in memory that grows with the classes, not with their square. Off its
/// diagonal, T(j, k) is a background, slips[j] * appeal[k], plus an excess for a few pairs.
class SparseTransition {
 public:
  SparseTransition() = default;

  /// Uniform noise.
  SparseTransition(Index classes, double rate)
      : right_(static_cast<std::size_t>(classes), classes > 1 ? 1 - rate : 1),
        slips_(right_.size(), rate),
        appeal_(right_.size(), 1 / static_cast<double>(std::max<Index>(classes - 1, 1))),
        rivals_(classes, 0),
        excess_(classes, 0) {}

  /// From counts for shortlists.
  CANDOR_NOINLINE explicit SparseTransition(const LabelCounts& counts)
      : rivals_{counts.rivals.lists}, excess_(rivals_.rows(), rivals_.columns()) {
    const Index classes = rivals_.rows();
    const double all = std::accumulate(counts.sizes.begin(), counts.sizes.end(), 0.0);
    // The rows of each class that no excess explains, and the wrong ones of each label.
    std::vector<double> left = counts.sizes;
    std::vector<double> strays(left.size());
    for (Index k = 0; k < classes; ++k) {
      const double wrong =
          total_of(counts.by_label.row(k).slice(1, rivals_.columns()), OneThread{});
      VectorView{strays}[k] = wrong;
      for (Index n = 1; n < rivals_.columns(); ++n) {
        const Index j = rivals_(k, n);
        const double by_chance = wrong * counts.size(j) / std::max(all - counts.size(k), 1.0);
        // One row is taken off too, so that none vouches for a mistake of its own.
        const double excess = std::max(
            counts.by_label(k, n) - by_chance - 2 * std::sqrt(std::abs(by_chance)) - 1, 0.0);
        VectorView{strays}[k] -= excess;
        VectorView{left}[j] -= excess;
        excess_(k, n) = excess / (counts.size(j) + 1);
      }
    }
    const double all_strays = std::accumulate(strays.begin(), strays.end(), 0.0);
    appeal_ = shrunk_rates(strays, std::vector(left.size(), all_strays));
    const double total = std::accumulate(appeal_.begin(), appeal_.end(), 0.0);
    for (Index j = 0; j < classes; ++j) {
      VectorView{left}[j] = std::max(VectorView{left}[j], counts.right(j));
      VectorView{strays}[j] = VectorView{left}[j] - counts.right(j);
    }
    slips_ = shrunk_rates(strays, left);
    for (std::size_t j = 0; j < left.size(); ++j) {
      const double share = std::min((left[j] + 1) / (counts.sizes[j] + 1), 1.0);
      appeal_[j] /= total;
      right_.push_back(share * (1 - slips_[j]));
      slips_[j] *= share / (1 - appeal_[j]);
    }
  }

  [[nodiscard]] Index classes() const { return std::ssize(right_); }
  [[nodiscard]] const std::vector<double>& slips() const { return slips_; }
  [[nodiscard]] const std::vector<double>& appeal() const { return appeal_; }

  double operator()(Index j, Index k) const {
    if (j == k) return VectorView{right_}[j];
    for (Index n = 1; n < rivals_.columns(); ++n) {
      if (rivals_(k, n) == j) return background(j, k) + excess_(k, n);
    }
    return background(j, k);
  }

  [[nodiscard]] double background(Index j, Index k) const {
    return VectorView{slips_}[j] * VectorView{appeal_}[k];
  }

  /// T less the background for each label's `rivals`, and 0 for the spare places.
  [[nodiscard]] Matrix<float> excess_at(const Matrix<std::int32_t>& rivals) const {
    Matrix<float> result(classes(), rivals.columns() + Shortlists<Host>::spare_places);
    const bool own = rivals == rivals_;
    for (Index k = 0; k < classes(); ++k) {
      for (Index n = 0; n < rivals.columns(); ++n) {
        const Index j = rivals(k, n);
        result(k, n) =
            static_cast<float>(own && n > 0 ? excess_(k, n) : (*this)(j, k) - background(j, k));
      }
    }
    return result;
  }

  [[nodiscard]] Matrix<double> dense() const {
    Matrix<double> result(classes(), classes());
    for (Index j = 0; j < classes(); ++j) {
      for (Index k = 0; k < classes(); ++k) result(j, k) = background(j, k);
      result(j, j) = VectorView{right_}[j];
    }
    for (Index k = 0; k < classes(); ++k) {
      for (Index n = 1; n < rivals_.columns(); ++n) result(rivals_(k, n), k) += excess_(k, n);
    }
    return result;
  }

  /// Calls `visit(j, k)` for some wrong labels k of the classes j, among which are the commonest.
  template <class Visit>
  void each_mistake(Visit visit) const {
    if (classes() < 2) return;
    const Index first = top_class(VectorView{appeal_});
    Index second = first == 0 ? classes() - 1 : 0;
    for (Index k = 0; k < classes(); ++k) {
      if (k != first && VectorView{appeal_}[k] > VectorView{appeal_}[second]) second = k;
    }
    for (Index k = 0; k < classes(); ++k) {
      visit(k, k == first ? second : first);
      for (Index n = 1; n < rivals_.columns(); ++n) {
        if (excess_(k, n) > 0) visit(rivals_(k, n), k);
      }
    }
  }

  void save(CheckpointWriter& out) const {
    out.write("transition/right", right_);
    out.write("transition/slips", slips_);
    out.write("transition/appeal", appeal_);
    out.write("transition/rivals", rivals_);
    out.write("transition/excess", excess_);
  }

  static SparseTransition read(CheckpointReader& in, Index classes) {
    const auto of_classes = [&](std::string_view name) {
      return read_shaped<std::vector<double>>(in, name, {classes, 1}, within(non_negative));
    };
    const Shape shape{classes, Shortlists<Host>::rival_count};
    SparseTransition result;
    result.right_ = of_classes("transition/right");
    result.slips_ = of_classes("transition/slips");
    result.appeal_ = of_classes("transition/appeal");
    result.rivals_ =
        read_shaped<Matrix<std::int32_t>>(in, "transition/rivals", shape, among(0, classes));
    result.excess_ =
        read_shaped<Matrix<double>>(in, "transition/excess", shape, within(rounded_probability));
    return result;
  }

 private:
  /// The diagonal.
  std::vector<double> right_;
  std::vector<double> slips_;
  std::vector<double> appeal_;
  /// For each label, the true classes that may have an excess. The first is its own, and has none.
  Matrix<std::int32_t> rivals_;
  Matrix<double> excess_;
};

}  // namespace candor::detail
