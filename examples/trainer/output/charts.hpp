#pragma once

#include <string>
#include <vector>

#include <candor/estimation/noise_model.hpp>

#include "trainer/data/labels.hpp"

// Each returns a piece of HTML for the report's style sheet.
namespace trainer {

/// One value for each epoch.
std::string curve(const std::string& title, const std::vector<double>& values);

/// Of scores from 0 to 1, on a square-root scale.
std::string histogram(const std::vector<double>& scores);

/// Beyond so many classes, summary.json has no transition matrix.
inline constexpr Index most_classes_in_summary = 2000;

/// Of a transition matrix or, if it is large, of its noisiest classes.
std::string heat_map(const candor::TransitionNoise& transition, const Classes& classes);

}  // namespace trainer
