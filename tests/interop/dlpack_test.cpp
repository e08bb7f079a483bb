#include <array>
#include <cstdint>

#include <candor/interop/dlpack.hpp>

#include "interop/edge_cases.hpp"
#include "manual/dlpack.hpp"

namespace test {
namespace {

namespace dlpack = candor::dlpack;

constexpr DLDataType float32{kDLFloat, 32, 1};

/// A producer's tensor, with the shape and strides that it points to.
struct Exported {
  std::array<std::int64_t, 2> shape;
  std::array<std::int64_t, 2> strides;
  DLTensor tensor;

  template <class T>
  explicit Exported(MatrixView<T> view, DLDataType type = float32, int axes = 2)
      : shape{view.rows(), view.columns()},
        strides{view.row_stride(), view.column_stride()},
        tensor{view.data(), {kDLCPU, 0}, axes, type, shape.data(), strides.data(), 0} {}
};

struct Dlpack {
  template <class Policy>
  static Outcome run(Policy& policy, Call call) {
    Matrix<float> gradient = call.logits;
    const auto heads = [](MatrixView<float> view) {
      const auto through = [](MatrixView<float> head) {
        return dlpack::matrix_view<float>(Exported{head}.tensor);
      };
      if constexpr (OnTwoHeads<Policy>) {
        return candor::Heads{through(head_of(view, 0)), through(head_of(view, 1))};
      } else {
        return through(view);
      }
    };
    const auto keys = dlpack::vector_view<const Index>(
        Exported{MatrixView{call.keys.data(), std::ssize(call.keys), 1}, {kDLInt, 64, 1}, 1}
            .tensor);
    double value = 0;
    if constexpr (IsMethod<Policy>) {
      value =
          policy.step(candor::par, keys, heads(call.logits), heads(gradient), call.options).value;
    } else {
      value = candor::evaluate(candor::par, policy, heads(call.logits), keys, heads(gradient),
                               call.options)
                  .value;
    }
    return {value, flat(gradient)};
  }
};

TEST_CASE("DLPack: the edge cases") { check_edge_cases<Dlpack>(); }

TEST_CASE("DLPack: strides, offsets and owners") {
  Matrix<float> numbers{{1, 2, 3}, {4, 5, 6}};
  Exported exported{numbers.view().transposed()};
  const auto seen = [&] { return flat(dlpack::matrix_view<const float>(exported.tensor)); };
  CHECK(seen() == std::vector<double>{1, 4, 2, 5, 3, 6});
  exported.tensor.byte_offset = 2 * sizeof(float);
  exported.strides = {-1, 0};
  CHECK(seen() == std::vector<double>{3, 3, 2, 2, 1, 1});
  exported.strides = {Index{1} << 32U, 1};
  CHECK(dlpack::matrix_view<float>(exported.tensor).row_stride() == Index{1} << 32U);
  exported.tensor.byte_offset = 0;
  exported.tensor.strides = nullptr;
  CHECK(seen() == flat(numbers));
  CHECK(dlpack::matrix_view<float>(DLManagedTensor{exported.tensor, nullptr, nullptr}).data() ==
        numbers.data());
#ifdef DLPACK_MAJOR_VERSION
  DLManagedTensorVersioned versioned{
      {DLPACK_MAJOR_VERSION, 99}, nullptr, nullptr, DLPACK_FLAG_BITMASK_READ_ONLY, exported.tensor};
  CHECK(dlpack::matrix_view<const float>(versioned).data() == numbers.data());
  check_refused([&] { return dlpack::matrix_view<float>(versioned); }, "read-only");
  ++versioned.version.major;
  check_refused([&] { return dlpack::matrix_view<const float>(versioned); }, "is built for");
#endif
}

TEST_CASE("DLPack: booleans, halves and devices") {
  Matrix<std::uint8_t> mask{{1, 0}};
  const Exported booleans{mask.view(), {6, 8, 1}};
  CHECK(flat(dlpack::matrix_view<const std::uint8_t>(booleans.tensor)) == flat(mask));
  check_refused([&] { return dlpack::matrix_view<std::uint8_t>(booleans.tensor); }, "holds bool8");
#ifdef __FLT16_MAX__
  Matrix<_Float16> halves(100'000, 2);
  const auto logits =
      dlpack::matrix_view<const _Float16>(Exported{halves.view(), {kDLFloat, 16, 1}}.tensor);
  const std::vector<Index> labels(100'000);
  check_close<float>(
      candor::evaluate(candor::par, candor::CrossEntropy{}, logits, labels, candor::no_gradient)
          .value,
      std::numbers::ln2);
#endif
  Matrix<float> numbers(2, 2);
  Exported exported{numbers.view()};
  check_refused([&] { return dlpack::matrix_view<float, candor::Device>(exported.tensor); },
                "a CUDA device");
  exported.tensor.device.device_type = kDLCUDA;
  CHECK(dlpack::matrix_view<float, candor::Device>(exported.tensor).data() == numbers.data());
}

TEST_CASE("DLPack: a tensor that is not what was asked for is refused") {
  Matrix<float> numbers(2, 2);
  const auto refused = [&](auto spoil, std::string_view words) {
    Exported exported{numbers.view()};
    spoil(exported.tensor);
    check_refused([&] { return dlpack::matrix_view<float>(exported.tensor); }, words);
  };
  refused([](DLTensor& t) { t.dtype.bits = 64; }, "holds float64, but must hold float32");
  refused([](DLTensor& t) { t.dtype.code = kDLInt; }, "holds int32");
  refused([](DLTensor& t) { t.dtype.lanes = 4; }, "holds float32x4");
  refused([](DLTensor& t) { t.device.device_type = kDLCUDA; }, "must lie on the CPU");
  refused([](DLTensor& t) { t.ndim = 1; }, "has 1 axes, but must have 2");
  refused([](DLTensor& t) { t.shape[1] = -2; }, "a length is -2");
  refused([](DLTensor& t) { t.shape = nullptr; }, "shape is a null pointer");
  refused([](DLTensor& t) { t.data = nullptr; }, "data is a null pointer");
  refused([](DLTensor& t) { t.byte_offset = 1; }, "not aligned to 4 bytes");
}

}  // namespace
}  // namespace test
