#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/label/detail/pls_sets.hpp"
#include "candor/label/detail/probability_table.hpp"

namespace candor::detail {

/// What a `PlsPrior` has learned since the last merge. Its counts of updates and its class totals
/// add up over the copies, where the rest is overwritten.
class PlsChanges {
 public:
  ChangeLog updated;
  ChangeLog observed;

  template <class Labels>
  void start(const Labels& given, const std::vector<double>& totals) {
    if (updated.kept()) return;
    updated.start(given);
    observed.start(given);
    if (observed.ids().empty()) count_from(totals);
  }

  void count_from(const std::vector<double>& totals) { merged_totals_ = totals; }

  void save(CheckpointWriter& out) const {
    updated.save(out);
    observed.save(out, "unmerged/observed");
    if (!observed.ids().empty()) out.write("unmerged/from_totals", merged_totals_);
  }

  /// `totals` are loaded before this.
  void load(CheckpointReader& in, Index samples, const std::vector<double>& totals) {
    const bool unmerged = in.has("unmerged/observed");
    updated.load(in, samples);
    observed.load(in, samples, "unmerged/observed");
    if (unmerged) {
      in.assign(merged_totals_,
                read_shaped<std::vector<double>>(in, "unmerged/from_totals",
                                                 {std::ssize(totals), 1}, within(non_negative)));
    } else {
      in.then([this, &totals] { count_from(totals); });
    }
  }

  void write(CheckpointWriter& out, const ProbabilityTable& memory,
             const std::vector<PlsSample>& seen, std::vector<double> totals) const {
    memory.write_rows(out, updated.ids());
    out.write("observed", observed.ids());
    if (observed.ids().empty()) return;
    const std::vector<PlsSample> samples = entries_at(seen, observed.ids());
    out.write("losses", each_of(samples, &PlsSample::loss));
    out.write("contradicted", each_of(samples, &PlsSample::contradicted));
    std::ranges::transform(totals, merged_totals_, totals.begin(), std::minus{});
    out.write("totals", totals);
  }

  /// Of one copy, which has updated `ids`.
  void read(CheckpointReader& in, const std::vector<Index>& ids, ProbabilityTable& memory,
            VectorView<PlsSample> seen) {
    memory.read_rows(in, ids);
    in.then([ids, seen] {
      for (const Index id : ids) ++seen[id].updates;
    });
    const std::vector<Index> others = read_ids(in, "observed", seen.size());
    if (others.empty()) return;
    const Shape shape{std::ssize(others), 1};
    in.then([others, seen, losses = read_shaped<std::vector<float>>(in, "losses", shape),
             contradicted = read_shaped<std::vector<std::uint8_t>>(in, "contradicted", shape)] {
      for (std::size_t n = 0; n < others.size(); ++n) {
        seen[others[n]].loss = losses[n];
        seen[others[n]].contradicted = contradicted[n] != 0;
      }
    });
    in.then([this, totals = read_shaped<std::vector<double>>(
                       in, "totals", {std::ssize(merged_totals_), 1}, within(non_negative))] {
      std::ranges::transform(merged_totals_, totals, merged_totals_.begin(), std::plus{});
    });
  }

  /// After all copies, of which this one has then been counted twice.
  void settle(VectorView<PlsSample> seen, std::vector<double>& totals) {
    for (const Index id : updated.ids()) --seen[id].updates;
    totals = merged_totals_;
    updated.clear();
    observed.clear();
  }

 private:
  std::vector<double> merged_totals_;
};

}  // namespace candor::detail
