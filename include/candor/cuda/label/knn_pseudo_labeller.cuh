#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "candor/cuda/label/selection.cuh"
#include "candor/cuda/neighbours/exact_search.cuh"
#include "candor/label/knn_pseudo_labeller.hpp"

namespace candor {

template <class Search>
class OnDevice<KnnPseudoLabeller<Search>> {
  using Original = KnnPseudoLabeller<Search>;
  static_assert(FeatureIndex<Search, Cuda>,
                "candor: on a device the index must be an ExactIndex, an AutoIndex, or your own "
                "FeatureIndex for Cuda");

 public:
  using Space = Device;
  static constexpr Field gives = Original::gives;

  OnDevice(const Cuda& executor, Original host)
      : host_{std::move(host)},
        sets_{executor, host_.sets_},
        crowd_shares_{to_device(executor, crowd_shares())},
        features_{take_features(executor, host_)},
        predicted_{to_device(executor, host_.predicted_)},
        confidence_{to_device(executor, host_.confidence_)},
        last_rows_{executor, samples()},
        graph_{to_device(executor, std::exchange(host_.graph_, {}))},
        labels_{samples()},
        ids_{samples()} {
    const auto current = std::exchange(host_.epoch_, {});
    if (!current) return;
    const auto& old = *current;
    detail::upload(executor, labels_.data(), old.labels.labels.data(), samples());
    detail::upload(executor, ids_.data(), old.ids.data(), samples());
    start(executor, {to_device(executor, detail::packed(old.labels.posterior)), old.labels.quotas,
                     old.labels.selected, old.augmented, old.search});
  }

  [[nodiscard]] Index samples() const { return host_.samples(); }
  [[nodiscard]] Index classes() const { return host_.classes(); }

  /// They stay at one address from epoch to epoch.
  [[nodiscard]] detail::DeviceIds training_ids() const {
    if (!epoch_) Original::fail_too_early("training_ids");
    return ids_;
  }

  [[nodiscard]] Original on_host(const Cuda& executor) const {
    Original host = host_;
    host.changed_ = {};
    host.features_ = to_host(executor, features_);
    host.predicted_ = to_host(executor, predicted_);
    host.confidence_ = to_host(executor, confidence_);
    host.graph_ = to_host(executor, graph_);
    if (!epoch_) return host;
    PseudoLabels labels{{to_host(executor, labels_), epoch_->quotas, epoch_->selected},
                        detail::unpacked(to_host(executor, epoch_->posterior), classes())};
    host.epoch_ = {std::move(labels), to_host(executor, ids_), epoch_->augmented, epoch_->search};
    return host;
  }

  template <class T>
  void observe(const Cuda& executor, detail::DeviceIds batch, MatrixView<const T, Device> features,
               detail::DeviceLogProbabilities log_probabilities) {
    const detail::BatchIds ids{executor, "observe", batch, samples()};
    detail::check_shape("observe", "log_probabilities", log_probabilities, {ids.size(), classes()});
    if (batch.empty()) return;
    const Index dimensions =
        Original::template checked_dimensions<Cuda>(features, ids.size(), features_);
    if (features_.rows() == 0) {
      features_.resize(samples(), dimensions);
      executor.context().clear(features_.data(), samples() * dimensions);
    }
    const auto top_classes = executor.scratch<float>(ids.size());
    const auto chosen = executor.scratch<Index>(ids.size());
    const auto log_p = detail::local(log_probabilities);
    executor.for_each_row(log_probabilities,
                          detail::TopClassKernel{log_p, detail::local(top_classes.vector())});
    float* top = top_classes.data();
    detail::each_cell(executor.context(), detail::shape_of(features),
                      [=] __device__(Index i, Index j) {
                        if (!std::isfinite(static_cast<float>(features(i, j))))
                          atomicExch(top + i, -1.0F);
                      });
    Index* samples = chosen.data();
    last_rows_.find(
        executor, ids, [=] __device__(Index i, Index /*id*/) { return top[i] >= 0; }, samples);
    const auto kept = features_.view();
    std::int32_t* predicted = predicted_.data();
    float* confidence = confidence_.data();
    detail::each_cell(
        executor.context(), detail::shape_of(features), [=] __device__(Index i, Index j) {
          if (samples[i] < 0) return;
          kept(samples[i], j) = static_cast<float>(features(i, j));
          if (j > 0) return;
          predicted[samples[i]] = static_cast<std::int32_t>(top[i]);
          confidence[samples[i]] = detail::confidence_of(log_p(i, static_cast<Index>(top[i])));
        });
  }

