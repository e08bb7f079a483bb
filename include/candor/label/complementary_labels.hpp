#pragma once

#include <cstdint>

#include <utility>

#include "candor/checkpoint.hpp"
#include "candor/core/candidate_sets.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/random.hpp"
#include "candor/core/schedule.hpp"
#include "candor/core/value_checks.hpp"

namespace candor {

/// For `ComplementaryLabels`.
struct ComplementaryLabelsOptions {
  std::uint64_t seed = 0;
};

namespace detail {

/// A class outside a sample's `set`, or -1 if there is none.
constexpr Index complementary_label(VectorView<const std::int32_t> set, Index classes,
                                    std::uint64_t seed, Index sample, Index epoch) {
  const Index outside = classes - set.size();
  if (outside == 0) return -1;
  Index label = random_for(Stream::complementary_labels, seed, sample, epoch).below(outside);
  for (Index n = 0; n < set.size(); ++n) label += set[n] <= label ? 1 : 0;
  return label;
}

}  // namespace detail

/// Labels for `NegativeLearning`: in each epoch, a class drawn uniformly from those that are not
/// among a sample's candidates. A sample that has every class as a candidate is ignored.
class ComplementaryLabels {
 public:
  static constexpr Field gives = Field::labels | Field::weights | Field::complementary;

  explicit ComplementaryLabels(CandidateSets candidates, ComplementaryLabelsOptions options = {})
      : sets_{std::move(candidates)}, options_{options} {}

  [[nodiscard]] Index samples() const { return sets_.samples(); }
  [[nodiscard]] Index classes() const { return sets_.classes(); }
  [[nodiscard]] const ComplementaryLabelsOptions& options() const { return options_; }

  template <Executor E>
  void begin_epoch(const E& /*executor*/, Progress progress) {
    epoch_ = progress.epoch;
  }

  template <Executor E>
  Supervision<Labels<Index>, Weights<float>, Complementary> read(
      const E& /*executor*/, VectorView<const Index> ids, SupervisionBuffer<>& buffer) const {
    detail::check_indices("read", "ids", ids, samples());
    const VectorView<Index> labels = buffer.labels(ids.size());
    const VectorView<float> weights = buffer.weights(ids.size());
    for (Index i = 0; i < ids.size(); ++i) {
      labels[i] =
          detail::complementary_label(sets_[ids[i]], classes(), options_.seed, ids[i], epoch_);
      weights[i] = labels[i] < 0 ? 0.0F : 1.0F;
    }
    return {{labels}, {weights}, {}};
  }

  template <Executor E>
  void save(const E& /*executor*/, CheckpointWriter& out) const {
    detail::write_policy(out, "ComplementaryLabels", *this, sets_);
    out.write("seed", options_.seed);
    out.write("epoch", epoch_);
  }

  template <Executor E>
  void load(const E& /*executor*/, CheckpointReader& in) {
    detail::expect_policy(in, "ComplementaryLabels", *this, sets_);
    in.restore("seed", options_.seed);
    in.restore("epoch", epoch_, detail::within(detail::non_negative));
  }

 private:
  template <class>
  friend class candor::OnDevice;

  CandidateSets sets_;
  ComplementaryLabelsOptions options_;
  Index epoch_ = 0;
};

}  // namespace candor
