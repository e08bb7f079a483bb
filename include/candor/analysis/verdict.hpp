#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/estimation/detail/tables.hpp"
#include "candor/estimation/label_shares.hpp"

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
                                             LeadingLabels labels) {
  // The two sums stay apart, so that scores near 1 keep their order.
  double inside = 0;
  double outside = 0;
  Index alternative = -1;
  for (Index j = 0; j < posterior.size(); ++j) {
    const bool given = labels.contains(j);
    (given ? inside : outside) += posterior[j];
    if (!given && (alternative < 0 || posterior[j] > posterior[alternative])) alternative = j;
  }
  const Index top = top_class(posterior);
  Verdict verdict{outside / (inside + outside), top, posterior[top] / (inside + outside),
                  alternative};
  if (verdict.score > 0.5) verdict.kind = Verdict::Kind::doubtful;
  if (verdict.score > 0.8) verdict.kind = Verdict::Kind::wrong;
  return verdict;
}

/// All that an audit needs of a row's prior and posterior.
struct RowEvidence {
  Verdict verdict;
  /// Whether the prior favours a class outside the leading labels, and whether it does so not just
  /// for that being the larger one.
  bool disagrees;
  bool speaks_against;
  /// The posterior of all its given labels.
  double within_set;
};

template <class E>
std::vector<RowEvidence> evidence_of(const E& executor, TableView<E> prior, TableView<E> posterior,
                                     SetsView given) {
  const auto share_memory = staged(executor, column_means(executor, prior));
  const double* class_shares = share_memory.data();
  auto memory = vector_for<RowEvidence>(executor, prior.rows());
  RowEvidence* rows = memory.data();
  executor.for_each(
      prior.rows(),
      [=] CANDOR_KERNEL(Index i) {
        const LeadingLabels labels{given, i};
        const auto p = prior.row(i);
        const Index top = top_class(local(p));
        const bool defended = labels.any([&](Index k) {
          return p[top] <= p[k] || p[top] * class_shares[k] <= p[k] * class_shares[top];
        });
        double within_set = 0;
        given.each(i, [&](Index k, double /*share*/) { within_set += posterior(i, k); });
        rows[i] = {verdict_on(local(posterior.row(i)), labels), !labels.contains(top), !defended,
                   within_set};
      },
      8 * prior.columns());
  return in_space<Host>(executor, std::move(memory));
}

}  // namespace detail
}  // namespace candor
