// A stand-in for CUDA's driver, CUPTI and NVML. It tests Rafter's side of them, and no hardware.
#pragma once

#include <cstddef>

void mock_allocate(void** block, std::size_t bytes);
// It takes 100 microseconds on the mock's clock.
void mock_launch(const char* name, int blocks, void** parameters);
void mock_copy(std::size_t bytes, double seconds);
void mock_peer_copy(std::size_t bytes);
void mock_synchronise();  // it takes a millisecond
// Between the two, launches go into the one graph and do not run.
void mock_capture(bool starts);
void mock_replay();
// 1 is a slice of the board, and 2 a board that CUDA does not see, under the number of the first.
void mock_add_device(int kind);
void mock_range(const char* name);  // null ends the last one
