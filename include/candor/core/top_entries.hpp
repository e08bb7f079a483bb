#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

#include "candor/core/team.hpp"

namespace candor::detail {

struct SameNumber {
  constexpr double operator()(double x) const { return x; }
};

/// The sum of a `term` of each of a row's entries.
template <class T, class Team, class Term = SameNumber>
CANDOR_HOST_DEVICE double total_of(VectorView<const T> row, Team team, Term term = {}) {
  double total = 0;
  Index first = 0;
  if constexpr (Team::size == 1) {
    // Separate sums let the compiler use SIMD.
    std::array<double, 16> sums{};
    for (; row.stride() == 1 && first + std::ssize(sums) <= row.size(); first += std::ssize(sums)) {
      for (const T* entry = row.data() + first; double& sum : sums)
        sum += term(static_cast<double>(*entry++));
    }
    for (const double sum : sums) total += sum;
  }
  team.each(row.size() - first,
            [&](Index j) { total += term(static_cast<double>(row[first + j])); });
  return team.fold(total, Add{});
}

/// A few of a row's probabilities, and their classes.
template <class P, class L>
struct TopEntries {
  P* probabilities;
  L* labels;
  Index kept;

  /// Those of another sample, in a table of them.
  [[nodiscard]] constexpr TopEntries of(Index sample) const {
    return {probabilities + sample * kept, labels + sample * kept, kept};
  }

  /// Writes the whole distribution, in which the classes without an entry share the rest evenly.
  template <class Team>
  CANDOR_HOST_DEVICE void expand(float* row, Index classes, Team team) const {
    float rest = 1;
    for (Index n = 0; n < kept; ++n) rest -= probabilities[n];
    team.fill(row, classes, std::max(rest, 0.0F) / static_cast<float>(classes - kept));
    team.sync();
    team.each(kept, [&](Index n) { row[labels[n]] = probabilities[n]; });
  }

  /// Takes the class `pinned`, unless that is -1, and then the likeliest others of `row`, in
  /// falling order. No entry is negative or NaN. Of equals, the lower class stays. The team sifts
  /// the row, and its leader inserts the few that pass.
  template <class T, class Team>
  CANDOR_HOST_DEVICE void choose(VectorView<const T> row, Index pinned, Team team) const {
    for (Index n = 0; team.leads() && n < kept; ++n) set(n, -1, 0);
    if (team.leads() && pinned >= 0) set(0, static_cast<float>(row[pinned]), pinned);
    if constexpr (Team::size == 1) {
      if (choose_by_ranks(row, pinned)) return;
    }
    float least = -1;
    for (Index first = 0; first < row.size(); first += Team::size) {
      const Index j = first + team.lane();
      float own = j < row.size() ? static_cast<float>(row[j]) : -1;
      for (int lane = team.first(own > least); lane >= 0; lane = team.first(own > least)) {
        const float probability = team.from(lane, own);
        own = lane == team.lane() ? -1 : own;
        if (first + lane == pinned) continue;
        least =
            team.from(0, team.leads() ? insert(probability, first + lane, pinned < 0 ? 0 : 1) : 0);
      }
    }
  }

  constexpr void set(Index place, float probability, Index label) const {
    probabilities[place] = probability;
    labels[place] = static_cast<L>(label);
  }

  /// Returns the least probability that is then kept.
  [[nodiscard]] constexpr float insert(float probability, Index label, Index first_free) const {
    Index place = kept - 1;
    for (; place > first_free && probabilities[place - 1] < probability; --place) {
      set(place, probabilities[place - 1], labels[place - 1]);
    }
    set(place, probability, label);
    return probabilities[kept - 1];
  }

 private:
  static constexpr int lanes = 64;

  using Peaks = std::array<float, lanes>;

