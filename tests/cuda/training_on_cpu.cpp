#include <candor/cpu/sequential.hpp>

#include "cuda/training.hpp"

namespace test {
namespace {

struct CpuRig {
  static const auto& executor() { return candor::seq; }
  static auto place(const auto& source) { return source; }
  static void fill(auto& target, const auto& source) { target = source; }
  static auto fetch(const auto& source) { return source; }
  static void between_batches(const auto& /*method*/) {}
  static auto repeatable(auto step) { return step; }
};

}  // namespace

Trace train_on_cpu(const std::string& method, Index classes) {
  return train(CpuRig{}, method, classes);
}

}  // namespace test
