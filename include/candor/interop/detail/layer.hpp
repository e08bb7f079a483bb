#pragma once

#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "candor/loss/evaluate.hpp"

// What the last layer of a network does with a loss or a method, in any framework.
namespace candor::detail {

template <class P>
concept IsMethod = requires(const P& policy) { policy.updater(); };

template <class P>
struct LossTrait : std::type_identity<P> {};

template <IsMethod P>
struct LossTrait<P> : std::remove_cvref<decltype(std::declval<const P&>().loss())> {};

/// A `Loss` is its own.
template <class P>
using LossOf = typename LossTrait<P>::type;

/// It keeps a copy of a loss, but borrows a method, so that the user and every copy of the network
/// see one state.
template <class Policy, class E>
class Layer {
 public:
  static constexpr int heads = heads_of<LossOf<Policy>>;
  using Argument = std::conditional_t<IsMethod<Policy>, Policy&, const Policy&>;

  /// With the default loss, or without a method: enough to predict.
  Layer() {
    if constexpr (!IsMethod<Policy> && std::is_default_constructible_v<Policy>) {
      policy_ = std::make_shared<Policy>();
    }
  }

  Layer(const E& executor, Argument policy) : executor_{executor} {
    if constexpr (IsMethod<Policy>) {
      policy_ = {std::shared_ptr<void>{}, &policy};
    } else {
      policy_ = std::make_shared<Policy>(policy);
    }
  }

  [[nodiscard]] const E& executor() const { return executor_; }
  /// Null if there is none.
  [[nodiscard]] Policy* policy() const { return policy_.get(); }

  /// The outputs of two heads lie side by side, the clean one first.
  template <class T>
  static auto split(std::string_view where, MatrixView<T> outputs) {
    if constexpr (heads == 1) {
      return outputs;
    } else {
      if (outputs.columns() % 2 != 0) {
        fail(where, "the network has ", outputs.columns(),
             " outputs, but two heads need twice the classes");
      }
      const auto head = [&, classes = outputs.columns() / 2](Index n) {
        return outputs.transposed().slice(outputs.empty() ? 0 : n * classes, classes).transposed();
      };
      return Heads<T>{head(0), head(1)};
    }
  }

  /// `keys` are a loss's supervision, or a method's sample ids. Only if it `learns` does the method
  /// change.
  template <class T, class Keys>
  double evaluate(std::string_view where, MatrixView<const T> outputs, const Keys& keys,
                  MatrixView<T> gradient, const EvaluateOptions<T>& options, bool learns) const {
    if (!policy_) fail(where, "to train, construct it from a loss or a method");
    const auto logits = split(where, outputs);
    const auto run = [&](auto&& target) {
      if constexpr (IsMethod<Policy>) {
        if (learns) return policy_->step(executor_, keys, logits, target, options).value;
        typename Policy::Buffer buffer;
        return policy_
            ->evaluate(executor_, logits, policy_->read(executor_, keys, buffer), target, options)
            .value;
      } else {
        return candor::evaluate(executor_, *policy_, logits, keys, target, options).value;
      }
    };
    return given(gradient) ? run(split(where, gradient)) : run(no_gradient);
  }

 private:
  E executor_{};
  std::shared_ptr<Policy> policy_;
};

}  // namespace candor::detail
