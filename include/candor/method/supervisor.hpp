#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "candor/checkpoint.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/optional_members.hpp"
#include "candor/core/schedule.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/loss/evaluate.hpp"
#include "candor/loss/probabilities.hpp"
#include "candor/method/loop_checks.hpp"
#include "candor/method/sparse_step.hpp"

namespace candor {
namespace detail {

/// Makes NaN of each row of `log_probabilities` whose row of `logits` holds NaN or +inf.
template <class Z, class T>
struct PropagateNanKernel {
  static constexpr int arrays = 2;

  MatrixView<const Z> logits;
  MatrixView<T> log_probabilities;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const auto sound = load_logits(row, logits).peak < infinity;
    const auto values = row.load(MatrixView<const T>{log_probabilities}, 0);
    row.write(values, &log_probabilities,
              [&](const auto& j) { return select(sound, values[j], not_a_number); });
  }
};

}  // namespace detail

/// A training method: a `Loss`, and a `LabelUpdater` that keeps the labels by sample id and may
/// revise them from the network's predictions. Functions such as `proden` and `pals` return one.
/// You keep the network, the optimiser and the loop, and call `step` in place of your loss.
///
/// On the host, const members may run on several threads at once.
/// @code
/// candor::Supervisor method{candor::Focal{}, candor::FixedLabels{labels, K}};
/// method.begin_epoch(candor::par, {.epoch = epoch, .epochs = epochs});
/// for (const auto& ids : batches) {
///   method.step(candor::par, ids, net.forward(ids), gradient);
///   net.backward(gradient);
/// }
/// @endcode
template <class L, class U>
class Supervisor {
  static_assert(requires { L::needs; }, "candor: a Supervisor's first part must be a Loss");
  static_assert(
      requires { U::gives; }, "candor: a Supervisor's second part must be a LabelUpdater");

 public:
  /// The type in which the updater computes: float, or double.
  using Scalar = detail::ScalarOf<U>;
  /// Where the updater keeps its state, and so where all arguments must lie.
  using Space = detail::SpaceOf<U>;
  /// The type of the buffer that `read` takes.
  using Buffer = SupervisionBuffer<Scalar, Space>;

  /// It does not compile unless the updater gives every field that the loss needs.
  Supervisor(L loss, U updater) : loss_{std::move(loss)}, updater_{std::move(updater)} {
    detail::require_updater_fields<L::needs, U::gives>();
  }

  /// The label updater, to look at what it has learned.
  [[nodiscard]] const L& loss() const { return *loss_; }  // NOLINT(*-unchecked-optional-access)
  [[nodiscard]] const U& updater() const { return updater_; }
  /// What `begin_epoch` was last given.
  [[nodiscard]] Progress progress() const { return progress_; }

  /// Chooses which mistakes in a training loop throw `InvalidArgument`. By default all do.
  /// @code
  /// method.set_checks({.ids = false});
  /// @endcode
  void set_checks(LoopChecks checks) { watch_.checks = checks; }

  /// @cond
  /// For a composition that itself depends on the epoch.
  void expect_epochs() { expects_epochs_ = true; }
  /// @endcond

  /// Call this before each epoch. It sets the loss's schedules to that epoch, and lets the updater
  /// prepare it. Throws `InvalidArgument` unless `epoch` is in [0, `epochs`).
  /// @code
  /// method.begin_epoch(candor::par, {.epoch = epoch, .epochs = epochs});
  /// @endcode
  template <Executor E>
  void begin_epoch(const E& executor, Progress progress) {
    check_executor<E>();
    L scheduled = executor.together([&] {
      detail::check_progress("begin_epoch", progress);
      watch_.begin_epoch(updater_.samples(), needs_predictions());
      return loss_at(progress);
    });
    executor.together([&] {
      if constexpr (observes) {
        executor.track_changes(*this);
        executor.share_changes(*this);
      }
      if constexpr (requires { updater_.begin_epoch(executor, progress); }) {
        updater_.begin_epoch(executor, progress);
      } else {
        static_assert(!detail::names_begin_epoch<U>,
                      "candor: the updater's `begin_epoch` must take (executor, progress)");
      }
    });
    move_to(executor, progress, std::move(scheduled));
  }

