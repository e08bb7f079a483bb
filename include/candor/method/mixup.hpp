#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "candor/core/concepts.hpp"
#include "candor/core/random.hpp"
#include "candor/core/supervision.hpp"
#include "candor/core/value_checks.hpp"
#include "candor/loss/detail/check_evaluation.hpp"

// Mixup (Zhang et al. 2018): train on blends of two inputs, with the same blend of their losses.
namespace candor {

/// For `draw_mixup`.
struct MixupOptions {
  /// In [1e-6, 1e6]: mu is the larger of x and 1 - x, for x drawn from Beta(alpha, alpha).
  double alpha = 1;
  /// The batch consists of this many views (augmentations) of the same samples, one below the
  /// other. All views are mixed in the same way.
  Index views = 1;
  std::uint64_t seed = 0;
  /// Give each batch another number, since the same seed and step give the same draw.
  Index step = 0;
};

namespace detail {

/// The logarithm of a draw from Gamma(shape), by Marsaglia and Tsang's method for shape + 1 and a
/// uniform factor. The draw itself would underflow for a small shape.
inline double log_gamma_draw(double shape, Random& random) {
  const double d = shape + 2.0 / 3;
  for (;;) {
    const double x = random.normal();
    const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && std::log(1 - random.uniform()) < x * x / 2 + d * (1 - v + std::log(v))) {
      return std::log(d * v) + std::log(1 - random.uniform()) / shape;
    }
  }
}

template <class T, class U>
struct MixKernel {
  static constexpr int arrays = 2;

  MatrixView<const T> inputs;
  const Index* partners;
  double mu;
  VectorView<const double> current_mu;
  MatrixView<U> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row row) const {
    const typename Row::Real own_share = mu_in_force(mu, current_mu);
    const typename Row::Real other_share = 1 - mu_in_force(mu, current_mu);
    auto own = row.load(inputs, 0);
    const auto other = row.load(inputs, 0, partners);
    row.each([&](const auto& j) { own[j] = fma(own[j], own_share, other[j] * other_share); });
    row.store(output, own);
  }
};

}  // namespace detail

/// Draws how a batch is to be mixed: a partner for each row, and the share mu in [0.5, 1] that a
/// row keeps of itself. `partners` must have B entries, and is filled with a shuffle of the row
/// numbers. Returns a `Mixup` that views it, for `mix` and `Supervisor::mixed_step`.
/// @code
/// std::vector<candor::Index> partners(ids.size());
/// const auto mixup = candor::draw_mixup(partners, {.alpha = 0.4, .step = step});
/// @endcode
template <VectorLike S>
auto draw_mixup(S& partners, MixupOptions options = {}) {
  constexpr std::string_view where = "draw_mixup";
  using Id = detail::Element<S>;
  const VectorView<Id> rows(partners);
  detail::checked(where, "alpha", options.alpha, {'[', 1e-6, 1e6, ']'});
  if (options.views < 1 || rows.size() % options.views != 0) {
    detail::fail(where, rows.size(), " rows cannot be ", options.views,
                 " views of the same samples");
  }
  if (!rows.empty() && static_cast<Index>(static_cast<Id>(rows.size() - 1)) != rows.size() - 1) {
    detail::fail(where, "the type of partners cannot count ", rows.size(), " rows");
  }
  Random random = detail::random_for(detail::Stream::mixup, options.seed, 0, options.step);
  const double first = detail::log_gamma_draw(options.alpha, random);
  const double gap = std::abs(first - detail::log_gamma_draw(options.alpha, random));
  const Index samples = rows.size() / options.views;
  for (Index i = 0; i < rows.size(); ++i) rows[i] = static_cast<Id>(i);
  for (Index view = 0; view < options.views; ++view) {
    Random{random}.shuffle(rows.slice(view * samples, samples));
  }
  return Mixup<Id>{rows, 1 / (1 + std::exp(-gap))};
}

/// Sets row i of `output` to mu times row i of `inputs`, plus 1 - mu times its partner's row. Both
/// have B rows and the same width. Throws `InvalidArgument` if they are the same memory. Targets
/// need no mixing for the library's losses, which take the `Mixup` itself.
/// @code
/// std::vector<candor::Index> partners(ids.size());
/// candor::mix(candor::par, candor::draw_mixup(partners, {.step = step}), inputs, mixed);
/// @endcode
template <Executor E, class Id, MatrixLike Inputs, MatrixLike Output>
void mix(const E& executor, const Mixup<Id, typename E::Space>& mixup, const Inputs& inputs,
         Output&& output) {
  constexpr std::string_view where = "mix";
  static_assert(!std::is_integral_v<detail::Element<Output>>, "candor: a blend cannot be integers");
  const auto from = detail::input_matrix(inputs);
  const auto to = detail::output_matrix(output);
  detail::check_space<E>(from, to);
  detail::check_shape(where, "inputs", from, detail::shape_of(from));
  detail::check_output(where, "output", to, from);
  detail::check_mixup(executor, where, mixup, from.rows());
  if (!to.empty() && static_cast<const void*>(to.data()) == from.data()) {
    detail::fail(where, "output is the inputs, whose rows are still needed as partners");
  }
  const auto partners = checked_indices(executor, where, "partners", mixup.partners, from.rows());
  executor.for_each_row(from, detail::MixKernel<detail::Element<Inputs>, detail::Element<Output>>{
                                  detail::local(from), partners.data(), mixup.mu,
                                  detail::local(mixup.current_mu), detail::local(to)});
}

}  // namespace candor
