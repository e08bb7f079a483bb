#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "candor/core/view.hpp"

namespace candor {
namespace detail {

class Ranks;

}  // namespace detail

/// Thrown on every rank when one of them has failed. It has that rank's message, and on that rank
/// the original exception is nested in it.
class RankError : public std::runtime_error {
 public:
  /// The lowest rank that has failed.
  [[nodiscard]] int rank() const { return rank_; }

 private:
  friend class detail::Ranks;

  RankError(int rank, const std::string& problem, const detail::Ranks* known_to)
      : std::runtime_error{detail::text_of("rank ", rank, ": ", problem)},
        rank_{rank},
        known_to_{known_to} {}

  int rank_;
  const detail::Ranks* known_to_;
};

namespace detail {

inline void check_mpi(const char* call, int outcome) {
  if (outcome == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(outcome, text.data(), &length);
  throw std::runtime_error{text_of(call, ": ", text.data())};
}

/// A communicator on which no rank waits for one that has failed or left.
///
/// Each exchange begins with a handshake: one small reduction, in which the ranks say what they
/// are about to do. A rank that fails or leaves joins a handshake too, which is whichever the
/// others make next.
class Ranks {
 public:
  /// MPI counts in `int`, so longer messages go in pieces of `piece` bytes.
  explicit Ranks(MPI_Comm communicator, std::size_t piece = std::size_t{1} << 30U) : piece_{piece} {
    if (!is_running())
      fail("Mpi", "MPI is not running: call MPI_Init first, and MPI_Finalize last");
    if (communicator == MPI_COMM_NULL) fail("Mpi", "the communicator is MPI_COMM_NULL");
    check_mpi("MPI_Comm_dup", MPI_Comm_dup(communicator, &own_));
    check_mpi("MPI_Comm_set_errhandler", MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN));
    check_mpi("MPI_Comm_rank", MPI_Comm_rank(own_, &rank_));
    check_mpi("MPI_Comm_size", MPI_Comm_size(own_, &size_));
  }

  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  ~Ranks() {
    if (!is_running()) return;
    try {
      handshake(Purpose::leaving, 0);
    } catch (...) {  // NOLINT(*-empty-catch): those that stay report it.
    }
    MPI_Comm_free(&own_);
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  template <class Work>
  decltype(auto) deferring_errors(Work work) {
    try {
      return work();
    } catch (const RankError& error) {
      if (error.known_to_ == this) throw;
      announce(error.what());
    } catch (const std::exception& error) {
      announce(error.what());
    } catch (...) {
      announce("an exception that is no std::exception");
    }
  }

  template <class Work>
  auto together(Work work) {
    if constexpr (std::is_void_v<decltype(work())>) {
      deferring_errors(work);
      handshake(Purpose::agreeing, 0);
    } else {
      auto result = deferring_errors(work);
      handshake(Purpose::agreeing, 0);
      return result;
    }
  }

  template <class T>
  void sum(VectorView<T> values) {
    reduce(values, Purpose::summing, MPI_SUM);
  }
  template <class T>
  void max(VectorView<T> values) {
    reduce(values, Purpose::maximising, MPI_MAX);
  }

  /// Sends `outgoing[r]` to rank r, and returns what each rank has sent to this one.
  template <class T>
  std::vector<std::vector<T>> all_to_all(const std::vector<std::span<const T>>& outgoing) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<std::uint64_t> sizes(outgoing.size());
    std::ranges::transform(outgoing, sizes.begin(), [](auto part) { return part.size(); });
    std::vector<std::vector<T>> incoming(outgoing.size());
    handshake(Purpose::swapping, sizeof(T));
    check_mpi("MPI_Alltoall",
              MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, own_));
    together([&] {
      for (std::size_t r = 0; r < sizes.size(); ++r) incoming[r].resize(sizes[r]);
    });
    std::vector<MPI_Request> requests;
    for (int r = 0; r < size_; ++r) {
      in_pieces(
          std::as_writable_bytes(std::span{VectorView{incoming}[r]}), [&](void* first, int count) {
            check_mpi("MPI_Irecv",
                      MPI_Irecv(first, count, MPI_BYTE, r, 0, own_, &requests.emplace_back()));
          });
      in_pieces(std::as_bytes(VectorView{outgoing}[r]), [&](const void* first, int count) {
        check_mpi("MPI_Isend",
                  MPI_Isend(first, count, MPI_BYTE, r, 0, own_, &requests.emplace_back()));
      });
    }
    check_mpi("MPI_Waitall",
              MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
    return incoming;
  }

  /// Every rank's `own`.
  template <class T>
  std::vector<std::vector<T>> gather(std::span<const T> own) {
    return all_to_all(std::vector(static_cast<std::size_t>(size_), own));
  }

  /// The same, end to end.
  template <class T>
  std::vector<T> join(std::span<const T> own) {
    std::vector<T> all;
    for (const auto& part : gather(own)) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  template <class T>
  std::vector<T> join_one(const T& own) {
    return join(std::span{&own, 1});
  }

  /// Sends `own` to the rank `distance` further on in the ring, and returns what arrives.
  template <class T>
  std::vector<T> shift(int distance, std::span<const T> own) {
    std::vector<std::span<const T>> outgoing(static_cast<std::size_t>(size_));
    VectorView{outgoing}[rank_at(distance)] = own;
    auto incoming = all_to_all(outgoing);
    return std::move(VectorView{incoming}[rank_at(-distance)]);
  }

  [[nodiscard]] int rank_at(int distance) const { return (rank_ + size_ + distance) % size_; }

 private:
  enum class Purpose : std::uint8_t { agreeing, summing, maximising, swapping, failing, leaving };

  static bool is_running() {
    int begun = 0;
    int ended = 0;
    MPI_Initialized(&begun);
    MPI_Finalized(&ended);
    return begun != 0 && ended == 0;
  }

  template <class T, class Use>
  void in_pieces(std::span<T> values, Use use) const {
    const std::size_t most = std::max<std::size_t>(piece_ / sizeof(T), 1);
    for (std::size_t at = 0; at < values.size(); at += most) {
      use(values.data() + at, static_cast<int>(std::min(most, values.size() - at)));
    }
  }

  template <class T>
  static MPI_Datatype type_of() {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, Index>,
                  "candor: ranks add up float, double or Index");
    if (std::is_same_v<T, Index>) return MPI_INT64_T;
    return std::is_same_v<T, float> ? MPI_FLOAT : MPI_DOUBLE;
  }

  /// `values` are adjacent.
  template <class T>
  void reduce(VectorView<T> values, Purpose purpose, MPI_Op operation) {
    const std::span all{values.data(), static_cast<std::size_t>(values.size())};
    handshake(purpose, 16 * all.size() + sizeof(T) + (std::is_integral_v<T> ? 1 : 0));
    in_pieces(all, [&](T* first, int count) {
      check_mpi("MPI_Allreduce",
                MPI_Allreduce(MPI_IN_PLACE, first, count, type_of<T>(), operation, own_));
    });
  }

  /// Called while the cause is being handled.
  [[noreturn]] void announce(const std::string& problem) {
    std::throw_with_nested(
        exchange_status(Purpose::failing, 0, problem).value());  // NOLINT(*-optional-access)
  }

  /// Throws on every rank unless all are about to do the same, and with data of one `form`.
  void handshake(Purpose purpose, std::size_t form) {
    if (const auto error = exchange_status(purpose, form, {})) throw RankError{*error};
  }

  std::optional<RankError> exchange_status(Purpose purpose, std::size_t form,
                                           const std::string& problem) {
    if (gone_ >= 0)
      return purpose == Purpose::failing ? RankError{rank_, problem, this} : has_left();
    const auto call = static_cast<Index>(8 * form) + static_cast<Index>(purpose);
    std::array<Index, 4> least{purpose == Purpose::failing ? rank_ : size_,
                               purpose == Purpose::leaving ? rank_ : size_, call, -call};
    check_mpi("MPI_Allreduce",
              MPI_Allreduce(MPI_IN_PLACE, least.data(), 4, MPI_INT64_T, MPI_MIN, own_));
    if (least[1] < size_) gone_ = static_cast<int>(least[1]);
    if (const auto failed = static_cast<int>(least[0]); failed < size_) {
      std::array<char, 1024> text{};
      problem.copy(text.data(), text.size() - 1);
      check_mpi("MPI_Bcast", MPI_Bcast(text.data(), text.size(), MPI_CHAR, failed, own_));
      return RankError{failed, text.data(), this};
    }
    if (gone_ >= 0) return has_left();
    if (least[2] == -least[3]) return {};
    return RankError{
        0, "the ranks are out of step: each must make the same calls, with as many classes", this};
  }

  [[nodiscard]] RankError has_left() const {
    return {gone_, "it has left, and the others cannot go on", this};
  }

  MPI_Comm own_ = MPI_COMM_NULL;
  std::size_t piece_;
  int rank_ = 0;
  int size_ = 1;
  /// A rank that has left, or -1.
  int gone_ = -1;
};

}  // namespace detail
}  // namespace candor