  /// Returns the current `Supervision` of the samples `ids`. It consists of views into `buffer`,
  /// which are valid until that is used again.
  /// @code
  /// candor::SupervisionBuffer buffer;
  /// const auto supervision = method.read(candor::par, ids, buffer);
  /// @endcode
  template <Executor E, VectorLike Ids>
  auto read(const E& executor, const Ids& ids, Buffer& buffer) const {
    return with_ids(executor, "read", ids,
                    [&](auto checked) { return read_checked(executor, "read", checked, buffer); });
  }

  /// Calls `candor::evaluate` with this method's loss, and changes no labels. Use it for
  /// validation, or on what `read` returns, perhaps with more fields.
  /// @code
  /// const double validation_loss =
  ///     method.evaluate(candor::par, logits, labels, candor::no_gradient).value;
  /// @endcode
  template <Executor E, detail::Outputs Logits, class S, class Gradient>
  auto evaluate(const E& executor, const Logits& logits, const S& supervision, Gradient&& gradient,
                const detail::OptionsFor<Logits>& options = {}) const {
    const auto clean = detail::clean_head(logits);
    executor.deferring_errors([&] {
      detail::check_shape("evaluate", "logits", clean, {clean.rows(), updater_.classes()});
    });
    return evaluate_loss(executor, logits, supervision, gradient, options);
  }

  /// Lets the updater learn from the logits (B x K) of the samples `ids`, without computing a loss.
  /// They must not be the logits of mixed inputs. A row with NaN or +inf changes nothing; of the
  /// other rows with one id, the last counts.
  /// @code
  /// method.update(candor::par, ids, net.forward(ids));
  /// @endcode
  template <Executor E, VectorLike Ids, detail::Outputs Logits>
  void update(const E& executor, const Ids& ids, const Logits& logits) {
    with_ids(executor, "update", ids, [&](auto checked) {
      check_batch("update", checked, logits);
      watch_.train("update", checked.size(), updater_.samples(), depends_on_epoch());
      // No rank learns before all have passed the checks.
      update_after(executor, checked, logits, [&] { return executor.together([] { return 0; }); });
    });
  }

  /// Gives the updater the network's `features` (B x d) and `logits` (B x K) for the samples `ids`.
  /// Some methods, such as `pals`, need this for the whole data set before `begin_epoch`. Unless
  /// `observes` is true, it only checks its arguments.
  /// @code
  /// for (const auto& ids : all_rows) {
  ///   const auto& logits = net.forward(ids);
  ///   method.observe(candor::par, ids, net.features(), logits);
  /// }
  /// @endcode
  template <Executor E, VectorLike Ids, MatrixLike Features, detail::Outputs Logits>
  void observe(const E& executor, const Ids& ids, const Features& features, const Logits& logits) {
    with_ids(executor, "observe", ids, [&](auto checked) {
      const auto rows = detail::input_matrix(features);
      detail::check_shape("observe", "features", rows, {checked.size(), rows.columns()});
      check_batch("observe", checked, logits);
      if constexpr (observes) {
        executor.track_changes(*this);
        with_log_probabilities(executor, logits, [&](auto log_p) {
          updater_.observe(executor, checked, rows, log_p);
        });
        watch_.learn();
      }
    });
  }

  /// The same for an updater that needs no features.
  template <Executor E, VectorLike Ids, detail::Outputs Logits>
  void observe(const E& executor, const Ids& ids, const Logits& logits) {
    observe(executor, ids,
            MatrixView<const Scalar, Space>{nullptr, detail::input_vector(ids).size(), 0}, logits);
  }

  /// The ids to train on in this epoch, if the updater chooses them, as that of `pals` does. They
  /// may repeat.
  [[nodiscard]] auto training_ids() const
    requires requires(const U& updater) { updater.training_ids(); }
  {
    return updater_.training_ids();
  }

  /// Whether the updater wants `observe` to be called.
  static constexpr bool observes = detail::names_observe<U> || requires { &U::observe; };