  void begin_epoch(const Cuda& executor, Progress progress) {
    const auto extra = executor.scratch<std::int32_t>(samples());
    const Index augmented = augment(executor, host_.threshold_at(progress), extra.data());
    const detail::AugmentedSets sets{sets_.view(), extra.data()};
    const auto search = host_.build_graph(executor, std::as_const(features_).view(), graph_);
    const VoteOptions voting = host_.steps().voting;
    const SelectionOptions selection = host_.steps().selection;
    const detail::Shape shape{samples(), classes()};
    DeviceMatrix<detail::Vote> votes =
        host_.votes_
            ? detail::vote_on_device(executor, graph_, shape,
                                     detail::CrowdBallots{sets.sets, crowd_shares_.data()}, voting)
            : detail::vote_on_device(executor, graph_, shape, sets, voting);
    const detail::PosteriorView posterior{detail::local(votes.view())};
    std::vector<Index> quotas =
        detail::quotas_on_device(executor, posterior, sets, classes(), selection);
    detail::select_on_device(executor, posterior, sets, host_.sets_.offset(samples()), quotas,
                             labels_.data());
    const Index selected =
        detail::sample_on_device(executor, labels_.data(), {host_.options().seed, progress.epoch},
                                 detail::local(ids_.view()));
    start(executor, {std::move(votes), std::move(quotas), selected, augmented, search});
  }

  /// The row of a bad id gets the weight 0.
  Supervision<Targets<float, Device>, Candidates<std::uint8_t, Device>, Weights<float, Device>>
  read(const Cuda& executor, detail::DeviceIds batch,
       SupervisionBuffer<float, Device>& buffer) const {
    if (!epoch_) Original::fail_too_early("read");
    const detail::BatchIds ids{executor, "read", batch, samples()};
    const auto targets = buffer.targets(ids.size(), classes());
    const auto mask = buffer.candidates(ids.size(), classes());
    const auto weights = buffer.weights(ids.size());
    const detail::SetsView sets = sets_.view();
    const Index* labels = labels_.data();
    const Index* selected_rows = selected_.data();
    detail::each_cell(executor.context(), detail::shape_of(mask), [=] __device__(Index i, Index j) {
      const Index id = ids[i];
      const bool selected = id >= 0 && labels[id] != Selection::unselected;
      const bool held = id >= 0 && (selected ? labels[id] == j : sets.find(id, j) >= 0);
      mask(i, j) = held ? 1 : 0;
      targets(i, j) = held ? 1 / static_cast<float>(selected ? 1 : sets[id].size()) : 0;
      if (j == 0) weights[i] = selected || (id >= 0 && *selected_rows == 0) ? 1.0F : 0.0F;
    });
    return {{targets}, {mask}, {weights}};
  }

  // The member below is for the library's own use. nvcc allows no kernel in a private one.

  /// Writes the class that each set gains, and returns how many gain one.
  Index augment(const Cuda& executor, double threshold, std::int32_t* extra) const {
    const detail::Check observed = executor.context().check(detail::own_rule(refuse_unobserved));
    const detail::SetsView sets = sets_.view();
    const std::int32_t* predicted = predicted_.data();
    const float* confidence = confidence_.data();
    const auto gains = [=] __device__(Index i) {
      if (predicted[i] < 0) observed.report(0, i);
      const bool joins =
          static_cast<double>(confidence[i]) > threshold && sets.find(i, predicted[i]) < 0;
      extra[i] = joins ? predicted[i] : detail::no_class;
      return Index{joins ? 1 : 0};
    };
    const auto count = executor.scratch<Index>(1);
    detail::reduce_indices(executor.context(), samples(), Index{0}, gains, detail::Add{},
                           detail::WriteTo<Index>{count.data()});
    return detail::downloaded(executor, count.data());
  }

 private:
  struct Epoch {
    DeviceMatrix<detail::Vote> posterior;
    std::vector<Index> quotas;
    Index selected;
    Index augmented;
    std::optional<SearchReport> search;
  };

  static void refuse_unobserved(const detail::Fault& fault) {
    Original::fail_unobserved(fault.row);
  }

  static DeviceMatrix<float> take_features(const Cuda& executor, Original& host) {
    // A rank's shard of them is refused.
    static_cast<void>(host.checked_shard(executor));
    return to_device(executor, std::exchange(host.features_, {}));
  }

  [[nodiscard]] std::vector<double> crowd_shares() const {
    std::vector<double> shares;
    for (Index i = 0; host_.votes_ && i < samples(); ++i) {
      const auto counts = (*host_.votes_)[i];
      const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
      for (const double count : counts) shares.push_back(detail::crowd_share(count, total));
    }
    return shares;
  }

  void start(const Cuda& executor, Epoch epoch) {
    detail::upload(executor, selected_.data(), &epoch.selected);
    epoch_ = std::move(epoch);
  }

  /// It has the options, the index and the given sets.
  Original host_;
  detail::DeviceSets sets_;
  DeviceVector<double> crowd_shares_;
  DeviceMatrix<float> features_;
  DeviceVector<std::int32_t> predicted_;
  DeviceVector<float> confidence_;
  detail::LastRows last_rows_;
  DeviceNeighbourGraph graph_;
  DeviceVector<Index> labels_;
  DeviceVector<Index> ids_;
  DeviceVector<Index> selected_{1};
  std::optional<Epoch> epoch_;
};

}  // namespace candor
