#pragma once

/// Candor's version. docs/compatibility.md says what later ones keep.
// NOLINTBEGIN(modernize-macro-to-enum): they are for the preprocessor.
#define CANDOR_VERSION_MAJOR 1
#define CANDOR_VERSION_MINOR 1
#define CANDOR_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)
