#!/usr/bin/env bash
# Runs an nvcc command that CMake wrote, but stops after the device's pass. CMake's own property for
# that, CUDA_PTX_COMPILATION, can't be set on a program.
command=()
for word in "$@"; do
  [ "$word" = -c ] && word=-ptx
  command+=("$word")
done
exec "${command[@]}"
