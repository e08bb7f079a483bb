#pragma once

#include <array>
#include <cstdint>

#include <Eigen/Core>
#include <candor/core/random.hpp>

#include "trainer/state.hpp"

namespace trainer {

using candor::Index;
using Inputs = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A linear layer's weights and biases, as PyTorch draws them.
void initialise_linear(Eigen::Ref<Eigen::VectorXf> parameters, Index inputs,
                       candor::Random& random);

/// The network d-300-300-300-K. Each hidden layer is linear, ReLU and batch normalisation, with
/// PyTorch's initialisation and constants. Matrices have a row per sample.
class Network {
 public:
  static constexpr Index width = 300;

  enum class Mode : std::uint8_t { training, evaluation };

  Network(Index inputs, Index classes, std::uint64_t seed);

  [[nodiscard]] Index classes() const { return last_.units; }

  /// The logits, good until the next call. Training needs two rows or more.
  const Eigen::MatrixXf& forward(const Inputs& inputs, Mode mode);

  /// The last hidden layer, after `forward`.
  [[nodiscard]] const Eigen::MatrixXf& features() const { return hidden_.back().output; }

  /// Fills `gradient()`, after `forward(inputs, mode)`. A second head may add a gradient for
  /// `features()`.
  void backward(const Inputs& inputs, const Eigen::MatrixXf& of_logits,
                const Eigen::MatrixXf& of_features = {});

  /// The gradient with respect to the inputs, after `backward`.
  [[nodiscard]] Inputs input_gradient();

  /// False once a variance has overflowed, after which a layer puts out constants rather than NaN.
  [[nodiscard]] bool finite() const { return hidden_[0].running_variance.allFinite(); }

  [[nodiscard]] Eigen::VectorXf& parameters() { return parameters_; }
  [[nodiscard]] const Eigen::VectorXf& gradient() const { return gradient_; }

  void keep(const State& state);

 private:
  /// Where a layer lies in the flat vectors: its weights, then a bias, a scale and a shift per
  /// unit.
  struct Layer {
    Index offset = 0;
    Index inputs = 0;
    Index units = 0;

    [[nodiscard]] auto weights(Eigen::VectorXf& flat) const {
      return Eigen::Map<Eigen::MatrixXf>{flat.data() + offset, inputs, units};
    }
    [[nodiscard]] auto per_unit(Eigen::VectorXf& flat, Index which) const {
      return flat.segment(offset + (inputs + which) * units, units);
    }
    [[nodiscard]] auto bias(Eigen::VectorXf& flat) const { return per_unit(flat, 0); }
    [[nodiscard]] auto scale(Eigen::VectorXf& flat) const { return per_unit(flat, 1); }
    [[nodiscard]] auto shift(Eigen::VectorXf& flat) const { return per_unit(flat, 2); }
  };

  struct Hidden : Layer {
    Eigen::VectorXf running_mean = Eigen::VectorXf::Zero(width);
    Eigen::VectorXf running_variance = Eigen::VectorXf::Ones(width);
    // Of the last batch.
    Eigen::VectorXf mean = Eigen::VectorXf::Zero(width);
    Eigen::VectorXf inverse_deviation = Eigen::VectorXf::Ones(width);
    Eigen::MatrixXf rectified;
    Eigen::MatrixXf output;
    Eigen::MatrixXf delta;
  };

  template <class Below>
  void forward(Hidden& layer, const Below& below);
  void forward_unit(Hidden& layer, Index unit);

  template <class Below>
  void backward(Hidden& layer, const Below& below, const Layer& above, const Eigen::MatrixXf& delta,
                const Eigen::MatrixXf& extra = {});
  void backward_unit(Hidden& layer, Index unit);

  std::array<Hidden, 3> hidden_;
  Layer last_;
  Eigen::VectorXf parameters_;
  Eigen::VectorXf gradient_;
  Eigen::MatrixXf logits_;
  Mode mode_ = Mode::training;
};

}  // namespace trainer
