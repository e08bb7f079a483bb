#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/schedule.hpp"
#include "candor/label/detail/probability_table.hpp"
#include "candor/label/fixed_labels.hpp"
#include "candor/label/transition.hpp"
#include "candor/loss/detail/softmax.hpp"

namespace candor {

/// For `TransitionEm`.
struct TransitionEmOptions {
  /// At least 1. In these epochs, and in any before the first update, the target is the given
  /// label.
  Index warm_up_epochs = 3;
  /// In [1e-6, 1e6]: q is in proportion to the network's probabilities to the power 1 /
  /// temperature. At 1, the textbook EM, a network that can memorise its labels drives the matrix
  /// to the identity.
  double temperature = 0.5;
  /// As in `PlsPriorOptions`, for the table of q, which also keeps the given label's entry.
  std::optional<Index> kept_classes{};
};

namespace detail {

struct SharpenKernel {
  static constexpr int arrays = 3;

  MatrixView<const float> log_probabilities;
  double temperature;
  MatrixView<float> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const Softmax<Row> q{row, load_logits(row, log_probabilities), 1 / temperature};
    row.store(output, row.map([&](const auto& j) {
      return select(q.logits.usable(), q.p(j), not_a_number);
    }));
  }
};

}  // namespace detail

/// The classic EM on a transition matrix, for a network with one head.
///
/// It keeps the probabilities q of each sample's last update. The target is their
/// `transition_posterior`, and before each epoch the matrix becomes the `transition_matrix` of
/// those posteriors.
class TransitionEm {
 public:
  static constexpr Field gives = Field::labels | Field::targets;

  explicit TransitionEm(FixedLabels given, TransitionEmOptions options = {})
      : given_{std::move(given)},
        options_{options},
        probabilities_{"TransitionEm", given_.labels(), classes(), options.kept_classes},
        transition_{detail::TransitionCounts{classes()}.matrix()},
        by_label_{transition_.view().transposed()} {
    detail::checked("TransitionEm", "warm_up_epochs", options.warm_up_epochs, detail::positive);
    detail::checked("TransitionEm", "temperature", options.temperature, {'[', 1e-6, 1e6, ']'});
  }

  [[nodiscard]] Index samples() const { return given_.samples(); }
  [[nodiscard]] Index classes() const { return given_.classes(); }
  [[nodiscard]] const TransitionEmOptions& options() const { return options_; }

  /// T, which during the warm-up is the identity.
  [[nodiscard]] const Matrix<double>& transition() const { return transition_; }

  /// The M-step. The first is on q itself, since EM never leaves the identity.
  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    const bool estimating = progress.epoch >= options_.warm_up_epochs && updated_;
    detail::TransitionCounts counts{classes()};
    SupervisionBuffer<> buffer;
    detail::in_batches(estimating ? detail::own_rows(executor, samples()) : Shard{},
                       [&](VectorView<const Index> ids) {
                         const auto labels = given_.read(executor, ids, buffer).labels;
                         const MatrixView<float> rows = buffer.targets(ids.size(), classes());
                         read_estimates(executor, ids, labels, rows);
                         counts.add(MatrixView<const float>{rows}, labels);
                       });
    counts.sum_over_ranks(executor);
    estimate(counts, estimating);
  }

  /// The E-step.
  template <Executor E>
  Supervision<Labels<Index>, Targets<float>> read(const E& executor, VectorView<const Index> ids,
                                                  SupervisionBuffer<>& buffer) const {
    const auto labels = given_.read(executor, ids, buffer).labels;
    const MatrixView<float> targets = buffer.targets(ids.size(), classes());
    if (estimating_) {
      read_estimates(executor, ids, labels, targets);
    } else {
      std::fill_n(targets.data(), ids.size() * classes(), 0.0F);
      for (Index i = 0; i < ids.size(); ++i) targets(i, labels[i]) = 1;
    }
    return {{labels}, {targets}};
  }

  template <Executor E>
  void update(const E& executor, VectorView<const Index> ids,
              MatrixView<const float> log_probabilities) {
    probabilities_.revise(
        executor, ids, log_probabilities,
        [&](MatrixView<float> revised) {
          executor.for_each_row(
              log_probabilities,
              detail::SharpenKernel{log_probabilities, options_.temperature, revised});
        },
        [&](Index sample) {
          updated_ = true;
          changed_.add(sample);
        });
  }

  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    detail::write_policy(out, "TransitionEm", *this, given_.labels());
    out.save(executor, "q", probabilities_);
    out.write("transition", transition_);
    out.write("updated", updated_);
    out.write("estimating", estimating_);
    changed_.save(out);
  }

  template <Executor E>
  void load(const E& executor, CheckpointReader& in) {
    detail::expect_policy(in, "TransitionEm", *this, given_.labels());
    in.load(executor, "q", probabilities_);
    auto transition = detail::read_shaped<Matrix<double>>(in, "transition", {classes(), classes()},
                                                          detail::within(detail::unit_interval));
    in.assign(by_label_, Matrix<float>{transition.view().transposed()});
    in.assign(transition_, std::move(transition));
    in.restore("updated", updated_);
    in.restore("estimating", estimating_);
    changed_.load(in, samples());
  }

  void track_changes() { changed_.start(given_.labels()); }

  template <Executor E>
  void save_changes(const E& /*executor*/, CheckpointWriter& out) const {
    changed_.write_export(out, "TransitionEm", *this);
    probabilities_.write_rows(out, changed_.ids());
  }

  template <Executor E>
  void load_changes(const E& /*executor*/, std::span<CheckpointReader> copies) {
    for (CheckpointReader& in : copies) {
      const std::vector<Index> ids = changed_.read_export(in, "TransitionEm", *this);
      probabilities_.read_rows(in, ids);
      in.then([this, any = !ids.empty()] {
        updated_ = updated_ || any;
        changed_.clear();
      });
    }
  }

 private:
  template <class>
  friend class candor::OnDevice;

  void estimate(const detail::TransitionCounts& counts, bool estimating) {
    transition_ = counts.matrix();
    by_label_ = Matrix<float>{transition_.view().transposed()};
    estimating_ = estimating;
  }

  /// The posteriors; or q itself while there is no estimate of the matrix.
  template <class E>
  void read_estimates(const E& executor, VectorView<const Index> ids,
                      VectorView<const Index> labels, MatrixView<float> rows) const {
    probabilities_.read(executor, ids, rows);
    if (!estimating_) return;
    executor.for_each_row(MatrixView<const float>{rows},
                          detail::TransitionPosteriorKernel<float, float, float>{
                              rows, by_label_, labels.data(), rows});
  }

  FixedLabels given_;
  TransitionEmOptions options_;
  detail::ProbabilityTable probabilities_;
  Matrix<double> transition_;
  /// Its transpose, so that a label's column is contiguous.
  Matrix<float> by_label_;
  bool updated_ = false;
  bool estimating_ = false;
  detail::ChangeLog changed_;
};

}  // namespace candor
