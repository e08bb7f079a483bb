#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "candor/checkpoint.hpp"
#include "candor/core/candidate_sets.hpp"
#include "candor/label/detail/reweighting.hpp"
#include "candor/label/gather_scatter.hpp"
#include "candor/loss/detail/listed.hpp"

namespace candor::detail {

/// Writes a row of `classes` entries, which are 0 but for `value(place)` at each candidate of the
/// sample `id`, if that is one.
template <class T, class Value, class Team>
CANDOR_HOST_DEVICE void write_set(SetsView sets, Index id, Value value, T* row, Index classes,
                                  Team team) {
  team.fill(row, classes, T{0});
  if (id < 0) return;
  team.sync();
  const Index first = sets.offsets[id];
  const std::int32_t* members = sets.members + first;
  team.each(sets.offsets[id + 1] - first, [=](Index n) { row[members[n]] = value(first + n); });
}

/// The same for a mask. The row of a bad id has every class, so that only the id is reported.
template <class Team>
CANDOR_HOST_DEVICE void write_mask(SetsView sets, Index id, std::uint8_t* row, Index classes,
                                   Team team) {
  if (id < 0) return team.fill(row, classes, std::uint8_t{1});
  write_set(sets, id, [](Index /*place*/) { return std::uint8_t{1}; }, row, classes, team);
}

/// An updater that keeps a weight per candidate, at first uniform within each set.
template <class Derived, class T, class MemorySpace>
class CandidateWeights : public Stateful<Derived> {
  static_assert(std::is_same_v<T, ComputeType<T>>, "candor: label weights are float or double");

 public:
  using Space = MemorySpace;
  using Scalar = T;
  static constexpr Field gives = Field::targets | Field::candidates;

  CandidateWeights() = default;

  explicit CandidateWeights(CandidateSets candidates)
      : sets_{std::move(candidates)}, largest_set_{sets_.largest_set()} {
    weights_.reserve(static_cast<std::size_t>(sets_.entries()));
    for (Index i = 0; i < samples(); ++i) {
      weights_.insert(weights_.end(), sets_[i].size(), 1 / static_cast<T>(sets_[i].size()));
    }
  }

  [[nodiscard]] Index samples() const { return sets_.samples(); }
  [[nodiscard]] Index classes() const { return sets_.classes(); }
  [[nodiscard]] const BasicCandidateSets<Space>& candidates() const { return sets_; }

  /// A sample's label weights, in the order of `candidates()[sample]`.
  [[nodiscard]] std::span<const T> label_weights(Index sample) const {
    checked("label_weights", "sample", sample, {'[', 0, static_cast<double>(samples()), ')'});
    return {weights_.data() + sets_.offset(sample), sets_[sample].size()};
  }

  /// All label weights as an N x K matrix.
  [[nodiscard]] Matrix<T> label_weights() const {
    Matrix<T> result(samples(), classes());
    for (Index i = 0, place = 0; i < samples(); ++i) {
      for (const Index j : sets_[i]) result(i, j) = VectorView{weights_}[place++];
    }
    return result;
  }

  template <class E>
  Supervision<Targets<T, Space>, Candidates<std::uint8_t, Space>> read(
      const E& executor, VectorView<const Index, Space> batch,
      SupervisionBuffer<T, Space>& buffer) const {
    const auto ids = executor.checked_ids("read", batch, samples());
    const auto targets = buffer.targets(ids.size(), classes());
    const auto mask = buffer.candidates(ids.size(), classes());
    const SetsView sets = sets_.view();
    const T* weights = weights_.data();
    executor.for_each_team(
        ids.size(), divide_up(classes(), 8), [=] CANDOR_KERNEL(Index i, typename E::Team team) {
          const Index id = ids[i];
          write_set(
              sets, id, [=](Index n) { return weights[n]; }, &targets(i, 0), mask.columns(), team);
          write_mask(sets, id, &mask(i, 0), mask.columns(), team);
        });
    return {{targets}, {mask}};
  }

  /// @cond
  using SparseUpdater = Derived;
  static constexpr bool keeps_favourites = false;

