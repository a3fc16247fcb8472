/// \file
/// cb's version, for `#if`.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): for `#if`, and for CMake to read
#define CB_VERSION_MAJOR 1  ///< as the 1 of 1.2.3
#define CB_VERSION_MINOR 1  ///< as the 2 of 1.2.3
#define CB_VERSION_PATCH 0  ///< as the 3 of 1.2.3
// NOLINTEND(modernize-macro-to-enum)

/// All three in one number, which for 1.2.3 is 10203.
#define CB_VERSION (CB_VERSION_MAJOR * 10000 + CB_VERSION_MINOR * 100 + CB_VERSION_PATCH)
