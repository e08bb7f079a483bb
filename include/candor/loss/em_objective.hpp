#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "candor/core/concepts.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/loss/detail/em_kernels.hpp"
#include "candor/loss/detail/planned_rows.hpp"

namespace candor {

/// Which causal direction `EmObjective` assumes. Under `y_to_x` the class y causes the input x, and
/// the E-step uses the prior. Under `x_to_y` the input causes the class, and it does not.
enum class Direction : std::uint8_t { y_to_x, x_to_y };

/// The rows over which `EmObjective` sums each class's probability, to get its totals S. The name
/// is the paper's, where q_j / S_j is a proxy for p(x | y).
enum class Proxy : std::uint8_t {
  batch,     ///< With a gradient through the sums.
  data_set,  ///< By the supervision's `ClassTotals`, which are constants.
};

/// For `EmObjective`. The defaults are those of the authors' program. The paper's text has
/// `reverse_prior_term` and `Proxy::data_set`.
struct EmObjectiveOptions {
  Direction direction = Direction::y_to_x;
  /// KL(q || a) in place of KL(a || q).
  bool reverse_prior_term = false;
  Proxy proxy = Proxy::batch;
};

/// The three parts of `EmObjective`, whose sum is its value.
struct EmTerms {
  double cross_entropy = 0;
  double prior_term = 0;
  double e_step_term = 0;
};

/// The loss of `direction_agnostic_em`, for a network with two `Heads`. The clean head's softmax q
/// predicts the true class, and the noisy head's softmax r predicts the given label. It needs
/// `Labels` and a `Prior`, and is the sum of three terms, in which ~ means "in proportion to" (Liu
/// et al. 2023):
///
///     cross_entropy = -log r_label
///     prior_term    = KL(a || q)    a_j ~ prior_j q_j / S_j, and S_j is the total of q_j
///     e_step_term   = KL(q || b)    b ~ r prior, or r for `x_to_y`; q is a constant here
///
/// @code
/// const auto& [clean, noisy] = net.both_heads(ids);
/// const candor::Supervision known{candor::Labels{labels}, candor::Prior{probabilities}};
/// candor::evaluate(candor::par, candor::EmObjective{}, candor::Heads{clean, noisy}, known,
///                  candor::Heads{of_clean, of_noisy});
/// @endcode
class EmObjective {
 public:
  using Terms = EmTerms;
  static constexpr Field needs = Field::labels | Field::prior;
  static constexpr int heads = 2;

  EmObjective() = default;
  explicit EmObjective(EmObjectiveOptions options) : options_{options} {}

  [[nodiscard]] const EmObjectiveOptions& options() const { return options_; }

  /// Called by `candor::evaluate`, which has checked the arguments.
  template <class E, class Z, class S, class G>
  detail::ResultIn<typename E::Space, EmTerms> evaluate(
      const E& executor, Heads<const Z, typename E::Space> logits, const S& supervision,
      Heads<G, typename E::Space> gradient,
      const EvaluateOptions<ComputeType<Z>, typename E::Space>& options) const {
    using detail::local;
    using T = ComputeType<Z>;
    using Kernel = detail::EmKernel<Z, detail::Element<decltype(supervision.prior)>, G>;
    const bool over_batch = options_.proxy == Proxy::batch;
    if (!over_batch && !detail::Has<S, Field::class_totals>) {
      detail::fail("EmObjective", "Proxy::data_set needs `class_totals`, which are not given");
    }
    const detail::Shape shape = detail::shape_of(logits.clean);
    // Class weights follow the label, even where an updater gives targets too.
    auto rows = detail::plan_rows<detail::Statistics<EmTerms, Kernel::count, 0>>(
        executor, detail::without<Field::targets>(supervision), shape, options);
    const auto padded = executor.template scratch<T>(
        3, detail::divide_up(shape.columns, detail::max_lanes) * detail::max_lanes);
    const MatrixView<T, typename E::Space> by_class{padded.data(), 3, shape.columns,
                                                    padded.matrix().columns(), 1};

    const auto kept = executor.template scratch<T>(3, executor.kept_size(logits.clean));
    const auto shares = executor.template scratch<T>(shape.rows);
    const auto kept_array = [&](Index i) { return kept.matrix().row(i).data(); };
    const detail::EmMemory<T> memory{kept_array(0), kept_array(1), kept_array(2),
                                     local(shares.vector())};

    detail::ProxyTotals<T> totals{by_class.data(), nullptr};
    if constexpr (detail::OnHost<E>) {
      std::fill_n(padded.data(), padded.vector().size(), T{0});
      totals = batch_totals(executor, rows, logits.clean, memory, by_class);
    } else {
      // A stream cannot wait to see whether a total is tiny, so a device always sums in logarithms.
      rows.template sum_columns<true>(
          logits.clean, detail::CleanSoftmaxKernel<Z, true>{local(logits.clean), memory},
          by_class.row(0));
    }
    if constexpr (detail::Has<S, Field::class_totals>) {
      if (!over_batch && shape.rows > 0) {
        totals = given_totals(executor, supervision.class_totals, by_class);
      }
    }
    const auto slopes = by_class.row(2);
    rows.sum_columns(logits.clean,
                     Kernel{local(logits.noisy), local(supervision.prior), memory, totals,
                            options_.reverse_prior_term, options_.direction == Direction::y_to_x,
                            local(gradient.noisy)},
                     slopes);
    executor.sum_over_ranks(slopes);
    if (detail::given(gradient.clean)) {
      executor.for_each_row(logits.clean, detail::CleanGradientKernel<T, G>{
                                              memory, totals, over_batch ? slopes.data() : nullptr,
                                              local(gradient.clean)});
    }
    return rows.result();
  }

