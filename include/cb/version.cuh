#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): for `#if`, and for CMake to read
#define CB_VERSION_MAJOR 1
#define CB_VERSION_MINOR 0
#define CB_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

#define CB_VERSION (CB_VERSION_MAJOR * 10000 + CB_VERSION_MINOR * 100 + CB_VERSION_PATCH)
