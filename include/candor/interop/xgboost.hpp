#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/on_progress.hpp"
#include "candor/estimation/predictor.hpp"
#include "candor/interop/detail/boosting.hpp"
#include "candor/interop/detail/xgboost_handles.hpp"

namespace candor {
namespace detail {

/// Adds `weight` times a forest's margins to these rows of `scores`.
template <class E>
void add_margins(const E& executor, const xgboost::Booster& forest, MatrixView<const float> table,
                 std::span<const Index> rows, float weight, MatrixView<float> scores) {
  const Index outputs = tree_outputs(scores.columns());
  for_each_block(std::ssize(rows), [&](Index first, Index count) {
    const std::span<const Index> ids{rows.data() + first, static_cast<std::size_t>(count)};
    const std::span<const float> margins =
        forest.margins(xgboost::Rows{rows_at(executor, table, ids)});
    check_size("BoostedTrees", "a forest's margins", VectorView{margins}, count * outputs);
    for (const float* margin = margins.data(); const Index i : ids) {
      for (Index j = scores.columns() - outputs; j < scores.columns(); ++j)
        scores(i, j) += weight * *margin++;
    }
  });
}

inline void check_no_infinity(std::string_view where, MatrixView<const float> table) {
  for (Index i = 0; i < table.rows(); ++i) {
    for (Index j = 0; j < table.columns(); ++j) {
      if (std::isinf(table(i, j))) fail(where, "table(", i, ", ", j, ") is infinite; a gap is NaN");
    }
  }
}

}  // namespace detail

/// The forests of a `BoostedTreePredictor`'s folds, whose mean scores new rows. `save_checkpoint`
/// stores them in XGBoost's UBJSON format.
///
/// @code
/// std::ifstream file{"trees.candor", std::ios::binary};
/// candor::BoostedTrees trees;
/// candor::load_checkpoint(candor::par, trees, file);
/// const candor::Matrix<float> scores = trees.scores(candor::par, inputs);
/// @endcode
class BoostedTrees {
 public:
  BoostedTrees() = default;

  /// @cond
  BoostedTrees(std::vector<std::string> forests, Index columns, Index classes)
      : forests_{std::move(forests)}, columns_{columns}, classes_{classes} {}
  /// @endcond

  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Index classes() const { return classes_; }

  /// The N x K scores of N rows like those that it was fitted to. A new category is given as NaN.
  template <Executor E>
  [[nodiscard]] Matrix<float> scores(const E& executor, MatrixView<const float> table) const {
    constexpr std::string_view where = "BoostedTrees";
    detail::check_shape(where, "table", table, {table.rows(), columns_});
    detail::check_no_infinity(where, table);
    Matrix<float> result(table.rows(), classes_);
    std::vector<Index> rows(static_cast<std::size_t>(table.rows()));
    std::iota(rows.begin(), rows.end(), 0);
    // Each part reads the forests again.
    constexpr Index part = 16'384;
    const auto score_part = [&](Index n) {
      const auto count = static_cast<std::size_t>(std::min(part, table.rows() - n * part));
      for (const std::string& forest : forests_) {
        detail::add_margins(executor, detail::xgboost::Booster{forest}, table,
                            {rows.data() + n * part, count},
                            1 / static_cast<float>(forests_.size()), result);
      }
    };
    executor.for_each(detail::divide_up(table.rows(), part), score_part, detail::heavy_task);
    return result;
  }

  template <Executor E>
  void save(const E& /*executor*/, CheckpointWriter& out) const {
    out.write("policy", "BoostedTrees");
    out.write("columns", columns_);
    out.write("classes", classes_);
    out.write("forests", std::ssize(forests_));
    for (std::size_t n = 0; n < forests_.size(); ++n) out.write(std::to_string(n), forests_[n]);
  }

  /// It takes the saved one's size, so an empty one can load any.
  template <Executor E>
  void load(const E& /*executor*/, CheckpointReader& in) {
    in.assign(*this, read(in, ""));
  }

