#pragma once

#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include <candor/interop/detail/given_fields.hpp>

#include "criteria.hpp"

// From a `Call` to the library, once for the host and the GPU. A `Backend` has a `Space`, and
// `run(place, work)`, `write_value(executor, result, address)` and `to_host(executor, method)`.
namespace binding {

template <class Use>
void with_dtype(std::string_view where, const Array& logits, Use use) {
  if (logits.dtype == Dtype::float32) return use(float{});
  if (logits.dtype == Dtype::float64) return use(double{});
  candor::detail::fail(where, "logits must hold floating-point numbers");
}

template <class L, class T, class Space>
auto heads_of(const Viewer<Space>& viewer, const Array& clean, const Array& noisy) {
  const auto first = viewer.template matrix<T>("logits", clean);
  if constexpr (candor::detail::heads_of<L> == 2) {
    return candor::Heads<T, Space>{first, viewer.template matrix<T>("the noisy head", noisy)};
  } else {
    return first;
  }
}

template <class Space>
candor::Mixup<Index, Space> mixup_of(const Viewer<Space>& viewer, const Call& call) {
  return {viewer.template vector<const Index>("partners", call.partners), call.mu};
}

/// Calls `use(known)`, with a `Mixup` added if there is one.
template <class Space, class Known, class Use>
auto with_mixup(const Viewer<Space>& viewer, const Call& call, const Known& known, Use use) {
  if (!call.partners.defined()) return use(known);
  return use(known.with(mixup_of(viewer, call)));
}

/// Writes the outputs of `call`, by `evaluate(executor, viewer, logits, gradient, options)`.
template <class Backend, class L, class Evaluate>
void run_call(std::string_view where, const Place& place, const Call& call, Evaluate evaluate) {
  using Space = typename Backend::Space;
  const Viewer<Space> viewer{where, place.device};
  const bool by_row = call.reduction == candor::Reduction::none;
  Backend::run(place, [&](const auto& executor) {
    with_dtype(where, call.logits, [&]<class T>(T) {
      const auto logits = heads_of<L, const T>(viewer, call.logits, call.noisy_logits);
      const candor::EvaluateOptions<T, Space> options{
          call.reduction,
          call.divisor,
          call.ignore_label,
          viewer.template optional<const T>("class_weights", call.class_weights),
          viewer.template optional<const T>("the upstream gradient", call.gradient_scale),
          viewer.template optional<T>("the value", by_row ? call.value : Array{})};
      const auto result =
          call.gradient.defined()
              ? evaluate(executor, viewer, logits,
                         heads_of<L, T>(viewer, call.gradient, call.noisy_gradient), options)
              : evaluate(executor, viewer, logits, candor::no_gradient, options);
      if (!by_row)
        Backend::write_value(executor, result, viewer.template data<T>("the value", call.value, 0));
    });
  });
}

template <class Backend, class L>
void evaluate_loss(const Place& place, const L& loss, const Call& call) {
  using Space = typename Backend::Space;
  run_call<Backend, L>(
      "evaluate", place, call,
      [&]<class T>(const auto& executor, const auto& viewer, auto logits, auto gradient,
                   const candor::EvaluateOptions<T, Space>& options) {
        return candor::detail::with_given_fields<L, T>(viewer, call, [&](const auto& fields) {
          return with_mixup(viewer, call, fields, [&](const auto& known) {
            return candor::evaluate(executor, loss, logits, known, gradient, options);
          });
        });
      });
}

template <class Backend, class L>
void write_log_probabilities(const Place& place, const L& loss, const Array& logits,
                             const Array& output) {
  const Viewer<typename Backend::Space> viewer{"probabilities", place.device};
  Backend::run(place, [&](const auto& executor) {
    with_dtype(viewer.where, logits, [&]<class T>(T) {
      candor::log_probabilities(executor, loss, viewer.template matrix<const T>("logits", logits),
                                viewer.template matrix<T>("output", output));
    });
  });
}

/// `State` is a variant of supervisors in the backend's space.
template <class Backend, class State>
class MethodOn : public Method {
 public:
  explicit MethodOn(State state) : state_{std::move(state)} {}

  [[nodiscard]] State& state() { return state_; }

  void begin_epoch(const Place& place, candor::Progress progress) override {
    Backend::run(place, [&](const auto& executor) {
      std::visit([&](auto& method) { method.begin_epoch(executor, progress); }, state_);
    });
  }

