// A stand-in for CUDA's driver, CUPTI and NVML. It tests Rafter's side of them, and no hardware.
#pragma once

#include <cstddef>

void mock_allocate(void** block, std::size_t bytes);
// It takes 100 microseconds on the mock's clock.
void mock_launch(const char* name, int blocks, void** parameters);
void mock_copy(std::size_t bytes, double seconds);
void mock_range(const char* name);  // null ends the last one
