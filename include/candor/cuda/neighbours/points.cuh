#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "candor/core/feature_scale.hpp"
#include "candor/cuda/transfer.cuh"

namespace candor::detail {

/// Features as float rows, as `FeatureScale` has them, for a kernel.
struct PointsView {
  FeatureScale scale;
  MatrixView<const float> rows;
  /// Before scaling.
  const double* lengths;
  /// Half the squared length after scaling. Under the cosine, a row of zeros counts as of length 1.
  const float* half_squares;

  /// The score of a pair, which the lanes of a warp work out together.
  [[nodiscard]] __device__ float score(Index i, const PointsView& others, Index j) const {
    const bool by_product = scale.metric() == Metric::inner_product;
    if (scale.metric() == Metric::cosine && (lengths[i] == 0 || others.lengths[j] == 0)) return -1;
    double sum = 0;
    Warp::each(rows.columns(), [&](Index n) {
      const auto a = static_cast<double>(rows(i, n));
      const auto b = static_cast<double>(others.rows(j, n));
      sum += by_product ? a * b : (a - b) * (a - b);
    });
    return static_cast<float>((by_product ? 1 : -0.5) * Warp::fold(sum, Add{}));
  }

  /// No less than the score, given the pair's product as a sum in float of any order. Such a sum is
  /// off by at most d 2^-24 times the product of the lengths, which is at most `size`.
  [[nodiscard]] __device__ float bound(Index i, const PointsView& others, Index j,
                                       float product) const {
    const float size = half_squares[i] + others.half_squares[j];
    const float error = static_cast<float>(rows.columns() + 8) * 0x1p-23F * size;
    if (scale.metric() == Metric::inner_product) return product + error;
    return std::min(product - size + error, 0.0F);
  }
};

template <class T>
void measure_rows(const Cuda& executor, MatrixView<const T, Device> features, double* lengths) {
  each_in_warp(executor.context(), features.rows(), [=] __device__(Index i, Warp /*warp*/) {
    const auto fold_row = [&](auto value, auto merge) {
      double total = 0;
      Warp::each(features.columns(), [&](Index j) {
        total = merge(total, value(static_cast<double>(features(i, j))));
      });
      return Warp::fold(total, merge);
    };
    const double scale = scale_to_one(fold_row([](double x) { return std::abs(x); }, Larger{}));
    const double square = fold_row([&](double x) { return x * scale * (x * scale); }, Add{});
    if (Warp::leads()) lengths[i] = std::sqrt(square) / scale;
  });
}

template <class T>
void scale_rows(const Cuda& executor, MatrixView<const T, Device> features, const double* lengths,
                FeatureScale scale, MatrixView<float, Device> rows, float* half_squares) {
  each_cell(executor.context(), shape_of(features), [=] __device__(Index i, Index j) {
    const double factor = scale.factor(lengths[i]);
    rows(i, j) = static_cast<float>(static_cast<double>(features(i, j)) * factor);
    if (j > 0) return;
    const double length = scale.metric() == Metric::cosine ? 1 : lengths[i] * factor;
    half_squares[i] = static_cast<float>(length * length / 2);
  });
}

class DevicePoints {
 public:
  /// It waits for the stream, since the lengths decide on the scale and on whether to go on.
  template <class T>
  DevicePoints(const Cuda& executor, std::string_view name, MatrixView<const T, Device> features,
               FeatureScale scale)
      : scale_{scale},
        rows_{features.rows(), features.columns()},
        lengths_{features.rows()},
        half_squares_{features.rows()} {
    constexpr std::string_view where = "ExactIndex";
    measure_rows(executor, features, lengths_.data());
    scale_.settle(where, name, to_host(executor, lengths_), [&] {
      check_entries(executor, where, name, features, finite);
      executor.synchronize();
    });
    scale_rows(executor, features, lengths_.data(), scale_, rows_.view(), half_squares_.data());
  }

  [[nodiscard]] PointsView view() const {
    return {scale_, local(rows_.view()), lengths_.data(), half_squares_.data()};
  }

 private:
  FeatureScale scale_;
  DeviceMatrix<float> rows_;
  DeviceVector<double> lengths_;
  DeviceVector<float> half_squares_;
};

}  // namespace candor::detail