  [[nodiscard]] Index sparse_width() const {
    return is_sparse(largest_set_, classes()) ? largest_set_ : 0;
  }
  [[nodiscard]] Index listed_width() const { return largest_set_; }

  template <class E>
  void read_sparse(const E& executor, VectorView<const Index> ids,
                   const SparseBatch<T>& batch) const {
    const auto read_row = [&](Index i) {
      const T* own = weights_.data() + sets_.offset(ids[i]);
      const VectorView set{sets_[ids[i]]};
      for (Index n = 0; n < largest_set_; ++n) {
        batch.row(i).set(n, n < set.size() ? set[n] : -1, n < set.size() ? own[n] : 0, 1);
      }
      batch.finish(i, set.size());
    };
    executor.for_each(ids.size(), read_row, 4 * largest_set_);
  }

  /// The rule sees each sample's candidates, and one more class that stands for all the others.
  template <class E>
  void update_listed(const E& executor, VectorView<const Index> ids,
                     const ListedOutput<T>& listed) {
    const MatrixView<T> table = listed.log_probabilities;
    write_rest(executor, table);
    const Scratch<std::uint8_t> mask{table.columns()};
    std::fill_n(mask.data(), largest_set_, 1);
    mask.data()[largest_set_] = 0;
    reweight<typename Derived::Rule>(
        executor, input_matrix(table),
        MatrixView<const std::uint8_t>{mask.data(), table.rows(), table.columns(), 0, 1}, table);
    executor.scatter(
        ids, samples(), UnlessNan<T>{table},
        [&](Index i, Index id, OneThread /*team*/) {
          std::copy_n(&table(i, 0), sets_[id].size(), weights_.data() + sets_.offset(id));
        },
        this->changes());
  }
  /// @endcond

  /// Replaces the weights of a batch by those of the updater's `Rule`.
  template <class E>
  void revise(const E& executor, VectorView<const Index, Space> batch,
              MatrixView<const T, Space> log_probabilities) {
    const auto ids = executor.checked_ids("update", batch, samples());
    check_shape("update", "log_probabilities", log_probabilities, {ids.size(), classes()});
    if constexpr (OnHost<E>) {
      if (sparse_width() > 0) {
        const SparseBatch<T> sparse{ids.size(), largest_set_};
        read_sparse(executor, ids, sparse);
        const Scratch<T> table{ids.size(), largest_set_ + 1};
        const ListedOutput<T> listed{sparse.classes(), table.matrix(), {}};
        executor.for_each_row(log_probabilities, ListKernel<T>{log_probabilities, listed});
        return update_listed(executor, ids, listed);
      }
    }
    const auto mask_memory = executor.template scratch<std::uint8_t>(ids.size(), classes());
    const auto revised_memory = executor.template scratch<T>(ids.size(), classes());
    const auto mask = mask_memory.matrix();
    const auto revised = revised_memory.matrix();
    const SetsView sets = sets_.view();
    executor.for_each_team(ids.size(), divide_up(classes(), 8),
                           [=] CANDOR_KERNEL(Index i, typename E::Team team) {
                             write_mask(sets, ids[i], &mask(i, 0), mask.columns(), team);
                           });
    reweight<typename Derived::Rule>(executor, log_probabilities, input_matrix(mask), revised);
    T* weights = weights_.data();
    executor.scatter(
        ids, samples(), UnlessNan<T>{local(revised)},
        [=] CANDOR_KERNEL(Index i, Index id, typename E::Team team) {
          const auto set = sets[id];
          T* const own = weights + sets.offsets[id];
          team.each(set.size(), [&](Index n) { own[n] = revised(i, set[n]); });
        },
        this->changes());
  }

  [[nodiscard]] std::uint32_t given_digest() const { return digest_of(sets_); }

  static auto state(auto& self) {
    return std::tuple{declare::constant(self.sets_, self.largest_set_),
                      saved("weights", self.weights_, within(non_negative)),
                      exchanged("weights", self.weights_, within(non_negative), Pass::update,
                                self.sets_.view().offsets)};
  }

 private:
  BasicCandidateSets<Space> sets_;
  Index largest_set_ = 0;
  VectorIn<Space, T> weights_;
};

}  // namespace candor::detail
