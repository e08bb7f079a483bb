#pragma once

#include <cmath>

#include "candor/cuda/label/samples.cuh"
#include "candor/label/detail/probability_table.hpp"

namespace candor {

template <>
class OnDevice<detail::ProbabilityTable> {
 public:
  /// Takes the table out of `host`, which `copy_to` fills again.
  OnDevice(const Cuda& executor, detail::ProbabilityTable& host)
      : pinned_{host.pinned_ > 0},
        dense_{to_device(executor, host.dense_)},
        likeliest_{to_device(executor, host.likeliest_)},
        last_rows_{executor, host.samples_} {
    host.dense_ = {};
    host.likeliest_ = {};
  }

  template <class E>
  void copy_to(const E& executor, detail::ProbabilityTable& host) const {
    host.dense_ = to_host(executor, dense_);
    host.likeliest_ = to_host(executor, likeliest_);
  }

  [[nodiscard]] detail::LastRows& last_rows() { return last_rows_; }

  /// The row of a bad id is uniform.
  template <class E>
  void read(const E& executor, detail::BatchIds ids, MatrixView<float, Device> rows) const {
    const auto dense = dense_.view();
    const auto likeliest = detail::local(likeliest_.view());
    detail::each_cell(executor.context(), detail::shape_of(rows), [=] __device__(Index i, Index j) {
      const Index id = ids[i];
      if (id < 0 || likeliest.columns() == 0) {
        rows(i, j) = id < 0 ? 1 / static_cast<float>(rows.columns()) : dense(id, j);
        return;
      }
      float probability = detail::even_rest(likeliest.row(id), rows.columns());
      for (Index n = 0; n < likeliest.columns(); ++n) {
        if (likeliest(id, n).label == j) probability = likeliest(id, n).probability;
      }
      rows(i, j) = probability;
    });
  }

  /// A row of NaN changes nothing, and of the others with one id the last counts. Each of those
  /// calls `changed(id)`, several at a time.
  template <class Changed>
  void write(const Cuda& executor, detail::BatchIds ids, MatrixView<const float, Device> rows,
             Changed changed) {
    const auto chosen = executor.scratch<Index>(ids.size());
    const auto sound = [=] __device__(Index i, Index id) {
      if (std::isnan(rows(i, 0))) return false;
      changed(id);
      return true;
    };
    last_rows_.find(executor, ids, sound, chosen.data());
    const Index* samples = chosen.data();
    const auto dense = dense_.view();
    const auto likeliest = likeliest_.view();
    const bool pinned = pinned_;
    if (likeliest.columns() == 0) {
      detail::each_cell(executor.context(), detail::shape_of(rows),
                        [=] __device__(Index i, Index j) {
                          if (samples[i] >= 0) dense(samples[i], j) = rows(i, j);
                        });
    } else {
      executor.for_each(ids.size(), [=] __device__(Index i) {
        if (samples[i] < 0) return;
        detail::LikelyClass* entries = &likeliest(samples[i], 0);
        detail::choose_likeliest(&rows(i, 0), rows.columns(), pinned ? entries->label : -1, entries,
                                 likeliest.columns());
      });
    }
  }

 private:
  bool pinned_;
  DeviceMatrix<float> dense_;
  DeviceMatrix<detail::LikelyClass> likeliest_;
  detail::LastRows last_rows_;
};

}  // namespace candor
