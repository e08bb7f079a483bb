#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include "candor/core/matrix.hpp"

namespace candor {

/// The kinds of supervision, as a set of flags. A loss states in `needs` which ones it reads, and a
/// label updater states in `gives` which ones it supplies.
enum class Field : std::uint32_t {  // NOLINT(performance-enum-size): later fields need the room.
  none = 0,
  labels = 1,
  targets = 2,
  candidates = 4,
  prior = 8,
  weights = 16,
  mixup = 32,
  class_totals = 64,
  complementary = 128,
};

/// The union of two sets of fields.
constexpr Field operator|(Field a, Field b) {
  return static_cast<Field>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

/// Whether `set` holds every field of `subset`.
/// @code
/// constexpr auto given = candor::Field::labels | candor::Field::weights;
/// static_assert(candor::contains(given, candor::Field::labels));
/// @endcode
constexpr bool contains(Field set, Field subset) { return (set | subset) == set; }

/// A view of B class numbers, one for each row, of any arithmetic type. A label also serves as a
/// one-hot target and as a candidate set of one.
template <class T, class Space = Host>
struct Labels {
  static constexpr Field field = Field::labels;
  VectorView<const T, Space> labels;
};

/// A view of B x K soft labels. They must not be negative, and a row need not sum to 1.
template <class T, class Space = Host>
struct Targets {
  static constexpr Field field = Field::targets;
  MatrixView<const T, Space> targets;
};

/// A view of a B x K mask that is non-zero for the classes that a row may have.
template <class T, class Space = Host>
struct Candidates {
  static constexpr Field field = Field::candidates;
  MatrixView<const T, Space> candidates;
};

/// A view of B x K prior probabilities of each row's true class, for `EmObjective`.
template <class T, class Space = Host>
struct Prior {
  static constexpr Field field = Field::prior;
  MatrixView<const T, Space> prior;
};

/// A view of B non-negative weights. A row of weight 0 is ignored, whatever it holds.
template <class T, class Space = Host>
struct Weights {
  static constexpr Field field = Field::weights;
  VectorView<const T, Space> weights;
};

/// Says that input `i` was `mu` times row `i` plus `1 - mu` times row `partners[i]` of the batch.
/// Its loss is then the same blend of the losses under the supervision of those two rows.
/// `draw_mixup` makes one.
template <class T, class Space = Host>
struct Mixup {
  static constexpr Field field = Field::mixup;
  VectorView<const T, Space> partners;
  double mu = 1;
  /// If given, its one entry stands for `mu`. A captured CUDA graph reads it at each replay.
  VectorView<const double, Space> current_mu{};
};

/// A view of K non-negative numbers, each in proportion to its class's total probability over the
/// data set. `EmObjective` needs them under `Proxy::data_set`.
template <class T, class Space = Host>
struct ClassTotals {
  static constexpr Field field = Field::class_totals;
  VectorView<const T, Space> class_totals;
};

/// Says that the labels or targets name classes that a row is *not*.
struct Complementary {
  static constexpr Field field = Field::complementary;
};

namespace detail {

template <class S>
concept Owning =
    (Contiguous<S> && !std::ranges::enable_borrowed_range<S>) ||
    std::is_same_v<S, Matrix<Element<S>>> || std::is_same_v<S, typename S::PlainObject>;

/// The element type of what a field is to keep a view of.
template <class S>
struct Borrowed : std::type_identity<Element<S>> {
  static_assert(
      std::is_reference_v<S> || !Owning<std::remove_cvref_t<S>>,
      "candor: a field only views its data, which must outlive it: give the temporary a name");
};

}  // namespace detail

template <VectorLike S>
Labels(S&&) -> Labels<typename detail::Borrowed<S>::type, detail::SpaceOf<S>>;
template <MatrixLike S>
Targets(S&&) -> Targets<typename detail::Borrowed<S>::type, detail::SpaceOf<S>>;
template <MatrixLike S>
Candidates(S&&) -> Candidates<typename detail::Borrowed<S>::type, detail::SpaceOf<S>>;
template <MatrixLike S>
Prior(S&&) -> Prior<typename detail::Borrowed<S>::type, detail::SpaceOf<S>>;
template <VectorLike S>
Weights(S&&) -> Weights<typename detail::Borrowed<S>::type, detail::SpaceOf<S>>;
template <VectorLike S>
Mixup(S&&, double, VectorView<const double, detail::SpaceOf<S>> = {})
    -> Mixup<typename detail::Borrowed<S>::type, detail::SpaceOf<S>>;
template <VectorLike S>
ClassTotals(S&&) -> ClassTotals<typename detail::Borrowed<S>::type, detail::SpaceOf<S>>;

/// What a loss is told about a batch: `Labels`, `Targets`, `Candidates`, `Prior`, `Weights`,
/// `Mixup`, `ClassTotals` or `Complementary`, each at most once. It holds only views, so the data
/// must outlive it.
/// @code
/// const std::vector<float> weights(labels.size(), 0.5F);
/// const candor::Supervision known{candor::Labels{labels}, candor::Weights{weights}};
/// candor::evaluate(candor::par, candor::CrossEntropy{}, logits, known, gradient);
/// @endcode
template <class... Parts>
struct Supervision : Parts... {
  static constexpr Field fields = (Field::none | ... | Parts::field);

  static_assert((0U + ... + static_cast<unsigned>(Parts::field)) == static_cast<unsigned>(fields),
                "candor: a Supervision holds each field at most once");

  /// Returns a copy of this supervision with one more field.
  template <class Part>
  [[nodiscard]] constexpr Supervision<Parts..., Part> with(const Part& part) const {
    return {static_cast<const Parts&>(*this)..., part};
  }
};

template <class... Parts>
Supervision(Parts...) -> Supervision<Parts...>;

namespace detail {

template <class S, Field Wanted>
concept Has = contains(S::fields, Wanted);

template <class Space>
constexpr double mu_in_force(double mu, VectorView<const double, Space> current) {
  return given(current) ? current[0] : mu;
}

template <Field Dropped, class... Parts>
constexpr auto without(const Supervision<Parts...>& supervision) {
  const auto kept = []<class Part>(const Part& part) {
    if constexpr (Part::field == Dropped) {
      return std::tuple{};
    } else {
      return std::tuple{part};
    }
  };
  return std::apply([](auto... parts) { return Supervision<decltype(parts)...>{parts...}; },
                    std::tuple_cat(kept(static_cast<const Parts&>(supervision))...));
}

/// Lets a lone field, a vector of labels, or a matrix of targets (floating point) or of candidates
/// (integers) stand for a whole supervision.
template <class S>
constexpr auto as_supervision(const S& source) {
  if constexpr (requires { S::fields; }) {
    return source;
  } else if constexpr (requires { S::field; }) {
    return Supervision<S>{source};
  } else if constexpr (VectorLike<S>) {
    return Supervision{Labels{source}};
  } else {
    static_assert(MatrixLike<S>,
                  "candor: pass a vector of labels, a matrix of targets or candidates, or a "
                  "Supervision");
    if constexpr (std::is_integral_v<Element<S>>) {
      return Supervision{Candidates{source}};
    } else {
      return Supervision{Targets{source}};
    }
  }
}

/// Whether a loss needs `field` and does not get it. Labels also serve as targets and candidates.
constexpr bool lacks(Field needs, Field gives, Field field) {
  const Field known =
      contains(gives, Field::labels) ? gives | Field::targets | Field::candidates : gives;
  return contains(needs, field) && !contains(known, field);
}

/// Whether a loss would take complementary labels for the true class.
constexpr bool misreads(Field needs, Field gives) {
  return contains(gives, Field::complementary) && !contains(needs, Field::complementary);
}

template <Field Needs, Field Gives>
constexpr void require_fields() {
  constexpr auto met = [](Field field) { return !lacks(Needs, Gives, field); };
  static_assert(met(Field::labels), "candor: this loss needs `labels`, which are not given");
  static_assert(met(Field::targets),
                "candor: this loss needs `targets` (or labels), which are not given");
  static_assert(met(Field::candidates),
                "candor: this loss needs `candidates` (or labels), which are not given");
  static_assert(met(Field::prior), "candor: this loss needs a `prior`, which is not given");
  static_assert(met(Field::weights), "candor: this loss needs `weights`, which are not given");
  static_assert(met(Field::class_totals),
                "candor: this loss needs `class_totals`, which are not given");
  static_assert(!misreads(Needs, Gives),
                "candor: this loss needs `labels` or `targets` of the true class, but only "
                "complementary ones are given");
}

/// A caller of `evaluate` may vouch that plain labels are complementary. An updater must say so.
template <Field Needs, Field Gives>
constexpr void require_updater_fields() {
  require_fields<Needs, Gives>();
  static_assert(!lacks(Needs, Gives, Field::complementary),
                "candor: this loss needs `complementary` labels, which are not given");
}

}  // namespace detail
}  // namespace candor
