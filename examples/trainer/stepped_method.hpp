#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <candor/loss/evidential.hpp>
#include <candor/loss/sparse.hpp>

#include "trainer/method.hpp"

namespace trainer {

/// One network, and a composition whose `step` is all that a batch needs.
template <class Composition>
class SteppedMethod : public Method {
 public:
  SteppedMethod(const MethodSetup& setup, Composition method, Link link = Link::softmax)
      : Method{setup}, method_{std::move(method)}, link_{link} {}

  [[nodiscard]] std::string status() const override {
    return left_out_ > 0 ? "  rows left out " + std::to_string(left_out_) : "";
  }

  Classifier classifier() override { return {learners(), link_}; }

 protected:
  [[nodiscard]] const Composition& composition() const { return method_; }

  void keep_own(const State& state) override { state.policy("method", method_); }

  double run_epoch(candor::Progress progress) override {
    left_out_ = 0;
    method_.begin_epoch(candor::par, progress);
    return train_on(shuffled_rows(), [&](Ids ids, const Inputs& inputs) {
      return descend(learner(), inputs, [&](const auto& logits, auto& gradient) {
        const auto result = method_.step(candor::par, ids, logits, gradient);
        left_out_ += std::ssize(ids) - result.count;
        return result.value;
      });
    });
  }

 private:
  Composition method_;
  Link link_;
  Index left_out_ = 0;
};

template <class Composition>
std::unique_ptr<Method> stepped(const MethodSetup& setup, Composition method,
                                Link link = Link::softmax) {
  return std::make_unique<SteppedMethod<Composition>>(setup, std::move(method), link);
}

}  // namespace trainer
