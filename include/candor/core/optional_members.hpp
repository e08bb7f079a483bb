#pragma once

#include <type_traits>

#include "candor/core/config.hpp"

// An optional member with the wrong parameters must not pass for an absent one: a method would then
// train on without it. `names_x<T>` tells whether T has any member called x, template or not.
namespace candor::detail {

struct OptionalMembers {
  int at;
  int log_probabilities;
  int begin_epoch;
  int update;
  int observe;
  int save;
};

/// A name that T has too is ambiguous here.
template <class T>
struct Beside : std::conditional_t<std::is_final_v<T>, std::false_type, T>, OptionalMembers {};

template <class T>
concept names_at = !requires { &Beside<T>::at; };
template <class T>
concept names_log_probabilities = !requires { &Beside<T>::log_probabilities; };
template <class T>
concept names_begin_epoch = !requires { &Beside<T>::begin_epoch; };
template <class T>
concept names_update = !requires { &Beside<T>::update; };
template <class T>
concept names_observe = !requires { &Beside<T>::observe; };
template <class T>
concept names_save = !requires { &Beside<T>::save; };

}  // namespace candor::detail
