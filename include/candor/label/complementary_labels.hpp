#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

#include "candor/checkpoint.hpp"
#include "candor/core/candidate_sets.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/random.hpp"
#include "candor/core/schedule.hpp"

namespace candor {

/// For `ComplementaryLabels`.
struct ComplementaryLabelsOptions {
  std::uint64_t seed = 0;
};

/// A label updater for `NegativeLearning`, which gives each sample a class that it is not. In each
/// epoch that class is drawn anew, uniformly from those outside the sample's candidates. A sample
/// that has every class as a candidate gets the weight 0.
/// @code
/// const candor::ComplementaryLabels others{{labels, K}, {.seed = 1}};
/// candor::Supervisor method{candor::NegativeLearning{}, others};
/// @endcode
template <class MemorySpace>
class BasicComplementaryLabels : public Stateful<BasicComplementaryLabels<MemorySpace>> {
 public:
  using Space = MemorySpace;
  static constexpr std::string_view name = "ComplementaryLabels";
  static constexpr Field gives = Field::labels | Field::weights | Field::complementary;

  explicit BasicComplementaryLabels(CandidateSets candidates,
                                    ComplementaryLabelsOptions options = {})
      : sets_{std::move(candidates)}, options_{options} {}

  [[nodiscard]] Index samples() const { return sets_.samples(); }
  [[nodiscard]] Index classes() const { return sets_.classes(); }
  [[nodiscard]] const BasicCandidateSets<Space>& candidates() const { return sets_; }
  [[nodiscard]] const ComplementaryLabelsOptions& options() const { return options_; }

  /// Changes to the draws of this epoch.
  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    epoch_ = progress.epoch;
    refresh(executor);
  }

  /// Returns the drawn classes and the weights of the samples `ids`, in `buffer`.
  template <Executor E>
  Supervision<Labels<Index, Space>, Weights<float, Space>, Complementary> read(
      const E& executor, VectorView<const Index, Space> ids,
      SupervisionBuffer<float, Space>& buffer) const {
    const auto labels = buffer.labels(ids.size());
    const auto weights = buffer.weights(ids.size());
    draw(executor, ids, labels, weights);
    return {{labels}, {weights}, {}};
  }

  /// @cond
  BasicComplementaryLabels() = default;
  void track_changes() = delete;

  template <class E>
  void draw(const E& executor, VectorView<const Index, Space> batch,
            VectorView<Index, Space> labels, VectorView<float, Space> weights) const {
    const auto ids = executor.checked_ids("read", batch, samples());
    const detail::SetsView sets = sets_.view();
    const Index count = classes();
    const std::uint64_t seed = options_.seed;
    const auto epoch = resident_(epoch_);
    executor.for_each(ids.size(), [=] CANDOR_KERNEL(Index i) {
      const Index id = ids[i];
      const bool has_other = id >= 0 && sets[id].size() < count;
      labels[i] = -1;
      weights[i] = has_other ? 1 : 0;
      if (!has_other) return;
      const auto set = sets[id];
      Index label = detail::random_for(detail::Stream::complementary_labels, seed, id, *epoch)
                        .below(count - set.size());
      for (Index n = 0; n < set.size(); ++n) label += set[n] <= label ? 1 : 0;
      labels[i] = label;
    });
  }

  void refresh(const auto& executor) { resident_.write(executor, epoch_); }
  [[nodiscard]] std::uint32_t given_digest() const { return detail::digest_of(sets_); }

  static auto state(auto& self) {
    return std::tuple{declare::constant(self.sets_), declare::global("seed", self.options_.seed),
                      declare::global("epoch", self.epoch_, detail::within(detail::non_negative))};
  }
  /// @endcond

 private:
  BasicCandidateSets<Space> sets_;
  ComplementaryLabelsOptions options_;
  Index epoch_ = 0;
  detail::Resident<Space, Index> resident_;
};

/// Complementary labels on the host.
using ComplementaryLabels = BasicComplementaryLabels<Host>;

}  // namespace candor
