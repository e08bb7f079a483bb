#pragma once

#include <cstdint>
#include <string_view>

#include "candor/checkpoint.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/value_checks.hpp"

namespace candor {

/// A label updater for plain labels that never change. It keeps its own copy of them. Where a
/// function takes one, you can pass `{labels, K}`.
/// @code
/// candor::Supervisor method{candor::GeneralizedCrossEntropy{}, candor::FixedLabels{labels, K}};
/// @endcode
template <class MemorySpace>
class BasicFixedLabels : public Stateful<BasicFixedLabels<MemorySpace>> {
 public:
  using Space = MemorySpace;
  static constexpr std::string_view name = "FixedLabels";
  static constexpr Field gives = Field::labels;

  /// Copies N labels. Throws `InvalidArgument` unless each is a whole number in [0, `classes`).
  template <VectorLike S>
  BasicFixedLabels(const S& labels, Index classes)
      : classes_{detail::checked_classes(name, classes)} {
    const auto view = detail::input_vector(labels);
    detail::check_indices(name, "labels", view, classes);
    labels_ = detail::class_numbers(view);
  }

  [[nodiscard]] Index samples() const { return std::ssize(labels_); }
  [[nodiscard]] Index classes() const { return classes_; }
  [[nodiscard]] VectorView<const std::int32_t, Space> labels() const { return labels_; }

  /// Returns the labels of a batch of ids, in `buffer`.
  template <Executor E>
  Supervision<Labels<Index, Space>> read(const E& executor, VectorView<const Index, Space> batch,
                                         SupervisionBuffer<float, Space>& buffer) const {
    const auto ids = executor.checked_ids("read", batch, samples());
    const auto all = labels();
    const auto chosen = buffer.labels(ids.size());
    executor.for_each(ids.size(), [=] CANDOR_KERNEL(Index i) {
      const Index id = ids[i];
      chosen[i] = id < 0 ? -1 : all[id];
    });
    return {{chosen}};
  }

  /// Without samples.
  BasicFixedLabels() = default;
  /// It has no changes to track. A derived updater that learns must track its own.
  void track_changes() = delete;
  /// @cond
  [[nodiscard]] std::uint32_t given_digest() const { return detail::digest_of(labels_); }
  static auto state(auto& self) { return declare::constant(self.classes_, self.labels_); }
  /// @endcond

 private:
  Index classes_ = 0;
  VectorIn<Space, std::int32_t> labels_;
};

/// Plain labels on the host.
using FixedLabels = BasicFixedLabels<Host>;

}  // namespace candor