  /// The trees that were saved as the part `name`, which is empty or ends with a slash.
  static BoostedTrees read(CheckpointReader& in, const std::string& name) {
    in.expect(name + "policy", "BoostedTrees");
    const auto count = [&](const char* field) {
      return in.read<Index>(name + field, detail::within(detail::non_negative));
    };
    BoostedTrees trees{{}, count("columns"), count("classes")};
    for (Index n = 0, forests = count("forests"); n < forests; ++n) {
      const std::string record = name + std::to_string(n);
      try {
        const detail::xgboost::Booster trial{
            trees.forests_.emplace_back(in.read<std::string>(record))};
      } catch (const CheckpointError&) {
        throw;
      } catch (const std::runtime_error& error) {
        in.refuse(record, std::string{"is no forest: "} + error.what());
      }
    }
    return trees;
  }

 private:
  std::vector<std::string> forests_;
  Index columns_ = 0;
  Index classes_ = 0;
};

/// For `BoostedTreePredictor`.
struct BoostedTreeOptions {
  /// The columns that hold categories, as whole numbers from 0.
  std::vector<Index> categorical{};
  /// At least 1: the most trees of a fold. A round has one for each class, or one for two classes.
  Index max_trees = 3000;
  /// At least 1: the most rows times trees of a round, beyond which a fold learns from a sample.
  /// That has at least a tenth as many rows.
  Index max_rows = 200'000;
  std::uint64_t seed = 0;
  OnProgress on_progress{};
};

/// An `OutOfSamplePredictor` for tables: XGBoost's gradient-boosted trees, in five folds of the
/// groups. The folds' summed held-out loss chooses the number of rounds. The N x d `table` has NaN
/// for a gap.
///
/// @code
/// candor::BoostedTreePredictor trees{features, candor::RowGroups{samples}, {.categorical = {0}}};
/// candor::Matrix<float> scores(samples, K);
/// trees.score(candor::par, candor::LabelShares{{labels, K}}.targets(), scores);
/// @endcode
class BoostedTreePredictor {
 public:
  /// `table` has a row for each sample and NaN for a gap. It must outlive this.
  BoostedTreePredictor(MatrixView<const float> table, const RowGroups& groups,
                       BoostedTreeOptions options = {})
      : table_{table},
        options_{std::move(options)},
        types_(static_cast<std::size_t>(table.columns()), "q") {
    detail::checked(where, "max_trees", options_.max_trees, detail::positive);
    detail::checked(where, "max_rows", options_.max_rows, detail::positive);
    detail::checked(where, "the number of columns", table.columns(), detail::positive);
    detail::check_size(where, "groups", VectorView{groups.ids()}, table.rows());
    detail::check_no_infinity(where, table);
    for (const Index j : options_.categorical) take_as_categories(j);
    folds_ = detail::folds_of(groups, options_.seed);
  }

  template <Executor E>
  void score(const E& executor, MatrixView<const float> targets, MatrixView<float> scores) {
    detail::check_shape("score", "targets", targets, {table_.rows(), targets.columns()});
    detail::check_shape("score", "scores", scores, detail::shape_of(targets));
    for (Index i = 0; i < scores.rows(); ++i) {
      for (Index j = 0; j < scores.columns(); ++j) scores(i, j) = 0;
    }
    const Index folds = std::ssize(folds_);
    std::mutex turn;
    double done = 0;
    const auto advance = [&](double share_of_fold) {
      const std::scoped_lock lock{turn};
      done += share_of_fold / static_cast<double>(folds);
      if (options_.on_progress) options_.on_progress(std::min(done, 1.0));
    };
    std::vector<std::string> forests(folds_.size());
    std::vector<std::vector<double>> losses(folds_.size());
    const auto train = [&](Index f) {
      VectorView{forests}[f] = grow(executor, f, targets, VectorView{losses}[f],
                                    [&](double share) { advance(0.8 * share); });
    };
    executor.for_each(folds, train, detail::heavy_task);
    const Index rounds = best_rounds(losses);
    const auto predict = [&](Index f) {
      detail::xgboost::Booster forest{VectorView{forests}[f]};
      forest.keep_first(rounds);
      VectorView{forests}[f] = forest.saved();
      detail::add_margins(executor, forest, table_, VectorView{folds_}[f], 1, scores);
      advance(0.2);
    };
    executor.for_each(folds, predict, detail::heavy_task);
    model_ = {std::move(forests), table_.columns(), targets.columns()};
  }

  /// The fit of the last `score`, on its scale.
  [[nodiscard]] const BoostedTrees& model() const { return model_; }

