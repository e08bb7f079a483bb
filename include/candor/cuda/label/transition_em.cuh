#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "candor/cuda/label/plain_labels.cuh"
#include "candor/cuda/label/probability_table.cuh"
#include "candor/label/transition_em.hpp"

namespace candor {

template <>
class OnDevice<TransitionEm> {
 public:
  using Space = Device;
  static constexpr Field gives = TransitionEm::gives;

  OnDevice(const Cuda& executor, TransitionEm host)
      : host_{std::move(host)},
        given_{executor, host_.given_},
        probabilities_{executor, host_.probabilities_},
        by_label_{classes(), classes()} {
    const unsigned updated = host_.updated_ ? 1 : 0;
    detail::upload(executor, updated_.data(), &updated);
    upload_estimate(executor);
  }

  [[nodiscard]] Index samples() const { return host_.samples(); }
  [[nodiscard]] Index classes() const { return host_.classes(); }
  [[nodiscard]] const Matrix<double>& transition() const { return host_.transition(); }

  template <class E>
  [[nodiscard]] TransitionEm on_host(const E& executor) const {
    TransitionEm host = host_;
    host.changed_ = {};
    probabilities_.copy_to(executor, host.probabilities_);
    host.updated_ = detail::downloaded(executor, updated_.data()) != 0;
    return host;
  }

  /// The device sums the posteriors, and the host divides those K x K sums.
  template <class E>
  void begin_epoch(const E& executor, Progress progress) {
    const bool updated = detail::downloaded(executor, updated_.data()) != 0;
    const bool estimating = progress.epoch >= host_.options().warm_up_epochs && updated;
    host_.estimate(estimating ? detail::TransitionCounts{sum_by_label(executor)}
                              : detail::TransitionCounts{classes()},
                   estimating);
    upload_estimate(executor);
  }

  template <class E>
  Supervision<Labels<Index, Device>, Targets<float, Device>> read(
      const E& executor, detail::DeviceIds ids, SupervisionBuffer<float, Device>& buffer) const {
    const auto labels = given_.read(executor, ids, buffer).labels;
    const auto targets = buffer.targets(ids.size(), classes());
    // A captured graph must serve the warm-up and the epochs after it.
    read_estimates(executor, ids, labels, targets, true);
    const bool* estimating = estimating_.data();
    detail::each_cell(executor.context(), detail::shape_of(targets),
                      [=] __device__(Index i, Index j) {
                        if (!*estimating) targets(i, j) = j == labels[i] ? 1.0F : 0.0F;
                      });
    return {{labels}, {targets}};
  }

  template <class E>
  void update(const E& executor, detail::DeviceIds batch,
              detail::DeviceLogProbabilities log_probabilities) {
    const detail::BatchIds ids{executor, "update", batch, samples()};
    detail::check_shape("update", "log_probabilities", log_probabilities, {ids.size(), classes()});
    const auto revised = detail::scratch_for<float>(executor, ids.size(), classes());
    executor.for_each_row(
        log_probabilities,
        detail::SharpenKernel{detail::local(log_probabilities), host_.options().temperature,
                              detail::local(revised.matrix())});
    unsigned* updated = updated_.data();
    probabilities_.write(executor, ids, revised.matrix(),
                         [=] __device__(Index /*id*/) { atomicExch(updated, 1U); });
  }

  // The member below is for the library's own use. nvcc allows no kernel in a private one.

  /// In the order of their labels, a batch of samples has few labels, and a thread can add up one
  /// entry without atomics, in the order that the CPU has.
  template <class E>
  [[nodiscard]] Matrix<double> sum_by_label(const E& executor) const {
    const VectorView<const std::int32_t> label_of = host_.given_.labels();
    std::vector<Index> order(static_cast<std::size_t>(samples()));
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](Index a, Index b) {
      return std::pair{label_of[a], a} < std::pair{label_of[b], b};
    });
    const DeviceVector<Index> all_ids = to_device(executor, order);
    DeviceMatrix<double> sums{classes(), classes()};
    executor.context().clear(sums.data(), classes() * classes());
    SupervisionBuffer<float, Device> buffer;
    constexpr Index batch = 4096;
    for (Index first = 0; first < samples(); first += batch) {
      const detail::DeviceIds ids = all_ids.view().slice(first, std::min(batch, samples() - first));
      const auto labels = given_.read(executor, ids, buffer).labels;
      const auto rows = buffer.targets(ids.size(), classes());
      read_estimates(executor, ids, labels, rows, host_.estimating_);
      const Index lowest = label_of[VectorView{order}[first]];
      const Index highest = label_of[VectorView{order}[first + ids.size() - 1]];
      const auto part = sums.view().slice(lowest, highest + 1 - lowest);
      detail::each_cell(
          executor.context(), detail::shape_of(part), [=] __device__(Index k, Index j) {
            const auto start = [&](Index label) {
              return detail::partition_point(labels.size(),
                                             [&](Index n) { return labels[n] < label; });
            };
            double sum = part(k, j);
            for (Index i = start(lowest + k), end = start(lowest + k + 1); i < end; ++i) {
              sum += static_cast<double>(rows(i, j));
            }
            part(k, j) = sum;
          });
    }
    return to_host(executor, sums);
  }

 private:
  void upload_estimate(const Cuda& executor) {
    detail::upload(executor, by_label_.data(), host_.by_label_.data(), classes() * classes());
    detail::upload(executor, estimating_.data(), &host_.estimating_);
  }

  template <class E>
  void read_estimates(const E& executor, detail::DeviceIds ids, detail::DeviceIds labels,
                      MatrixView<float, Device> rows, bool as_posteriors) const {
    using detail::local;
    probabilities_.read(executor, {executor, "read", ids, samples()}, rows);
    if (!as_posteriors) return;
    executor.for_each_row(detail::input_matrix(rows),
                          detail::TransitionPosteriorKernel<float, float, float>{
                              local(rows), local(by_label_.view()), labels.data(), local(rows)});
  }

  /// Without its table.
  TransitionEm host_;
  OnDevice<FixedLabels> given_;
  OnDevice<detail::ProbabilityTable> probabilities_;
  DeviceMatrix<float> by_label_;
  DeviceVector<unsigned> updated_{1};
  DeviceVector<bool> estimating_{1};
};

}  // namespace candor
