#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "candor/estimation/detail/transition_fit.hpp"
#include "candor/estimation/neighbour_predictor.hpp"
#include "candor/estimation/ridge_predictor.hpp"

// The default predictors with many classes, where no table of all their scores is ever made.
namespace candor::detail {

/// The pool of some labelled rows' dense scores under uniform noise. Offsets are fitted with the
/// weights, or a predictor's bias for some classes would keep its weight low. But it returns those
/// of the classes' `shares`, by which a rest is divided: under others, a label on its row's list
/// could vouch for itself.
template <class E>
Pool weigh_sample(const E& executor, const ScoreTables& scores, const LabelShares& given,
                  const std::vector<double>& shares) {
  constexpr int turns = 4;
  PoolFitter fitter{executor, scores, shares};
  fitter.belief.offset_deviation = 1;
  Pool pool = fitter.belief.mean;
  Matrix<float> table(given.samples(), given.classes());
  const auto classes = static_cast<double>(given.classes());
  double rate = 0.2;
  for (int turn = 0; turn < turns && given.samples() > 0; ++turn) {
    const auto write_likelihood = [&](Index i) {
      std::fill_n(&table(i, 0), table.columns(), static_cast<float>(rate / classes));
      given.each(
          i, [&](Index k, double share) { table(i, k) += static_cast<float>((1 - rate) * share); });
    };
    executor.for_each(table.rows(), write_likelihood, table.columns());
    fitter.improve(executor, table, pool);
    fitter.probabilities(executor, pool, table);
    std::vector<double> agreement(static_cast<std::size_t>(table.rows()));
    for (Index i = 0; double& sum : agreement) {
      given.each(i, [&](Index k, double share) { sum += share * table(i, k); });
      ++i;
    }
    for (int step = 0; step < 30; ++step) {
      double random = 1;
      for (const double chance : agreement) random += rate / (rate + (1 - rate) * chance * classes);
      rate = random / static_cast<double>(agreement.size() + 2);
    }
  }
  return {pool.weights, fitter.belief.mean.offsets};
}

/// Pools the predictors' scores a block of rows at a time, and keeps only the listed classes.
class ListedPool {
 public:
  /// It refers to them all. Without `neighbours`, it pools the other two.
  ListedPool(const RowGroups& groups, RidgePredictor& ridge, KernelPredictor& kernel,
             const NeighbourPredictor* neighbours)
      : groups_{&groups}, ridge_{&ridge}, kernel_{&kernel}, neighbours_{neighbours} {}

  /// As the last call has fitted it.
  [[nodiscard]] const Pool& pool() const { return pool_; }

  /// Gives the labels lists of this length, and returns the probabilities from their targets.
  template <class E>
  Matrix<float> shortlist(const E& executor, LabelShares& given, Index length) {
    const auto labels_of = [&](Index i) {
      return given.is_labelled(i) ? given.view()[i] : VectorView<const std::int32_t>{};
    };
    // At first the lists need only hold the labels.
    Matrix<std::int32_t> first(given.samples(), std::max<Index>(given.largest_set(), 1));
    for (Index i = 0; i < first.rows(); ++i) {
      std::iota(&first(i, 0), &first(i, 0) + first.columns(), 0);
      list_labels(labels_of(i), first.row(i));
    }
    const Columns columns{first, given.class_shares()};
    Matrix<std::int32_t> lists(given.samples(), length);
    Matrix<float> table(given.samples(), length + 1);
    each_row(executor, given, ClassRows{given.targets_at(columns), columns},
             [&](Index i, VectorView<const float> dense) {
               shortlist_row(dense, labels_of(i), lists.row(i), &table(i, 0), OneThread{});
             });
    use_lists(executor, given, std::move(lists), table);
    return table;
  }

  /// The probabilities from other targets, for the labels' lists.
  template <class E>
  Matrix<float> probabilities(const E& executor, const LabelShares& given,
                              const Matrix<float>& targets) {
    const Columns columns = given.columns();
    Matrix<float> table(targets.rows(), targets.columns());
    each_row(executor, given, ClassRows{targets, columns},
             [&](Index i, VectorView<const float> dense) {
               write_listed(dense, columns.lists.row(i), &table(i, 0), OneThread{});
             });
    return table;
  }

 private:
  using Visit = std::function<void(Index row, VectorView<const float> probabilities)>;

  template <class E>
  void each_row(const E& executor, const LabelShares& given, const ClassRows& targets,
                const Visit& visit) {
    const Index classes = given.classes();
    const std::vector<double> shares = column_means(executor, targets.table(), targets.columns());
    const std::array linear{ridge_->left_out(executor, targets),
                            kernel_->left_out(executor, targets)};
    std::vector<Matrix<float>> block(neighbours_ != nullptr ? 3 : 2);
    std::vector<Index> rows;
    const auto for_each_scored = [&](const auto& wanted, const auto& use) {
      for_each_block_of(*groups_, std::max(ridge_->width(), kernel_->width()),
                        rows_at_once(classes), wanted, [&](const std::vector<Index>& places) {
                          rows.clear();
                          for (const Index place : places)
                            rows.push_back(VectorView{groups_->order()}[place]);
                          for (Matrix<float>& table : block)
                            table.resize(std::ssize(rows), classes);
                          linear[0](places, block[0]);
                          linear[1](places, block[1]);
                          if (neighbours_ != nullptr)
                            neighbours_->score_rows(executor, targets, shares, rows, block[2]);
                          for (const Matrix<float>& table : block)
                            check_entries(executor, "held-out probabilities",
                                          "a predictor's scores", table.view(), finite);
                          use();
                        });
    };

    const std::vector<Index> sample =
        spread_sample(given.labelled(), std::clamp<Index>((Index{1} << 23) / classes, 500, 5000));
    std::vector kept(block.size(), Matrix<float>(std::ssize(sample), classes));
    const auto is_sampled = [&](Index i) { return std::ranges::binary_search(sample, i); };
    for_each_scored(is_sampled, [&] {
      for (Index n = 0; n < std::ssize(rows); ++n) {
        if (!is_sampled(VectorView{rows}[n])) continue;
        const Index place = std::ranges::lower_bound(sample, VectorView{rows}[n]) - sample.begin();
        for (std::size_t m = 0; m < block.size(); ++m)
          std::copy_n(&block[m](n, 0), classes, &kept[m](place, 0));
      }
    });
    pool_ = weigh_sample(executor, {kept.begin(), kept.end()}, given.of_rows(sample),
                         given.class_shares());
    kept.clear();

    for_each_scored([](Index /*row*/) { return true; },
                    [&] {
                      pool_.probabilities(executor, {block.begin(), block.end()}, block[0]);
                      executor.for_each(
                          std::ssize(rows),
                          [&](Index n) { visit(VectorView{rows}[n], block[0].row(n)); }, classes);
                    });
  }

  const RowGroups* groups_;
  RidgePredictor* ridge_;
  KernelPredictor* kernel_;
  const NeighbourPredictor* neighbours_;
  Pool pool_;
};

}  // namespace candor::detail
