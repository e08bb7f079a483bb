#pragma once

#include <cmath>
#include <cstdint>

#include "candor/cuda/label/samples.cuh"
#include "candor/label/fixed_candidates.hpp"
#include "candor/label/proden.hpp"
#include "candor/label/redistribution.hpp"

// The updaters that keep a weight per candidate. The row of a bad id gets every class as a
// candidate, and no target.
namespace candor {

template <class T>
class OnDevice<detail::CandidateWeights<T>> {
 public:
  using Space = Device;
  using Scalar = T;
  static constexpr Field gives = detail::CandidateWeights<T>::gives;

  OnDevice(const Cuda& executor, const detail::CandidateWeights<T>& host)
      : host_sets_{host.candidates()},
        sets_{executor, host_sets_},
        weights_{to_device(executor, host.weights_)} {}

  [[nodiscard]] Index samples() const { return host_sets_.samples(); }
  [[nodiscard]] Index classes() const { return host_sets_.classes(); }

  template <class E>
  Supervision<Targets<T, Device>, Candidates<std::uint8_t, Device>> read(
      const E& executor, detail::DeviceIds batch, SupervisionBuffer<T, Device>& buffer) const {
    const auto targets = buffer.targets(batch.size(), classes());
    const auto mask = buffer.candidates(batch.size(), classes());
    spread(executor, {executor, "read", batch, samples()}, mask, targets);
    return {{targets}, {mask}};
  }

  // The members below are for the library's own use. nvcc allows no kernel in a private one.

  template <class E>
  void spread(const E& executor, detail::BatchIds ids, MatrixView<std::uint8_t, Device> mask,
              MatrixView<T, Device> targets) const {
    const detail::SetsView sets = sets_.view();
    const T* weights = weights_.data();
    detail::each_cell(executor.context(), detail::shape_of(mask), [=] __device__(Index i, Index j) {
      const Index id = ids[i];
      const Index place = id < 0 ? -1 : sets.find(id, j);
      mask(i, j) = id < 0 || place >= 0 ? 1 : 0;
      if (!targets.empty()) targets(i, j) = place < 0 ? T{0} : weights[place];
    });
  }

  template <class Rule>
  void revise(const Cuda& executor, detail::LastRows& last_rows, detail::DeviceIds batch,
              MatrixView<const T, Device> log_probabilities) {
    const detail::BatchIds ids{executor, "update", batch, samples()};
    detail::check_shape("update", "log_probabilities", log_probabilities, {ids.size(), classes()});
    const auto mask = executor.scratch<std::uint8_t>(ids.size(), classes());
    const auto scratch = executor.scratch<T>(ids.size(), classes());
    const auto chosen = executor.scratch<Index>(ids.size());
    const auto revised = scratch.matrix();
    spread(executor, ids, mask.matrix(), {});
    detail::reweight<Rule>(executor, log_probabilities, detail::input_matrix(mask.matrix()),
                           revised);
    last_rows.find(
        executor, ids, [=] __device__(Index i, Index /*id*/) { return !std::isnan(revised(i, 0)); },
        chosen.data());
    const Index* samples = chosen.data();
    const detail::SetsView sets = sets_.view();
    T* weights = weights_.data();
    detail::each_in_warp(executor.context(), ids.size(), [=] __device__(Index i, int lane) {
      if (samples[i] < 0) return;
      const Index end = sets.offsets[samples[i] + 1];
      for (Index n = sets.offsets[samples[i]] + lane; n < end; n += detail::warp_size) {
        weights[n] = revised(i, sets.members[n]);
      }
    });
  }

 protected:
  template <class U>
  [[nodiscard]] U on_host_as(const Cuda& executor) const {
    U host{host_sets_};
    static_cast<detail::CandidateWeights<T>&>(host).weights_ = to_host(executor, weights_);
    return host;
  }

 private:
  CandidateSets host_sets_;
  detail::DeviceSets sets_;
  DeviceVector<T> weights_;
};

template <class T>
class OnDevice<FixedCandidates<T>> : public OnDevice<detail::CandidateWeights<T>> {
 public:
  OnDevice(const Cuda& executor, const FixedCandidates<T>& host)
      : OnDevice<detail::CandidateWeights<T>>{executor, host} {}

  [[nodiscard]] FixedCandidates<T> on_host(const Cuda& executor) const {
    return this->template on_host_as<FixedCandidates<T>>(executor);
  }
};

namespace detail {

/// The updater `U`, which sets its weights by `Rule`.
template <class U, class Rule, class T = typename U::Scalar>
class DeviceReweighting : public OnDevice<CandidateWeights<T>> {
 public:
  DeviceReweighting(const Cuda& executor, const U& host)
      : OnDevice<CandidateWeights<T>>{executor, host}, last_rows_{executor, host.samples()} {}

  [[nodiscard]] U on_host(const Cuda& executor) const {
    return this->template on_host_as<U>(executor);
  }

  void update(const Cuda& executor, DeviceIds ids, MatrixView<const T, Device> log_probabilities) {
    this->template revise<Rule>(executor, last_rows_, ids, log_probabilities);
  }

 private:
  LastRows last_rows_;
};

}  // namespace detail

template <class T>
class OnDevice<Proden<T>> : public detail::DeviceReweighting<Proden<T>, detail::ProdenRule> {
 public:
  using detail::DeviceReweighting<Proden<T>, detail::ProdenRule>::DeviceReweighting;
};

template <class T>
class OnDevice<Redistribution<T>>
    : public detail::DeviceReweighting<Redistribution<T>, detail::RedistributionRule> {
 public:
  using detail::DeviceReweighting<Redistribution<T>, detail::RedistributionRule>::DeviceReweighting;
};

}  // namespace candor
