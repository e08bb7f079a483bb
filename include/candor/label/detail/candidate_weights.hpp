#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/candidate_sets.hpp"
#include "candor/core/matrix.hpp"
#include "candor/core/scratch.hpp"
#include "candor/core/supervision.hpp"
#include "candor/core/supervision_buffer.hpp"
#include "candor/core/value_checks.hpp"

namespace candor::detail {

/// The state of an updater that keeps a weight per candidate, at first uniform within each set.
template <class T>
class CandidateWeights {
  static_assert(std::is_same_v<T, ComputeType<T>>, "candor: label weights are float or double");

 public:
  using Scalar = T;
  static constexpr Field gives = Field::targets | Field::candidates;

  /// `name`, a literal, tells its checkpoints from those of the others.
  CandidateWeights(std::string_view name, CandidateSets candidates)
      : name_{name}, sets_{std::move(candidates)} {
    weights_.reserve(static_cast<std::size_t>(sets_.offset(samples())));
    for (Index i = 0; i < samples(); ++i) {
      weights_.insert(weights_.end(), sets_[i].size(), 1 / static_cast<T>(sets_[i].size()));
    }
  }

  [[nodiscard]] Index samples() const { return sets_.samples(); }
  [[nodiscard]] Index classes() const { return sets_.classes(); }
  [[nodiscard]] const CandidateSets& candidates() const { return sets_; }

  /// A sample's label weights, in the order of `candidates()[sample]`.
  [[nodiscard]] std::span<const T> label_weights(Index sample) const {
    checked("label_weights", "sample", sample, {'[', 0, static_cast<double>(samples()), ')'});
    return {weights_.data() + sets_.offset(sample), sets_[sample].size()};
  }

  /// All label weights as an N x K matrix.
  [[nodiscard]] Matrix<T> label_weights() const {
    Matrix<T> result(samples(), classes());
    for (Index i = 0; i < samples(); ++i) write_weights(i, result.row(i).data());
    return result;
  }

  template <class E>
  Supervision<Targets<T>, Candidates<std::uint8_t>> read(const E& executor,
                                                         VectorView<const Index> ids,
                                                         SupervisionBuffer<T>& buffer) const {
    check_indices("read", "ids", ids, samples());
    const MatrixView<T> targets = buffer.targets(ids.size(), classes());
    const MatrixView<std::uint8_t> mask = buffer.candidates(ids.size(), classes());
    executor.for_each(
        ids.size(),
        [&](Index i) {
          write_weights(ids[i], &targets(i, 0));
          write_mask(ids[i], &mask(i, 0));
        },
        cost_of_filling());
    return {{targets}, {mask}};
  }

  template <Executor E>
  void save(const E& /*executor*/, CheckpointWriter& out) const {
    write_policy(out, name_, *this, sets_);
    out.write("weights", weights_);
    changed_.save(out);
  }

  template <Executor E>
  void load(const E& /*executor*/, CheckpointReader& in) {
    expect_policy(in, name_, *this, sets_);
    in.restore("weights", weights_, within(non_negative));
    changed_.load(in, samples());
  }

  void track_changes() { changed_.start(sets_); }

  template <Executor E>
  void save_changes(const E& /*executor*/, CheckpointWriter& out) const {
    std::vector<T> weights;
    for (const Index id : changed_.ids())
      std::ranges::copy(label_weights(id), std::back_inserter(weights));
    changed_.write_export(out, name_, *this);
    out.write("weights", weights);
  }

  template <Executor E>
  void load_changes(const E& /*executor*/, std::span<CheckpointReader> copies) {
    for (CheckpointReader& in : copies) {
      const std::vector<Index> ids = changed_.read_export(in, name_, *this);
      Index count = 0;
      for (const Index id : ids) count += std::ssize(sets_[id]);
      in.then(
          [this, ids,
           weights = read_shaped<std::vector<T>>(in, "weights", {count, 1}, within(non_negative))] {
            const T* next = weights.data();
            for (const Index id : ids) {
              std::copy_n(next, sets_[id].size(), weights_.data() + sets_.offset(id));
              next += sets_[id].size();
            }
            changed_.clear();
          });
    }
  }

 protected:
  /// Replaces the weights of `ids` by what `rule(mask, weights)` writes. A row that comes out as
  /// NaN changes nothing, and of the others with one id the last counts.
  template <class E, class Rule>
  void revise(const E& executor, VectorView<const Index> ids, MatrixView<const T> log_probabilities,
              Rule rule) {
    check_indices("update", "ids", ids, samples());
    check_shape("update", "log_probabilities", log_probabilities, {ids.size(), classes()});
    const Scratch<std::uint8_t> mask{ids.size(), classes()};
    const Scratch<T> revised{ids.size(), classes()};
    executor.for_each(
        ids.size(), [&](Index i) { write_mask(ids[i], &mask.matrix()(i, 0)); }, cost_of_filling());
    rule(MatrixView<const std::uint8_t>{mask.matrix()}, revised.matrix());
    for (Index i = 0; i < ids.size(); ++i) {
      const VectorView<T> row = revised.matrix().row(i);
      if (std::isnan(row[0])) continue;
      T* weight = weights_.data() + sets_.offset(ids[i]);
      for (const Index j : sets_[ids[i]]) *weight++ = row[j];
      changed_.add(ids[i]);
    }
  }

 private:
  template <class>
  friend class candor::OnDevice;

  [[nodiscard]] Index cost_of_filling() const { return divide_up(classes(), 8); }

  void write_weights(Index sample, T* row) const {
    std::fill_n(row, classes(), T{0});
    const T* weight = weights_.data() + sets_.offset(sample);
    for (const Index j : sets_[sample]) row[j] = *weight++;
  }

  void write_mask(Index sample, std::uint8_t* row) const {
    std::fill_n(row, classes(), std::uint8_t{0});
    for (const Index j : sets_[sample]) row[j] = 1;
  }

  std::string_view name_;
  CandidateSets sets_;
  std::vector<T> weights_;
  ChangeLog changed_;
};

}  // namespace candor::detail
