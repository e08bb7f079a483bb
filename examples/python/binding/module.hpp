#pragma once

#include <nanobind/nanobind.h>
#include <candor/analysis/audit.hpp>

// The parts of the compiled module. src/candor/_core.pyi has its signatures.
namespace binding {

void bind_losses(nanobind::module_& module);
void bind_methods(nanobind::module_& module);
void bind_estimation(nanobind::module_& module);
void bind_pipeline(nanobind::module_& module);

/// The fields of Python's `LabelAudit`.
nanobind::dict to_python(const candor::LabelAudit& audit);

}  // namespace binding