 private:
  static constexpr std::string_view where = "BoostedTreePredictor";

  void take_as_categories(Index j) {
    detail::checked(where, "a categorical column", j,
                    {'[', 0, static_cast<double>(table_.columns()), ')'});
    VectorView{types_}[j] = "c";
    for (Index i = 0; i < table_.rows(); ++i) {
      const float code = table_(i, j);
      if (std::isnan(code) || (code >= 0 && code < 0x1p24F && code == std::floor(code))) continue;
      detail::fail(where, "table(", i, ", ", j, ") is ", code,
                   ", but a category is NaN or a whole number from 0 to 2^24 - 1");
    }
  }

  /// The forest of the other folds' rows. `losses` gets this fold's after each round.
  template <class E>
  std::string grow(const E& executor, Index fold, MatrixView<const float> targets,
                   std::vector<double>& losses, const OnProgress& advance) const {
    const Index outputs = detail::tree_outputs(targets.columns());
    const Index most = options_.max_rows / std::min<Index>(outputs, 10);
    std::vector<Index> others;
    std::vector<Index> own;
    for (Index f = 0; f < std::ssize(folds_); ++f) {
      const std::vector<Index>& rows = VectorView{folds_}[f];
      std::vector<Index>& side = f == fold ? own : others;
      side.insert(side.end(), rows.begin(),
                  rows.begin() + std::min(std::ssize(rows), most / 4 + 1));
    }
    Matrix<float> known = detail::rows_at(executor, targets, others);
    const std::vector<double> shares = detail::column_means(executor, known);
    detail::SoftmaxObjective training{std::move(known), shares};
    detail::SoftmaxObjective validation{detail::rows_at(executor, targets, own), shares};
    const detail::xgboost::Rows seen{detail::rows_at(executor, table_, others), types_};
    const detail::xgboost::Rows unseen{detail::rows_at(executor, table_, own), types_};

    const Index rounds = std::clamp<Index>(options_.max_trees / outputs, 1, 400);
    detail::xgboost::Booster forest{{seen.get(), unseen.get()}};
    configure(forest, outputs, rounds);
    const auto since_best = [&] { return losses.end() - std::ranges::min_element(losses); };
    const Index patience = std::max<Index>(rounds / 16, 5);
    while (std::ssize(losses) < rounds && since_best() <= patience) {
      training.evaluate(forest.margins(seen));
      // XGBoost takes each round of an objective of our own for the first, and would draw alike.
      forest.set("seed", std::to_string(options_.seed % (1U << 16U) * 512 + losses.size()));
      forest.boost(seen, outputs, training.gradient(), training.hessian());
      losses.push_back(validation.evaluate(forest.margins(unseen)));
      advance(1 / static_cast<double>(rounds));
    }
    advance(1 - static_cast<double>(losses.size()) / static_cast<double>(rounds));
    return forest.saved();
  }

  static void configure(detail::xgboost::Booster& forest, Index outputs, Index rounds) {
    for (const auto& [name, value] : {std::pair{"tree_method", "hist"},
                                      {"max_depth", "6"},
                                      {"lambda", "5"},
                                      {"subsample", "0.8"},
                                      {"colsample_bynode", "0.7"},
                                      {"base_score", "0"},
                                      {"seed_per_iteration", "1"}}) {
      forest.set(name, value);
    }
    // Fewer rounds take longer steps. Written so, the number does not depend on the locale.
    forest.set("eta", std::to_string(std::clamp<Index>(3000 / rounds, 10, 50)) + "e-2");
    if (outputs > 1) forest.set("num_class", std::to_string(outputs));
  }

  static Index best_rounds(const std::vector<std::vector<double>>& losses) {
    if (losses.empty()) return 0;
    std::vector<double> total(std::ranges::min(losses, {}, &std::vector<double>::size).size());
    for (const std::vector<double>& own : losses) {
      for (std::size_t n = 0; n < total.size(); ++n) total[n] += own[n];
    }
    return 1 + (std::ranges::min_element(total) - total.begin());
  }

  MatrixView<const float> table_;
  BoostedTreeOptions options_;
  std::vector<const char*> types_;
  /// Each fold's rows, in random order.
  std::vector<std::vector<Index>> folds_;
  BoostedTrees model_;
};

}  // namespace candor
