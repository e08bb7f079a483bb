#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <string_view>
#include <type_traits>

#include "candor/core/checks.hpp"
#include "candor/core/concepts.hpp"
#include "candor/core/scratch.hpp"
#include "candor/loss/evidential.hpp"

namespace candor {

/// The outputs of `opinions`. A view that is left empty is skipped.
///
/// With e a row's evidence for each class and A = K + sum e, its beliefs and its uncertainty add up
/// to 1.
template <class T, class Space = Host>
struct Opinions {
  /// B x K: (e + 1) / A, which is the belief plus an even share of the uncertainty.
  MatrixView<T, Space> probabilities{};
  /// B x K: e / A.
  MatrixView<T, Space> belief{};
  /// B entries: K / A, which is 1 for a row without any evidence.
  VectorView<T, Space> uncertainty{};
};

namespace detail {

/// The members' logits, by value, since a kernel on a device cannot reach the host's memory.
template <class Z>
struct FewMembers {
  static constexpr Index most = 16;

  std::array<MatrixView<const Z>, most> logits;
  Index count;

  explicit FewMembers(VectorView<const MatrixView<const Z>> members)
      : count{checked("opinions", "the number of members on a device", members.size(),
                      {'[', 1, most, ']'})} {
    std::copy_n(members.data(), count, logits.data());
  }

  [[nodiscard]] constexpr Index size() const { return count; }
  constexpr const MatrixView<const Z>& operator[](Index m) const { return VectorView{logits}[m]; }
};

template <class Z, class Members>
struct OpinionKernel {
  static constexpr int arrays = 5;

  Evidential loss;
  Members members;
  Opinions<ComputeType<Z>> output;

  template <class Row>
  CANDOR_HOST_DEVICE void operator()(Row outer) const {
    using Real = typename Row::Real;
    const auto zero = [](const auto& /*j*/) { return Real{0}; };
    auto probabilities = outer.map(zero);
    auto belief = outer.map(zero);
    Real uncertainty = 0;
    for (Index m = 0; m < members.size(); ++m) {
      Row row = outer;
      const Logits<Row> logits = load_logits(row, members[m]);
      const auto dirichlet = loss.distribution(row, logits);
      const Real share = select(logits.usable(), 1 / Real{members.size()}, not_a_number);
      uncertainty += share * dirichlet.uncertainty();
      row.each([&](const auto& j) {
        probabilities[j] += share * dirichlet.p(j);
        belief[j] += share * dirichlet.belief(j);
      });
    }
    if (given(output.probabilities)) outer.store(output.probabilities, probabilities);
    if (given(output.belief)) outer.store(output.belief, belief);
    if (given(output.uncertainty)) outer.store(output.uncertainty, uncertainty);
  }
};

template <class Members>
using MemberOf = std::remove_cvref_t<decltype(*std::begin(std::declval<const Members&>()))>;

}  // namespace detail

/// Writes the mean opinion of an ensemble. `members` is a sequence of B x K matrices, each with one
/// network's logits for the same rows. On a device there may be at most 16.
template <Executor E, class Members>
  requires(!MatrixLike<Members> && MatrixLike<detail::MemberOf<Members>>)
void opinions(const E& executor, const Evidential& loss, const Members& members,
              const Opinions<ComputeType<detail::Element<detail::MemberOf<Members>>>,
                             typename E::Space>& output) {
  using detail::local;
  using Z = detail::Element<detail::MemberOf<Members>>;
  constexpr std::string_view where = "opinions";
  if (!detail::given(output.probabilities) && !detail::given(output.belief) &&
      !detail::given(output.uncertainty)) {
    detail::fail(where, "no output is asked for");
  }
  if (std::empty(members)) detail::fail(where, "the ensemble has no members");
  const detail::Scratch<MatrixView<const Z>> scratch{std::ssize(members)};
  const auto views = scratch.vector();
  Index m = 0;
  for (const auto& logits : members) {
    detail::check_space<E>(detail::input_matrix(logits));
    views[m] = local(detail::input_matrix(logits));
    detail::check_shape(where, "a member's logits", views[m++],
                        detail::checked_shape(where, "logits", views[0]));
  }
  const auto first = detail::input_matrix(*std::begin(members));
  if (detail::given(output.probabilities)) {
    detail::check_output(where, "probabilities", output.probabilities, first);
  }
  if (detail::given(output.belief)) detail::check_output(where, "belief", output.belief, first);
  if (detail::given(output.uncertainty)) {
    detail::check_size(where, "uncertainty", output.uncertainty, views[0].rows());
  }
  using Held = std::conditional_t<detail::OnHost<E>, VectorView<const MatrixView<const Z>>,
                                  detail::FewMembers<Z>>;
  executor.for_each_row(
      first, detail::OpinionKernel<Z, Held>{
                 loss,
                 Held(views),
                 {local(output.probabilities), local(output.belief), local(output.uncertainty)}});
}

/// Turns the logits (B x K) of a network that was trained with `Evidential` into a belief in each
/// class and an uncertainty for each row. In subjective logic these are called an opinion. A row
/// with NaN or +inf gets NaN. Throws `InvalidArgument` if `output` asks for nothing.
/// @code
/// std::vector<float> uncertainty(ids.size());
/// candor::opinions(candor::par, candor::Evidential{}, logits, {.uncertainty = uncertainty});
/// @endcode
template <Executor E, MatrixLike Logits>
void opinions(const E& executor, const Evidential& loss, const Logits& logits,
              const Opinions<ComputeType<detail::Element<Logits>>, typename E::Space>& output) {
  opinions(executor, loss, std::array{detail::input_matrix(logits)}, output);
}

}  // namespace candor
