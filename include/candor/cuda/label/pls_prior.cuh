#pragma once

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "candor/cuda/label/loss_mixture.cuh"
#include "candor/cuda/label/plain_labels.cuh"
#include "candor/cuda/label/probability_table.cuh"
#include "candor/label/pls_prior.hpp"

namespace candor {

template <>
class OnDevice<PlsPrior> {
 public:
  using Space = Device;
  static constexpr Field gives = PlsPrior::gives;

  OnDevice(const Cuda& executor, PlsPrior host)
      : host_{std::move(host)},
        given_{executor, host_.given_},
        memory_{executor, host_.memory_},
        seen_{to_device(executor, host_.seen_)},
        totals_{classes()},
        next_totals_{classes()},
        chance_wrong_{samples()} {
    const std::vector<double>& chances = host_.mixture_.chance_wrong;
    detail::upload(executor, chance_wrong_.data(), chances.data(), std::ssize(chances));
    upload_epoch(executor);
  }

  [[nodiscard]] Index samples() const { return host_.samples(); }
  [[nodiscard]] Index classes() const { return host_.classes(); }

  template <class E>
  [[nodiscard]] PlsPrior on_host(const E& executor) const {
    PlsPrior host = host_;
    host.changes_ = {};
    memory_.copy_to(executor, host.memory_);
    host.seen_ = to_host(executor, seen_);
    host.next_totals_ = to_host(executor, next_totals_);
    if (host.has_mixture()) {
      LossMixture& mixture = host.mixture_;
      mixture.chance_wrong = to_host(executor, chance_wrong_);
      mixture.lost_classes =
          detail::lost_classes(mixture.chance_wrong, host.given_.labels(), classes());
    }
    return host;
  }

  template <class E, class Features>
  void observe(const E& executor, detail::DeviceIds batch, const Features& /*features*/,
               detail::DeviceLogProbabilities log_probabilities) {
    const detail::BatchIds ids{executor, "observe", batch, samples()};
    detail::check_shape("observe", "log_probabilities", log_probabilities, {ids.size(), classes()});
    const auto log_p = detail::local(log_probabilities);
    const auto sums = detail::scratch_for<float>(executor, classes());
    executor.sum_columns(log_probabilities, detail::ClassTotalKernel{log_p}, sums.vector());
    const float* of_batch = sums.data();
    double* totals = next_totals_.data();
    executor.for_each(classes(),
                      [=] __device__(Index j) { totals[j] += static_cast<double>(of_batch[j]); });

    const auto top_classes = detail::scratch_for<float>(executor, ids.size());
    const auto chosen = detail::scratch_for<Index>(executor, ids.size());
    executor.for_each_row(log_probabilities,
                          detail::TopClassKernel{log_p, detail::local(top_classes.vector())});
    const float* top = top_classes.data();
    Index* samples = chosen.data();
    memory_.last_rows().find(
        executor, ids, [=] __device__(Index i, Index /*id*/) { return top[i] >= 0; }, samples);
    const auto labels = given_.labels();
    detail::PlsSample* seen = seen_.data();
    executor.for_each(ids.size(), [=] __device__(Index i) {
      if (samples[i] < 0) return;
      seen[samples[i]].observe(log_p(i, labels[samples[i]]), log_p(i, static_cast<Index>(top[i])));
    });
  }

  template <class E>
  void begin_epoch(const E& executor, Progress progress) {
    std::vector<double> next_totals = to_host(executor, next_totals_);
    host_.mixture_ = {{},
                      progress.epoch < host_.options().warm_up_epochs ? std::vector<MixtureFit>{}
                                                                      : fit_mixture(executor),
                      {}};
    host_.next_totals_ = std::move(next_totals);
    host_.move_to(progress);
    upload_epoch(executor);
  }

