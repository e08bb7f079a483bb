#pragma once

#include <cstdint>
#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/value_checks.hpp"

namespace candor {

/// Plain labels that never change. It keeps its own copy of them.
class FixedLabels {
 public:
  static constexpr Field gives = Field::labels;

  template <VectorLike S>
  FixedLabels(const S& labels, Index classes)
      : classes_{detail::checked_classes("FixedLabels", classes)} {
    const auto view = detail::input_vector(labels);
    detail::check_indices("FixedLabels", "labels", view, classes);
    labels_.reserve(static_cast<std::size_t>(view.size()));
    for (Index i = 0; i < view.size(); ++i) labels_.push_back(static_cast<std::int32_t>(view[i]));
  }

  [[nodiscard]] Index samples() const { return std::ssize(labels_); }
  [[nodiscard]] Index classes() const { return classes_; }
  [[nodiscard]] VectorView<const std::int32_t> labels() const { return labels_; }

  template <Executor E>
  Supervision<Labels<Index>> read(const E& /*executor*/, VectorView<const Index> ids,
                                  SupervisionBuffer<>& buffer) const {
    detail::check_indices("read", "ids", ids, samples());
    const VectorView<Index> batch = buffer.labels(ids.size());
    for (Index i = 0; i < ids.size(); ++i) batch[i] = labels()[ids[i]];
    return {{batch}};
  }

  template <Executor E>
  void save(const E& /*executor*/, CheckpointWriter& out) const {
    detail::write_policy(out, "FixedLabels", *this, labels_);
  }

  template <Executor E>
  void load(const E& /*executor*/, CheckpointReader& in) {
    detail::expect_policy(in, "FixedLabels", *this, labels_);
  }

 private:
  Index classes_;
  std::vector<std::int32_t> labels_;
};

}  // namespace candor
