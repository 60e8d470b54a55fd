// Each hazard is a function that checks itself, and calls `work` a known number of times.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

void work(void);  // 1000 FLOPs, all in `add_many`
void add_many(long count);
void require(int condition, const char* text, int line);
void add_hazard(const char* name, void (*run)(void));
// Waits for the child, and returns its exit status or 128 + its signal.
int status_of(int child);
// Does what the translator cannot follow, so that the process goes on natively.
void take_gs(void);
extern char** program_arguments;

#ifdef __cplusplus
}
#endif

#define REQUIRE(condition) require(!!(condition), #condition, __LINE__)
#define HAZARD(name)                                                                              \
  static void hazard_##name(void);                                                                \
  __attribute__((constructor)) static void add_##name(void) { add_hazard(#name, hazard_##name); } \
  static void hazard_##name(void)
