#pragma once

#include <cstdint>
#include <utility>

#include "candor/cuda/label/samples.cuh"
#include "candor/label/complementary_labels.hpp"
#include "candor/label/fixed_labels.hpp"

// The updaters that give a label and learn nothing. The row of a bad id gets the label -1.
//
// Here and in the other updaters, a member with a kernel is a template so that nvcc compiles that
// kernel only for a file that calls it.
namespace candor {

template <>
class OnDevice<FixedLabels> {
 public:
  using Space = Device;
  static constexpr Field gives = FixedLabels::gives;

  OnDevice(const Cuda& executor, FixedLabels host)
      : host_{std::move(host)}, labels_{to_device(executor, host_.labels())} {}

  [[nodiscard]] Index samples() const { return host_.samples(); }
  [[nodiscard]] Index classes() const { return host_.classes(); }
  [[nodiscard]] VectorView<const std::int32_t, Device> labels() const { return labels_; }
  [[nodiscard]] FixedLabels on_host(const Cuda& /*executor*/) const { return host_; }

  template <class E>
  Supervision<Labels<Index, Device>> read(const E& executor, detail::DeviceIds batch,
                                          SupervisionBuffer<float, Device>& buffer) const {
    const detail::BatchIds ids{executor, "read", batch, samples()};
    const auto all = labels();
    const auto chosen = buffer.labels(ids.size());
    executor.for_each(ids.size(), [=] __device__(Index i) {
      const Index id = ids[i];
      chosen[i] = id < 0 ? -1 : all[id];
    });
    return {{chosen}};
  }

 private:
  FixedLabels host_;
  DeviceVector<std::int32_t> labels_;
};

template <>
class OnDevice<ComplementaryLabels> {
 public:
  using Space = Device;
  static constexpr Field gives = ComplementaryLabels::gives;

  OnDevice(const Cuda& executor, ComplementaryLabels host)
      : host_{std::move(host)}, sets_{executor, host_.sets_} {
    detail::upload(executor, epoch_.data(), &host_.epoch_);
  }

  [[nodiscard]] Index samples() const { return host_.samples(); }
  [[nodiscard]] Index classes() const { return host_.classes(); }
  [[nodiscard]] ComplementaryLabels on_host(const Cuda& /*executor*/) const { return host_; }

  void begin_epoch(const Cuda& executor, Progress progress) {
    detail::upload(executor, epoch_.data(), &progress.epoch);
    host_.begin_epoch(executor, progress);
  }

  template <class E>
  Supervision<Labels<Index, Device>, Weights<float, Device>, Complementary> read(
      const E& executor, detail::DeviceIds batch, SupervisionBuffer<float, Device>& buffer) const {
    const detail::BatchIds ids{executor, "read", batch, samples()};
    const auto labels = buffer.labels(ids.size());
    const auto weights = buffer.weights(ids.size());
    const detail::SetsView sets = sets_.view();
    const Index count = classes();
    const std::uint64_t seed = host_.options_.seed;
    const Index* epoch = epoch_.data();
    executor.for_each(ids.size(), [=] __device__(Index i) {
      const Index id = ids[i];
      labels[i] = id < 0 ? -1 : detail::complementary_label(sets[id], count, seed, id, *epoch);
      weights[i] = labels[i] < 0 ? 0.0F : 1.0F;
    });
    return {{labels}, {weights}, {}};
  }

 private:
  ComplementaryLabels host_;
  detail::DeviceSets sets_;
  DeviceVector<Index> epoch_{1};
};

}  // namespace candor
