#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/estimation/detail/noise_fit.hpp"

// What an audit says of each row.
namespace candor {

/// What an audit says of one row.
struct Verdict {
  enum class Kind : std::uint8_t {
    fine,      ///< Nothing speaks against its label.
    doubtful,  ///< The other rows speak for another class, so it is worth a look.
    wrong,     ///< The evidence leaves little doubt.
  };

  /// The chance that its true class is not among its given labels. Of a crowd's votes, only the
  /// classes with the most count as given. 0 for an unlabelled row.
  double score;
  /// Its likeliest class, in view of its given labels too, and the chance of that.
  Index suggested;
  double probability;
  /// Its likeliest class outside its given labels, or -1 if there is none.
  Index alternative;
  Kind kind = Kind::fine;

  /// "fine", "doubtful" or "wrong".
  [[nodiscard]] std::string_view name() const {
    if (kind == Kind::fine) return "fine";
    return kind == Kind::doubtful ? "doubtful" : "wrong";
  }

  friend bool operator==(const Verdict&, const Verdict&) = default;
};

namespace detail {

/// Its kind goes by the score alone.
CANDOR_HOST_DEVICE inline Verdict verdict_on(VectorView<const float> posterior,
                                             LeadingLabels labels, Columns columns = {}) {
  const Index row = labels.sample;
  const Index named = columns.listed() ? posterior.size() - 1 : posterior.size();
  // The two sums stay apart, so that scores near 1 keep their order.
  double inside = 0;
  double outside = columns.listed() ? posterior[named] : 0;
  Index top = 0;
  Index alternative = -1;
  float most = -1;
  float most_outside = -1;
  const auto own = labels.given[row];
  const auto go_through = [&](auto is_given) {
    for (Index j = 0; j < named; ++j) {
      const bool given = is_given(columns.class_at(row, j));
      const float p = posterior[j];
      inside += given ? p : 0;
      outside += given ? 0 : p;
      top = p > most ? j : top;
      most = std::max(most, p);
      const float other = given ? -1 : p;
      alternative = other > most_outside ? j : alternative;
      most_outside = std::max(most_outside, other);
    }
  };
  if (own.size() == 1) {
    go_through([label = own[0]](Index k) { return k == label; });
  } else {
    go_through([&](Index k) { return labels.contains(k); });
  }
  // The rest of an unlabelled row's classes are among its labels too.
  if (alternative < 0) inside += std::exchange(outside, 0);
  Verdict verdict{outside / (inside + outside), columns.class_at(row, top),
                  most / (inside + outside),
                  alternative < 0 ? -1 : columns.class_at(row, alternative)};
  if (verdict.score > 0.5) verdict.kind = Verdict::Kind::doubtful;
  if (verdict.score > 0.8) verdict.kind = Verdict::Kind::wrong;
  return verdict;
}

/// What an audit needs of a row's prior and posterior, beside its verdict.
struct RowSigns {
  /// Whether the prior favours a class outside the leading labels, and whether it does so not just
  /// for that being the larger one.
  bool disagrees;
  bool speaks_against;
  /// The posterior of all its given labels.
  float within_set;
};

struct RowEvidence {
  std::vector<Verdict> verdicts;
  std::vector<RowSigns> signs;
};

template <class E>
RowEvidence evidence_of(const E& executor, TableView<E> prior, TableView<E> posterior,
                        const SharesOn<E>& shares) {
  const Columns columns = shares.columns(prior);
  const auto share_memory = staged(executor, column_means(executor, prior, columns));
  const double* class_shares = share_memory.data();
  const auto top_memory = likeliest_columns(executor, prior, shares);
  const float* tops = top_memory.data();
  auto verdict_memory = vector_for<Verdict>(executor, prior.rows());
  auto sign_memory = vector_for<RowSigns>(executor, prior.rows());
  Verdict* verdicts = verdict_memory.data();
  RowSigns* signs = sign_memory.data();
  const SetsView given = shares.view();
  const std::uint8_t* labelled = shares.labelled_flags();
  executor.for_each(
      prior.rows(),
      [=] CANDOR_KERNEL(Index i) {
        const LeadingLabels labels{given, i};
        verdicts[i] = verdict_on(local(posterior.row(i)), labels, columns);
        signs[i] = {false, false, 1};
        if (labelled[i] == 0) return;
        const float most = prior(i, static_cast<Index>(tops[i]));
        const Index top = columns.class_at(i, static_cast<Index>(tops[i]));
        RowSigns own{true, true, 0};
        given.each(i, [&](Index k, double share) {
          const Index j = columns.column_of(i, k);
          own.within_set += posterior(i, j);
          if (share != labels.most) return;
          own.disagrees &= k != top;
          own.speaks_against &= most > prior(i, j);
          own.speaks_against &= most * class_shares[k] > prior(i, j) * class_shares[top];
        });
        signs[i] = own;
      },
      8 * prior.columns());
  return {in_space<Host>(executor, std::move(verdict_memory)),
          in_space<Host>(executor, std::move(sign_memory))};
}

}  // namespace detail
}  // namespace candor