  void step(const Place& place, const Array& ids, const Call& call) override {
    std::visit(
        [&]<class M>(M& method) {
          run_call<Backend, LossOf<M>>("step", place, call,
                                       [&](const auto& executor, const auto& viewer, auto logits,
                                           auto gradient, const auto& options) {
                                         return method.step(executor, ids_of(viewer, ids), logits,
                                                            gradient, options);
                                       });
        },
        state_);
  }

  void evaluate(const Place& place, const Array& ids, const Call& call) override {
    std::visit(
        [&]<class M>(M& method) {
          if (!call.partners.defined()) {
            return evaluate_on(place, method.loss(), read(place, method, ids, buffer_), call,
                               method.updater().classes());
          }
          run_call<Backend, LossOf<M>>("evaluate", place, call,
                                       [&](const auto& executor, const auto& viewer, auto logits,
                                           auto gradient, const auto& options) {
                                         return method.mixed_step(executor, ids_of(viewer, ids),
                                                                  mixup_of(viewer, call), logits,
                                                                  gradient, options);
                                       });
        },
        state_);
  }

  FrozenBatch freeze(const Place& place, const Array& ids) override {
    return std::visit(
        [&](const auto& method) {
          const auto buffer = std::make_shared<Buffer>();
          return FrozenBatch{
              [buffer, loss = method.loss(), fields = read(place, method, ids, *buffer),
               classes = method.updater().classes()](const Place& later, const Call& call) {
                evaluate_on(later, loss, fields, call, classes);
              }};
        },
        state_);
  }

  void update(const Place& place, const Array& ids, const Array& logits) override {
    with_batch("update", place, logits,
               [&](auto& method, const auto& executor, const auto& viewer, auto rows) {
                 method.update(executor, ids_of(viewer, ids), rows);
               });
  }

  void observe(const Place& place, const Array& ids, const Array& logits,
               const Array& features) override {
    with_batch("observe", place, logits,
               [&](auto& method, const auto& executor, const auto& viewer, auto rows) {
                 if (!features.defined())
                   return method.observe(executor, ids_of(viewer, ids), rows);
                 method.observe(executor, ids_of(viewer, ids),
                                viewer.template matrix<const float>("features", features), rows);
               });
  }

  void set_checks(candor::LoopChecks checks) override {
    std::visit([&](auto& method) { method.set_checks(checks); }, state_);
  }

  [[nodiscard]] Loss loss() const override {
    return std::visit([](const auto& method) { return Loss{method.loss()}; }, state_);
  }

  [[nodiscard]] HostState copy_to_host(const Place& place) const override {
    return Backend::run(place, [&](const auto& executor) {
      return std::visit(
          [&](const auto& method) { return HostState{Backend::to_host(executor, method)}; },
          state_);
    });
  }

 private:
  using Space = typename Backend::Space;
  using Buffer = candor::SupervisionBuffer<float, Space>;
  template <class M>
  using LossOf = std::remove_cvref_t<decltype(std::declval<M>().loss())>;

  static auto ids_of(const Viewer<Space>& viewer, const Array& ids) {
    return viewer.template vector<const Index>("ids", ids);
  }

  template <class M>
  static auto read(const Place& place, const M& method, const Array& ids, Buffer& buffer) {
    return Backend::run(place, [&](const auto& executor) {
      return method.read(executor, ids_of({"evaluate", place.device}, ids), buffer);
    });
  }

  template <class L, class Fields>
  static void evaluate_on(const Place& place, const L& loss, const Fields& fields, const Call& call,
                          Index classes) {
    run_call<Backend, L>(
        "evaluate", place, call,
        [&](const auto& executor, const auto& viewer, auto logits, auto gradient,
            const auto& options) {
          const auto clean = candor::detail::clean_head(logits);
          candor::detail::check_shape(viewer.where, "logits", clean, {clean.rows(), classes});
          return with_mixup(viewer, call, fields, [&](const auto& known) {
            return candor::evaluate(executor, loss, logits, known, gradient, options);
          });
        });
  }

  template <class Use>
  void with_batch(std::string_view where, const Place& place, const Array& logits, Use use) {
    const Viewer<Space> viewer{where, place.device};
    Backend::run(place, [&](const auto& executor) {
      with_dtype(where, logits, [&]<class T>(T) {
        const auto rows = viewer.template matrix<const T>("logits", logits);
        std::visit([&](auto& method) { use(method, executor, viewer, rows); }, state_);
      });
    });
  }

  State state_;
  Buffer buffer_;
};

}  // namespace binding
