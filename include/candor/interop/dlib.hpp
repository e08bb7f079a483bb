#pragma once

#include <istream>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#include <dlib/dnn/core.h>

#include "candor/checkpoint.hpp"
#include "candor/core/optional_members.hpp"
#include "candor/cpu/parallel.hpp"
#include "candor/interop/detail/layer.hpp"

namespace candor {

/// A sample's id, which a `DlibLoss` on a method takes in place of a label. A number converts to
/// it.
/// @code
/// const std::vector<candor::DlibSample> batch{17, 4, 256};
/// const auto held_out = candor::DlibSample::for_testing(3);
/// @endcode
class DlibSample {
 public:
  constexpr DlibSample() = default;
  constexpr DlibSample(Index id) : id_{id} {}

  /// An id for a test step, which dlib does not tell apart from a training step. The method does
  /// not learn from a batch that holds such an id.
  static constexpr DlibSample for_testing(Index id) {
    DlibSample sample{id};
    sample.learns_ = false;
    return sample;
  }

  [[nodiscard]] constexpr Index id() const { return id_; }
  /// False if it came from `for_testing`.
  [[nodiscard]] constexpr bool learns() const { return learns_; }

 private:
  Index id_ = 0;
  bool learns_ = true;
};

/// A `Loss` or a `Supervisor` as a dlib loss layer. The layer below must give K logits, or 2K for
/// two heads, the clean ones first. It predicts the class with the largest (clean) logit.
///
/// With a loss it trains on labels, and with a method on `DlibSample` ids. It does not own the
/// method, which must outlive it. A `dnn_trainer` uses the method from a thread of its own, so call
/// `trainer.get_net()`, which waits, before you use it yourself.
/// @code
/// using Loss = candor::DlibLoss<decltype(method)>;
/// dlib::add_loss_layer<Loss, Body> network{Loss{candor::par, method}};  // Body: your layers
/// @endcode
template <class Policy, class E = Parallel>
class DlibLoss {
  using Layer = detail::Layer<Policy, E>;

 public:
  // NOLINTBEGIN(readability-identifier-naming): dlib's names.
  using training_label_type =
      std::conditional_t<detail::IsMethod<Policy>, DlibSample, unsigned long>;
  using output_label_type = unsigned long;
  // NOLINTEND(readability-identifier-naming)

  DlibLoss() = default;
  DlibLoss(const E& executor, typename Layer::Argument policy,
           const EvaluateOptions<float>& options = {})
      : layer_{executor, policy}, options_{options} {}

  template <class Subnet, class Labels>
  void to_label(const dlib::tensor& /*inputs*/, const Subnet& subnet, Labels labels) const {
    const auto logits = detail::clean_head(Layer::split(where, outputs_of(subnet)));
    for (Index i = 0; i < logits.rows(); ++i) {
      *labels++ = static_cast<output_label_type>(detail::top_class(logits.row(i)));
    }
  }

  template <class Truth, class Subnet>
  double compute_loss_value_and_gradient(const dlib::tensor& /*inputs*/, Truth truth,
                                         Subnet& subnet) const {
    const MatrixView<const float> outputs = outputs_of(subnet);
    const detail::Scratch<Index> keys{outputs.rows()};
    bool learns = true;
    for (Index i = 0; i < outputs.rows(); ++i, ++truth) {
      if constexpr (detail::IsMethod<Policy>) {
        const DlibSample sample = *truth;
        keys.vector()[i] = sample.id();
        learns = learns && sample.learns();
      } else {
        keys.vector()[i] = static_cast<Index>(*truth);
      }
    }
    const MatrixView gradient{subnet.get_gradient_input().host(), outputs.rows(),
                              outputs.columns()};
    return layer_.evaluate(where, outputs, keys.vector(), gradient, options_, learns);
  }

  /// Writes the method's checkpoint too, so that a trainer's synchronisation file also resumes it.
  friend void serialize(const DlibLoss& loss, std::ostream& out) {
    std::ostringstream state;
    if constexpr (has_state) {
      if (const Policy* method = loss.layer_.policy())
        save_checkpoint(loss.layer_.executor(), *method, state);
    }
    dlib::serialize(std::string{tag}, out);
    dlib::serialize(state.str(), out);
  }

  /// Loads that checkpoint into the layer's method. A layer without a method skips it.
  friend void deserialize([[maybe_unused]] DlibLoss& loss, std::istream& in) {
    std::string text;
    dlib::deserialize(text, in);
    if (text != tag)
      throw dlib::serialization_error{"the network's loss layer is no candor::DlibLoss"};
    dlib::deserialize(text, in);
    if constexpr (has_state) {
      std::istringstream state{text};
      if (Policy* method = loss.layer_.policy(); method != nullptr && !text.empty()) {
        load_checkpoint(loss.layer_.executor(), *method, state);
      }
    }
  }

  friend std::ostream& operator<<(std::ostream& out, const DlibLoss& /*loss*/) {
    return out << tag;
  }
  friend void to_xml(const DlibLoss& /*loss*/, std::ostream& out) { out << '<' << tag << "/>"; }

 private:
  static constexpr std::string_view where = "DlibLoss";
  static constexpr std::string_view tag = "candor_loss";
  static constexpr bool has_state = requires(const Policy& method) {
    requires detail::names_save<std::remove_cvref_t<decltype(method.updater())>>;
  };

  template <class Subnet>
  static MatrixView<const float> outputs_of(const Subnet& subnet) {
    const dlib::tensor& outputs = subnet.get_output();
    if (subnet.sample_expansion_factor() != 1 || outputs.nr() != 1 || outputs.nc() != 1) {
      detail::fail(where, "the layer below must give one vector of logits a sample, as fc does");
    }
    return {outputs.host(), outputs.num_samples(), outputs.k()};
  }

  Layer layer_;
  EvaluateOptions<float> options_;
};

}  // namespace candor
