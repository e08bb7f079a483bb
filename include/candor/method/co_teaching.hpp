#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

#include "candor/core/search.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/method/supervisor.hpp"

namespace candor {

/// For `keep_small_losses`.
struct SmallLossOptions {
  /// In [0, 1]: the share of the rows to keep.
  double share = 1;
};

namespace detail {

/// `keep_small_losses`, with the share behind a pointer.
template <class E, class Losses, class Kept, class Share>
void drop_large_losses(const E& executor, Losses losses, Kept weights, Share share) {
  constexpr std::uint64_t weightless = ~std::uint64_t{0};
  const auto memory = executor.template scratch<SortItem>(losses.size());
  const auto starts = executor.template scratch<Index>(2);
  const auto items = memory.vector();
  executor.for_each(items.size(), [=] CANDOR_KERNEL(Index i) {
    const auto loss = static_cast<double>(losses[i]);
    items[i] = SortItem::of(
        0, weights[i] > 0 ? rising_key(std::isnan(loss) ? infinity : loss) : weightless, i);
  });
  executor.sort(items, starts.vector());
  executor.for_each(items.size(), [=] CANDOR_KERNEL(Index n) {
    const Index count =
        partition_point(items.size(), [&](Index at) { return items[at].key != weightless; });
    if (n >= std::max<Index>(floor_of_share(*share, count), 1)) weights[items[n].row] = 0;
  });
}

/// The weights of one network's rows, as its peer chooses them.
template <class E, class S, class T, class Share, class Space = SpaceOf<E>>
void weigh_by_peer(const E& executor, S known, EvaluateOptions<T, Space> options,
                   VectorView<T, Space> own_losses, VectorView<T, Space> peer_losses, Share share,
                   VectorView<T, Space> weights) {
  executor.for_each(weights.size(), [=] CANDOR_KERNEL(Index i) {
    weights[i] = static_cast<T>(sample_weight(known, options, i));
  });
  drop_large_losses(executor, peer_losses, weights, share);
  // A row that is not finite stays in, so that it is reported.
  executor.for_each(weights.size(), [=] CANDOR_KERNEL(Index i) {
    if (!std::isfinite(own_losses[i]))
      weights[i] = static_cast<T>(sample_weight(known, options, i));
  });
}

}  // namespace detail

/// Sets the weights of the rows with the largest losses to 0, since their labels are the likeliest
/// to be wrong. `losses` and `weights` have B entries. Of the rows that have a weight above 0,
/// `share` are kept, rounded down but at least one. NaN counts as the largest loss, and a tie keeps
/// the lower row.
/// @code
/// std::vector<float> weights(losses.size(), 1);
/// candor::keep_small_losses(candor::par, losses, weights, {.share = 0.8});
/// @endcode
template <Executor E, VectorLike Losses, VectorLike Output>
void keep_small_losses(const E& executor, const Losses& losses, Output&& weights,
                       SmallLossOptions options) {
  constexpr std::string_view where = "keep_small_losses";
  const auto values = detail::input_vector(losses);
  const VectorView kept(weights);
  detail::check_space<E>(values, kept);
  detail::checked(where, "share", options.share, detail::unit_interval);
  detail::check_size(where, "losses", values, values.size());
  detail::check_size(where, "weights", kept, values.size());
  detail::check_values(where, "weights", detail::input_vector(kept), detail::non_negative);

  detail::drop_large_losses(executor, values, kept, &options.share);
}

/// For `CoTeaching`.
struct CoTeachingOptions {
  /// In [0, 1): the share of wrong labels that you expect. That share of each batch is dropped once
  /// `ramp_epochs` have passed.
  double noise_rate = 0.2;
  /// At least 1: the dropped share rises from 0 over this many epochs.
  Index ramp_epochs = 10;
};

/// Co-teaching, which trains two networks at once on noisy labels. Each learns only from the rows
/// of a batch on which the other has the smallest loss (Han et al. 2018). It wraps any `Supervisor`
/// whose loss has one head, and gives each network its own copy of it.
/// @code
/// candor::Supervisor plain{candor::CrossEntropy{}, candor::FixedLabels{labels, K}};
/// candor::CoTeaching pair{plain, {.noise_rate = 0.4}};
/// pair.begin_epoch(candor::par, {.epoch = epoch, .epochs = epochs});
/// pair.step(candor::par, ids, logits, other_logits, gradient, other_gradient);
/// @endcode
template <class L, class U>
class CoTeaching {
  static_assert(detail::heads_of<L> == 1, "candor: CoTeaching takes a loss on one head");

 public:
  using Member = Supervisor<L, U>;
  using Space = typename Member::Space;

  explicit CoTeaching(Member method, CoTeachingOptions options = {})
      : members_{method, std::move(method)}, options_{options} {
    detail::checked("CoTeaching", "noise_rate", options.noise_rate, {'[', 0, 1, ')'});
    detail::checked("CoTeaching", "ramp_epochs", options.ramp_epochs, detail::positive);
    if (options.noise_rate > 0) members_[0].expect_epochs();
  }

