#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <candor/core/candidate_sets.hpp>

#include "trainer/method.hpp"

namespace trainer {

/// The parts of PALS that an ablation changes.
struct PalsVariant {
  bool smoothing = true;
  bool augmentation = true;
  bool mixup = true;
};

std::unique_ptr<Method> make_auto(const MethodSetup& setup);
std::unique_ptr<Method> make_consensus(const MethodSetup& setup);
std::unique_ptr<Method> make_pals(const MethodSetup& setup, PalsVariant variant);
std::unique_ptr<Method> make_em(const MethodSetup& setup);
std::unique_ptr<Method> make_transition_em(const MethodSetup& setup);
std::unique_ptr<Method> make_co_teaching(const MethodSetup& setup);
std::unique_ptr<Method> make_robust_pll_ensemble(const MethodSetup& setup);

struct MethodEntry {
  std::string_view name;
  std::string_view long_name;
  Recipe (*recipe)(Index rows);
  std::unique_ptr<Method> (*make)(const MethodSetup& setup);
  /// Whether it is the default's training, whose features have their tails drawn in and the mean 0.
  bool is_default = false;
};

std::span<const MethodEntry> all_methods();

/// The method with this name or long name, in any case and with _ for -. Throws if there is none.
const MethodEntry& find_method(std::string_view name);

/// Whether a table of all rows and classes, or of all pairs of classes, would be too large.
bool has_too_many_classes(const candor::CandidateSets& labels);

/// Why these labels are too many for `auto` and for `Method::audit`, if they are.
std::optional<std::string> too_large_to_audit(const candor::CandidateSets& labels);

/// Judges the labels by a client's held-out probabilities, without any training.
Audit audit_by(candor::MatrixView<const float> probabilities, const Dataset& data,
               std::uint64_t seed);

}  // namespace trainer