 private:
  /// The first phase. The totals' logarithms go to row 0 of `memory`, and any inverses to row 1.
  template <class E, class Rows, class Z, class T>
  static detail::ProxyTotals<T> batch_totals(const E& executor, const Rows& rows,
                                             MatrixView<const Z> logits,
                                             const detail::EmMemory<T>& kept,
                                             MatrixView<T> memory) {
    const VectorView<T> totals = memory.row(0);
    rows.sum_columns(logits, detail::CleanSoftmaxKernel<Z, false>{logits, kept}, totals);
    executor.sum_over_ranks(totals);
    const auto plain = [](T total) {
      return static_cast<double>(total) >= detail::ProxyTotals<T>::least_plain;
    };
    if (std::all_of(totals.data(), totals.data() + totals.size(), plain)) {
      for (Index j = 0; j < totals.size(); ++j) {
        memory(1, j) = 1 / totals[j];
        totals[j] = std::log(totals[j]);
      }
      return {totals.data(), memory.row(1).data()};
    }

    // Some class is unlikely in every row: sum each column in units of its largest entry.
    const VectorView<T> units = memory.row(1);
    executor.max_columns(logits, detail::ScaledTotalKernel<T>{kept}, units);
    executor.max_over_ranks(units);
    for (Index j = 0; j < units.size(); ++j) units[j] = std::isfinite(units[j]) ? units[j] : 0;
    executor.sum_columns(logits, detail::ScaledTotalKernel<T>{kept, units.data()}, totals);
    executor.sum_over_ranks(totals);
    for (Index j = 0; j < totals.size(); ++j) {
      totals[j] = totals[j] > 0 ? units[j] + std::log(totals[j]) : 0;
    }
    return {totals.data(), nullptr};
  }

  template <class E, class C, class T, class Space>
  static detail::ProxyTotals<T> given_totals(const E& executor, VectorView<const C, Space> totals,
                                             MatrixView<T, Space> memory) {
    using detail::local;
    if constexpr (!detail::OnHost<E>) check_class_totals(executor, totals);
    const auto row = detail::as_column(totals).transposed();
    executor.for_each_row(row, detail::GivenTotalKernel<C, T>{local(row), local(memory.slice(0, 1)),
                                                              local(memory.slice(1, 1))});
    return {memory.data(), memory.row(1).data()};
  }

  EmObjectiveOptions options_;
};

/// For `em_posterior`.
struct EmPosteriorOptions {
  Direction direction = Direction::y_to_x;
};

namespace detail {

template <class Z, class P, class T>
struct EmPosteriorKernel {
  static constexpr int arrays = 5;

  MatrixView<const Z> logits;
  MatrixView<const P> prior;
  bool with_prior;
  MatrixView<T> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const Softmax<Row> r{row, load_logits(row, logits)};
    const EmPosterior<Row> b{row, r, {row, load_dense(row, prior)}, with_prior};
    row.store(output, row.map([&](const auto& j) {
      return select(r.logits.usable(), b.p(j), not_a_number);
    }));
  }
};

}  // namespace detail

/// Writes the posterior b of `EmObjective` over each row's true class. It is the softmax of
/// `noisy_logits`, times `prior` under `Direction::y_to_x`, and normalised. All three matrices are
/// B x K. A row with NaN or +inf among its logits gets NaN.
/// @code
/// const candor::Matrix<float> prior(logits.rows(), K, 1.0F / static_cast<float>(K));
/// candor::em_posterior(candor::par, logits, prior, probabilities);
/// @endcode
template <Executor E, MatrixLike Logits, MatrixLike PriorTable, MatrixLike Output>
void em_posterior(const E& executor, const Logits& noisy_logits, const PriorTable& prior,
                  Output&& posterior, EmPosteriorOptions options = {}) {
  constexpr std::string_view where = "em_posterior";
  static_assert(!std::is_integral_v<detail::Element<Output>>,
                "candor: a posterior cannot be integers");
  const auto logits = detail::input_matrix(noisy_logits);
  const auto known = detail::input_matrix(prior);
  const auto output = detail::output_matrix(posterior);
  detail::check_space<E>(logits, known, output);
  detail::check_shape(where, "prior", known, detail::checked_shape(where, "noisy_logits", logits));
  check_entries(executor, where, "prior", known, detail::non_negative);
  detail::check_output(where, "posterior", output, logits);
  executor.for_each_row(
      logits, detail::EmPosteriorKernel<detail::Element<Logits>, detail::Element<PriorTable>,
                                        detail::Element<Output>>{
                  detail::local(logits), detail::local(known),
                  options.direction == Direction::y_to_x, detail::local(output)});
}

}  // namespace candor