  /// As `Supervisor::set_checks`.
  void set_checks(LoopChecks checks) {
    for (Member& member : members_) member.set_checks(checks);
  }

  [[nodiscard]] const CoTeachingOptions& options() const { return options_; }

  /// The two networks' methods. If they need `observe`, call it on each with its own network's
  /// outputs.
  [[nodiscard]] std::array<Member, 2>& members() { return members_; }
  [[nodiscard]] const std::array<Member, 2>& members() const { return members_; }

  /// The share of a batch that is kept in this epoch.
  [[nodiscard]] double kept_share() const {
    const double done = static_cast<double>(members_[0].progress().epoch) /
                        static_cast<double>(options_.ramp_epochs);
    return 1 - options_.noise_rate * std::min(done, 1.0);
  }

  /// Call this before each epoch. It begins the epoch of both methods, and sets `kept_share()`.
  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    for (Member& member : members_) member.begin_epoch(executor, progress);
    refresh(executor);
  }

  /// One step of both networks on the samples `ids`. The logits and the gradients are B x K, and
  /// each gradient must be apart from the other network's matrices. Returns an array of the two
  /// results. The options serve both networks, so `row_values` and `Reduction::none` throw
  /// `InvalidArgument`.
  /// @code
  /// candor::CoTeaching pair{method};
  /// const auto [first, second] =
  ///     pair.step(candor::par, ids, logits, other_logits, gradient, other_gradient);
  /// @endcode
  template <Executor E, VectorLike Ids, MatrixLike Logits, MatrixLike Gradient>
  auto step(const E& executor, const Ids& ids, const Logits& first_logits,
            const Logits& second_logits, Gradient&& first_gradient, Gradient&& second_gradient,
            const detail::OptionsFor<Logits>& options = {}) {
    using T = ComputeType<detail::Element<Logits>>;
    return executor.deferring_errors([&] {
      if (detail::given(options.row_values) || options.reduction == Reduction::none) {
        detail::fail("CoTeaching",
                     "two networks cannot share one row_values, which Reduction::none needs too");
      }
      const std::array logits{detail::input_matrix(first_logits),
                              detail::input_matrix(second_logits)};
      const std::array gradients{detail::output_matrix(first_gradient),
                                 detail::output_matrix(second_gradient)};
      const std::array known{members_[0].read(executor, ids, buffers_[0]),
                             members_[1].read(executor, ids, buffers_[1])};
      const Index rows = detail::input_vector(ids).size();
      const auto scratch = executor.template scratch<T>(3, rows);
      const std::array losses{scratch.matrix().row(0), scratch.matrix().row(1)};
      const auto weights = scratch.matrix().row(2);

      for (const std::size_t m : {0U, 1U}) {
        detail::check_shape("step", "logits", logits[m], {rows, members_[m].updater().classes()});
        detail::check_output("step", "gradient", gradients[m], logits[m]);
        detail::check_apart("step", "a gradient", gradients[m], "the other gradient",
                            gradients[1 - m]);
        detail::check_apart("step", "a gradient", gradients[m], "the other network's logits",
                            logits[1 - m]);
        auto ranking = options;
        ranking.row_values = losses[m];
        members_[m].evaluate(executor, logits[m], known[m], no_gradient, ranking);
      }
      const auto train = [&](std::size_t m) {
        detail::weigh_by_peer(executor, known[m], options, losses[m], losses[1 - m],
                              share_(kept_share()), weights);
        // The update comes first, since a gradient may overwrite its logits.
        members_[m].update(executor, ids, logits[m]);
        const auto kept = detail::without<Field::weights>(known[m]).with(Weights{weights});
        return members_[m].evaluate(executor, logits[m], kept, gradients[m], options);
      };
      return std::array{train(0), train(1)};
    });
  }

  /// Writes both methods, for `save_checkpoint`.
  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    out.write("policy", "CoTeaching");
    out.save(executor, "first", members_[0]);
    out.save(executor, "second", members_[1]);
  }

  /// Reads what `save` wrote, for `load_checkpoint`.
  template <Executor E>
  void load(const E& executor, CheckpointReader& in) {
    in.expect("policy", "CoTeaching");
    in.load(executor, "first", members_[0]);
    in.load(executor, "second", members_[1]);
    in.then([this, executor] { refresh(executor); });
  }

  /// @cond
  explicit CoTeaching(detail::Unfilled unfilled) : members_{Member{unfilled}, Member{unfilled}} {}

  void refresh(const auto& executor) { share_.write(executor, kept_share()); }
  static auto state(auto& self) {
    return std::tie(self.members_[0], self.members_[1], self.options_);
  }
  /// @endcond

 private:
  std::array<Member, 2> members_;
  std::array<typename Member::Buffer, 2> buffers_;
  CoTeachingOptions options_;
  detail::Resident<Space, double> share_;
};

}  // namespace candor
