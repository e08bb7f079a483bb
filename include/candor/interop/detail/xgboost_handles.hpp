#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <xgboost/c_api.h>

#include "candor/core/matrix.hpp"

// XGBoost's C interface, with owners and exceptions. XGBoost keeps caches and random numbers for
// each thread, so an object stays on the thread that made it.
namespace candor::detail::xgboost {

inline void check(int status) {
  if (status == 0) return;
  const std::string message = XGBGetLastError();
  throw std::runtime_error{"candor: XGBoost: " + message.substr(0, message.find('\n'))};
}

class Rows {
 public:
  /// NaN is a gap. `types` has "q" or "c" for each column, or is empty for prediction.
  explicit Rows(const Matrix<float>& values, std::vector<const char*> types = {}) {
    DMatrixHandle handle = nullptr;
    check(XGDMatrixCreateFromMat_omp(values.data(), static_cast<bst_ulong>(values.rows()),
                                     static_cast<bst_ulong>(values.columns()),
                                     std::numeric_limits<float>::quiet_NaN(), &handle, 1));
    handle_.reset(handle);
    if (!types.empty())
      check(XGDMatrixSetStrFeatureInfo(handle, "feature_type", types.data(), types.size()));
  }

  [[nodiscard]] DMatrixHandle get() const { return handle_.get(); }

 private:
  std::unique_ptr<void, decltype(&XGDMatrixFree)> handle_{nullptr, XGDMatrixFree};
};

class Booster {
 public:
  /// It keeps its margins for the `cached` rows up to date.
  explicit Booster(const std::vector<DMatrixHandle>& cached) {
    BoosterHandle handle = nullptr;
    check(XGBoosterCreate(cached.data(), cached.size(), &handle));
    handle_.reset(handle);
    use_one_thread();
  }

  explicit Booster(const std::string& saved) : Booster{std::vector<DMatrixHandle>{}} {
    check(XGBoosterLoadModelFromBuffer(get(), saved.data(), saved.size()));
    use_one_thread();
  }

  void set(const char* name, const std::string& value) {
    check(XGBoosterSetParam(get(), name, value.c_str()));
  }

  /// Adds a tree for each output. It is a template, to find which call this XGBoost declares.
  template <class Numbers>
  void boost(const Rows& rows, Index outputs, Numbers& gradient, Numbers& hessian) {
    [[maybe_unused]] const auto array = [&](const auto& numbers) {
      return R"({"typestr": "<f4", "version": 3, "data": [)" +
             std::to_string(reinterpret_cast<std::uintptr_t>(numbers.data())) +
             R"(, true], "shape": [)" + std::to_string(std::ssize(numbers) / outputs) + ", " +
             std::to_string(outputs) + "]}";
    };
    // Where there is the newer call, the older takes one output only.
    if constexpr (requires {
                    XGBoosterTrainOneIter(get(), rows.get(), 0, array(gradient).c_str(), "");
                  }) {
      check(XGBoosterTrainOneIter(get(), rows.get(), 0, array(gradient).c_str(),
                                  array(hessian).c_str()));
    } else {
      check(XGBoosterBoostOneIter(get(), rows.get(), gradient.data(), hessian.data(),
                                  gradient.size()));
    }
  }

  /// Row by row. They are good until the next call.
  [[nodiscard]] std::span<const float> margins(const Rows& rows) const {
    constexpr const char* raw_sums = R"({"type": 1, "training": false, "iteration_begin": 0,
                                         "iteration_end": 0, "strict_shape": true})";
    const bst_ulong* shape = nullptr;
    bst_ulong axes = 0;
    const float* values = nullptr;
    check(XGBoosterPredictFromDMatrix(get(), rows.get(), raw_sums, &shape, &axes, &values));
    return {values, shape[0] * shape[1]};
  }

  void keep_first(Index rounds) {
    BoosterHandle handle = nullptr;
    check(XGBoosterSlice(get(), 0, static_cast<int>(rounds), 1, &handle));
    handle_.reset(handle);
    use_one_thread();
  }

  /// In UBJSON, which later versions of XGBoost read.
  [[nodiscard]] std::string saved() const {
    bst_ulong size = 0;
    const char* bytes = nullptr;
    check(XGBoosterSaveModelToBuffer(get(), R"({"format": "ubj"})", &size, &bytes));
    return {bytes, size};
  }

 private:
  [[nodiscard]] BoosterHandle get() const { return handle_.get(); }

  /// With more, its sums would depend on their number.
  void use_one_thread() { set("nthread", "1"); }

  std::unique_ptr<void, decltype(&XGBoosterFree)> handle_{nullptr, XGBoosterFree};
};

}  // namespace candor::detail::xgboost
