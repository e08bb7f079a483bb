#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/estimation/weighed_evidence.hpp"
#include "candor/label/detail/validation_rows.hpp"

namespace candor::detail {

/// The posterior as verified rows have corrected it, and its share of the targets.
///
/// It knows how the labels err, but nothing of the network. The usual posterior is the other way
/// round, and verified rows that the network is not trained on show which matters more.
template <class Space>
class CorrectedPosterior {
 public:
  CorrectedPosterior() = default;

  CorrectedPosterior(Matrix<float> table, const EvidenceRecord& record) : table_{std::move(table)} {
    for (const VerifiedRow& row : record.verified) verified_.push_back(row.sample);
  }

  [[nodiscard]] bool empty() const { return table_.rows() == 0; }
  [[nodiscard]] const Matrix<float, Space>& table() const { return table_; }
  [[nodiscard]] double share() const { return share_; }

  /// Sets the share to its mean given the `checks` among the `withheld` rows.
  template <class E>
  void choose_share(const E& executor, TableView<E> usual, const std::vector<CheckedRow>& checks,
                    const VectorIn<Space, Index>& withheld) {
    share_ = mean_share(in_space<Host>(executor, rows_at(executor, usual, withheld)),
                        in_space<Host>(executor, withheld), checks);
  }

  /// Mixes this `share` of it into `posterior`. A verified row gets its label alone.
  template <class E>
  void mix_into(const E& executor, MatrixView<float, Space> posterior, double share) const {
    const SortedRows verified{local(verified_)};
    const auto corrected = local(table_);
    executor.for_each_team(
        posterior.rows(), posterior.columns(), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
          const float own = verified.contains(i) ? 1 : static_cast<float>(share);
          team.each(posterior.columns(), [&](Index j) {
            posterior(i, j) = (1 - own) * posterior(i, j) + own * corrected(i, j);
          });
        });
  }

  static auto fields(auto& self) {
    return std::tuple{
        declare::constant(self.verified_),
        saved("corrected/posterior", self.table_, within(rounded_probability), !self.empty()),
        saved("corrected/share", self.share_, within(unit_interval), !self.empty())};
  }

 private:
  /// Until the checks say otherwise, the usual posterior is most likely right as it is.
  CANDOR_NOINLINE static double mean_share(const Matrix<float>& usual,
                                           const std::vector<Index>& rows,
                                           const std::vector<CheckedRow>& checks) {
    constexpr int steps = 10;
    std::vector<double> log_chances(steps + 1, std::log(0.025));
    log_chances.front() = std::log(0.6);
    log_chances.back() = std::log(0.175);
    for (const auto& [row, label, chance] : checks) {
      const auto found = std::ranges::lower_bound(rows, row);
      if (found == rows.end() || *found != row) continue;
      const double other = usual(found - rows.begin(), label);
      for (double n = 0; double& sum : log_chances)
        sum += std::log(std::lerp(other, chance, n++ / steps) + 1e-9);
    }
    const double most = std::ranges::max(log_chances);
    double total = 0;
    double mean = 0;
    for (double n = 0; const double sum : log_chances) {
      total += std::exp(sum - most);
      mean += std::exp(sum - most) * n++ / steps;
    }
    return std::min(mean / total, 1.0);
  }

  Matrix<float, Space> table_;
  VectorIn<Space, Index> verified_;
  double share_ = 1;
};

}  // namespace candor::detail
