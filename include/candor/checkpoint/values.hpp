#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "candor/checkpoint/records.hpp"
#include "candor/core/weighted_sets.hpp"

// What may be written to a checkpoint, seen as a record.
namespace candor::detail {

template <class S>
concept Text = std::is_convertible_v<const S&, std::string_view>;

/// A matrix as it is, and a number, a text or a vector as one column.
template <class S>
auto as_record(S& source) {
  static_assert(std::is_same_v<SpaceOf<S>, Host>,
                "candor: a checkpoint takes arrays on the host: use to_host and to_device");
  if constexpr (Text<S>) {
    const std::string_view text = source;
    return as_column(input_vector(text));
  } else if constexpr (VectorLike<S> || MatrixLike<S>) {
    return as_matrix(source);
  } else {
    return MatrixView{&source, 1, 1};
  }
}

template <class S>
void add_to_digest(Checksum& sum, const S& values) {
  each_piece(input_matrix(as_record(values)), [&](auto bytes) { sum.add(bytes); });
}

inline void add_to_digest(Checksum& sum, const CandidateSets& sets) {
  for (Index i = 0; i < sets.samples(); ++i) {
    sum.add(bytes_in(static_cast<std::int32_t>(sets[i].size())));
    sum.add(std::as_bytes(sets[i]));
  }
}

inline void add_to_digest(Checksum& sum, const WeightedSets& weights) {
  add_to_digest(sum, weights.support());
  for (Index i = 0; i < weights.samples(); ++i) sum.add(std::as_bytes(weights[i]));
}

template <class S>
std::uint32_t digest_of(const S& values) {
  Checksum sum;
  add_to_digest(sum, values);
  return sum.value();
}

/// Puts "name/" after a prefix for as long as it lives.
class NameScope {
 public:
  NameScope(std::string& prefix, std::string_view name) : prefix_{&prefix}, size_{prefix.size()} {
    if (!name.empty()) prefix.append(name) += '/';
  }

  NameScope(const NameScope&) = delete;
  NameScope& operator=(const NameScope&) = delete;
  ~NameScope() { prefix_->resize(size_); }

 private:
  std::string* prefix_;
  std::size_t size_;
};

}  // namespace candor::detail
