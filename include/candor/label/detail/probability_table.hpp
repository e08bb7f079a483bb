#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/matrix.hpp"
#include "candor/core/ranks.hpp"
#include "candor/core/scratch.hpp"
#include "candor/core/value_checks.hpp"

namespace candor::detail {

/// Calls `visit(ids)` for the ids of `rows`, in batches.
template <class Visit>
void in_batches(Shard rows, Visit visit) {
  constexpr Index batch = 1024;
  std::vector<Index> ids;
  for (Index done = 0; done < rows.count; done += batch) {
    ids.resize(static_cast<std::size_t>(std::min(batch, rows.count - done)));
    std::iota(ids.begin(), ids.end(), rows.first + done);
    visit(input_vector(ids));
  }
}

/// An entry of a compact table.
struct LikelyClass {
  float probability;
  std::int32_t label;
};

/// The probability of each class that has no entry.
constexpr float even_rest(VectorView<const LikelyClass> entries, Index classes) {
  float rest = 1;
  for (Index n = 0; n < entries.size(); ++n) rest -= entries[n].probability;
  return std::max(rest, 0.0F) / static_cast<float>(classes - entries.size());
}

/// Sets `entries` to the class `pinned`, unless that is -1, and then to the likeliest others of
/// `row`. Of equals, the lower class stays.
constexpr void choose_likeliest(const float* row, Index classes, std::int32_t pinned,
                                LikelyClass* entries, Index kept) {
  for (Index n = 0; n < kept; ++n) entries[n] = {-1, 0};
  const Index first = pinned < 0 ? 0 : 1;
  if (pinned >= 0) entries[0] = {row[pinned], pinned};
  float least = -1;
  for (std::int32_t j = 0; j < classes; ++j) {
    if (!(row[j] > least) || j == pinned) continue;
    Index place = kept - 1;
    for (; place > first && entries[place - 1].probability < row[j]; --place) {
      entries[place] = entries[place - 1];
    }
    entries[place] = {row[j], j};
    least = entries[kept - 1].probability;
  }
}

/// The state of an updater that keeps a distribution over all classes per sample.
///
/// The compact form keeps a sample's likeliest classes, and the others share the rest evenly. It is
/// used if it is asked for and is the smaller one.
class ProbabilityTable {
 public:
  /// At first uniform.
  ProbabilityTable(std::string_view where, Index samples, Index classes,
                   std::optional<Index> kept_classes)
      : ProbabilityTable{where, {samples, classes}, kept_classes, 0} {
    const float even = 1 / static_cast<float>(classes);
    std::fill_n(dense_.data(), dense_.rows() * dense_.columns(), even);
    for (Index i = 0; i < samples; ++i) {
      for (std::int32_t n = 0; n < kept(); ++n) likeliest_(i, n) = {even, n};
    }
  }

  /// At first sure of `labels`, whose entries are always kept: a likelihood may multiply them by
  /// far more than the others.
  ProbabilityTable(std::string_view where, VectorView<const std::int32_t> labels, Index classes,
                   std::optional<Index> kept_classes)
      : ProbabilityTable{where, {labels.size(), classes}, kept_classes, 1} {
    for (Index i = 0; i < samples_; ++i) {
      if (kept() == 0) dense_(i, labels[i]) = 1;
      for (Index n = 0; n < kept(); ++n) {
        likeliest_(i, n) = {n == 0 ? 1.0F : 0.0F,
                            static_cast<std::int32_t>((labels[i] + n) % classes_)};
      }
    }
  }

  /// In the dense form.
  explicit ProbabilityTable(Matrix<float> start)
      : samples_{start.rows()}, classes_{start.columns()}, pinned_{0}, dense_{std::move(start)} {}

  /// Empty in the compact form.
  [[nodiscard]] const Matrix<float>& dense() const { return dense_; }

  void check_batch(std::string_view where, VectorView<const Index> ids,
                   MatrixView<const float> log_probabilities) const {
    check_indices(where, "ids", ids, samples_);
    check_shape(where, "log_probabilities", log_probabilities, {ids.size(), classes_});
  }

  /// Writes a sample's distribution to as many adjacent numbers as there are classes.
  void read(Index sample, float* row) const {
    if (kept() == 0) {
      std::copy_n(&dense_(sample, 0), classes_, row);
      return;
    }
    std::fill_n(row, classes_, even_rest(likeliest_.row(sample), classes_));
    for (Index n = 0; n < kept(); ++n) {
      row[likeliest_(sample, n).label] = likeliest_(sample, n).probability;
    }
  }

  template <class E>
  void read(const E& executor, VectorView<const Index> ids, MatrixView<float> rows) const {
    executor.for_each(
        ids.size(), [&](Index i) { read(ids[i], &rows(i, 0)); }, divide_up(classes_, 4));
  }

