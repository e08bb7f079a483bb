#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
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
  /// In [1e-6, 1e6]: the kept probabilities q are in proportion to the network's, to the power 1 /
  /// temperature. At 1, the textbook EM, a network that can memorise its labels drives the matrix
  /// to the identity.
  double temperature = 0.5;
  /// As in `PlsPriorOptions`, for the table of q. The given label's entry is always kept too.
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

/// The label updater of `transition_em`, which learns how often each true class gets each label.
///
/// It keeps the network's probabilities q from each sample's last update. The target is their
/// `transition_posterior`, and before each epoch the matrix becomes the `transition_matrix` of
/// those posteriors. During the warm-up the target is the given label.
/// @code
/// const candor::TransitionEm updater{{labels, K}, {.warm_up_epochs = 5}};
/// candor::Supervisor method{candor::Focal{}, updater};
/// const double zero_as_one = method.updater().transition()(0, 1);
/// @endcode
template <class MemorySpace>
class BasicTransitionEm : public Stateful<BasicTransitionEm<MemorySpace>> {
 public:
  using Space = MemorySpace;
  static constexpr std::string_view name = "TransitionEm";
  static constexpr Field gives = Field::labels | Field::targets;

  explicit BasicTransitionEm(FixedLabels given, TransitionEmOptions options = {})
      : given_{std::move(given)},
        options_{options},
        probabilities_{name, {samples(), classes()}, options.kept_classes, given_.labels()},
        transition_{detail::transition_of(Matrix<double>(classes(), classes()))},
        by_label_{transition_},
        updates_(1) {
    detail::checked(name, "warm_up_epochs", options.warm_up_epochs, detail::positive);
    detail::checked(name, "temperature", options.temperature, {'[', 1e-6, 1e6, ']'});
  }

  [[nodiscard]] Index samples() const { return given_.samples(); }
  [[nodiscard]] Index classes() const { return given_.classes(); }
  [[nodiscard]] const TransitionEmOptions& options() const { return options_; }
  /// The K x K matrix whose entry (j, k) is the chance of the label k for the true class j. During
  /// the warm-up it is the identity.
  [[nodiscard]] const Matrix<double>& transition() const { return transition_; }

  /// Estimates the matrix anew: the M-step. The first estimate is from q itself, since EM would
  /// never leave the identity.
  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    const bool updated = detail::entry(executor, detail::entries_of(updates_), 0) > 0;
    const bool estimating = progress.epoch >= options_.warm_up_epochs && updated;
    detail::TransitionCounts counts{executor.local(), classes(), detail::ids_per_batch};
    SupervisionBuffer<float, Space> buffer;
    detail::in_batches(executor, estimating ? executor.own_rows(samples()) : Shard{},
                       [&](VectorView<const Index, Space> ids) {
                         const auto labels = given_.read(executor, ids, buffer).labels;
                         const auto rows = buffer.targets(ids.size(), classes());
                         probabilities_.read(executor, ids, rows);
                         if (estimating_) to_posteriors(executor, labels, rows);
                         counts.add(detail::input_matrix(rows), labels);
                       });
    Matrix<double> sums = std::move(counts).by_label();
    executor.sum_over_ranks(detail::entries_of(sums));
    transition_ = detail::transition_of(sums);
    estimating_ = estimating;
    detail::transfer(executor, std::vector{updated ? 1U : 0U}, updates_);
    refresh(executor);
  }

  /// Returns the labels of the samples `ids` and their posteriors, in `buffer`: the E-step. On a
  /// device, the row of a bad id gets the label -1.
  template <Executor E>
  Supervision<Labels<Index, Space>, Targets<float, Space>> read(
      const E& executor, VectorView<const Index, Space> ids,
      SupervisionBuffer<float, Space>& buffer) const {
    const auto labels = given_.read(executor, ids, buffer).labels;
    const auto targets = buffer.targets(ids.size(), classes());
    // A captured graph must serve both the warm-up and the epochs after it.
    constexpr bool may_be_replayed = !detail::OnHost<E>;
    if (estimating_ || may_be_replayed) {
      probabilities_.read(executor, executor.checked_ids("read", ids, samples()), targets);
      to_posteriors(executor, labels, targets);
    }
    const auto estimating = resident_(estimating_);
    executor.for_each_team(estimating_ && !may_be_replayed ? 0 : ids.size(), 1,
                           [=] CANDOR_KERNEL(Index i, typename E::Team team) {
                             if (*estimating) return;
                             team.fill(&targets(i, 0), targets.columns(), 0.0F);
                             team.sync();
                             if (team.leads() && labels[i] >= 0) targets(i, labels[i]) = 1;
                           });
    return {{labels}, {targets}};
  }

  /// Replaces q for a batch of ids, from their B x K log-probabilities.
  template <Executor E>
  void update(const E& executor, VectorView<const Index, Space> batch,
              MatrixView<const float, Space> log_probabilities) {
    const auto ids = executor.checked_ids("update", batch, samples());
    detail::check_shape("update", "log_probabilities", log_probabilities, {ids.size(), classes()});
    const auto revised = executor.template scratch<float>(ids.size(), classes());
    const auto rows = detail::local(revised.matrix());
    executor.for_each_row(log_probabilities, detail::SharpenKernel{detail::local(log_probabilities),
                                                                   options_.temperature, rows});
    probabilities_.write(executor, ids, {rows, one_count(*this)}, this->changes());
  }

  /// Without samples.
  BasicTransitionEm() = default;

  /// @cond
  void refresh(const auto& executor) {
    detail::transfer(executor, Matrix<float>{transition_.view().transposed()}, by_label_);
    resident_.write(executor, estimating_);
  }

  [[nodiscard]] std::uint32_t given_digest() const { return given_.given_digest(); }

  static auto state(auto& self) {
    return std::tuple{
        declare::constant(self.given_, self.options_),
        self.probabilities_.fields(self.probabilities_, "q/"),
        declare::global("transition", self.transition_, detail::within(detail::unit_interval)),
        detail::encoded(
            self, std::tie(self.updates_),
            [](auto& own, const auto& /*executor*/, auto& out) {
              out.write("updated", *own.updates_.data() > 0);
            },
            [](auto& own, const auto& /*executor*/, auto& in) {
              in.assign(own.updates_, {in.template read<bool>("updated") ? 1U : 0U});
            }),
        detail::update_counts(one_count(self)),
        declare::global("estimating", self.estimating_)};
  }
  /// @endcond

 private:
  /// The one count, as that of every sample.
  static auto one_count(auto& self) { return VectorView{self.updates_.data(), self.samples(), 0}; }

  template <class E>
  void to_posteriors(const E& executor, VectorView<const Index, Space> labels,
                     MatrixView<float, Space> rows) const {
    using detail::local;
    executor.for_each_row(detail::input_matrix(rows),
                          detail::TransitionPosteriorKernel<float, float, float>{
                              local(rows), local(by_label_), labels.data(), local(rows)});
  }

  BasicFixedLabels<Space> given_;
  TransitionEmOptions options_;
  detail::ProbabilityTable<Space> probabilities_;
  Matrix<double> transition_;
  /// Its transpose, so that a label's column is contiguous.
  Matrix<float, Space> by_label_;
  /// One count, which is 0 until a sample is updated.
  VectorIn<Space, std::uint32_t> updates_;
  bool estimating_ = false;
  detail::Resident<Space, bool> resident_;
};

/// The classic EM on the host.
using TransitionEm = BasicTransitionEm<Host>;

}  // namespace candor