  /// The largest entry in each lane, if a row is dealt out to them.
  template <class T>
  static constexpr Peaks peaks_of(const T* row, Index size) {
    Peaks memory{};
    float* const peaks = memory.data();
    Index first = 0;
    for (; first + lanes <= size; first += lanes) {
      for (int n = 0; n < lanes; ++n)
        peaks[n] = std::max(peaks[n], static_cast<float>(row[first + n]));
    }
    for (int n = 0; n < size - first; ++n)
      peaks[n] = std::max(peaks[n], static_cast<float>(row[first + n]));
    return memory;
  }

  /// A number that `kept` entries reach, and few more: that is so of the peaks.
  [[nodiscard]] constexpr float threshold_of(const Peaks& memory) const {
    const float* const peaks = memory.data();
    std::array<int, lanes> counts{};
    int* const reached_by = counts.data();
    for (const float peak : memory) {
      for (int n = 0; n < lanes; ++n) reached_by[n] += peak >= peaks[n] ? 1 : 0;
    }
    // The bits of a float that is not negative rise with it, and compilers vectorise their maximum.
    int threshold = 0;
    for (int n = 0, wanted = static_cast<int>(kept); n < lanes; ++n)
      threshold =
          std::max(threshold, std::bit_cast<int>(peaks[n]) * (reached_by[n] >= wanted ? 1 : 0));
    return std::bit_cast<float>(threshold);
  }

  /// Lists the classes above the threshold, and returns their number. It stops soon
  /// after `lanes`.
  template <class T>
  static constexpr int list_above(VectorView<const T> row, const Peaks& peaks, float threshold,
                                  int* classes) {
    std::array<int, lanes> memory{};
    int* const high_lanes = memory.data();
    int high = 0;
    for (int n = 0; const float peak : peaks) {
      high_lanes[high] = n++;
      high += peak > threshold ? 1 : 0;
    }
    const T* const entries = row.data();
    int count = 0;
    for (int first = 0, size = static_cast<int>(row.size()); first < size && count <= lanes;
         first += lanes) {
      for (int n = 0; n < high; ++n) {
        const int j = first + high_lanes[n];
        classes[count] = j;
        const int above = static_cast<float>(entries[std::min(j, size - 1)]) > threshold ? 1 : 0;
        count += above * (j < size ? 1 : 0);
      }
    }
    return count;
  }

  /// One thread would spend most of its time on the branches of `insert`. This counts instead how
  /// many entries beat each of the few above a threshold. It returns false if they are too many.
  template <class T>
  [[nodiscard]] constexpr bool choose_by_ranks(VectorView<const T> row, Index pinned) const {
    if (row.stride() != 1 || row.size() < lanes || kept > 2 * lanes / 3) return false;
    const T* const entries = row.data();
    const Peaks peaks = peaks_of(entries, row.size());
    const float threshold = threshold_of(peaks);
    std::array<int, std::size_t{2} * lanes> class_memory{};
    int* const classes = class_memory.data();
    int count = list_above(row, peaks, threshold, classes);
    if (count > lanes) return false;
    if (pinned >= 0)
      count = static_cast<int>(std::remove(classes, classes + count, pinned) - classes);
    std::array<float, lanes> memory{};
    float* const values = memory.data();
    for (int n = 0; n < count; ++n) values[n] = static_cast<float>(entries[classes[n]]);
    std::array<int, lanes> rank_memory{};
    int* const ranks = rank_memory.data();
    for (int other = 0; other < count; ++other) {
      const int bits = std::bit_cast<int>(values[other]);
      for (int n = 0; n < lanes; ++n)
        ranks[n] += bits + (other < n ? 1 : 0) > std::bit_cast<int>(values[n]) ? 1 : 0;
    }
    const int first_free = pinned < 0 ? 0 : 1;
    std::array<int, lanes> order_memory{};
    int* const order = order_memory.data();
    for (int n = 0; n < count; ++n) order[ranks[n]] = n;
    Index place = first_free;
    for (int n = 0; n < count && place < kept; ++n)
      set(place++, values[order[n]], classes[order[n]]);
    for (Index j = 0; place < kept && j < row.size(); ++j) {
      if (static_cast<float>(entries[j]) == threshold && j != pinned) set(place++, threshold, j);
    }
    return true;
  }
};

}  // namespace candor::detail
