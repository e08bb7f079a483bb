#pragma once

#include <concepts>
#include <type_traits>

#include "candor/core/sparse_rows.hpp"
#include "candor/loss/detail/row_loss.hpp"
#include "candor/loss/evaluate.hpp"

namespace candor::detail {

/// Whether a step may pass sparse rows from this updater to this loss. Both must be the library's
/// own: a class that derives from one may have replaced what the sparse way passes by.
///
/// Such an updater has `sparse_width()`, which is 0 if its rows are dense, and `read_sparse`. If it
/// learns, it has `update_listed`, which takes the log-probabilities of the classes that it named.
template <class E, class L, class U, class Logits>
concept StepsSparsely =
    OnHost<E> && std::same_as<typename U::SparseUpdater, U> && std::derived_from<L, RowLoss<L>> &&
    L::has_distribution && !TwoHeads<Logits> &&
    std::same_as<ComputeType<LogitOf<Logits>>, ScalarOf<U>>;

}  // namespace candor::detail