  /// The row of a bad id gets the label -1 and every class.
  template <class E>
  Supervision<Labels<Index, Device>, Targets<float, Device>, Candidates<std::uint8_t, Device>,
              Prior<float, Device>, ClassTotals<double, Device>>
  read(const E& executor, detail::DeviceIds batch, SupervisionBuffer<float, Device>& buffer) const {
    const detail::BatchIds ids{executor, "read", batch, samples()};
    const auto labels = given_.read(executor, batch, buffer).labels;
    const auto prior = buffer.prior(ids.size(), classes());
    const auto mask = buffer.candidates(ids.size(), classes());
    // A row's number is first the total of its covering weights, and then its members' share.
    const auto scratch = detail::scratch_for<float>(executor, ids.size());
    const auto numbers = detail::local(scratch.vector());
    if (host_.options().coverage) {
      memory_.read(executor, ids, prior);
      executor.for_each_row(detail::input_matrix(prior),
                            detail::CoverWeightKernel{detail::local(prior),
                                                      1 / host_.options().temperature, numbers});
    }
    const detail::PlsSets* sets = sets_.data();
    const detail::PlsSample* seen = seen_.data();
    executor.for_each(ids.size(), [=] __device__(Index i) {
      const Index id = ids[i];
      numbers[i] = id < 0 ? 0
                          : sets->draw(id, labels[i], seen[id].updates, detail::local(prior.row(i)),
                                       &numbers[i], &mask(i, 0));
    });
    const auto totals = buffer.class_totals(classes());
    const double* current_totals = totals_.data();
    detail::each_cell(executor.context(), detail::shape_of(prior),
                      [=] __device__(Index i, Index j) {
                        if (labels[i] < 0) mask(i, j) = 1;
                        prior(i, j) = numbers[i] * static_cast<float>(mask(i, j));
                      });
    executor.for_each(classes(), [=] __device__(Index j) { totals[j] = current_totals[j]; });
    return {{labels}, {prior}, {mask}, {prior}, {totals}};
  }

  template <class E>
  void update(const E& executor, detail::DeviceIds batch,
              detail::DeviceLogProbabilities log_probabilities) {
    const detail::BatchIds ids{executor, "update", batch, samples()};
    detail::check_shape("update", "log_probabilities", log_probabilities, {ids.size(), classes()});
    const auto revised = detail::scratch_for<float>(executor, ids.size(), classes());
    memory_.read(executor, ids, revised.matrix());
    executor.for_each_row(
        log_probabilities,
        detail::PlsMemoryKernel{detail::local(log_probabilities), host_.options().momentum,
                                detail::local(revised.matrix())});
    detail::PlsSample* seen = seen_.data();
    memory_.write(executor, ids, revised.matrix(),
                  [=] __device__(Index id) { atomicAdd(&seen[id].updates, 1U); });
  }

  // The member below is for the library's own use. nvcc allows no kernel in a private one.

  template <class E>
  std::vector<MixtureFit> fit_mixture(const E& executor) {
    const auto scratch = detail::scratch_for<float>(executor, samples());
    const auto losses = detail::local(scratch.vector());
    const detail::PlsSample* seen = seen_.data();
    const detail::Check observed = executor.context().check(detail::own_rule(refuse_unobserved));
    executor.for_each(samples(), [=] __device__(Index i) {
      losses[i] = seen[i].loss;
      if (std::isnan(losses[i])) observed.report(0, i);
    });
    executor.synchronize();
    const LossMixtureOptions& options = host_.options().mixture;
    const auto fits = detail::scratch_for<MixtureFit>(executor, options.per_class ? classes() : 1);
    detail::fit_mixture_on_device(executor, losses, given_.labels().data(), options,
                                  detail::local(fits.vector()), chance_wrong_.data());
    return to_host(executor, fits.vector());
  }

 private:
  static void refuse_unobserved(const detail::Fault& fault) {
    PlsPrior::fail_unobserved(fault.row);
  }

  void upload_epoch(const Cuda& executor) {
    const detail::PlsSets sets = host_.sets_with(chance_wrong_.data());
    detail::upload(executor, sets_.data(), &sets);
    detail::upload(executor, totals_.data(), host_.totals_.data(), classes());
    detail::upload(executor, next_totals_.data(), host_.next_totals_.data(), classes());
  }

  /// It has the options, the epoch, the totals in force and the mixture's fits.
  PlsPrior host_;
  OnDevice<FixedLabels> given_;
  OnDevice<detail::ProbabilityTable> memory_;
  DeviceVector<detail::PlsSample> seen_;
  DeviceVector<double> totals_;
  DeviceVector<double> next_totals_;
  DeviceVector<double> chance_wrong_;
  DeviceVector<detail::PlsSets> sets_{1};
};

}  // namespace candor