  /// One training step on the samples `ids`, in place of your loss. It reads their supervision,
  /// writes the gradient of the loss, and lets the updater learn: `read`, `evaluate` and `update`
  /// in turn.
  ///
  /// `ids` has B entries, and `logits` and `gradient` are B x K, or `Heads`. The options and the
  /// result are those of `candor::evaluate`. Throws `InvalidArgument` for a wrong shape or an id
  /// outside [0, N).
  /// @code
  /// const double loss = method.step(candor::par, ids, net.forward(ids), gradient).value;
  /// net.backward(gradient);
  /// @endcode
  template <Executor E, VectorLike Ids, detail::Outputs Logits, class Gradient>
  auto step(const E& executor, const Ids& ids, const Logits& logits, Gradient&& gradient,
            const detail::OptionsFor<Logits>& options = {}) {
    return with_ids(executor, "step", ids, [&](auto checked) {
      check_batch("step", checked, logits);
      watch_.train("step", checked.size(), updater_.samples(), depends_on_epoch());
      if constexpr (detail::StepsSparsely<E, L, U, Logits>) {
        if (updater_.sparse_width() > 0)
          return sparse_step(executor, checked, logits, gradient, options);
      }
      const auto supervision = read_checked(executor, "step", checked, buffer_);
      return update_after(executor, checked, logits, [&] {
        return evaluate_loss(executor, logits, supervision, gradient, options);
      });
    });
  }

  /// A step on the logits of inputs that `mixup` has mixed. The updater does not learn from them,
  /// so call `update` or `observe` with unmixed ones. It equals `read` and then `evaluate` with
  /// `mixup` added, but is faster if each sample has only a few of many classes.
  /// @code
  /// std::vector<candor::Index> partners(ids.size());
  /// const auto mixup = candor::draw_mixup(partners, {.step = step});
  /// candor::mix(candor::par, mixup, inputs, mixed);
  /// method.mixed_step(candor::par, ids, mixup, net.forward(mixed), gradient);
  /// @endcode
  template <Executor E, VectorLike Ids, class P, detail::Outputs Logits, class Gradient>
  auto mixed_step(const E& executor, const Ids& ids, const Mixup<P, Space>& mixup,
                  const Logits& logits, Gradient&& gradient,
                  const detail::OptionsFor<Logits>& options = {}) {
    return with_ids(executor, "mixed_step", ids, [&](auto checked) {
      check_batch("mixed_step", checked, logits);
      const auto on = [&](const auto& known) {
        return evaluate_loss(executor, logits, known.with(mixup), gradient, options);
      };
      if constexpr (detail::StepsSparsely<E, L, U, Logits>) {
        if (updater_.sparse_width() > 0)
          return on(read_sparse(executor, "mixed_step", checked).supervision());
      }
      return on(read_checked(executor, "mixed_step", checked, buffer_));
    });
  }

  /// @cond
  template <class E, class Ids, class Logits, class... Rest>
    requires(!(Executor<E> && VectorLike<Ids> && detail::Outputs<Logits>))
  LossResult<> step(const E& /*executor*/, const Ids& /*ids*/, const Logits& /*logits*/,
                    const Rest&... /*rest*/) {
    detail::explain_call<E, Logits, Ids>();
    return {};
  }
  /// @endcond

