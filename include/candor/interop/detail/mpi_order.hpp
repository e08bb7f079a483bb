#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "candor/interop/detail/mpi_ranks.hpp"
#include "candor/label/loss_mixture.hpp"
#include "candor/label/selection.hpp"

// The two steps that depend on the order of all ranks' values, which no rank gets to see.
namespace candor::detail {

/// How many of each class's best claims lie on this rank. The posterior of the last claim within
/// the quota is found bit by bit, and of those that tie with it the lower ranks come first.
template <class E>
std::vector<Index> own_quotas(const E& executor, Ranks& ranks,
                              const std::vector<std::vector<Claim>>& claims,
                              const std::vector<Index>& quotas) {
  std::vector<std::uint64_t> last(quotas.size());
  const auto count_from = [&](std::uint64_t added) {
    std::vector<Index> counts(quotas.size());
    const auto count = [&](Index j) {
      // The bits of numbers that are not negative rise with them.
      VectorView{counts}[j] = std::ranges::count_if(VectorView{claims}[j], [&](Claim claim) {
        return std::bit_cast<std::uint64_t>(claim.posterior + 0.0) >= VectorView{last}[j] + added;
      });
    };
    executor.for_each(std::ssize(counts), count, std::ssize(claims.front()));
    return counts;
  };
  for (std::uint64_t bit = std::uint64_t{1} << 62U; bit > 0; bit /= 2) {
    std::vector<Index> counts = count_from(bit);
    ranks.sum(VectorView{counts});
    for (std::size_t j = 0; j < last.size(); ++j) last[j] += counts[j] >= quotas[j] ? bit : 0;
  }
  std::vector<Index> own = count_from(1);
  std::vector<Index> ties = count_from(0);
  for (std::size_t j = 0; j < own.size(); ++j) ties[j] -= own[j];
  std::vector<Index> taken = own;
  ranks.sum(VectorView{taken});
  const auto all_ties = ranks.gather(std::span<const Index>{ties});
  for (std::size_t j = 0; j < own.size(); ++j) {
    for (int r = 0; r < ranks.rank(); ++r) taken[j] += VectorView{all_ties}[r][j];
    own[j] += std::clamp<Index>(quotas[j] - taken[j], 0, ties[j]);
  }
  return own;
}

/// Sorts the values of all ranks, and returns a run of about an even share. Equal values stay
/// together.
inline std::vector<double> sorted_run(Ranks& ranks, std::vector<double> values, Index total) {
  std::sort(values.begin(), values.end());
  const auto step =
      static_cast<std::size_t>(std::max<Index>(total / ranks.size() / ranks.size() / 4, 1));
  std::vector<double> probes;
  for (std::size_t i = 0; i < values.size(); i += step) probes.push_back(values[i]);
  probes = ranks.join(std::span<const double>{probes});
  std::sort(probes.begin(), probes.end());
  std::vector<std::span<const double>> outgoing;
  auto first = values.begin();
  for (int r = 1; r <= ranks.size(); ++r) {
    const auto end =
        r == ranks.size()
            ? values.end()
            : std::lower_bound(first, values.end(),
                               VectorView{probes}[std::ssize(probes) * r / ranks.size()]);
    outgoing.emplace_back(std::exchange(first, end), end);
  }
  std::vector<double> run = Ranks::end_to_end(ranks.all_to_all(outgoing));
  std::sort(run.begin(), run.end());
  return run;
}

/// One group's values on all ranks, for `fit_two_gaussians`.
template <class E>
class GroupAcrossRanks {
 public:
  GroupAcrossRanks(const E& executor, Ranks& ranks, const std::vector<double>& values)
      : own_{executor, values}, ranks_{&ranks}, size_{own_.size()} {
    ranks.sum(VectorView{&size_, 1});
  }

  [[nodiscard]] Index size() const { return size_; }

  [[nodiscard]] double least() const {
    std::array least{own_.size() > 0 ? own_.least() : infinity};
    ranks_->min(VectorView{least});
    return least[0];
  }

  template <class Terms>
  [[nodiscard]] auto sum(const Terms& terms) const {
    auto sums = own_.sum(terms);
    ranks_->sum(VectorView{sums});
    return sums;
  }

  [[nodiscard]] Cut best_cut() const {
    const std::vector<double> run = sorted_run(*ranks_, own_.values, size_);
    const auto sums = ranks_->join_one(std::accumulate(run.begin(), run.end(), 0.0));
    const auto sizes = ranks_->join_one(Index{std::ssize(run)});
    const Index lesser = std::accumulate(sizes.begin(), sizes.begin() + ranks_->rank(), Index{0});
    const Cut own =
        run.empty()
            ? Cut{-infinity, 0}
            : detail::best_cut(run, 0, std::ssize(run),
                               std::accumulate(sums.begin(), sums.begin() + ranks_->rank(), 0.0),
                               std::accumulate(sums.begin(), sums.end(), 0.0), lesser,
                               size_ - lesser - std::ssize(run));
    // Without any gain, the cut is at the largest value.
    Cut best{-infinity, 0};
    for (const Cut cut : ranks_->join_one(own)) {
      best = best.gain == 0 && cut.value > best.value ? cut : best.or_later(cut);
    }
    return best;
  }

  [[nodiscard]] bool has_two_peaks(const MixtureFit& fit) const { return own_.has_two_peaks(fit); }

 private:
  GroupOnHost<E> own_;
  Ranks* ranks_;
  Index size_;
};

}  // namespace candor::detail
