#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "candor/core/evaluation.hpp"
#include "candor/core/supervision.hpp"
#include "candor/loss/detail/planned_rows.hpp"
#include "candor/loss/detail/row_inputs.hpp"
#include "candor/loss/detail/softmax.hpp"
#include "candor/loss/detail/term.hpp"

namespace candor::detail {

/// Runs a formula on a row, and applies to it all that is the same for every loss. `Held` points
/// to the loss `L`.
template <class L, class Held, class Z, class G, class TargetField, class CandidateField>
struct LossKernel {
  static constexpr std::size_t count = 1 + L::terms + L::counters;
  static constexpr int arrays = L::arrays + 4;
  static constexpr bool records = true;
  static constexpr bool is_light = is_light_kernel<L>;

  Held loss;
  MatrixView<const Z> logits;
  TargetField targets;
  CandidateField candidates;
  MatrixView<G> gradient;

  template <class Row, class Plan>
  CANDOR_HOST_DEVICE void operator()(Row outer, Plan& plan) const {
    const Logits<Row> z = load_logits(outer, logits);
    auto total = outer.template running_total<0>();
    for (int side = 0; side < plan.sides; ++side) {
      Row row = outer;
      plan.inspect(row, z);
      const auto target = plan.template load<Field::targets>(row, targets, side);
      const auto set = plan.template load<Field::candidates>(row, candidates, side);
      const auto finish = [&](std::array<typename Row::Real, count> values, const auto& derivative,
                              const auto&... distribution) {
        (plan.list(row, distribution), ...);
        unrolled<count>([&](auto s) {
          values[s] = select(z.usable(), values[s], s < count - L::counters ? not_a_number : 0);
        });
        plan.record(row, side, values);
        if (!given(gradient)) return;
        plan.gradient_part(row, side, is_finite(values[0])).add(row, total, derivative, &gradient);
      };
      loss->formula(row, z, Truth<decltype(target), decltype(set)>{target, set}, finish);
    }
  }
};

/// Makes a `Loss` of a class with `formula(row, logits, truth, finish)`, which makes at most
/// `arrays` arrays. The class overrides the defaults below where they do not fit.
///
/// A formula ends by calling `finish` with an array of its value, terms and counters, and with the
/// value's derivative as a function of the class. To return that function instead would copy all
/// that it refers to, which g++ does in memory.
template <class Derived>
class RowLoss {
 public:
  using Terms = NoTerms;
  static constexpr Field needs = Field::targets;
  static constexpr std::size_t terms = 0;
  static constexpr std::size_t counters = 0;
  /// Whether the formula passes `finish` a third argument: what `log_probabilities` are those of.
  static constexpr bool has_distribution = false;

  /// Called by `candor::evaluate`, which has checked the arguments.
  template <class E, class Z, class S, class G, class Self = Derived>
  ResultIn<SpaceOf<E>, typename Self::Terms> evaluate(
      const E& executor, MatrixView<const Z, SpaceOf<E>> logits, const S& supervision,
      MatrixView<G, SpaceOf<E>> gradient,
      const EvaluateOptions<ComputeType<Z>, SpaceOf<E>>& options) const {
    using Kept = Statistics<typename Self::Terms, 1 + Self::terms + Self::counters, Self::counters>;
    const auto& loss = static_cast<const Self&>(*this);
    auto rows = plan_rows<Kept>(executor, supervision, shape_of(logits), options);
    if (loss.refuses_masks()) rows.refuse_masked(logits);

    auto held = executor.hold(loss);
    auto targets = source_of<Field::targets>(supervision);
    auto candidates = source_of<Field::candidates>(supervision);
    using Kernel = LossKernel<Self, decltype(held), Z, G, decltype(targets), decltype(candidates)>;
    rows.for_each_row(logits, Kernel{held, local(logits), targets, candidates, local(gradient)});
    return rows.result();
  }

  static constexpr bool refuses_masks() { return false; }

 private:
  /// The field itself if it is given, and else the labels, which stand in for it.
  template <Field Wanted, class S>
  static auto source_of(const S& supervision) {
    if constexpr (!contains(Derived::needs, Wanted)) {
      return Unused{};
    } else if constexpr (!Has<S, Wanted>) {
      return FromLabels{};
    } else if constexpr (IsSparse<S>) {
      // The plan has the rows. With the type of a dense field, both share one kernel.
      using T = Element<decltype(supervision.sparse_targets.values)>;
      return MatrixView<const std::conditional_t<Wanted == Field::targets, T, std::uint8_t>>{};
    } else if constexpr (Wanted == Field::targets) {
      return local(supervision.targets);
    } else {
      return local(supervision.candidates);
    }
  }
};

/// Makes a `Loss` of a class with `term(row, softmax, truth)`, which returns a `Term` and makes at
/// most `arrays - 1` arrays. Such losses can share one softmax, in `Sum` and `Sparse`.
template <class Derived>
class SoftmaxLoss : public RowLoss<Derived> {
 public:
  static constexpr int arrays = 2;
  static constexpr bool has_distribution = true;

  template <class Row, class Known>
  CANDOR_HOST_DEVICE void formula(Row& row, const Logits<Row>& logits, const Known& truth,
                                  const auto& finish) const {
    const Softmax<Row> softmax{row, logits};
    const auto term = static_cast<const Derived&>(*this).term(row, softmax, truth);
    finish(
        std::array{term.value}, [&](const auto& j) { return term.gradient(softmax, j); }, softmax);
  }
};

template <class L>
concept OnSoftmax = std::derived_from<L, SoftmaxLoss<L>>;

}  // namespace candor::detail
