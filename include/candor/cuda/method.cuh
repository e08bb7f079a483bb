#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "candor/cuda/transfer.cuh"
#include "candor/method/supervisor.hpp"

// Updaters and methods, to and from a device.
namespace candor {
namespace detail {

/// The bytes of a `Supervisor`'s loss, at an address that stays the same from epoch to epoch.
class ResidentLoss {
 public:
  template <class L>
  void write(const Cuda& executor, const L& loss) {
    bytes_.resize(sizeof(L));
    upload(executor, bytes_.data(), reinterpret_cast<const std::byte*>(&loss), bytes_.size());
  }

  /// An executor whose kernels read `loss` from here.
  template <class L>
  Cuda attach(const Cuda& executor, const L& loss) {
    if (bytes_.size() == 0) write(executor, loss);
    return executor.with({std::as_bytes(std::span{&loss, 1}), bytes_.data()});
  }

 private:
  DeviceVector<std::byte> bytes_;
};

struct Transfer {
  template <class L, class U, class V>
  static Supervisor<L, V> with_updater(const Supervisor<L, U>& method, V updater) {
    Supervisor<L, V> result{method.loss(), std::move(updater)};
    result.progress_ = method.progress_;
    result.watch_ = method.watch_;
    return result;
  }
};

}  // namespace detail

/// A copy of a label updater, with all that it has learned, whose state lies on the device.
template <class U>
  requires requires { U::gives; }
auto to_device(const Cuda& executor, const U& updater) {
  static_assert(
      requires { sizeof(OnDevice<U>); },
      "candor: only the library's updaters move to a device, and Consensus does not; give your own "
      "`using Space = candor::Device` and its state there");
  return OnDevice<U>{executor, updater};
}

/// The way back, to look at the state or to go on with it on the CPU.
template <class U>
U to_host(const Cuda& executor, const OnDevice<U>& updater) {
  executor.synchronize();
  return updater.on_host(executor);
}

/// The same for a method, which stays at its epoch.
template <class L, class U>
Supervisor<L, OnDevice<U>> to_device(const Cuda& executor, const Supervisor<L, U>& method) {
  return detail::Transfer::with_updater(method, to_device(executor, method.updater()));
}

/// A copy on the host.
template <class L, class U>
Supervisor<L, U> to_host(const Cuda& executor, const Supervisor<L, OnDevice<U>>& method) {
  return detail::Transfer::with_updater(method, to_host(executor, method.updater()));
}

}  // namespace candor
