// Reading and writing reports so that nothing is lost: neither an old file nor a long run.
#pragma once

#include <cb/compare/json.cuh>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

namespace bench {

namespace fs = std::filesystem;

inline cb::report read_report(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in || fs::is_directory(path)) throw std::runtime_error("can't read " + path);
  try {
    return cb::read_json(in);
  } catch (const cb::argument_error& failure) {
    const std::string what = failure.what();
    throw std::runtime_error(path + what.substr(what.find(": ")));
  }
}

/// Before the run, so that a mistyped folder doesn't cost it.
inline void check_writable(const std::string& path) {
  if (path == "-" || fs::is_fifo(path)) return;
  const bool existed = fs::exists(path);
  if (!std::ofstream(path, std::ios::app)) throw std::runtime_error("can't write " + path);
  if (!existed) fs::remove(path);
}

/// A file is replaced only once its successor is whole.
inline void write_file(const std::string& path, const std::string& text) {
  if (path == "-") {
    if (!(std::cout << text << std::flush))
      throw std::runtime_error("can't write to standard output");
    return;
  }
  const fs::file_status status = fs::symlink_status(path);
  const std::string draft =
      !fs::exists(status) || fs::is_regular_file(status) ? path + ".part" : path;
  const bool written =
      static_cast<bool>(std::ofstream(draft, std::ios::binary) << text << std::flush);
  if (!written && draft != path) fs::remove(draft);
  if (!written) throw std::runtime_error("can't write " + path);
  if (draft != path) fs::rename(draft, path);
}

}  // namespace bench
