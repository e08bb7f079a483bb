#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

#include <mlpack/base.hpp>

#include "candor/core/schedule.hpp"
#include "candor/cpu/parallel.hpp"
#include "candor/interop/detail/layer.hpp"

namespace candor {

namespace armadillo {

/// Returns a transposed view of an Armadillo matrix, without a copy. mlpack has a column for each
/// sample, and Candor a row.
/// @code
/// const candor::MatrixView<double> by_sample = candor::armadillo::matrix_view(inputs);
/// @endcode
template <class Mat>
auto matrix_view(Mat& matrix) {
  return MatrixView{matrix.memptr(), static_cast<Index>(matrix.n_cols),
                    static_cast<Index>(matrix.n_rows)};
}

}  // namespace armadillo

/// A `Loss` or a `Supervisor` as the output layer of an `mlpack::FFN`. The network must end in K
/// logits, or in 2K for two heads, the clean ones first.
///
/// For a loss, the responses are one row of labels, or K rows of targets, whose entries above 0 are
/// also the candidates. For a method they are one row of sample ids. The layer updates the method
/// with each gradient and does not own it, so the method must outlive the network.
/// @code
/// using Loss = candor::MlpackLoss<decltype(method)>;
/// mlpack::FFN<Loss> network{Loss{candor::par, method}};
/// @endcode
template <class Policy, class Mat = arma::mat, class E = Parallel>
class MlpackLoss {
  using Layer = detail::Layer<Policy, E>;
  using T = typename Mat::elem_type;

 public:
  MlpackLoss() = default;

  /// The default reduction is the sum, as in mlpack's own losses. Throws `InvalidArgument` if the
  /// elements of `Mat` cannot hold every sample id exactly.
  MlpackLoss(const E& executor, typename Layer::Argument policy,
             const EvaluateOptions<T>& options = {.reduction = Reduction::sum})
      : layer_{executor, policy}, options_{options} {
    if constexpr (detail::IsMethod<Policy>) {
      if (policy.updater().samples() > Index{1} << std::numeric_limits<T>::digits) {
        detail::fail(where, "the ids of ", policy.updater().samples(),
                     " samples do not fit in float: use arma::mat");
      }
    }
  }

  // NOLINTBEGIN(readability-identifier-naming): mlpack calls these.

  /// Called by mlpack. Returns the loss, and does not update a method.
  T Forward(const Mat& prediction, const Mat& responses) const {
    return static_cast<T>(evaluate(prediction, responses, {}));
  }

  /// Called by mlpack. Resizes and writes the gradient, and updates a method.
  void Backward(const Mat& prediction, const Mat& responses, Mat& gradient) const {
    gradient.set_size(arma::size(prediction));
    evaluate(prediction, responses, armadillo::matrix_view(gradient));
  }

  // NOLINTEND(readability-identifier-naming)

  /// A saved network holds nothing of this layer. A method goes into a checkpoint of its own.
  template <class Archive>
  void serialize(Archive& /*archive*/, std::uint32_t /*version*/) {}

 private:
  static constexpr std::string_view where = "MlpackLoss";

  double evaluate(const Mat& prediction, const Mat& responses,
                  MatrixView<T> gradient) const {  // NOLINT(*-nodiscard)
    const auto run = [&](const auto& keys) {
      return layer_.evaluate(where, armadillo::matrix_view(prediction), keys, gradient, options_,
                             detail::given(gradient));
    };
    const MatrixView<const T> known = armadillo::matrix_view(responses);
    if (known.columns() == 1) return run(known.column(0));
    if constexpr (!detail::IsMethod<Policy>) {
      if constexpr (contains(Field::targets | Field::complementary, Policy::needs)) {
        return run(Targets{known});
      } else if constexpr (contains(Field::targets | Field::candidates, Policy::needs)) {
        return run(Supervision{Targets{known}, Candidates{known}});
      }
    }
    detail::fail(where, "the responses have ", known.columns(), " rows, but must have one, of ",
                 detail::IsMethod<Policy> ? "sample ids" : "labels");
  }

  Layer layer_;
  EvaluateOptions<T> options_{.reduction = Reduction::sum};
};

/// A callback for ensmallen's optimisers that calls `begin(progress)` before each epoch, as a
/// method's `begin_epoch` needs, and ends training after `epochs`.
/// Pass it to the network's `Train`, and set the optimiser's `MaxIterations()` to 0.
/// @code
/// const auto begin = [&](candor::Progress now) { method.begin_epoch(candor::par, now); };
/// candor::EnsmallenEpochs callback{epochs, begin};
/// @endcode
template <class Begin>
class EnsmallenEpochs {
 public:
  EnsmallenEpochs(Index epochs, Begin begin)
      : epochs_{detail::checked("EnsmallenEpochs", "epochs", epochs, detail::positive)},
        begin_{std::move(begin)} {}

  template <class Optimizer, class Function, class Mat>
  bool BeginEpoch(  // NOLINT(readability-identifier-naming): ensmallen calls it.
      Optimizer& /*optimizer*/, Function& /*function*/, const Mat& /*parameters*/,
      std::size_t from_one, double /*objective*/) {
    const auto epoch = static_cast<Index>(from_one) - 1;
    if (epoch < epochs_) begin_(Progress{epoch, epochs_});
    return epoch >= epochs_;
  }

 private:
  Index epochs_;
  Begin begin_;
};

}  // namespace candor
