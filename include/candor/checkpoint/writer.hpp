#pragma once

#include <cstdint>
#include <limits>
#include <ostream>
#include <set>
#include <string>
#include <string_view>

#include "candor/checkpoint/values.hpp"
#include "candor/core/concepts.hpp"

namespace candor {
namespace detail {
struct Writing;
}  // namespace detail

/// Takes the state that a `save(executor, writer) const` member writes, as records with names of
/// its choice. `save_checkpoint` makes the writer, and `CheckpointReader` reads the records back.
/// @code
/// struct Weights {
///   candor::Matrix<float> values;
///   void save(const auto& executor, candor::CheckpointWriter& out) const {
///     out.write("values", values);
///   }
/// };
/// @endcode
class CheckpointWriter {
 public:
  /// Writes a number, a text, a vector or a matrix. Throws `InvalidArgument` if the name is empty,
  /// too long or already used.
  template <class S>
  void write(std::string_view name, const S& values) {
    const auto view = detail::input_matrix(detail::as_record(values));
    const std::string full = detail::text_of(prefix_, name);
    detail::check_shape("save", full, view, detail::shape_of(view));
    if (name.empty() || full.size() > std::numeric_limits<std::uint16_t>::max()) {
      detail::fail("save", "a name must have 1 to 65535 bytes");
    }
    if (!names_.insert(full).second) detail::fail("save", full, " is written twice");
    output_.add(full, view);
  }

  /// Writes only a checksum of `values`, so that `expect_digest` can refuse a checkpoint of other
  /// data. It also takes `CandidateSets` and `WeightedSets`.
  template <class S>
  void write_digest(std::string_view name, const S& values) {
    write(name, detail::digest_of(values));
  }

  /// Calls the `save` of `part`, and puts `name` and a slash before the names of its records.
  template <Executor E, class Part>
  void save(const E& executor, std::string_view name, const Part& part) {
    const detail::NameScope scope{prefix_, name};
    if constexpr (requires { part.save(executor, *this); }) {
      part.save(executor, *this);
    } else {
      static_assert(sizeof(Part) == 0,
                    "candor: for a checkpoint, give it `save(executor, CheckpointWriter&) const`");
    }
  }

 private:
  friend struct detail::Writing;

  explicit CheckpointWriter(std::ostream& stream) : output_{stream} {}

  detail::RecordOutput output_;
  std::string prefix_;
  std::set<std::string> names_;
};

namespace detail {

struct Writing {
  /// A whole file, with the records that `fill(writer)` writes.
  static void file(std::ostream& stream, auto fill) {
    CheckpointWriter writer{stream};
    fill(writer);
    writer.output_.finish();
  }
};

}  // namespace detail

/// Writes all that a method or a label updater has learned to a binary stream, and flushes it.
/// `policy` may be anything with a `save` member. Your network, the loss and the options are not
/// saved. Throws `CheckpointError` if the stream fails.
/// @code
/// std::ofstream out{"method.candor", std::ios::binary};
/// candor::save_checkpoint(candor::par, method, out);
/// @endcode
template <Executor E, class Policy>
void save_checkpoint(const E& executor, const Policy& policy, std::ostream& stream) {
  executor.deferring_errors([&] {
    detail::Writing::file(stream, [&](CheckpointWriter& out) { out.save(executor, "", policy); });
  });
}

}  // namespace candor
