#pragma once

#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "candor/core/matrix.hpp"

// Owning arrays in either memory space, and the way from one space to the other.
namespace candor {
namespace detail {

/// `T` with its arrays in `Space`, where `T` is an array, or a template with a memory space among
/// its arguments or theirs.
template <class T, class Space>
struct Rebind : std::conditional<std::is_same_v<T, Host> || std::is_same_v<T, Device>, Space, T> {};
template <template <class...> class T, class... Arguments, class Space>
struct Rebind<T<Arguments...>, Space>
    : std::type_identity<T<typename Rebind<Arguments, Space>::type...>> {};
template <class T, class Space>
struct Rebind<std::vector<T>, Space> : std::type_identity<VectorIn<Space, T>> {};
template <class T, class Space>
struct Rebind<DeviceVector<T>, Space> : std::type_identity<VectorIn<Space, T>> {};

/// All entries of an owning array, as one vector.
template <class Array>
auto entries_of(Array& array) {
  if constexpr (MatrixLike<Array>) {
    return VectorView<Pointee<Array>, SpaceOf<Array>>{array.data(), array.rows() * array.columns()};
  } else {
    return VectorView(array);
  }
}

/// Its entries are unspecified.
template <class T, class E>
VectorIn<SpaceOf<E>, T> vector_for(const E& /*executor*/, Index size) {
  VectorIn<SpaceOf<E>, T> vector;
  resize(vector, size);
  return vector;
}

template <class T, class E>
Matrix<T, SpaceOf<E>> zeros(const E& executor, Index rows, Index columns = 1) {
  Matrix<T, SpaceOf<E>> matrix(rows, columns);
  if constexpr (!OnHost<E>) executor.clear(entries_of(matrix));
  return matrix;
}

/// One entry of a vector in the executor's memory.
template <class E, class T>
std::remove_const_t<T> entry(const E& executor, VectorView<T, SpaceOf<E>> values, Index i) {
  std::remove_const_t<T> value{};
  executor.copy(input_vector(values.slice(i, 1)), VectorView{&value, 1});
  return value;
}

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <class... Arguments, template <class...> class Template>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

/// The base of what `transfer` takes only the `members` of.
struct MovesMembers {};

/// Makes `to` a copy of `from`, in whichever spaces they lie. An array that need not grow keeps its
/// address. A class takes part by listing its members in a static `state(self)`.
template <class E, class From, class To>
void transfer(const E& executor, const From& from, To&& to) {
  using T = std::remove_cvref_t<To>;
  if constexpr (is_instance<T, std::tuple>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (transfer(executor, std::get<I>(from), std::get<I>(to)), ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (std::is_base_of_v<MovesMembers, T>) {
    transfer(executor, from.members, to.members);
  } else if constexpr (requires { T::state(to); }) {
    transfer(executor, From::state(from), T::state(to));
    if constexpr (requires { to.refresh(executor); }) to.refresh(executor);
  } else if constexpr (std::is_same_v<From, T> && is_instance<T, std::optional>) {
    to.reset();
    if (from) to.emplace(*from);
  } else if constexpr (std::is_same_v<From, T> && std::is_copy_assignable_v<T>) {
    to = from;
  } else if constexpr (is_instance<T, std::optional>) {
    to.reset();
    if (from) transfer(executor, *from, to.emplace());
  } else {
    if constexpr (MatrixLike<T>) {
      to.resize(from.rows(), from.columns());
    } else {
      resize(to, std::ssize(from));
    }
    executor.copy(entries_of(from), entries_of(to));
  }
}

/// Asks for an object that `transfer` is about to fill, where an empty one must not be public.
struct Unfilled {};

template <class To, class E, class From>
To transferred(const E& executor, const From& from) {
  To to = [] {
    if constexpr (std::is_constructible_v<To, Unfilled>) {
      return To{Unfilled{}};
    } else {
      return To{};
    }
  }();
  transfer(executor, from, to);
  return to;
}

/// `source` itself if it lies in `Space`, and else a copy there.
template <class Space, class E, class S>
decltype(auto) in_space([[maybe_unused]] const E& executor, S&& source) {
  using To = typename Rebind<std::remove_cvref_t<S>, Space>::type;
  if constexpr (std::is_same_v<To, std::remove_cvref_t<S>>) {
    return static_cast<S>(std::forward<S>(source));
  } else {
    return transferred<To>(executor, source);
  }
}

/// Settings that change with the epoch. A captured CUDA graph would keep a kernel's own copy, so on
/// a device they are read from a fixed address, to which each change is written.
template <class Space, class T>
class Resident {
 public:
  template <class E>
  void write(const E& executor, const T& settings) {
    copy_.resize(1);
    executor.copy(VectorView{&settings, 1}, entries_of(copy_));
  }

  /// What a kernel reaches `settings` through. It is null before the first write.
  const T* operator()(const T& /*settings*/) const { return copy_.data(); }

 private:
  DeviceVector<T> copy_;
};

template <class T>
class Resident<Host, T> {
 public:
  static void write(const auto& /*executor*/, const T& /*settings*/) {}

  std::optional<T> operator()(const T& settings) const { return settings; }
};

}  // namespace detail

/// The type that `to_device` returns for the label updater or method `U`: the same with its state
/// on a CUDA device.
template <class U>
using OnDevice = typename detail::Rebind<U, Device>::type;

}  // namespace candor