  /// Replaces the rows `ids` by what `rule(revised)` writes, and tells `changed` of each. A row
  /// that comes out as NaN changes nothing, and of the others with one id the last counts.
  template <class E, class Rule, class Changed>
  void revise(const E& executor, VectorView<const Index> ids,
              MatrixView<const float> log_probabilities, Rule rule, Changed changed) {
    check_batch("update", ids, log_probabilities);
    const Scratch<float> revised{ids.size(), classes_};
    const Scratch<LikelyClass> chosen{ids.size(), kept()};
    rule(revised.matrix());
    const auto choose = [&](Index i) {
      choose_likeliest(&revised.matrix()(i, 0), classes_,
                       pinned_ > 0 ? likeliest_(ids[i], 0).label : -1, &chosen.matrix()(i, 0),
                       kept());
    };
    if (kept() > 0) executor.for_each(ids.size(), choose, classes_);
    for (Index i = 0; i < ids.size(); ++i) {
      const float* row = &revised.matrix()(i, 0);
      if (std::isnan(*row)) continue;
      if (kept() == 0) {
        std::copy_n(row, classes_, &dense_(ids[i], 0));
      } else {
        std::copy_n(&chosen.matrix()(i, 0), kept(), &likeliest_(ids[i], 0));
      }
      changed(ids[i]);
    }
  }

  template <Executor E>
  void save(const E& /*executor*/, CheckpointWriter& out) const {
    out.write("entries_per_sample", kept());
    if (kept() == 0) {
      out.write("probabilities", dense_);
    } else {
      write_entries(out, likeliest_);
    }
  }

  template <Executor E>
  void load(const E& /*executor*/, CheckpointReader& in) {
    expect_form(in);
    if (kept() == 0) {
      in.restore("probabilities", dense_, within(non_negative));
    } else {
      restore_entries(in, likeliest_);
    }
  }

  void write_rows(CheckpointWriter& out, const std::vector<Index>& ids) const {
    out.write("entries_per_sample", kept());
    if (kept() == 0) {
      out.write("probabilities", rows_at(dense_, ids));
    } else {
      write_entries(out, rows_at(likeliest_, ids));
    }
  }

  void read_rows(CheckpointReader& in, const std::vector<Index>& ids) {
    expect_form(in);
    if (kept() == 0) {
      restore_rows(in, "probabilities", dense_.view(), ids, within(non_negative));
      return;
    }
    const auto rows = std::make_shared<Matrix<LikelyClass>>(std::ssize(ids), kept());
    restore_entries(in, *rows);
    in.then([this, ids, rows] {
      for (Index i = 0; i < rows->rows(); ++i)
        std::copy_n(&(*rows)(i, 0), kept(), &likeliest_(VectorView{ids}[i], 0));
    });
  }

 private:
  template <class>
  friend class candor::OnDevice;

  ProbabilityTable(std::string_view where, Shape shape, std::optional<Index> kept_classes,
                   Index pinned)
      : samples_{shape.rows}, classes_{shape.columns}, pinned_{pinned} {
    if (kept_classes &&
        checked(where, "kept_classes", *kept_classes, positive) < divide_up(classes_, 2) - pinned) {
      likeliest_.resize(samples_, pinned + *kept_classes);
    } else {
      dense_ = Matrix<float>(samples_, classes_);
    }
  }

  void expect_form(CheckpointReader& in) const {
    if (in.read<Index>("entries_per_sample") != kept()) {
      in.refuse("entries_per_sample", "comes from another kept_classes");
    }
  }

  static void write_entries(CheckpointWriter& out, const Matrix<LikelyClass>& rows) {
    const VectorView entries{rows.data(), rows.rows() * rows.columns()};
    out.write("probabilities", each_of(entries, &LikelyClass::probability));
    out.write("likeliest", each_of(entries, &LikelyClass::label));
  }

  void restore_entries(CheckpointReader& in, Matrix<LikelyClass>& rows) const {
    const VectorView entries{rows.data(), rows.rows() * rows.columns()};
    restore_each(in, "probabilities", entries, &LikelyClass::probability, within(non_negative));
    restore_each(in, "likeliest", entries, &LikelyClass::label, among(0, classes_));
  }

  /// 0 in the dense form.
  [[nodiscard]] Index kept() const { return likeliest_.columns(); }

  Index samples_;
  Index classes_;
  /// 1 if the first of a sample's entries is always its label's, and else 0.
  Index pinned_;
  Matrix<float> dense_;
  Matrix<LikelyClass> likeliest_;
};

}  // namespace candor::detail