  /// Writes the epoch and the updater's state, for `save_checkpoint`.
  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    check_executor<E>();
    out.write("policy", "Supervisor");
    out.write("epoch", progress_.epoch);
    out.write("epochs", progress_.epochs);
    out.save(executor, "updater", updater_);
  }

  /// Reads what `save` wrote, for `load_checkpoint`.
  template <Executor E>
  void load(const E& executor, CheckpointReader& in) {
    check_executor<E>();
    in.expect("policy", "Supervisor");
    const auto epochs = in.read<Index>("epochs");
    const Progress progress{in.read<Index>("epoch", detail::among(0, epochs)), epochs};
    in.load(executor, "updater", updater_);
    in.then([this, executor, progress, scheduled = loss_at(progress)] {
      move_to(executor, progress, scheduled);
      watch_.resume();
    });
  }

  /// Starts to record which samples change, for `export_changes`. `Mpi` calls it by itself.
  void track_changes() {
    static_assert(
        !learns || requires(U& updater) { updater.track_changes(); },
        "candor: to share what it learns, an updater must lie on the host and have "
        "track_changes, save_changes and load_changes");
    if constexpr (learns) updater_.track_changes();
  }

  /// Writes the samples that have changed, for `export_changes`.
  template <Executor E>
  void save_changes([[maybe_unused]] const E& executor,
                    [[maybe_unused]] CheckpointWriter& out) const {
    if constexpr (learns) updater_.save_changes(executor, out);
  }

  /// Reads the changes of all copies, for `merge_changes`.
  template <Executor E>
  void load_changes([[maybe_unused]] const E& executor,
                    [[maybe_unused]] std::span<CheckpointReader> copies) {
    if constexpr (learns) updater_.load_changes(executor, copies);
  }

  /// @cond
  explicit Supervisor(detail::Unfilled /*unfilled*/) : updater_{} {}

  void refresh(const auto& executor) const { resident_.write(executor, loss()); }

  static auto state(auto& self) {
    return std::tie(self.loss_, self.updater_, self.progress_, self.watch_, self.expects_epochs_);
  }
  /// @endcond

 private:
  static constexpr bool learns = observes || detail::names_update<U> || requires { &U::update; };

  using Checked = VectorView<const Index, Space>;
  using LogProbabilities = MatrixView<const Scalar, Space>;

  /// Whether the loss has a copy on the device, so that a captured graph follows its schedules.
  static constexpr bool resides = std::is_same_v<Space, Device> && detail::names_at<L>;

  template <class E>
  static constexpr void check_executor() {
    static_assert(std::is_same_v<typename E::Space, Space>,
                  "candor: this method's state lies in another memory space than the executor's: "
                  "move it with to_device or to_host");
  }

  template <class E>
  auto read_checked(const E& executor, std::string_view where, Checked ids, Buffer& buffer) const {
    static_assert(
        LabelUpdater<U, E>,
        "candor: a LabelUpdater has samples(), classes(), and a const read(executor, ids, "
        "buffer) that returns a Supervision with the fields in `gives`");
    watch_.read(where, ids, updater_.samples(), updater_.classes());
    return updater_.read(executor, ids, buffer);
  }

  template <class E>
  detail::SparseBatch<Scalar> read_sparse(const E& executor, std::string_view where,
                                          Checked ids) const {
    watch_.read(where, ids, updater_.samples(), updater_.classes());
    detail::SparseBatch<Scalar> batch{ids.size(), updater_.sparse_width()};
    updater_.read_sparse(executor, ids, batch);
    return batch;
  }

  /// The loss's kernel also writes the few log-probabilities that the updater learns from.
  template <class E, class Logits, class Gradient>
  auto sparse_step(const E& executor, Checked ids, const Logits& logits, Gradient& gradient,
                   const detail::OptionsFor<Logits>& options) {
    const auto batch = read_sparse(executor, "step", ids);
    auto supervision = batch.supervision();
    if constexpr (detail::names_update<U>) {
      const Index named = updater_.listed_width();
      const detail::Scratch<Scalar> listed{ids.size(), named + 1};
      const detail::Scratch<Scalar> favourites{ids.size(), U::keeps_favourites ? 2 : 0};
      supervision.listed = {detail::left_columns(batch.classes(), named), listed.matrix(),
                            favourites.matrix()};
      auto result = evaluate_loss(executor, logits, supervision, gradient, options);
      learn(executor, [&] { updater_.update_listed(executor, ids, supervision.listed); });
      return result;
    } else {
      return evaluate_loss(executor, logits, supervision, gradient, options);
    }
  }

  template <class E>
  void learn(const E& executor, const auto& update) {
    executor.track_changes(*this);
    update();
    watch_.learn();
    executor.share_changes(*this);
  }

  template <class E, class Logits, class S, class Gradient>
  auto evaluate_loss(const E& executor, const Logits& logits, const S& supervision,
                     Gradient& gradient, const detail::OptionsFor<Logits>& options) const {
    if constexpr (resides) {
      if (resident_(loss()) == nullptr) refresh(executor);
      return candor::evaluate(executor.with_resident(loss(), resident_(loss())), loss(), logits,
                              supervision, gradient, options);
    } else {
      return candor::evaluate(executor, loss(), logits, supervision, gradient, options);
    }
  }

  [[nodiscard]] bool depends_on_epoch() const {
    if (expects_epochs_ || detail::names_begin_epoch<U>) return true;
    if constexpr (requires(const L& current) { current.depends_on_epoch(); }) {
      return loss().depends_on_epoch();
    } else {
      return detail::names_at<L>;
    }
  }

  [[nodiscard]] bool needs_predictions() const {
    if constexpr (requires(const U& updater) { updater.needs_predictions(); }) {
      return updater_.needs_predictions();
    } else {
      return learns;
    }
  }

  [[nodiscard]] L loss_at(Progress progress) const {
    // nvcc takes `loss()` in a requirement for an error.
    if constexpr (requires(const L& current) { current.at(progress); }) {
      return loss().at(progress);
    } else {
      static_assert(!detail::names_at<L>,
                    "candor: the loss's `at` must be const and take a Progress");
      return loss();
    }
  }

  template <class E>
  void move_to(const E& executor, Progress progress, L scheduled) {
    resident_.write(executor, scheduled);
    loss_.emplace(std::move(scheduled));
    progress_ = progress;
  }

  /// Calls `use` with the ids, checked and as `Index`.
  template <class E, class Ids, class Use>
  auto with_ids(const E& executor, std::string_view where, const Ids& ids, Use use) const {
    const auto view = detail::input_vector(ids);
    check_executor<E>();
    detail::check_space<E>(view);
    return executor.deferring_errors([&] {
      detail::check_size(where, "ids", view, view.size());
      const auto checked = checked_indices(executor, where, "ids", view, updater_.samples());
      return use(Checked(checked.vector()));
    });
  }

  template <class Logits>
  void check_batch(std::string_view where, Checked ids, const Logits& logits) const {
    detail::check_shape(where, "logits", detail::clean_head(logits),
                        {ids.size(), updater_.classes()});
    if constexpr (detail::TwoHeads<Logits>) {
      detail::check_shape(where, "the noisy head", logits.noisy, {ids.size(), updater_.classes()});
    }
  }

  template <class E, class Logits, class Use>
  auto with_log_probabilities(const E& executor, const Logits& logits, Use use) const {
    const auto clean = detail::clean_head(logits);
    detail::check_space<E>(clean);
    const auto log_p = executor.template scratch<Scalar>(clean.rows(), updater_.classes());
    detail::write_loss_log_probabilities(executor, loss(), clean, log_p.matrix());
    if constexpr (detail::TwoHeads<Logits>) {
      propagate_nan(executor, detail::input_matrix(logits.noisy), log_p.matrix());
    }
    return use(LogProbabilities{log_p.matrix()});
  }

  /// A row that has overflowed in the noisy head alone must not reach the updater either.
  template <class E, class Z>
  static void propagate_nan(const E& executor, MatrixView<const Z, Space> noisy,
                            MatrixView<Scalar, Space> log_p) {
    if constexpr (detail::OnHost<E>) {
      if (executor.all_of(noisy, [](auto z) { return z < detail::infinity; })) return;
    }
    executor.for_each_row(LogProbabilities{log_p}, detail::PropagateNanKernel<Z, Scalar>{
                                                       detail::local(noisy), detail::local(log_p)});
  }

  /// Reads the logits before `first` runs, since a gradient may overwrite them, and updates after
  /// it, since it may throw.
  template <class E, class Logits, class First>
  auto update_after(const E& executor, Checked ids, const Logits& logits, First first) {
    if constexpr (requires { updater_.update(executor, ids, LogProbabilities{}); }) {
      return with_log_probabilities(executor, logits, [&](auto log_p) {
        auto result = first();
        learn(executor, [&] { updater_.update(executor, ids, log_p); });
        return result;
      });
    } else {
      static_assert(!detail::names_update<U>,
                    "candor: the updater's `update` must take (executor, ids, log_probabilities)");
      return first();
    }
  }

  // Optional only so that it can be replaced: a loss that holds a lambda cannot be assigned.
  std::optional<L> loss_;
  U updater_;
  Progress progress_;
  Buffer buffer_;
  detail::LoopWatch watch_;
  bool expects_epochs_ = false;
  mutable detail::Resident<std::conditional_t<resides, Device, Host>, L> resident_;
};

}  // namespace candor
