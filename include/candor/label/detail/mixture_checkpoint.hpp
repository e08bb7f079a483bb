#pragma once

#include <vector>

#include "candor/checkpoint.hpp"
#include "candor/label/loss_mixture.hpp"

namespace candor::detail {

inline constexpr Index numbers_per_fit = 8;

inline void write_mixture(CheckpointWriter& out, const LossMixture& mixture) {
  if (mixture.fits.empty()) return;
  std::vector<double> numbers;
  for (const auto& [low, high, separated, rounds] : mixture.fits) {
    numbers.insert(numbers.end(),
                   {low.weight, low.mean, low.variance, high.weight, high.mean, high.variance,
                    separated ? 1.0 : 0.0, static_cast<double>(rounds)});
  }
  out.write("mixture/fits", MatrixView{numbers, std::ssize(mixture.fits), numbers_per_fit});
  out.write("mixture/chance_wrong", mixture.chance_wrong);
}

/// It is empty if none was written, and has no lost classes yet.
inline LossMixture read_mixture(CheckpointReader& in, Index samples, Index classes) {
  LossMixture mixture;
  if (!in.has("mixture/fits")) return mixture;
  const auto numbers = in.read<Matrix<double>>("mixture/fits");
  if (numbers.columns() != numbers_per_fit || (numbers.rows() != 1 && numbers.rows() != classes)) {
    in.refuse("mixture/fits", "must have 8 columns, and one row or one for each class");
  }
  for (Index i = 0; i < numbers.rows(); ++i) {
    const auto x = numbers.row(i);
    const bool is_count = x[7] >= 0 && x[7] < 0x1p63;
    if (!is_count) in.refuse("mixture/fits", "must end with a count of rounds");
    mixture.fits.push_back(
        {{x[0], x[1], x[2]}, {x[3], x[4], x[5]}, x[6] != 0, static_cast<Index>(x[7])});
  }
  mixture.chance_wrong = read_shaped<std::vector<double>>(in, "mixture/chance_wrong", {samples, 1},
                                                          within(unit_interval));
  return mixture;
}

}  // namespace candor::detail
