#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/top_entries.hpp"
#include "candor/label/gather_scatter.hpp"

namespace candor::detail {

/// The state of an updater that keeps a distribution over all classes per sample.
///
/// The compact form keeps a sample's likeliest classes, and the others share the rest evenly. It is
/// used if it is asked for and is the smaller one.
template <class Space>
class ProbabilityTable {
 public:
  ProbabilityTable() = default;

  /// At first uniform or, given `labels`, sure of them. Their entries are then always kept: a
  /// likelihood may multiply them by far more than the others.
  ProbabilityTable(std::string_view where, Shape shape, std::optional<Index> kept_classes,
                   std::optional<VectorView<const std::int32_t>> labels = {})
      : shape_{shape}, pinned_{labels ? 1 : 0} {
    const auto [samples, classes] = shape;
    if (kept_classes &&
        checked(where, "kept_classes", *kept_classes, positive) < divide_up(classes, 2) - pinned_) {
      kept_ = pinned_ + *kept_classes;
    }
    const float others = labels ? 0 : 1 / static_cast<float>(classes);
    probabilities_ = kept_ == 0 ? Matrix<float>(samples, classes, others)
                                : Matrix<float>(samples * kept_, 1, others);
    resize(likeliest_, samples * kept_);
    for (Index i = 0; i < samples; ++i) {
      const Index label = labels ? (*labels)[i] : 0;
      for (Index n = 0; n < kept_; ++n) compact().of(i).set(n, others, (label + n) % classes);
      if (labels) (kept_ == 0 ? probabilities_(i, label) : probabilities_(i * kept_, 0)) = 1;
    }
  }

  /// A sample's distribution, on the host.
  [[nodiscard]] std::vector<float> row(Index sample) const {
    if (kept_ == 0)
      return {&probabilities_(sample, 0), &probabilities_(sample, 0) + shape_.columns};
    std::vector<float> result(static_cast<std::size_t>(shape_.columns));
    compact().of(sample).expand(result.data(), shape_.columns, OneThread{});
    return result;
  }

  /// The row of a bad id is 0.
  template <class E, class Ids>
  void read(const E& executor, Ids ids, MatrixView<float, Space> rows) const {
    if (kept_ == 0) return gather_rows(executor, probabilities_.view(), ids, rows);
    const auto table = compact();
    executor.for_each_team(ids.size(), divide_up(shape_.columns, 4),
                           [=] CANDOR_KERNEL(Index i, typename E::Team team) {
                             const Index id = ids[i];
                             if (id < 0) return team.fill(&rows(i, 0), rows.columns(), 0.0F);
                             table.of(id).expand(&rows(i, 0), rows.columns(), team);
                           });
  }

  /// As `scatter`.
  template <class E, class Ids>
  void write(const E& executor, Ids ids, UnlessNan<float> source, std::vector<Index>* changes) {
    if (kept_ == 0) return scatter_rows(executor, source, ids, local(probabilities_), changes);
    const auto probabilities = executor.template scratch<float>(ids.size(), kept_);
    const auto labels = executor.template scratch<std::int32_t>(ids.size(), kept_);
    const TopEntries<float, std::int32_t> chosen{probabilities.data(), labels.data(), kept_};
    const auto table = compact();
    const MatrixView<const float> rows = source.rows;
    const bool pinned = pinned_ > 0;
    executor.for_each_team(
        ids.size(), shape_.columns, [=] CANDOR_KERNEL(Index i, typename E::Team team) {
          const Index id = ids[i];
          if (id < 0) return;
          chosen.of(i).choose(rows.row(i), pinned ? table.of(id).labels[0] : -1, team);
        });
    executor.scatter(
        ids, shape_.rows, source,
        [=] CANDOR_KERNEL(Index i, Index id, typename E::Team team) {
          team.copy(chosen.of(i).probabilities, table.kept, table.of(id).probabilities);
          team.copy(chosen.of(i).labels, table.kept, table.of(id).labels);
        },
        changes);
  }

  /// For an updater's `state`. `prefix` ends with a slash.
  static auto fields(auto& self, const std::string& prefix) {
    const std::string form = prefix + "entries_per_sample";
    const auto is_class = among(0, self.shape_.columns);
    return std::tuple{
        encoded(
            self, std::tie(self.shape_, self.pinned_, self.kept_),
            [form](auto& own, const auto& /*executor*/, auto& out) { out.write(form, own.kept_); },
            [form](auto& own, const auto& /*executor*/, auto& in) {
              if (in.template read<Index>(form) != own.kept_)
                in.refuse(form, "comes from another kept_classes");
            }),
        declare::per_sample(prefix + "probabilities", self.probabilities_, within(non_negative)),
        saved(prefix + "likeliest", self.likeliest_, is_class, self.kept_ > 0),
        exchanged(prefix + "likeliest", self.likeliest_, is_class)};
  }

 private:
  [[nodiscard]] TopEntries<float, std::int32_t> compact() {
    return {probabilities_.data(), likeliest_.data(), kept_};
  }

  [[nodiscard]] TopEntries<const float, const std::int32_t> compact() const {
    return {probabilities_.data(), likeliest_.data(), kept_};
  }

  Shape shape_{};
  /// 1 if the first of a sample's entries is always its label's, and else 0.
  Index pinned_ = 0;
  /// A sample's entries in the compact form, and 0 in the dense one.
  Index kept_ = 0;
  /// N x K, or in the compact form one column.
  Matrix<float, Space> probabilities_;
  VectorIn<Space, std::int32_t> likeliest_;
};

inline constexpr Index ids_per_batch = 1024;

/// Calls `visit(ids)` for the ids of `rows`, in batches.
template <class E>
void in_batches(const E& executor, Shard rows,
                const std::function<void(VectorView<const Index, SpaceOf<E>>)>& visit) {
  const auto memory = executor.template scratch<Index>(ids_per_batch);
  for (Index done = 0; done < rows.count; done += ids_per_batch) {
    const auto ids = memory.vector().slice(0, std::min(ids_per_batch, rows.count - done));
    executor.for_each(ids.size(), [=] CANDOR_KERNEL(Index i) { ids[i] = rows.first + done + i; });
    visit(input_vector(ids));
  }
}

}  // namespace candor::detail
