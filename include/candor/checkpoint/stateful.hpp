#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "candor/checkpoint/fields.hpp"

namespace candor {

/// A base class that gives your own label updater checkpoints, `export_changes`, `merge_changes`
/// and `to_device`. `Derived` has `name`, `samples()` and `classes()`, and lists its members in a
/// static `state`, with the functions in `declare`. It may also have `refresh(executor)`, which is
/// called after each load and each copy to or from a device.
/// @code
/// struct SoftLabels : candor::Stateful<SoftLabels> {
///   static constexpr std::string_view name = "SoftLabels";
///   candor::Matrix<float> table;
///   static auto state(auto& self) { return candor::declare::per_sample("table", self.table); }
///   // Then samples(), classes() and the other members of a LabelUpdater.
/// };
/// @endcode
template <class Derived>
class Stateful {
 public:
  /// Writes the declared state, for `save_checkpoint`.
  template <Executor E>
  void save(const E& executor, CheckpointWriter& out) const {
    if constexpr (!detail::OnHost<Derived>) {
      detail::in_space<Host>(executor, self()).save(executor, out);
    } else {
      write_header(out, digest());
      each_field([&](const auto& field) { field.save(executor, out, changed_); });
      changed_.write(out);
    }
  }

  /// Reads the declared state, for `load_checkpoint`.
  template <Executor E>
  void load(const E& executor, CheckpointReader& in) {
    if constexpr (!detail::OnHost<Derived>) {
      auto on_host = detail::in_space<Host>(executor, self());
      detail::Reading::load_now(executor, in, on_host);
      in.assign(self(), detail::transferred<Derived>(executor, on_host));
    } else {
      expect_header(in, digest(), "is of other data, or of the same in another order");
      each_field([&](const auto& field) { field.load(executor, in); });
      // A resumed copy still owes the others what it had not shared.
      in.assign(changed_, detail::ChangedIds::read(in, self().samples()));
      if constexpr (requires { self().refresh(executor); }) {
        in.then([this, executor] { self().refresh(executor); });
      }
    }
  }

  /// Starts to record which samples change, for `export_changes`.
  void track_changes() {
    static_assert(detail::OnHost<Derived>,
                  "candor: to share what it learns, an updater must lie on the host");
    if (tracked_) return;
    tracked_ = digest();
    each_field([&](const auto& field) { field.start_tracking(changed_); });
  }

  /// Writes the samples that have changed, for `export_changes`.
  template <Executor E>
  void save_changes(const E& /*executor*/, CheckpointWriter& out) const {
    write_header(out, tracked_digest());
    changed_.write(out);
    each_field([&](const auto& field) { field.save_changes(out, changed_, self().samples()); });
  }

  /// Reads the changes of all copies, for `merge_changes`.
  template <Executor E>
  void load_changes(const E& /*executor*/, std::span<CheckpointReader> copies) {
    std::vector<detail::Export> exports;
    exports.reserve(copies.size());
    for (CheckpointReader& in : copies) {
      expect_header(in, tracked_digest(),
                    "is of other labels: every copy must be made from all samples' labels");
      exports.push_back({in, detail::ChangedIds::read(in, self().samples())});
    }
    each_field([&](const auto& field) { field.load_changes(exports, changed_, self().samples()); });
    copies.back().assign(changed_, {});
  }

 protected:
  /// The list of changed samples, to pass to `scatter`. It is null before `track_changes`.
  [[nodiscard]] std::vector<Index>* changes(detail::Pass pass = detail::Pass::update) {
    return tracked_ ? &changed_[pass] : nullptr;
  }

 private:
  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }
  [[nodiscard]] Derived& self() { return static_cast<Derived&>(*this); }

  void each_field(const auto& visit) const { detail::each_field(Derived::state(self()), visit); }
  void each_field(const auto& visit) { detail::each_field(Derived::state(self()), visit); }

  /// Of the labels that the state belongs to.
  [[nodiscard]] std::uint32_t digest() const {
    if constexpr (requires { self().given_digest(); }) return self().given_digest();
    return 0;
  }

  [[nodiscard]] std::uint32_t tracked_digest() const {
    if (tracked_) return *tracked_;
    detail::fail("export_changes", "no changes are known, since track_changes was not called");
  }

  void write_header(CheckpointWriter& out, std::uint32_t given) const {
    out.write("policy", Derived::name);
    out.write("samples", Index{self().samples()});
    out.write("classes", Index{self().classes()});
    out.write("given", given);
  }

  void expect_header(CheckpointReader& in, std::uint32_t given, const char* problem) const {
    in.expect("policy", Derived::name);
    in.expect("samples", Index{self().samples()});
    in.expect("classes", Index{self().classes()});
    if (in.read<std::uint32_t>("given") != given) in.refuse("given", problem);
  }

  /// Once changes are tracked: the digest, which all copies must have in common.
  std::optional<std::uint32_t> tracked_;
  detail::ChangedIds changed_;
};

}  // namespace candor
