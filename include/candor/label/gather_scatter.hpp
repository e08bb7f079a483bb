#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "candor/core/checks.hpp"
#include "candor/core/concepts.hpp"

// Between a table with a row for each sample and a batch, in either memory space.
namespace candor {
namespace detail {

template <class E, class Ids, class T, class Space = SpaceOf<E>>
void gather_rows(const E& executor, MatrixView<const T, Space> table, Ids ids,
                 MatrixView<T, Space> rows) {
  const Index columns = table.columns();
  executor.for_each_team(ids.size(), divide_up(columns, 4),
                         [=] CANDOR_KERNEL(Index i, typename E::Team team) {
                           const Index id = ids[i];
                           if (id < 0) {
                             team.fill(rows.row(i).data(), columns, T{});
                           } else {
                             team.copy(table.row(id).data(), columns, rows.row(i).data());
                           }
                         });
}

/// For `scatter`: a row counts unless it begins with NaN. Each that does adds 1 to its sample's
/// entry in any `counts`.
template <class T>
struct UnlessNan {
  MatrixView<const T> rows;
  VectorView<std::uint32_t> counts{};

  template <class Team>
  CANDOR_HOST_DEVICE bool operator()(Index row, Index id, Team team) const {
    if (std::isnan(static_cast<double>(rows(row, 0)))) return false;
    if (!counts.empty()) team.increment(counts[id]);
    return true;
  }
};

template <class E, class Ids, class T>
void scatter_rows(const E& executor, UnlessNan<T> source, Ids ids, MatrixView<T> table,
                  std::vector<Index>* changes) {
  const MatrixView<const T> rows = source.rows;
  executor.scatter(
      ids, table.rows(), source,
      [=] CANDOR_KERNEL(Index row, Index id, typename E::Team team) {
        team.copy(rows.row(row).data(), table.columns(), table.row(id).data());
      },
      changes);
}

template <class E, class Rows, class Table>
void check_rows(std::string_view where, Rows rows, Index count, Table table) {
  check_space<E>(rows, table);
  check_shape(where, "rows", rows,
              {count, checked(where, "the table's width", table.columns(), positive)});
  if (count > 0 && (rows.column_stride() != 1 || table.column_stride() != 1)) {
    fail(where, "the entries of a row must be adjacent");
  }
}

template <class From, class To>
auto tables_of(const From& from, To& to) {
  static_assert(std::is_same_v<Element<From>, Element<To>>,
                "candor: gather and scatter need one element type on both sides");
  const auto source = as_matrix(from);
  const auto target = as_matrix(to);
  return std::pair{input_matrix(source), output_matrix(target)};
}

}  // namespace detail

/// Copies the rows `ids` of `table` (N x K) to `rows` (B x K), on the host or on a device. It is
/// for your own label updater. Both may also be vectors, of N and B entries. They must have the
/// same element type, and matrices the column stride 1. A bad id throws `InvalidArgument`; on a
/// device that is deferred, and its row is 0.
/// @code
/// candor::Matrix<float> table(samples, K), batch(std::ssize(ids), K);
/// candor::gather(candor::par, table, ids, batch);
/// @endcode
template <Executor E, class Table, class Rows>
void gather(const E& executor, const Table& table, VectorView<const Index, typename E::Space> ids,
            Rows&& rows) {
  const auto [from, to] = detail::tables_of(table, rows);
  detail::check_rows<E>("gather", to, ids.size(), from);
  detail::gather_rows(executor, from, executor.checked_ids("gather", ids, from.rows()), to);
}

/// Copies `rows` (B x K) to the rows `ids` of `table` (N x K): the reverse of `gather`. A row that
/// begins with NaN changes nothing, and of the others with one id the last counts. A `Stateful`
/// updater passes its `changes()`, so that other processes get these rows.
/// @code
/// candor::Matrix<float> table(samples, K);
/// candor::scatter(candor::par, probabilities, ids, table);
/// @endcode
template <Executor E, class Rows, class Table>
void scatter(const E& executor, const Rows& rows, VectorView<const Index, typename E::Space> ids,
             Table&& table, std::vector<Index>* changes = nullptr) {
  const auto [from, to] = detail::tables_of(rows, table);
  detail::check_rows<E>("scatter", from, ids.size(), to);
  detail::scatter_rows(executor, detail::UnlessNan<detail::Element<Rows>>{detail::local(from)},
                       executor.checked_ids("scatter", ids, to.rows()), detail::local(to), changes);
}

}  // namespace candor
